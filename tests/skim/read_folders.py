"""Prints as JSON the values of fZ that ROOT finds through an entry list, a chain and a data frame of d.skx."""

import json
import os
import sys

import ROOT
import skimdex

os.chdir(sys.argv[1])
os.environ["SKIMDEX_CACHE"] = "cache"
file = ROOT.TFile("list.root")
listed, chain = file.Get("entries"), ROOT.TChain()
for own in listed.GetLists():
    chain.AddFile(own.GetFileName(), ROOT.TTree.kMaxEntries, own.GetTreeName())
chain.SetEntryList(listed)
by_list = []
for place in range(listed.GetN()):
    chain.GetEntry(chain.GetEntryNumber(place))
    by_list.append(chain.fZ)
# ROOT closes the list's file before it deletes the chain.
chain.SetEntryList(ROOT.nullptr)
chosen = skimdex.open("d.skx").select(sys.argv[2])
by_frame = chosen.rdataframe().AsNumpy(["fZ"])["fZ"].tolist()
print(json.dumps([by_list, [event.fZ for event in chosen.chain()], by_frame]))
