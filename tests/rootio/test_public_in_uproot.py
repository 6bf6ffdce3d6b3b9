"""Each readable column of the public files, against uproot."""

import contextlib

import pytest
import uproot
from rootio.columns import differing, select_all
from rootio.public import TREES
from rootio.uproot_judge import Unreadable, holds_values, judge_of

# How many columns uproot can judge, where that is not all.
JUDGED = {
    "PHYSLITE_example.root": 736,
    "test_full_mc_evt_1.dst": 23,
    "test_full_mc_evt_1.rtraw": 9,
    "uproot-issue-798.root": 916,
    "uproot-issue243.root": 2,
    "uproot-issue407.root": 16,
    "uproot-issue513.root": 330,
    "uproot-physlite-rntuple_v1-0-0-0.root": 897,
    "uproot-small-dy-nooffsets.root": 6,
}
NO_VALUES = {"uproot-empty.root", "tree_with_doubly_jagged.root"}
# uproot unpacks these reals with other rounding than ROOT.
PACKED = "uproot-double32-float16.root"


@pytest.mark.parametrize("name", [name for name in TREES if name not in {PACKED, *NO_VALUES}])
def test_columns_read_as_in_uproot(skimdex, data, name):
    path = data / "root" / name
    found = select_all(skimdex, path, "--tree", TREES[name])
    judge = judge_of(path, TREES[name])
    expected = {}
    for column in found:
        # uproot misreads the status bits of Delphes's objects that others refer to, and one vector of this ATLAS file,
        # which is stored member by member.
        is_misread = name == "PHYSLITE_example.root" and "METAux.jetLink." in column
        if not (TREES[name] == "Delphes" and column.endswith(".fBits")) and not is_misread:
            with contextlib.suppress(Unreadable):
                expected[column] = judge.column(column)
    assert differing(found, expected) == []
    assert len(expected) >= JUDGED.get(name, len(found)) > 0


def test_packed_reals_read_nearly_as_in_uproot(skimdex, data):
    found = select_all(skimdex, data / "root" / PACKED)
    judge = judge_of(data / "root" / PACKED, TREES[PACKED])
    assert len(found) == 12
    for column, entries in found.items():
        assert entries == [pytest.approx(entry, abs=1e-6) for entry in judge.column(column)], column


def test_every_public_file_is_listed(data):
    assert {path.name for path in (data / "root").iterdir() if path.suffix in (".root", ".dst", ".rtraw")} == set(TREES)


@pytest.mark.parametrize("name", TREES)
def test_no_column_is_opaque_that_uproot_can_read(skimdex, data, name):
    """In all trees of the file. The members of an object are columns themselves, so they are judged in their turn."""
    path = data / "root" / name
    columns = skimdex.rows("info", path)
    judges = {}
    readable = []
    for column in columns:
        if not column["type"].startswith("opaque"):
            continue
        if column["tree"] not in judges:
            judges[column["tree"]] = judge_of(path, column["tree"])
        with contextlib.suppress(Unreadable):
            if holds_values(judges[column["tree"]].nested(column["name"])):
                readable.append(column["name"])
    assert readable == []
    with uproot.open(path) as file:
        trees = file.keys(cycle=False, filter_classname=["TTree", "TNtuple", "ROOT::RNTuple"])
        assert {column["tree"] for column in columns} == {tree for tree in trees if file[tree].keys()}
