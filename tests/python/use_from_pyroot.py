"""Run by test_python.py, in the Python that has ROOT, beside the datasets that it has made."""

import gc
import os

import ROOT
import skimdex


def nameless_files():
    links = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]
    return sum(os.path.exists(link) and os.readlink(link).endswith("events.root (deleted)") for link in links)


events = skimdex.open("d.skx").select("met > 7 && run != 2")
assert [(event.run, event.met, list(event.pt)) for event in events.chain()] == [
    (run, met, pt) for run in (1, 3) for met, pt in ((8, [8, 9]), (9, []))
]
narrow = events.chain("met")
assert {branch.GetName() for branch in narrow.GetListOfBranches()} == {"run", "event", "met"}
assert skimdex.open("d.skx").pick("2:3").chain().GetEntries() == 1

total = events.rdataframe().Filter("run == 3").Define("twice", "2 * met").Sum("twice")
gc.collect()
assert total.GetValue() == 34
assert skimdex.open("d.skx").select("met > 100").rdataframe().Count().GetValue() == 0
assert skimdex.open("d.skx").select("met > 100").chain().GetEntries() == 0

with_friends = skimdex.open("friends.skx").select("met == 2")
assert [event.score for event in with_friends.chain()] == [2, 4, 6]
assert with_friends.rdataframe().Sum("ml.score").GetValue() == 12

ntuple = skimdex.open("ntuple").select("met > 50")
assert abs(ntuple.rdataframe().Sum("ht").GetValue() / ntuple["ht"].sum() - 1) < 1e-5
try:
    ntuple.chain()
    raise AssertionError("an RNTuple gave a chain")
except skimdex.BadRequest as error:
    assert "rdataframe" in str(error)

ROOT.EnableImplicitMT(2)
assert events.rdataframe().Sum("met").GetValue() == 34

before = nameless_files()
for _ in range(3):
    events.chain().GetEntries()
    events.rdataframe().Count().GetValue()
gc.collect()
assert nameless_files() == before
print("done")
