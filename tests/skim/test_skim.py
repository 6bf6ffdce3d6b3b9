"""Skims read back equal to their sources in ROOT and in uproot, or are refused."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import pytest
import uproot

from skim import compare_in_uproot

HERE = Path(__file__).resolve().parent
NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
MUONS = "Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0.root"
SAME = {"layout": [], "cells": [], "values": []}

# Each public file, its tree, and how many branches uproot can read there.
PUBLIC = {
    NANOAOD: ("Events", 947),
    MUONS: ("Events", 7),
    "uproot-HZZ.root": ("events", 51),
    "Jagged_TLorentzVector.root": ("t1", 1),
    "PHYSLITE_example.root": ("CollectionTree", 961),
    "edm4hep.root": ("events", 294),
    "tree_with_doubly_jagged.root": ("t1", 2),
    "treemaker.root": ("PreSelection", 391),
    "triply_jagged_via_custom_class.root": ("E", 110),
    "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root": ("Events", 969),
    "detsim.root": ("Event/Sim/SimEvt", 15),
    "ntpl001_staff_rntuple_v1-0-0-0.root": ("Staff", 11),
    "test_extension_columns_rntuple_v1-0-0-0.root": ("ntuple", 3),
    "test_full_mc_evt_1.dst": ("Event", 31),
    "test_full_mc_evt_1.rtraw": ("Event", 23),
    "test_nested_structs_rntuple_v1-0-0-0.root": ("ntuple", 1),
    "uproot-HZZ-objects.root": ("events", 22),
    "uproot-Zmumu.root": ("events", 20),
    "uproot-double32-float16.root": ("tree", 12),
    "uproot-empty.root": ("tree", 3),
    "uproot-hepdata-example.root": ("ntuple", 5),
    "uproot-issue-40.root": ("tree", 2),
    "uproot-issue-798.root": ("CollectionTree", 1007),
    "uproot-issue-816.root": ("AnalysisMiniTree", 42),
    "uproot-issue121.root": ("Events", 1499),
    "uproot-issue213.root": ("T", 24),
    "uproot-issue243.root": ("triggerList", 2),
    "uproot-issue31.root": ("T", 4),
    "uproot-issue327.root": ("DstTree", 74),
    "uproot-issue367.root": ("tree", 2),
    "uproot-issue407.root": ("KM3NET_TIMESLICE_L1", 16),
    "uproot-issue413.root": ("mytree", 6),
    "uproot-issue431.root": ("E", 110),
    "uproot-issue485.root": ("MCParticle", 2),
    "uproot-issue513.root": ("Delphes", 283),
    "uproot-leaflist.root": ("tree", 1),
    "uproot-mc10events.root": ("Events", 674),
    "uproot-nesteddirs.root": ("three/tree", 41),
    "uproot-physlite-rntuple_v1-0-0-0.root": ("EventData", 854),
    "uproot-sample-5.23.02-zlib.root": ("sample", 35),
    "uproot-sample-6.20.04-lzma.root": ("sample", 35),
    "uproot-sample-6.20.04-zlib.root": ("sample", 35),
    "uproot-small-dy-nooffsets.root": ("tree", 6),
    "uproot-small-evnt-tree-fullsplit.root": ("tree", 41),
    "uproot-small-evnt-tree-nosplit.root": ("tree", 1),
    "uproot-stl_containers.root": ("tree", 26),
}
# Without their dictionaries, ROOT crashes on the objects of these sources. It compares the stored bytes alone.
BYTES_ONLY = {
    "uproot-issue-40.root",
    "uproot-issue-798.root",
    "uproot-issue407.root",
    "uproot-issue431.root",
    "uproot-mc10events.root",
    "uproot-stl_containers.root",
}


@pytest.fixture(scope="module")
def made(pyroot, tmp_path_factory):
    """The folder of the files in skim/sources.h."""
    folder = tmp_path_factory.mktemp("sources")
    pyroot(HERE / "make_sources.py", folder)
    return folder


@pytest.fixture(scope="module")
def in_root(made):
    """Calls a function of skim/compare_in_root.py."""
    python = Path(os.environ["CONDA_PREFIX"]) / "bin/python"
    command = [python, HERE / "compare_in_root.py", made / "broad.root", made / "fields-float.root"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as judge:

        def call(*words):
            print(json.dumps(words, default=str), file=judge.stdin, flush=True)
            return json.loads(judge.stdout.readline())

        yield call


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


def in_order(folder, *paths):
    """Copies files into a folder, and returns a glob that gives them in this order."""
    for number, path in enumerate(paths):
        shutil.copyfile(path, folder / f"in{number}-{path.name}")
    return "in?-*"


def read(path, tree="Events"):
    with uproot.open(path) as file:
        arrays = file[tree].arrays()
        return {name: arrays[name].tolist() for name in arrays.fields}


def entries_of(path, tree):
    with uproot.open(path) as file:
        return file[tree].num_entries


def test_every_public_file_is_tried(data):
    assert set(PUBLIC) == {path.name for path in (data / "root").iterdir() if path.read_bytes().startswith(b"root")}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_file_reads_back_equal(skimdex, data, in_root, out, name):
    source, (tree, readable) = data / "root" / name, PUBLIC[name]
    count = entries_of(source, tree)
    # The files with few events have large ones, which uproot reads slowly.
    step, end = (count // 8, count) if count > 100 else (2, min(count, 4))
    first = int(count > 1)
    cut = f"entry % {step} == {first} && entry < {end}"
    entries = list(range(first, end, step))
    sources = [(source, entries)]
    skimdex(
        "index",
        "d.skx",
        source,
        "--tree",
        tree,
        "--tags",
        "@none",
        *(["--profile", "none"] if name == "detsim.root" else []),
    )
    # Cold, and then from two pieces of the cache that interleave and hold other events too.
    skimdex("skim", "d.skx", cut, "-o", out, "--no-cache")
    for cached in (False, True):
        if cached:
            for part in (entries[::2] + [0], entries[1::2] + [2]):
                skimdex("cache", "warm", "d.skx", f"entry in {part}")
            assert (
                f"{len(entries)} from the cache, 0 bytes read"
                in skimdex("skim", "d.skx", cut, "-o", out, "--force").stderr
            )
        if name in BYTES_ONLY:
            assert in_root("differences", out, tree, sources, False) == {"layout": [], "cells": []}
        else:
            assert in_root("differences", out, tree, sources) == SAME
    equal, different = compare_in_uproot.compare(out, tree, sources)
    assert different == []
    assert len(equal) >= readable


@pytest.mark.parametrize(
    ("name", "cut", "count"),
    [
        (NANOAOD, "HLT_IsoMu20 && nJet >= 4", 4),
        ("uproot-HZZ.root", "NMuon >= 2 && triggerIsoMu24", 1413),
        (MUONS, "entry >= 0", 1000),
    ],
)
def test_skim_from_an_index_holds_the_selected_events(skimdex, data, in_root, out, name, cut, count):
    source, (tree, _) = data / "root" / name, PUBLIC[name]
    skimdex("index", "d.skx", source)
    skimdex("skim", "d.skx", cut, "-o", out)
    entries = [row["entry"] for row in skimdex.rows("select", "d.skx", cut)]
    assert len(entries) == count
    assert in_root("differences", out, tree, [(source, entries)]) == SAME


@pytest.mark.parametrize("name", ["test_full_mc_evt_1.dst", "uproot-issue513.root", "uproot-issue367.root", MUONS])
def test_a_skim_joins_with_its_source(skimdex, data, in_root, tmp_path, out, name):
    source, (tree, _) = data / "root" / name, PUBLIC[name]
    count = entries_of(source, tree)
    skimdex("skim", source, "entry > 0", "--tree", tree, "-o", "first.root")
    skimdex("skim", in_order(tmp_path, tmp_path / "first.root", source), "entry % 2 == 0", "--tree", tree, "-o", out)
    sources = [(source, list(range(1, count, 2))), (source, list(range(0, count, 2)))]
    assert in_root("differences", out, tree, sources) == SAME


def test_files_from_different_versions_of_root_join(skimdex, data, in_root, out):
    skimdex("skim", data / "root/uproot-sample-*.root", "entry % 4 != 0", "-o", out)
    entries = [entry for entry in range(30) if entry % 4]
    sources = [(path, entries) for path in sorted(data.glob("root/uproot-sample-*.root"))]
    assert in_root("differences", out, "sample", sources) == SAME
    equal, different = compare_in_uproot.compare(out, "sample", sources)
    assert (len(equal), different) == (3 * 35, [])


def test_pointers_and_references_from_several_files_lead_to_their_objects(skimdex, made, in_root, out):
    notices = skimdex("skim", made / "pointers-?.root", "entry % 3 != 0", "-o", out).stderr
    assert "TRefs lead to objects of their own event but not into other files" in notices
    entries = [entry for entry in range(60) if entry % 3]
    sources = [(made / f"pointers-{letter}.root", entries) for letter in "ab"]
    assert in_root("differences", out, "Events", sources) == SAME
    process = in_root("references", sources[0][0], "Events", [0])[0].split()[1]
    expected = [f"pointers-{letter}{entry}\t{process}" for letter in "ab" for entry in entries]
    assert in_root("references", out, "Events", list(range(80))) == expected


def test_a_reference_still_loads_the_branch_of_its_object(skimdex, made, in_root, out):
    skimdex("skim", made / "table.root", "entry % 20 == 7", "-o", out)
    names = [line.split()[0] for line in in_root("references", out, "Events", [0, 1, 2])]
    assert names == ["table7", "table27", "table47"]


def test_a_large_file_is_shared_among_workers_and_written_in_clusters(skimdex, tmp_path, out):
    skimdex("sample", ".", "--kind", "heavy", "--events", 5000, "--files", 1, "--compression", "none")
    skimdex("skim", "heavy_0000.root", "entry % 10 != 3", "--threads", 2, "-o", out)
    with uproot.open(tmp_path / "heavy_0000.root") as source, uproot.open(out) as skim:
        assert len(skim["Events"].common_entry_offsets()) > 2
        kept = [entry for entry in range(5000) if entry % 10 != 3]
        assert ak.array_equal(skim["Events"].arrays(), source["Events"].arrays()[kept])


def test_rntuple_containers_and_unknown_classes_keep_their_types(skimdex, made, in_root, out):
    skimdex("skim", made / "containers.root", "entry % 3 != 0", "-o", out)
    sources = [(made / "containers.root", [entry for entry in range(12) if entry % 3])]
    assert in_root("differences", out, "Events", sources) == SAME


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_flags_that_a_file_lacks_are_false_there(skimdex, data, in_root, out, order):
    expected = {}
    for letter in order:
        source = data / f"faults/trigger-{letter}.root"
        skimdex("index", "d.skx", source)
        events = read(source)
        for name in [*events.keys() | {"HLT_Old", "HLT_New"}]:
            values = events.get(name, [False] * len(events["met"]))
            expected.setdefault(name, []).extend(v for v, met in zip(values, events["met"], strict=True) if met > 15)
    notices = skimdex("skim", "d.skx", "met > 15", "-o", out).stderr
    assert "filled in zeros or empty values for HLT_New, HLT_Old" in notices
    assert len(expected["met"]) == 6
    assert read(out) == expected
    assert {name: values for name, (_, values) in in_root("columns", out, "Events").items()} == expected


def test_counters_and_the_side_trees_of_all_files_come_along(skimdex, data, tmp_path, out):
    skimdex("index", "d.skx", data / "faults/weights-a.root", data / "faults/weights-b.root")
    skimdex("skim", "d.skx", "nMuon >= 2", "--branches", "Muon_pt", "-o", out)
    events = read(out)
    assert set(events) == {"nMuon", "Muon_pt", "run", "luminosityBlock", "event"}
    assert events["nMuon"] == [len(muons) for muons in events["Muon_pt"]] == [2]
    assert sum(read(out, "Runs")["genEventSumw"]) == 30

    skimdex("skim", "d.skx", "nMuon > 9", "-o", "empty.root")
    assert read(tmp_path / "empty.root") == {name: [] for name in read(data / "faults/weights-a.root")}
    assert read(tmp_path / "empty.root", "Runs") == read(out, "Runs")


def test_files_without_events_add_nothing(skimdex, data, tmp_path, out):
    names = ["no-branches", "no-entries", "trigger-a", "no-tree"]
    skimdex("skim", in_order(tmp_path, *(data / f"faults/{name}.root" for name in names)), "-o", out)
    assert read(out) == read(data / "faults/trigger-a.root")


@pytest.mark.parametrize("step", [1, -1])
def test_unlike_files_are_widened_and_filled(skimdex, made, in_root, tmp_path, out, step):
    glob = in_order(tmp_path, *[made / "narrow.root", made / "broad.root"][::step])
    notices = skimdex("skim", glob, "-o", out).stderr
    for change in ("n to int32", "real to double", "integer to int32", "vector to double"):
        assert change in notices
    assert "filled in zeros or empty values for new_array, new_text, new_vector, absent from" in notices
    long_text = "a much longer text"
    columns = {
        "n": ("Int_t", [1, 0], [3]),
        "array": ("Float_t", [[1.5], []], [[1, 2, 3]]),
        "new_array": ("Int_t", [[0], []], [[4, 5, 6]]),
        "real": ("Double_t", [0.25, 0.25], [0.1]),
        "integer": ("Int_t", [-7, -7], [65535]),
        "text": ("Char_t", ["ab", "ab"], [long_text]),
        "new_text": ("Char_t", ["", ""], [long_text]),
        "vector": ("vector<double>", [[0.5, 1], [0.5, 1]], [[0.1]]),
        "new_vector": ("vector<int>", [[], []], [[8, 9]]),
    }
    expected = {name: [kind, sum(parts[::step], [])] for name, (kind, *parts) in columns.items()}
    assert in_root("columns", out, "Events") == expected
    assert read(out) == {name: values for name, (_, values) in expected.items()}


def test_unlike_rntuples_are_widened_and_filled(skimdex, made, tmp_path, out):
    glob = in_order(tmp_path, made / "fields-float.root", made / "fields-double.root")
    notices = skimdex("skim", glob, "-o", out).stderr
    assert "x to double" in notices
    assert "filled in zeros or empty values for early, late" in notices
    assert read(out) == {"x": [0.5, 0.1], "early": [[1, 2], []], "late": [[], [1, 2]]}


@pytest.mark.parametrize(
    ("first", "second", "options", "subject"),
    [
        ("long", "float", [], "branch x "),
        ("runs-long", "runs-float", [], "Runs: branch x "),
        ("range-a", "range-b", [], "branch x "),
        ("fields-float", "fields-long", [], "branch x "),
        ("class-a", "class-b", [], "branch hit "),
        ("class-a", "class-b", ["--branches", "list"], "branch list "),
        ("class-a", "float", [], "branch hit "),
        ("float", "fields-float", [], "an RNTuple in"),
    ],
)
def test_what_cannot_be_joined_is_refused(skimdex, made, tmp_path, first, second, options, subject):
    glob = in_order(tmp_path, made / f"{first}.root", made / f"{second}.root")
    message = skimdex("skim", glob, *options, "-o", "out.root", status=1).stderr
    for part in (subject, f"in0-{first}.root", f"in1-{second}.root"):
        assert part in message
    assert not [*tmp_path.glob("out*"), *tmp_path.glob(".skimdex*")]


def test_a_clash_in_a_branch_that_is_left_out_does_no_harm(skimdex, made, tmp_path, out):
    skimdex("skim", in_order(tmp_path, made / "long.root", made / "float.root"), "--branches", "id", "-o", out)
    assert read(out) == {"id": [1, 1]}


@pytest.mark.parametrize(
    ("name", "globs", "kept"),
    [
        (NANOAOD, "Muon_p[th]*,!run,!lum*", ["event", "nMuon", "Muon_phi", "Muon_pt", "Muon_ptErr"]),
        (MUONS, "Muon_pt", ["_collection0", "_collection0.Muon_pt", "Muon_pt", "nMuon"]),
        ("uproot-small-evnt-tree-fullsplit.root", "SliceF64,P3.Px", ["evt", "N", "P3", "P3.Px", "SliceF64"]),
    ],
)
def test_chosen_branches_bring_their_counters_and_parents(skimdex, data, out, name, globs, kept):
    source, (tree, _) = data / "root" / name, PUBLIC[name]
    skimdex("skim", source, "entry >= 5", "--branches", globs, "-o", out)
    with uproot.open(out) as skim, uproot.open(source) as original:
        keys = skim[tree].keys()
        assert sorted(key.split("/")[-1] for key in keys) == sorted(kept)
        for key in keys:
            if not skim[tree][key].keys():
                assert skim[tree][key].array().tolist() == original[tree][key].array()[5:].tolist()


def test_a_glob_that_matches_no_branch_gets_a_hint(skimdex, data, out):
    message = skimdex("skim", data / "faults/weights-a.root", "--branches", "Muon_tp", "-o", out, status=2).stderr
    assert "no branch matches 'Muon_tp'" in message
    assert "Muon_pt" in message
    assert not out.exists()


def test_an_empty_rntuple_skim_keeps_its_fields(skimdex, data, in_root, out):
    skimdex("skim", data / "root" / MUONS, "nMuon > 99", "-o", out)
    assert entries_of(out, "Events") == 0
    assert in_root("differences", out, "Events", [(data / "root" / MUONS, [])]) == SAME


def test_an_output_is_replaced_only_with_force_and_never_if_it_is_a_source(skimdex, data, tmp_path, out):
    source = Path(shutil.copyfile(data / "faults/trigger-a.root", tmp_path / "source.root"))
    skimdex("index", "d.skx", source)
    out.write_text("precious")
    assert "--force" in skimdex("skim", "d.skx", "-o", out, status=2).stderr
    assert out.read_text() == "precious"
    assert "one of the files being read" in skimdex("skim", "d.skx", "-o", source, "--force", status=2).stderr
    assert "no folder" in skimdex("skim", "d.skx", "-o", "absent/out.root", status=2).stderr
    skimdex("skim", "d.skx", "-o", out, "--force")
    assert read(out) == read(data / "faults/trigger-a.root") == read(source)


def test_a_damaged_basket_stops_the_skim(skimdex, data, tmp_path, out):
    source = data / "root/uproot-HZZ.root"
    with uproot.open(source) as file:
        position = file["events"]["Muon_Px"].member("fBasketSeek")[0]
    content = bytearray(source.read_bytes())
    content[position + 500] ^= 0x10
    (tmp_path / "damaged.root").write_bytes(content)
    message = skimdex("skim", "damaged.root", "entry < 9", "-o", out, status=1).stderr
    assert "damaged.root" in message
    assert "Muon_Px" in message
    assert not out.exists()


def test_a_pick_writes_every_copy_of_an_event(skimdex, data, out):
    skimdex("index", "d.skx", data / "faults/twice-a.root", data / "faults/twice-b.root")
    rows = skimdex.rows("pick", "d.skx", "7:1:10")
    skimdex("pick", "d.skx", "7:1:10", "-o", out)
    events = [{name: values[row["entry"]] for name, values in read(row["file"]).items()} for row in rows]
    assert len(events) == 3
    assert read(out) == {name: [event[name] for event in events] for name in events[0]}
