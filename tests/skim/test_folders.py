"""One tree in many folders, as ALICE writes its tables."""

import json
from pathlib import Path

import numpy as np
import pytest
import uproot
from serving import content
from skim.test_contents import trees_in, write_trees

VERTICES = ("--tree", "DF_*/O2vertex", "--profile", "none")


def column_by_folder(path, tree, column):
    return {name.split("/")[0]: own[column] for name, own in trees_in(path).items() if name.endswith("/" + tree)}


@pytest.fixture
def frames(skimdex, tmp_path):
    """Both files have DF_10, and a.root has it before DF_9."""
    layout = {"a": {10: [3, 4, 5], 9: [0, 1, 2], 11: []}, "b": {10: [6, 7], 12: [8, 9, 10]}}
    for name, folders in layout.items():
        trees = {}
        for number, values in folders.items():
            ids = np.array(values, np.int32)
            trees[f"DF_{number}/O2vertex"] = {"event": ids, "fZ": ids.astype(np.float32)}
            trees[f"DF_{number}/O2extra"] = {"fChi2": 2 * ids}
            trees[f"DF_{number}/O2bc"] = {"fRun": [number]}
        write_trees(tmp_path / f"in/{name}.root", **trees)
    skimdex("index", "d.skx", "in", *VERTICES)


def test_all_folders_are_read_and_rows_name_theirs(skimdex, data, tmp_path):
    files = data / "faults/frames-*.root"
    assert "--tree: 'DF_*/O2vertex' (30 events)" in skimdex("count", files, "--profile", "none", status=2).stderr
    skimdex("index", "d.skx", files, *VERTICES)
    expected = [
        (path.name, name.split("/")[0], entry)
        for path in sorted(data.glob("faults/frames-*.root"))
        for name, tree in trees_in(path).items()
        for entry, z in enumerate(tree["fZ"])
        if z > 7
    ]
    assert (skimdex.count("d.skx"), len(expected)) == (50, 10)
    for source in (["d.skx"], [files, *VERTICES]):
        rows = skimdex.rows("select", source[0], "fZ > 7", *source[1:])
        assert [(Path(row["file"]).name, row["folder"], row["folder_entry"]) for row in rows] == expected
    assert skimdex.count("d.skx", 'folder == "DF_103"') == 20
    skimdex("skim", "d.skx", "fZ > 7", "-o", "out.root")
    kept = column_by_folder(tmp_path / "out.root", "O2vertex", "fZ")
    assert {folder: len(z) for folder, z in kept.items()} == {"DF_101": 2, "DF_102": 2, "DF_103": 4, "DF_204": 2}


def test_a_skim_keeps_the_folders_and_what_lies_in_them(skimdex, serve, frames, tmp_path):
    assert [row["event"] for row in skimdex.rows("select", "d.skx", "true")] == list(range(11))
    options = ("--define", "twice=2 * fZ", "--branches", "fZ,twice")
    for dataset in ("d.skx", f"{serve().url}/d"):
        skimdex("skim", dataset, "event in [1, 2, 4, 7]", *options, "-o", "out.root", "--force")
        out = tmp_path / "out.root"
        assert column_by_folder(out, "O2vertex", "fZ") == {"DF_9": [1, 2], "DF_10": [4, 7], "DF_11": [], "DF_12": []}
        doubled = {"DF_9": [2, 4], "DF_10": [8, 14], "DF_11": [], "DF_12": []}
        assert column_by_folder(out, "O2vertex", "twice") == column_by_folder(out, "O2extra", "fChi2") == doubled
        assert column_by_folder(out, "O2bc", "fRun") == {"DF_9": [9], "DF_10": [10, 10], "DF_11": [11], "DF_12": [12]}

    # In DF_10 there are now as many runs as events.
    skimdex("skim", "out.root", "event == 7", *VERTICES, "-o", "again.root")
    assert column_by_folder(tmp_path / "again.root", "O2bc", "fRun")["DF_10"] == [10, 10]
    assert column_by_folder(tmp_path / "again.root", "O2extra", "fChi2")["DF_10"] == [14]

    skimdex("pick", "d.skx", "9", "-o", "one.root")
    assert trees_in(tmp_path / "one.root") == {
        "DF_12/O2vertex": {"event": [9], "fZ": [9]},
        "DF_12/O2extra": {"fChi2": [18]},
    }
    skimdex("skim", "d.skx", "false", "--carry", "!*", "-o", "none.root")
    assert trees_in(tmp_path / "none.root") == {"DF_9/O2vertex": {"event": [], "fZ": []}}

    for name in ("first", "second"):
        skimdex("skim", "d.skx", "fZ > 1", "-o", f"{name}.root")
    assert content(tmp_path / "first.root") == content(tmp_path / "second.root")


