"""Prints as JSON what ROOT finds in a file that was merged from those of make_contents.py."""

import json
import sys

import ROOT

with ROOT.TFile(sys.argv[1]) as file:
    statistics = file.Get("statistics")
    found = {
        "pot": file.Get("pot").GetVal(),
        "trigger": file.Get("trigger").GetEfficiency(1),
        "sparse": file.Get("sparse").Projection(0).Integral(),
        "flow": statistics.At(0).Integral(),
        "title": statistics.At(1).GetTitle(),
        "deep": statistics.At(2).At(0).Integral(),
    }
    if len(sys.argv) > 2:
        found["passing"] = file.Get("Events").GetEntries(sys.argv[2])
print(json.dumps(found))
