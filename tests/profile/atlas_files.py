"""Writes small files with the branches of ATLAS's trigger decision, and various menus. Usage: atlas_files.py FOLDER"""

import json
import random
import sys
from array import array
from pathlib import Path

import ROOT

# The same chain has other counters in the two menus, and each has one that the other lacks.
CHAINS = {
    1: {"HLT_mu24": 3, "HLT_j400": 40, "HLT_old": 31, "HLT_mu4_L1MU4-J15": 32, "HLT_beyond": 5000},
    2: {"HLT_mu24": 40, "HLT_j400": 3, "HLT_new": 95, "HLT_mu4_L1MU4-J15": 0},
}
ITEMS = {1: {"L1_MU20": 7}, 2: {"L1_MU20": 33, "L1_J100": 7}}


def hlt_menu(number):
    return json.dumps({"chains": {name: {"counter": str(bit)} for name, bit in CHAINS[number].items()}})


def l1_menu(number):
    return json.dumps({"items": {name: {"ctpid": bit} for name, bit in ITEMS[number].items()}})


def add_vector(tree, name, element, values=()):
    vector = ROOT.std.vector[element](list(values))
    tree.Branch(name, vector)
    return vector


def write(path, run, keys, menus):
    """The events have the super master keys `keys`. `menus` lists a key and the texts of its two menus."""
    rng = random.Random(run)
    with ROOT.TFile(str(path), "RECREATE"):
        tree = ROOT.TTree("CollectionTree", "")
        names = [f"EventInfoAuxDyn.{name}" for name in ("runNumber", "lumiBlock", "eventNumber")]
        numbers = {name: array("I", [run]) for name in (*names, "xTrigDecisionAux.smk")}
        for name, number in numbers.items():
            tree.Branch(name, number, f"{name}/i")
        bits = [add_vector(tree, f"xTrigDecisionAux.{name}", "unsigned") for name in ("efPassedPhysics", "tav")]
        for entry, key in enumerate(keys):
            numbers["EventInfoAuxDyn.eventNumber"][0] = entry
            numbers["xTrigDecisionAux.smk"][0] = key
            for words in bits:
                words.clear()
                for _ in range(rng.choice([0, 2, 3, 3])):
                    words.push_back(rng.getrandbits(32))
            tree.Fill()
        tree.Write()
        metadata = ROOT.TTree("MetaData", "")
        kept = []
        for place, level in ((1, "HLT"), (2, "L1")):
            store = f"TriggerMenuJson_{level}Aux"
            kept.append(add_vector(metadata, f"{store}.key", "unsigned", (menu[0] for menu in menus)))
            kept.append(add_vector(metadata, f"{store}.payload", "std::string", (menu[place] for menu in menus)))
        metadata.Fill()
        metadata.Write()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    first, second = ((10 * number, hlt_menu(number), l1_menu(number)) for number in (1, 2))
    write(folder / "first.root", 1, [10] * 50, [first])
    write(folder / "second.root", 2, [20] * 50, [second])
    # It has more events than are unpacked at once.
    write(folder / "both.root", 3, [10, 20, 20] * 3000, [second, first])
    write(folder / "lacking.root", 4, [10, 30], [first])
    write(folder / "twice.root", 5, [10], [first, (10, *second[1:])])
    write(folder / "broken.root", 6, [10], [(10, hlt_menu(1)[:-9], l1_menu(1))])
