"""Writes files that hold what the public ones lack. Usage: make_files.py objects|plain FOLDER.

Where values are random, NAME.jsonl stands beside NAME.root: for each entry, a flat list of values by column name.
"""

import json
import os
import random
import shutil
import subprocess
import sys
from array import array
from pathlib import Path

import ROOT

HERE = Path(__file__).resolve().parent
ENTRIES = 300
COMPRESSIONS = {"none": 0, "zlib": 101, "lzma": 201, "lz4": 404, "zstd": 505}
# By leaf code: the code of a Python array, and the number of bits.
INTEGERS = {"B": ("b", 8), "b": ("B", 8), "S": ("h", 16), "s": ("H", 16), "I": ("i", 32), "i": ("I", 32)}
INTEGERS |= {"L": ("q", 64), "l": ("Q", 64), "G": ("l", 64), "g": ("L", 64)}
REALS = {"F": "f", "D": "d", "f": "f", "d": "d", "f[0,0,8]": "f", "d[-64,64,14]": "d", "f[-pi,64]": "f"}


def write_rows(stem, rows):
    Path(f"{stem}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_objects():
    # ACLiC would take three times as long.
    classes = ["Point+", "Labelled+", "Hit+", "Track+", "HandWritten-", "Event+", "std::vector<Hit>+"]
    classes += ["std::vector<Double32_t>+", "std::set<short>+", "std::map<int,std::vector<int>>+"]
    classes += ["std::vector<Point*>+", "std::bitset<12>+"]
    Path("LinkDef.h").write_text("".join(f"#pragma link C++ class {name};\n" for name in classes))
    subprocess.run(["rootcling", "-f", "dictionary.cxx", HERE / "event_classes.hxx", "LinkDef.h"], check=True)
    flags = subprocess.check_output(["root-config", "--cflags"], text=True).split()
    sources = ["-include", "dictionary.cxx", HERE / "object_trees.cxx"]
    libraries = ["-lCore", "-lRIO", "-lTree", "-lROOTVecOps"]
    subprocess.run(["g++", "-shared", "-fPIC", *flags, *sources, *libraries, "-o", "classes.so"], check=True)
    assert ROOT.gSystem.Load("./classes.so") == 0
    ROOT.gInterpreter.Declare("void write_objects(const std::string&, int, int, bool);")
    for split_level in (0, 1, 99):
        ROOT.write_objects(f"split{split_level}", ENTRIES, split_level, True)
    ROOT.write_objects("objectwise", ENTRIES, 0, False)


def random_number(rng, code):
    if code == "O":
        return rng.randrange(2)
    if code in REALS:
        return rng.uniform(-3, 60)
    bits = INTEGERS[code][1]
    return rng.getrandbits(bits) - (1 << bits - 1 if code.isupper() else 0)


def write_leaves(stem, compression, *, generated_offsets=False, flushed=True):
    """Each leaf type as a scalar and in each shape of array, in baskets of a few entries."""
    rng = random.Random(3)
    file = ROOT.TFile(f"{stem}.root", "RECREATE", "", compression)
    tree = ROOT.TTree("Events", "")
    tree.SetAutoFlush(70 if flushed else 0)
    if generated_offsets:
        features = ROOT.TIOFeatures()
        features.Set(ROOT.Experimental.EIOFeatures.kGenerateOffsetMap)
        tree.SetIOFeatures(features)

    row, count, text, mixed = array("i", [0]), array("B", [0]), array("b", bytes(400)), array("i", [0] * 6)
    vector = ROOT.std.vector["double"]()
    tree.Branch("row", row, "row/I", 200)
    tree.Branch("n", count, "n/b", 200)
    tree.Branch("text", text, "text/C", 600)
    tree.Branch("mixed", mixed, "first/I:k/I:items[k]/I", 200)
    tree.Branch("vector", vector, 300)
    buffers = {}
    for number, code in enumerate(["O", *INTEGERS, *REALS]):
        for shape, dimensions in {"one": "", "fixed": "[2][3]", "counted": "[n]", "rows": "[n][2]"}.items():
            name = f"{shape}{number}"
            values = array("B" if code == "O" else REALS.get(code) or INTEGERS[code][0], [0] * 6)
            buffers[name] = (code, values)
            tree.Branch(name, values, f"{name}{dimensions}/{code}", 300)

    rows = []
    for row[0] in range(ENTRIES):
        # A long stretch of empty arrays gives baskets with no bytes in their cells.
        count[0] = 0 if 100 <= row[0] < 220 else rng.randrange(4)
        word = rng.choice("abc") * rng.choice([0, 1, 5, 254, 255, 300])
        text[: len(word) + 1] = array("b", word.encode() + b"\0")
        mixed[:] = array("i", [rng.randrange(99), rng.randrange(4), *rng.sample(range(99), 4)])
        vector.assign([rng.random() for _ in range(rng.randrange(9))])
        for code, values in buffers.values():
            values[:] = array(values.typecode, [random_number(rng, code) for _ in values])
        tree.Fill()
        rows.append({"row": [row[0]], "n": [count[0]], "text": [word], "vector": list(vector)})
        rows[-1] |= {"mixed.first": [mixed[0]], "mixed.k": [mixed[1]], "mixed.items": list(mixed[2 : 2 + mixed[1]])}
        sizes = {"one": 1, "fixed": 6, "counted": count[0], "rows": 2 * count[0]}
        rows[-1] |= {name: list(values[: sizes[name.rstrip("0123456789")]]) for name, (_, values) in buffers.items()}

    # Packed reals lose digits, so ROOT says what became of them. With generated offsets it misreads arrays.
    packed = [name for name, (code, _) in buffers.items() if code[0] in "fd"]
    if generated_offsets:
        rows = [json.loads(line) for line in Path("leaves-none.jsonl").read_text().splitlines()]
    else:
        for entry, values in enumerate(rows):
            tree.GetEntry(entry)
            values |= {name: list(buffers[name][1][: len(values[name])]) for name in packed}
    if flushed:
        tree.Write()
    else:
        file.WriteTObject(tree)
    file.Close()
    write_rows(stem, rows)


def write_uneven():
    with ROOT.TFile("uneven.root", "RECREATE"):
        tree, value = ROOT.TTree("Events", ""), array("i", [0])
        tree.Branch("early", value, "early/I")
        for value[0] in range(5):
            if value[0] == 3:
                tree.Branch("late", value, "late/I")
            tree.Fill()
        tree.Write()


def write_unclosed():
    """Copies of a file as a killed writer would leave it."""
    with ROOT.TFile("growing.root", "RECREATE") as file:
        tree, value = ROOT.TTree("Events", ""), array("i", [0])
        tree.Branch("x", value, "x/I", 200)
        saves = {"unsaved": lambda: None, "autosaved": lambda: tree.AutoSave("SaveSelf"), "written": file.Write}
        for stage, save in saves.items():
            save()
            for value[0] in range(500):
                tree.Fill()
            file.Flush()
            shutil.copy("growing.root", f"unclosed-{stage}.root")


def write_circular():
    """A circular tree moves its newest entries to the front of their baskets."""
    with ROOT.TFile("circular.root", "RECREATE") as file:
        tree, value, vector = ROOT.TTree("Events", ""), array("i", [0]), ROOT.std.vector["int"]()
        tree.SetCircular(50)
        tree.Branch("x", value, "x/I")
        tree.Branch("vector", vector)
        for value[0] in range(130):
            vector.assign([value[0]] * (value[0] % 3))
            tree.Fill()
        file.WriteTObject(tree)


def write_compressible(name, compression):
    """ROOT stores a basket that does not shrink as it is, with no checksum. These all shrink."""
    with ROOT.TFile(f"compressible-{name}.root", "RECREATE", "", compression):
        tree, count, items = ROOT.TTree("Events", ""), array("i", [0]), array("f", [0] * 3)
        vector = ROOT.std.vector["int"]()
        tree.Branch("n", count, "n/I")
        tree.Branch("items", items, "items[n]/F")
        tree.Branch("vector", vector)
        for row in range(ENTRIES):
            count[0] = row % 4
            items[:] = array("f", [row % 7] * 3)
            vector.assign([row % 5] * (row % 3))
            tree.Fill()
        tree.Write()


def write_huge_basket():
    """A basket of 20 MB, which ROOT compresses as two blocks."""
    with ROOT.TFile("huge.root", "RECREATE"):
        tree, values = ROOT.TTree("Events", ""), array("q", [3]) * 2_500_000
        values[-1] = 4
        tree.Branch("x", values, f"x[{len(values)}]/L")
        tree.Fill()
        tree.Write()


def write_from_macros():
    for source in ("ntuple_fields.cxx", "library_types.cxx"):
        assert ROOT.gInterpreter.Declare((HERE / source).read_text())
    ROOT.write_fields("fields.root", ENTRIES)
    ROOT.write_library_types("library.root", 5)


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    if sys.argv[1] == "objects":
        write_objects()
    else:
        for name, setting in COMPRESSIONS.items():
            write_leaves(f"leaves-{name}", setting)
            write_compressible(name, setting)
        write_leaves("leaves-generated", 101, generated_offsets=True)
        write_leaves("leaves-embedded", 101, flushed=False)
        write_leaves("leaves-both", 101, generated_offsets=True, flushed=False)
        write_uneven()
        write_circular()
        write_huge_basket()
        write_unclosed()
        write_from_macros()
