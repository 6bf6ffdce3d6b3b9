"""Writes and reads, with ROOT, the files of the tests on profiles and friends. Prints JSON."""

import json
import sys

import ROOT


def arrays(folder):
    """TObjArrays of TVector3, by their x. None stands for an object of another class."""
    contents = {
        "rare": [[]] * 2000 + [[1.5, 0.5], [], [2.5]],
        "empty": [[]] * 3,
        "mixed": [[1.5, None]],
        "late": [[1.5]] * 100 + [[None]],
    }
    for name, events in contents.items():
        with ROOT.TFile.Open(f"{folder}/{name}.root", "RECREATE"):
            tree, hits = ROOT.TTree("Events", ""), ROOT.TObjArray()
            tree.Branch("hits", "TObjArray", hits, 2000, 0)
            for event in events:
                items = [ROOT.TNamed("odd", "") if x is None else ROOT.TVector3(x, 0, 0) for x in event]
                for item in items:
                    hits.Add(item)
                tree.Fill()
                hits.Clear()
            tree.Write()
    return contents


def add_objects(*paths):
    """Each file gets the same list, in which an object stands twice, and a setting of its own."""
    for number, path in enumerate(paths):
        with ROOT.TFile.Open(path, "UPDATE") as file:
            names, name = ROOT.TList(), ROOT.TNamed("geometry", "v7")
            names.Add(name)
            names.Add(name)
            file.mkdir("meta").WriteObject(names, "names")
            file.WriteObject(ROOT.TNamed("job", f"job {number}"), "job")
            names.Clear()


def read_objects(path):
    with ROOT.TFile.Open(path) as file:
        keys = [key for key in file.GetListOfKeys() if key.GetName() == "job"]
        return {
            "names": [item.GetTitle() for item in file.Get("meta/names")],
            "jobs": sorted(key.ReadObj().GetTitle() for key in keys),
            "cutflow": [file.Get("cutflow").GetBinContent(place) for place in (1, 2)],
        }


def draw(path, expression):
    with ROOT.TFile.Open(path) as file:
        events = file.Get("Events")
        return [events.GetV1()[i] for i in range(events.Draw(expression, "", "goff"))]


print(json.dumps({f.__name__: f for f in (arrays, add_objects, read_objects, draw)}[sys.argv[1]](*sys.argv[2:])))
