"""Inputs on which other tools went wrong. Those on skims are in test_skim.py."""

import json
import shutil

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import ROOT, write_table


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
    read = json.loads(pyroot(ROOT / "tests/support/read_in_root.py", "entrylist", tmp_path / "list.root", *files))
    assert read == {"loop": events, "draw": events}


def test_events_of_two_experiments_are_no_copies(skimdex, data, tmp_path):
    source = data / "faults/two-experiments.root"
    skimdex("index", "d.skx", source)
    for dataset in (source, "d.skx"):
        skimdex("skim", dataset, "--unique", "-o", "out.root", "--force")
        assert skimdex.count("out.root") == 10 and skimdex.rows("duplicates", dataset) == []
    for experiment in (12, 13):
        skimdex("skim", "d.skx", f"__experiment__ == {experiment}", "--branches", "M", "-o", f"{experiment}.root")
    assert skimdex.rows("compare", "12.root", "13.root") == [{"both": 0, "only_first": 5, "only_second": 5}]


@pytest.mark.parametrize("dataset", ["?.root", "d.skx", "served"])
def test_guessed_ids_drop_only_events_that_are_alike(skimdex, tmp_path, serve, dataset):
    """`period` is no known field of an id. Entry 3 repeats entry 0, and b.root, with one more flag, entry 2."""
    ids = {"run": np.ones(4, np.int32), "event": np.array([1, 1, 1, 1]), "period": np.array([1, 2, 1, 1])}
    pt = ak.Array([[np.nan], [np.nan], [np.nan, 5.0], [np.nan]])
    write_table(tmp_path / "a.root", **ids, pt=pt)
    write_table(
        tmp_path / "b.root", **{name: values[2:3] for name, values in ids.items()}, pt=pt[2:3], HLT_New=np.ones(1, bool)
    )
    skimdex("index", "d.skx", "?.root", "--tags", "@default,pt")
    dataset = f"{serve().url}/d" if dataset == "served" else dataset
    told = skimdex("skim", dataset, "--unique", "-o", "out.root").stderr
    assert "kept 2 events" in told and "dropped 2 events" in told
    assert [(row["period"], row["npt"]) for row in skimdex.rows("select", "out.root", "--columns", "period,npt")] == [
        (1, 1),
        (2, 1),
        (1, 2),
    ]
    assert "read 0 files" in skimdex("index", "d.skx", "--id", "run,event").stderr
    assert "dropped 4 events" in skimdex("skim", "d.skx", "--unique", "-o", "out.root", "--force").stderr


def test_mask_data_spares_simulation_of_any_run(skimdex, tmp_path):
    ids = {"run": np.full(6, 300), "luminosityBlock": np.arange(6), "event": np.arange(6)}
    write_table(tmp_path / "data.root", **ids)
    write_table(tmp_path / "mc.root", **ids | {"run": np.full(6, 7)}, genWeight=np.ones(6))
    (tmp_path / "mask.json").write_text('{"300": [[1, 2]]}')
    skimdex("index", "d.skx", "data.root", "mc.root")
    assert [row["run"] for row in skimdex.rows("select", "d.skx", "--mask-data", "mask.json")] == [300] * 2 + [7] * 6
    assert "removes all of the simulated files" in skimdex("count", "d.skx", "--mask", "mask.json").stderr
    skimdex("skim", "mc.root", "--branches", "event", "-o", "slim.root")
    assert skimdex.count("slim.root", "--mask-data", "mask.json") == 6
    # Here real data has the branch genWeight too.
    skimdex("skim", "d.skx", "-o", "both.root")
    assert "both simulated and other" in skimdex("count", "both.root", "--mask-data", "mask.json", status=1).stderr


@pytest.mark.parametrize(
    "name",
    [
        "nanoAOD_2015_CMS_Open_Data_ttbar.root",
        "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root",
    ],
)
def test_chosen_branches_come_with_the_ids_unless_those_are_left_out(skimdex, data, tmp_path, name):
    def kept(globs):
        skimdex("skim", "d.skx", "entry < 3", "--branches", globs, "-o", "out.root", "--force")
        return {name for name in uproot.open(tmp_path / "out.root")["Events"].keys(recursive=False) if name[0] != "_"}

    skimdex("index", "d.skx", data / "root" / name, "--tags", "@none")
    assert kept("MET_pt") == {"run", "luminosityBlock", "event", "MET_pt"}
    assert kept("Muon_p?,Muon_phi,!Muon_pt,!run") == {"luminosityBlock", "event", "nMuon", "Muon_phi"}
    everything = kept("*")
    assert kept("!HLT_*,!run") == {name for name in everything if not name.startswith("HLT_") and name != "run"}
    assert (
        "no branch matches 'rnu'" in skimdex("skim", "d.skx", "--branches", "*,!rnu", "-o", "x.root", status=2).stderr
    )


def test_a_group_may_lack_a_branch_that_another_has(skimdex, tmp_path):
    write_table(tmp_path / "data.root", event=np.arange(3), x=np.arange(3))
    write_table(tmp_path / "mc.root", event=np.arange(3), x=np.arange(3), genWeight=np.ones(3))
    for sample in ("data", "mc"):
        skimdex("index", "d.skx", f"{sample}.root", "--label", f"sample={sample}")
    skimdex("skim", "d.skx", "--split", "sample", "--branches", "x,genWeight", "-o", "parts")
    skimdex(
        "skim",
        "d.skx",
        "--cut",
        "data=sample == 'data'",
        "--cut",
        "mc=sample == 'mc'",
        "--branches",
        "x,genWeight",
        "-o",
        "cuts",
    )
    for folder in ("parts", "cuts"):
        found = [uproot.open(tmp_path / folder / f"{sample}.root")["Events"].keys() for sample in ("data", "mc")]
        assert found == [["event", "x"], ["event", "x", "genWeight"]]
    told = skimdex("skim", "d.skx", "--split", "sample", "--branches", "x,genWieght", "-o", "other", status=2).stderr
    assert "no branch matches 'genWieght'" in told
