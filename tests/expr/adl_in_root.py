"""Prints RDataFrame's bins of the ADL tasks. Usage: adl_in_root.py HEADER FILE TASK,THRESHOLD,HIGH..."""

import sys

import ROOT

header, path, *tasks = sys.argv[1:]
assert ROOT.gInterpreter.Declare(f'#include "{header}"')
events = ROOT.RDF.AsRNode(ROOT.RDataFrame("Events", path))
booked = [ROOT.adl.book(events, name, float(limit), float(high)) for name, limit, high in (t.split(",") for t in tasks)]
for histogram in booked:
    print(ROOT.adl.bins_of(histogram.GetValue()))
