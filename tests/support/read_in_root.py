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


def total(path, column):
    """Reads a TTree or an RNTuple."""
    return ROOT.RDataFrame("Events", path).Sum(column).GetValue()


def differing_columns(path, source):
    """Returns the branches of the TTree in `source` whose values differ in the TTree or RNTuple in `path`."""
    files = [ROOT.TFile.Open(each) for each in (path, source)]
    original = files[1].Get("Events")
    names = [branch.GetName() for branch in original.GetListOfBranches()]

    def values_in(tree):
        leaves = [tree.GetLeaf(name) for name in names]
        for _ in tree:
            yield [[leaf.GetValue(i) for i in range(leaf.GetLen())] for leaf in leaves]

    def values_in_fields():
        reader = ROOT.RNTupleReader.Open("Events", path)
        entry = reader.CreateEntry()
        for number in range(reader.GetNEntries()):
            reader.LoadEntry(number, entry)
            values = [entry[name] for name in names]
            yield [[number_of(x) for x in each] if hasattr(each, "size") else [number_of(each)] for each in values]

    def number_of(value):
        """PyROOT wraps counters and the items of a vector<bool>, and takes a byte for a character."""
        if isinstance(value, str):
            return float(ord(value))
        return float(bool(value) if "bit" in type(value).__name__ else getattr(value, "fValue", value))

    is_tree = files[0].GetKey("Events").GetClassName() == "TTree"
    copies = values_in(files[0].Get("Events")) if is_tree else values_in_fields()
    rows = zip(copies, values_in(original), strict=True)
    return sorted({name for a, b in rows for name, x, y in zip(names, a, b, strict=True) if repr(x) != repr(y)})


JOBS = {"entrylist": entry_list, "histograms": histograms, "sum": sum_of, "total": total, "columns": differing_columns}
print(json.dumps(JOBS[sys.argv[1]](*sys.argv[2:])))
