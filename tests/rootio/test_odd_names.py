"""Branches whose names hold brackets, slashes, hashes or two dots."""

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import run_python, write_table

ROWS = np.arange(12, dtype=np.int32)
ODD = {
    "a": ROWS + 1,
    "b": np.full_like(ROWS, 2),
    "a/b": ROWS * 100,
    "adc[0]": ROWS,
    "adc[1]": ROWS * 2,
    "adc1": ROWS * 7,
    "p-value": ROWS / 10,
    "2nd jet": ROWS * 3,
    "Particles#0.index": ak.Array([[row] * (row % 3) for row in ROWS.tolist()]),
    "wave[1]": ak.Array([[row, -row][: row % 3] for row in ROWS.tolist()]),
}


@pytest.fixture
def odd(tmp_path):
    write_table(tmp_path / "odd.root", **ODD)
    return tmp_path / "odd.root"


def test_a_branch_has_its_own_name_and_that_of_its_leaf(skimdex, data):
    path = data / "faults/odd-names.root"
    assert [row["name"] for row in skimdex.rows("info", path)] == list(uproot.open(path)["Hits"].keys())
    assert [skimdex.count(path, f"{name} > 10") for name in ("`cell[1]`", "cell1", "`cell[1].cell1`")] == [6, 6, 6]
    assert [skimdex.count(path, f"{name} == 2") for name in ("`ring/level`", "level")] == [4, 4]
    assert "`cell[1]`" in skimdex("count", path, "cell[1] > 10", status=2).stderr
    assert "`ring/level`" in skimdex("count", path, "ring/level == 2", status=2).stderr
    for names in ("cell[1],`ring/level`", "cell1,level"):
        skimdex("skim", path, "cell1 > 10", "--branches", names, "-o", "out.root", "--force")
        with uproot.open(skimdex.folder / "out.root") as file:
            assert {branch.name: branch.array().tolist() for branch in file["Hits"].branches} == {
                "cell[1]": [12, 14, 16, 18, 20, 22],
                "ring/level": [0, 1, 2, 0, 1, 2],
            }


def test_counters_of_flat_caf_files_need_no_backticks(skimdex, data):
    path = data / "faults/exposure-a.root"
    assert [skimdex.count(path, f"{name} > 1") for name in ("rec.slc..length", "slc..length", "len(rec.slc)")] == [
        3
    ] * 3


def test_counters_of_inner_vectors_are_members_of_the_outer_ones(skimdex, tmp_path):
    lists = {"score": [[0.5, 0.75], [0.25]], "hit..length": [[2, 3], [1]], "hit..idx": [[0, 2], [0]]}
    lists["hit.p"] = [[1, 2, 3, 4, 5], [6]]
    columns = {f"rec.slc.{name}": ak.Array(values) for name, values in lists.items()}
    counters = {"rec.slc..length": np.array([2, 1]), "rec.slc.hit..totarraysize": np.array([5, 1])}
    write_table(tmp_path / "caf.root", **columns, **counters)
    texts = [
        "rec.slc.hit..totarraysize",
        "[s.hit..length for s in rec.slc]",
        "[sum(rec.slc.hit.p[s.hit..idx : s.hit..idx + s.hit..length]) for s in rec.slc]",
    ]
    rows = skimdex.rows("select", "caf.root", *(f"--columns={text}" for text in texts))
    assert [list(row.values()) for row in rows] == [[5, [2, 3], [3, 12]], [1, [1], [6]]]


def test_columns_tags_and_definitions_take_names_as_they_are(skimdex, odd):
    expected = [dict(zip(ODD, row, strict=True)) for row in zip(*map(ak.to_list, ODD.values()), strict=True)]
    for quote in ("", "`"):
        assert skimdex.rows("select", odd, "--columns", ",".join(quote + name + quote for name in ODD)) == expected

    said = skimdex("index", "d.skx", odd, "--tags", "@none,`adc[1]`,a/b,wave[1]*,Particles#0.*").stderr
    assert "warning" not in said
    tags = {row["name"] for row in skimdex.rows("info", "d.skx") if row["tag"] == "values"}
    assert tags == {"adc[1]", "a/b", "wave[1]", "Particles#0.index"}
    skimdex("index", "d.skx", "--define", "total=`a/b` + `adc[1]` + Sum$(Particles#0.index)")
    assert [row["total"] for row in skimdex.rows("select", "d.skx", "--columns", "total")] == [
        row * (102 + row % 3) for row in ROWS.tolist()
    ]
    assert skimdex.count("d.skx", "any(p.index > 6 for p in Particles#0) && `wave[1]`[1] < 0") == 2

    skimdex("skim", "d.skx", "`2nd jet` > 20", "--branches", ",".join(f"`{name}`" for name in ODD), "-o", "out.root")
    assert skimdex.rows("select", "out.root", "--columns", ",".join(ODD)) == expected[7:]
    skimdex("select", "d.skx", "--columns", "adc[1],a/b", "-o", "table.root")
    with uproot.open(skimdex.folder / "table.root") as file:
        assert file["Events"].arrays().tolist() == [{"adc_1": 2 * row, "a_b": 100 * row} for row in ROWS.tolist()]


def test_python_takes_names_as_they_are(skimdex, odd):
    script = """
import skimdex
arrays = skimdex.open("odd.root").select("`adc[1]` > 18").arrays(["a/b", "adc[1]", "`2nd jet`"])
print({name: values.tolist() for name, values in arrays.items()})
"""
    assert run_python(skimdex, script).strip() == str({"a/b": [1000, 1100], "adc[1]": [20, 22], "2nd jet": [30, 33]})


def test_messages_give_the_spelling_with_backticks(skimdex, odd):
    for cut, name in (("p-value < 0.5", "p-value"), ("2nd jet > 3", "2nd jet"), ("adc[0] > 1", "adc[0]")):
        assert f"needs backticks: `{name}`" in skimdex("count", odd, cut, status=2).stderr
    assert "did you mean `p-value`?" in skimdex("count", odd, "pvalue < 0.5", status=2).stderr
    assert "`adc[0]`" in skimdex("count", odd, "--define", "x=adc[0] + 1", "x > 1", status=2).stderr
    quotient = skimdex("count", odd, "a/b > 5")
    assert (quotient.stdout, "for the branch, write `a/b`" in quotient.stderr) == ("2\n", True)
    assert skimdex("count", odd, "`a/b` > 5").stderr == ""
