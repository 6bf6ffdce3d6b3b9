"""Inputs on which other tools went wrong. Those on skims are in test_skim.py."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import write_table

HERE = Path(__file__).resolve().parent


@pytest.fixture
def index(skimdex, data):
    def run(*names, dataset="d.skx", status=0):
        return skimdex("index", dataset, *(data / f"faults/{name}.root" for name in names), status=status)

    return run


def test_wide_ids_keep_every_digit(skimdex, index):
    index("wide-ids")
    assert [(r["entry"], r["event"]) for r in skimdex.rows("select", "d.skx", "event == 9007199254740993")] == [
        (3, 9007199254740993)
    ]
    assert [(r["entry"], r["event"]) for r in skimdex.rows("pick", "d.skx", "1:1:18446744073709551615")] == [
        (4, 2**64 - 1)
    ]
    assert "18446744073709551615" in skimdex("pick", "d.skx", "1:1:18446744073709551615").stdout


def test_a_pick_gives_every_copy_and_says_so(skimdex, index):
    index("twice-a", "twice-b")
    result = skimdex("pick", "d.skx", "7:1:10", "--format", "csv")
    assert len(result.stdout.splitlines()) == 1 + 3
    assert "7:1:10 has 3 places" in result.stderr
    result = skimdex("pick", "d.skx", "7:11", "8:11", "--format", "csv")
    assert (len(result.stdout.splitlines()), result.stderr) == (1 + 2, "")


def test_one_file_under_several_names_is_indexed_once(skimdex, data, tmp_path):
    shutil.copy(data / "faults/twice-a.root", tmp_path / "a.root")
    (tmp_path / "link.root").symlink_to("a.root")
    assert "indexed once" in skimdex("index", "d.skx", "a.root", "./a.root", "link.root").stderr
    shutil.copy(tmp_path / "a.root", tmp_path / "copy.root")
    assert "indexed once" in skimdex("index", "d.skx", "copy.root").stderr
    assert skimdex.count("d.skx") == 3
    assert len(list((tmp_path / "d.skx/segments").iterdir())) == 1


def test_a_flag_that_a_file_lacks_is_false_there(skimdex, index):
    index("trigger-a", "trigger-b")
    assert [skimdex.count("d.skx", cut) for cut in ("HLT_New", "!HLT_New", "HLT_Old || HLT_New")] == [3, 5, 5]
    assert "did you mean HLT_New" in skimdex("count", "d.skx", "HLT_Nwe", status=2).stderr


@pytest.mark.parametrize("empty", ["no-entries", "no-branches", "no-tree"])
def test_empty_files_change_nothing_wherever_they_stand(skimdex, index, data, tmp_path, empty):
    index("trigger-a", dataset="alone.skx")
    expected = skimdex.rows("info", "alone.skx")
    shutil.copy(data / "faults/trigger-a.root", tmp_path / "m.root")
    for name in ("a.root", "z.root"):
        shutil.copy(data / f"faults/{empty}.root", tmp_path / name)
        result = skimdex("index", f"{name}.skx", name, "m.root")
        assert (f"{name} has no tree" in result.stderr) == (empty == "no-tree")
        assert skimdex.count(f"{name}.skx") == 4
        assert all(row in skimdex.rows("info", f"{name}.skx") for row in expected)
        assert skimdex.rows("select", f"{name}.skx")[0].keys() == skimdex.rows("select", "alone.skx")[0].keys()


def test_an_empty_file_between_others_keeps_their_entries_apart(skimdex, index):
    for name in ("no-branches", "trigger-a", "no-entries", "no-tree", "trigger-b"):
        index(name)
    assert [row["entry"] for row in skimdex.rows("select", "d.skx")] == [0, 1, 2, 3] * 2
    assert "event" in skimdex.rows("select", "d.skx")[0]


def test_a_file_cut_short_is_named_and_the_rest_indexed(skimdex, index):
    assert "cut-short.root: cut short" in index("cut-short", "trigger-a", status=3).stderr
    result = skimdex("count", "d.skx")
    assert result.stdout == "4\n"
    assert "incomplete" in result.stderr


def test_odd_floats(skimdex, index):
    index("odd-floats")
    cuts = ("sqrt(x) > 1", "!(x > 0)", "x != 0", "x > 2.4", "x == 0", "x == 2.4f")
    assert [skimdex.count("d.skx", cut) for cut in cuts] == [3, 3, 5, 3, 1, 1]
    lines = skimdex("select", "d.skx", "--columns", "x", "--format", "csv").stdout.split()
    assert lines == ["x", "-4.0", "nan", "9.0", "2.4000000953674316", "-0.0", "inf"]


def test_negative_runs(skimdex, index):
    index("negative-run")
    assert skimdex.count("d.skx", "runNo == -8093") == 6
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "--list", "-", stdin="-8093:4\n")] == [4]
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "-8093:4")] == [4]


def test_cuts_that_are_probably_mistakes(skimdex, data):
    skimdex("index", "d.skx", data / "root/uproot-HZZ.root")
    assert "add parentheses or use &&" in skimdex("count", "d.skx", "NMuon == 2 & (NJet > 0)", status=2).stderr
    for _ in ("from the files", "from the index"):
        result = skimdex("count", "d.skx", "Muon_E > 50 && Jet_btag > 2")
        assert result.stdout == "185\n"
        assert "Any(" in result.stderr
        assert skimdex.count("d.skx", "Any(Muon_E > 50) && Any(Jet_btag > 2)") == 240
        skimdex("index", "d.skx", "--tags", "Muon_E,Jet_btag")


def test_a_rounded_id_in_a_list_is_refused(skimdex, index, tmp_path):
    index("wide-ids")
    (tmp_path / "ids.txt").write_text("1:1:1\n1:7:2.147e+09\n")
    error = skimdex("pick", "d.skx", "--list", "ids.txt", status=2).stderr
    assert "line 2" in error and "colsize=20" in error


def test_duplicates_lists_every_place_of_an_id(skimdex, index):
    index("twice-a", "twice-b")
    rows = skimdex.rows("duplicates", "d.skx")
    assert [list(row.values())[:3] for row in rows] == [[7, 1, 10]] * 3
    assert [list(row)[3:] for row in rows] == [["file", "entry"]] * 3
    assert len({(row["file"], row["entry"]) for row in rows}) == 3


def test_an_empty_mask_selects_nothing(skimdex, index, tmp_path):
    index("twice-a")
    (tmp_path / "mask.json").write_text("{}")
    assert (skimdex.count("d.skx"), skimdex.count("d.skx", "--mask", "mask.json")) == (3, 0)


@pytest.mark.parametrize(
    ("cut", "events"), [("event == 6", [6]), ("event % 2 == 0", [0, 2, 4, 6]), ("event < 2", [0, 1]), ("event > 9", [])]
)
def test_a_chain_reads_an_entry_list_across_an_empty_file(skimdex, pyroot, tmp_path, cut, events):
    files = [tmp_path / f"{name}.root" for name in "abc"]
    for path, numbers in zip(files, (np.arange(3), np.arange(0), np.arange(3, 8)), strict=True):
        write_table(path, event=numbers)
    skimdex("index", "d.skx", *files)
    skimdex("select", "d.skx", cut, "--format", "entrylist", "-o", "list.root")
    read = json.loads(pyroot(HERE / "read_in_root.py", "entrylist", tmp_path / "list.root", *files))
    assert read == {"loop": events, "draw": events}