def test_friends_joins_and_conversions_follow_the_folders(skimdex, frames, tmp_path):
    write_trees(tmp_path / "flat/a.root", Flat={"place": range(6)})
    write_trees(tmp_path / "flat/b.root", Flat={"place": range(6, 11)})
    write_trees(tmp_path / "scores.root", Scores={"event": range(10, -1, -1), "score": range(20, 9, -1)})
    skimdex("index", "d.skx", "--friend", "DF_*/O2extra", "--friend", "Flat=flat", "--join", "Scores=scores.root")
    cut = "fChi2 == 2 * place && score == event + 10 && event % 3 == 1"
    skimdex("skim", "d.skx", cut, "--carry", "!*", "-o", "out.root")
    events = {"DF_9": [1], "DF_10": [4, 7], "DF_12": [10]}
    out = tmp_path / "out.root"
    assert column_by_folder(out, "O2vertex", "event") == column_by_folder(out, "Flat", "place") == events
    assert column_by_folder(out, "O2extra", "fChi2") == {"DF_9": [2], "DF_10": [8, 14], "DF_12": [20]}
    assert column_by_folder(out, "Scores", "score") == {"DF_9": [11], "DF_10": [14, 17], "DF_12": [20]}

    skimdex("skim", "in", "event % 3 == 1", *VERTICES, "--as", "rntuple", "--carry", "!*", "-o", "new.root")
    with uproot.open(tmp_path / "new.root") as file:
        assert {folder: file[f"{folder}/O2vertex"]["event"].array().tolist() for folder in events} == events
    skimdex("skim", "new.root", "event > 1", *VERTICES, "-o", "newer.root")
    assert [row["event"] for row in skimdex.rows("select", "newer.root", "true", *VERTICES)] == [4, 7, 10]

    skimdex("select", "d.skx", cut, "--columns", "folder,fZ", "-o", "table.root")
    assert trees_in(tmp_path / "table.root")["O2vertex"]["folder"] == ["DF_9", "DF_10", "DF_10", "DF_12"]


def test_root_reads_the_chosen_entries_of_each_folder(skimdex, frames, pyroot, tmp_path):
    skimdex("select", "d.skx", "event % 2 == 1", "--format", "entrylist", "-o", "list.root")
    found = pyroot(Path(__file__).with_name("read_folders.py"), tmp_path, "event % 2 == 1")
    assert json.loads(found) == [[1, 3, 5, 7, 9]] * 3


def test_trees_that_differ_are_not_taken_for_one(skimdex, tmp_path):
    write_trees(tmp_path / "a.root", **{"DF_1/T": {"x": [1]}, "DF_2/T": {"y": [1]}, "DF_2/T2": {"y": [1]}})
    told = skimdex("count", "a.root", "--tree", "DF_*/T", status=None)
    assert told.returncode != 0 and "DF_1/T and DF_2/T have different branches" in told.stderr
    assert "two trees of one folder" in skimdex("count", "a.root", "--tree", "DF_2/T*", status=None).stderr
    assert "no tree DF_*/U" in skimdex("count", "a.root", "--tree", "DF_*/U", status=2).stderr


def test_references_by_entry_number_are_never_broken_in_silence(skimdex, tmp_path):
    for name in "ab":
        tables = {
            "DF_1/O2collision_001": {"fZ": [1.0, 9.0]},
            "DF_1/O2track_iu": {"fIndexCollisions": [0, 1, 1], "fPt": [1.0, 2.0, ord(name)]},
            "DF_1/O2mcparticle": {"fIndex_Mother": [-1, 0, 1, 1]},
        }
        write_trees(tmp_path / f"{name}.root", **tables)

    def skim(files, table, cut, *more, status=0):
        tree = ("--tree", f"DF_*/{table}*", "--profile", "none")
        return skimdex("skim", files, cut, *tree, *more, "-o", "out", "--force", status=status).stderr

    told = skim("a.root", "O2collision", "fZ > 5", status=1)
    assert "DF_*/O2track_iu refers to DF_*/O2collision* by entry number, in its branch fIndexCollisions" in told
    assert "--format entrylist" in told and not (tmp_path / "out").exists()
    skim("a.root", "O2collision", "fZ > 5", "--carry", "!DF_*/O2track_iu")
    assert set(trees_in(tmp_path / "out")) == {"DF_1/O2collision_001", "DF_1/O2mcparticle"}

    skim("a.root", "O2track", "fPt > 5")
    kept = trees_in(tmp_path / "out")
    assert kept["DF_1/O2collision_001"]["fZ"][kept["DF_1/O2track_iu"]["fIndexCollisions"][0]] == 9
    assert "both have a folder DF_1" in skim("[ab].root", "O2track", "fPt > 5", status=1)
    assert "fIndex_Mother of DF_*/O2mcparticle* keeps the entry numbers" in skim("a.root", "O2mcparticle", "entry > 1")
