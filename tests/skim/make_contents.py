"""Writes files with much beside their events, and unfinished files, into the folder that the argument names."""

import os
import sys
from array import array

import ROOT

ROOT.gErrorIgnoreLevel = ROOT.kError
ROOT.TH1.AddDirectory(False)
ROOT.gInterpreter.Declare("struct Trigger : TNamed { int mask = 0; ClassDefInlineOverride(Trigger, 1) };")
os.chdir(sys.argv[1])


def tree_of(name, **columns):
    tree, cells = ROOT.TTree(name, name), {column: array("i", [0]) for column in columns}
    ROOT.SetOwnership(tree, False)
    for column, cell in cells.items():
        tree.Branch(column, cell, f"{column}/I")
    for row in zip(*columns.values(), strict=True):
        for cell, value in zip(cells.values(), row, strict=True):
            cell[0] = value
        tree.Fill()
    tree.ResetBranchAddresses()
    return tree


def histogram(name, weight, bins=2):
    counts = ROOT.TH1D(name, name, bins, 0, 2)
    counts.Fill(0.5, weight)
    return counts


for job in (1, 2):
    with ROOT.TFile(f"job{job}.root", "RECREATE") as file:
        numbers = range(10 * job, 10 * job + 10)
        events, truth = tree_of("Events", event=numbers), tree_of("Truth", made=[2 * n for n in numbers])
        events.AddFriend(truth, "mc")
        tree_of("Indexed", key=numbers[::-1]).BuildIndex("key")
        file.Write()
        efficiency = ROOT.TEfficiency("trigger", "", 2, 0, 2)
        for passed in range(2 * job):
            efficiency.Fill(passed > 0, 0.5)
        sparse = ROOT.THnSparseD("sparse", "", 1, array("i", [2]), array("d", [0]), array("d", [2]))
        sparse.Fill(array("d", [0.5]), job)
        outer, inner = ROOT.TList(), ROOT.TList()
        members = [histogram("deep", job), histogram("flow", 10 * job), ROOT.TNamed("title", "statistics")]
        inner.Add(members[0])
        for member in (*members[1:], inner):
            outer.Add(member)
        fitted, foreign, foreign_members = histogram("fitted", job), ROOT.TList(), [histogram("h", 1), ROOT.Trigger()]
        fitted.Fit("pol0", "Q0")
        for member in foreign_members:
            foreign.Add(member)
        graph = ROOT.TGraph(2, array("d", [0, 1]), array("d", [3, 4]))
        chosen = ROOT.TEntryList("chosen", "")
        chosen.Enter(3)
        for name, stored in {
            "pot": ROOT.TParameter["double"]("pot", 1.5 * job),
            "trigger": efficiency,
            "sparse": sparse,
            "statistics": outer,
            "gain": graph,
            "seed": ROOT.TNamed("seed", str(job)),
            "rebinned": histogram("rebinned", 1, bins=2 + job),
            "chosen": chosen,
            "fitted": fitted,
            "foreign": foreign,
        }.items():
            file.WriteTObject(stored, name)

for name, option in (("died", ""), ("died-with-keys", "SaveSelf")):
    if os.fork() == 0:
        file = ROOT.TFile(f"{name}.root", "RECREATE")
        file.WriteTObject(histogram("pot", 7), "pot")
        tree_of("Runs", genEventSumw=[5000]).Write()
        events, cell = ROOT.TTree("Events", ""), array("i", [0])
        events.Branch("event", cell, "event/I", 400)
        for cell[0] in range(1000):
            events.Fill()
            if cell[0] in (249, 649):
                events.AutoSave(option)
        os._exit(0)
    assert os.wait()[1] == 0
