"""Prints, as JSON, what ROOT reads from an entry list, a histogram or a tree."""

import json
import sys

import ROOT


def entry_list(path, *files):
    file = ROOT.TFile.Open(path)
    entries = file.Get("entries")
    chain = ROOT.TChain("Events")
    for name in files:
        chain.Add(name)
    chain.SetEntryList(entries)
    looped = []
    for i in range(entries.GetN()):
        chain.GetEntry(chain.GetEntryNumber(i))
        looped.append(chain.event)
    count = chain.Draw("event", "", "goff")
    return {"loop": looped, "draw": [int(chain.GetV1()[i]) for i in range(count)]}


def describe(histogram):
    bins = range(histogram.GetNbinsX() + 2)
    return {
        "contents": [histogram.GetBinContent(i) for i in bins],
        "errors": [histogram.GetBinError(i) for i in bins],
        "edges": [histogram.GetBinLowEdge(i) for i in bins[1:]],
        "stats": [histogram.GetEntries(), histogram.GetMean(), histogram.GetStdDev()],
    }


def histograms(path, source, expression, selection):
    """The saved histogram, and the one that TTree::Draw fills with the same bins."""
    file = ROOT.TFile.Open(path)
    saved = file.Get("hist")
    events = ROOT.TFile.Open(source)
    drawn = saved.Clone("drawn")
    drawn.Reset()
    drawn.SetDirectory(events)
    events.Get("Events").Draw(f"{expression}>>drawn", selection, "goff")
    return {"saved": describe(saved), "drawn": describe(drawn)}


def sum_of(path, column):
    """Loops over whole entries, as an analysis does."""
    file = ROOT.TFile.Open(path)
    return sum(getattr(event, column) for event in file.Get("Events"))


print(json.dumps({"entrylist": entry_list, "histograms": histograms, "sum": sum_of}[sys.argv[1]](*sys.argv[2:])))
