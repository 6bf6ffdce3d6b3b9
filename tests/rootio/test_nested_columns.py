"""The arrays of arrays of the public files have uproot's values in uproot's rows, from files and from tags."""

import awkward as ak
import pytest
from rootio.columns import by_column
from rootio.public import TREES
from rootio.uproot_judge import Unreadable, flat, judge_of

# The least number of such columns that uproot can judge.
NESTED = {
    "PHYSLITE_example.root": 100,
    "tree_with_doubly_jagged.root": 2,
    "uproot-issue-798.root": 100,
    "uproot-physlite-rntuple_v1-0-0-0.root": 100,
    "uproot-stl_containers.root": 10,
}


def lengths_of_rows(entry):
    return [len(row) for row in (ak.to_list(entry) if isinstance(entry, ak.Array) else entry)]


@pytest.mark.parametrize("name", NESTED)
def test_values_and_rows_are_uproots(skimdex, data, name):
    path = data / "root" / name
    judge = judge_of(path, TREES[name])
    skimdex("index", "none.skx", path, "--tree", TREES[name], "--tags", "@none")
    expected = {}
    for column in skimdex.rows("info", "none.skx"):
        if not column["type"].endswith("[][]") or column["type"].startswith(("opaque", "object")):
            continue
        try:
            entries = judge.nested(column["name"])
            expected[f"`{column['name']}`"] = [flat(entry) for entry in entries]
            expected[f"[len(row) for row in `{column['name']}`]"] = [lengths_of_rows(entry) for entry in entries]
        except Unreadable:
            continue
    assert len(expected) >= 2 * NESTED[name]
    skimdex("index", "all.skx", path, "--tree", TREES[name], "--tags", "*")
    for dataset in ("none.skx", "all.skx"):
        rows = skimdex.rows("select", dataset, *(f"--columns={text}" for text in expected))
        found = dict(zip(expected, by_column(rows).values(), strict=True))
        assert [text for text in expected if found[text] != expected[text]] == []
    terms = skimdex.rows("explain", "all.skx", f"len({list(expected)[-1]}) > 0")
    assert {row["answered_from"] for row in terms} == {"index"}


def test_collections_inside_objects_are_looped_over(skimdex, data):
    path = data / "root/uproot-issue-798.root"
    judge = judge_of(path, "CollectionTree")
    pts, links = (judge.nested(f"AnalysisJetsAuxDyn.{member}") for member in ("pt", "GhostTrack.m_persIndex"))
    expected = [
        [int(index) for pt, own in zip(*event, strict=True) if pt > 50e3 for index in own]
        for event in zip(pts, links, strict=True)
    ]
    text = "[link.m_persIndex for j in Jet if j.pt > 50e3 for link in j.GhostTrack]"
    assert [row[text] for row in skimdex.rows("select", path, "--columns", text)] == expected
    assert any(expected)
