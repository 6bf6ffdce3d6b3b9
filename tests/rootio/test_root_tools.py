"""Files as ROOT's own tools, and uproot, leave them."""

import numpy as np
import pytest
import uproot
from conftest import ROOT
from skim.test_skim import PUBLIC

from skim import compare_in_uproot

TOOLS = {"hadd", "rootcp", "clone", "index", "friend", "update"}
# One of each kind of layout. The others are left to `./dev test -m slow`.
USUAL = [
    "edm4hep.root",
    "test_full_mc_evt_1.dst",
    "uproot-HZZ-objects.root",
    "uproot-HZZ.root",
    "uproot-nesteddirs.root",
    "uproot-small-evnt-tree-fullsplit.root",
    "ntpl001_staff_rntuple_v1-0-0-0.root",
]


@pytest.fixture(scope="module")
def made(request, data, pyroot, tmp_path_factory):
    """A folder for each public file that this run tests, with what each tool has made of it."""
    folder = tmp_path_factory.mktemp("tools")
    names = [
        test.callspec.params["name"]
        for test in request.session.items
        if "made" in test.fixturenames and test.module is request.module
    ]
    for first in range(0, len(names), 8):
        words = [word for name in names[first : first + 8] for word in (data / "root" / name, PUBLIC[name][0])]
        pyroot(ROOT / "tests/skim/apply_root_tools.py", folder, *words)
    return folder


def entries_in(path, tree):
    """None if a tool has left the tree out, as rootcp does an RNTuple."""
    with uproot.open(path) as file:
        return file[tree].num_entries if tree in file else None


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in USUAL else pytest.mark.slow) for name in PUBLIC]
)
def test_a_public_file_is_indexed_and_skimmed_after_each_tool(skimdex, data, made, tmp_path, name):
    tree = PUBLIC[name][0]
    count = entries_in(data / "root" / name, tree)
    files = {path.stem: path for path in (made / name).iterdir() if entries_in(path, tree) is not None}
    if name in USUAL:
        assert set(files) >= ({"hadd", "update"} if "rntuple" in name else TOOLS)
    skimdex("index", "d.skx", *files.values(), "--tree", tree, "--profile", "none")
    for tool, path in files.items():
        skimdex("index", "d.skx", path, "--label", f"tool={tool}")
    entries = sorted({0, min(count, 4) - 1}) if count else []
    skimdex("skim", "d.skx", f"entry % {max(count, 1)} in {entries or [0]}", "--split", "tool", "-o", "skims")
    for tool, path in files.items():
        chosen = entries + [entry + count for entry in entries if tool == "hadd"]
        equal, different = compare_in_uproot.compare(tmp_path / f"skims/{tool}.root", tree, [(path, chosen)])
        assert different == [] and equal, tool


def test_a_tree_that_was_saved_with_its_index_is_read(skimdex, data, tmp_path):
    source = data / "faults/tree-index.root"
    assert skimdex.count(source) == 10 and "10 events" in skimdex("info", source).stdout
    skimdex("skim", source, "-o", "out.root")
    assert compare_in_uproot.compare(tmp_path / "out.root", "Events", [(source, list(range(10)))])[1] == []
    assert (
        b"TTreeIndex"
        not in uproot.open(tmp_path / "out.root").key("Events").get_uncompressed_chunk_cursor()[0].raw_data.tobytes()
    )


def test_split_objects_that_went_through_hadd_are_skimmed(skimdex, data, tmp_path):
    source = data / "faults/objects-merged.root"
    skimdex("skim", source, "event > 4", "-o", "out.root")
    equal, different = compare_in_uproot.compare(tmp_path / "out.root", "Events", [(source, [5, 6, 7, 8, 9])])
    assert different == [] and "fCoordinates.fPt" in equal


@pytest.mark.parametrize("compression", [uproot.ZLIB(1), uproot.ZSTD(5), None], ids=["zlib", "zstd", "none"])
def test_the_skim_of_a_file_by_uproot_is_compressed_as_that_is(skimdex, tmp_path, compression):
    with uproot.recreate(tmp_path / "a.root", compression=compression) as file:
        file.mktree("Events", {"x": np.int64}).extend({"x": np.arange(200_000) % 100})
    skimdex("skim", "a.root", "-o", "out.root")
    source, skim = (uproot.open(tmp_path / name)["Events/x"] for name in ("a.root", "out.root"))
    assert 0.5 < skim.compressed_bytes / source.basket_compressed_bytes(0) < 2
    assert np.array_equal(skim.array(library="np"), source.array(library="np"))
