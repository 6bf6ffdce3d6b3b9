"""Writes, with ROOT, the collections of Delphes that the public file lacks. Prints what P4() gives for them."""

import array
import itertools
import json
import random
import sys

import ROOT

CLASSES = {
    "Event": ("HepMCEvent", "Long64_t Number; Float_t Weight;"),
    "Muon": ("Muon", "Float_t PT, Eta, Phi; Int_t Charge;"),
    "MissingET": ("MissingET", "Float_t MET, Eta, Phi;"),
}


def massless(pt, eta, phi):
    vector = ROOT.TLorentzVector()
    vector.SetPtEtaPhiM(pt, eta, phi, 0)
    return vector


def write(path):
    for name, members in CLASSES.values():
        ROOT.gInterpreter.Declare(f"struct {name} : TObject {{ {members} ClassDefInlineOverride({name}, 1) }};")
    random.seed(1)
    arrays = {branch: ROOT.TClonesArray(name) for branch, (name, _) in CLASSES.items()}
    expected = []
    with ROOT.TFile.Open(path, "RECREATE"):
        tree = ROOT.TTree("Delphes", "Analysis tree")
        sizes = {branch: array.array("i", [0]) for branch in arrays}
        for branch, objects in arrays.items():
            tree.Branch(branch, objects, 64000)
            tree.Branch(f"{branch}_size", sizes[branch], f"{branch}_size/I")
        for number in range(12):
            for objects in arrays.values():
                objects.Clear()
            event, missing = arrays["Event"].ConstructedAt(0), arrays["MissingET"].ConstructedAt(0)
            event.Number, event.Weight = number, 0.5
            missing.MET, missing.Eta, missing.Phi = random.uniform(5, 90), random.gauss(), random.uniform(-3, 3)
            muons = []
            for place in range(number % 4):
                muon = arrays["Muon"].ConstructedAt(place)
                muon.PT, muon.Eta, muon.Phi = random.uniform(5, 90), random.gauss(), random.uniform(-3, 3)
                muons.append(massless(muon.PT, muon.Eta, muon.Phi))
            for branch, objects in arrays.items():
                sizes[branch][0] = objects.GetEntriesFast()
            tree.Fill()
            met = massless(missing.MET, missing.Eta, missing.Phi)
            pairs = [(a + b).M() for a, b in itertools.combinations(muons, 2)]
            expected.append({"pairs": pairs, "with_met": [(muon + met).Pt() for muon in muons]})
        tree.Write()
    return expected


print(json.dumps(write(sys.argv[1])))
