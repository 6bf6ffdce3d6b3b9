"""Trees whose entries are the same events."""

import json
import shutil

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import ROOT, write_events


def write_friend(path, run, /, events=10, tree="Scores", opener=uproot.recreate, **more):
    """Entry i has the score 100 * run + i, and i % 2 hits."""
    path.parent.mkdir(exist_ok=True)
    hits = ak.Array([[float(run)] * (i % 2) for i in range(events)])
    columns = {"score": 100.0 * run + np.arange(events), "hits": hits, "met": -np.ones(events), **more}
    with opener(path) as file:
        file.mktree(tree, {name: ak.type(values).content for name, values in columns.items()}).extend(columns)


@pytest.fixture
def paired(skimdex, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"data/{run}.root", run)
        write_friend(tmp_path / f"friends/{run}.root", run)
    skimdex("index", "d.skx", "data", "--friend", "Scores=friends/*.root")
    return skimdex


def scores(skimdex, cut="entry == 1"):
    return [row["score"] for row in skimdex.rows("select", "d.skx", cut, "--columns", "score")]


def test_a_friend_joins_cuts_and_skims(paired, pyroot, tmp_path):
    cut = "met > 6 && Scores.met < 0 && Sum$(hits) + Sum$(pt) > 0 && score != 108"
    expected = [107, 109, 207, 208, 209]
    assert scores(paired, cut) == expected
    for _ in ("cold", "cached"):
        paired("skim", "d.skx", cut, "-o", "out.root", "--force", "--branches", "run,event")
        with uproot.open(tmp_path / "out.root") as file:
            events = file["Events"].arrays()
            assert (
                file["Scores"]["score"].array().tolist() == (100 * events["run"] + events["event"]).tolist() == expected
            )
    assert json.loads(
        pyroot(ROOT / "tests/support/profile_files.py", "draw", tmp_path / "out.root", "score - 100 * run")
    ) == [
        7,
        9,
        7,
        8,
        9,
    ]
    paired("pick", "d.skx", "2:3", "-o", "one.root")
    assert uproot.open(tmp_path / "one.root")["Scores"]["hits"].array().tolist() == [[2.0]]
    assert "being read" in paired("skim", "d.skx", "-o", "friends/1.root", "--force", status=2).stderr


def test_a_friend_may_share_the_file_or_the_name_of_the_events(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    write_friend(tmp_path / "a.root", 1, opener=uproot.update)
    write_friend(tmp_path / "a_more.root", 7, tree="Events")
    skimdex("index", "d.skx", "a*.root", "--tree", "Events", "--friend", "Scores", "--friend", "Events=*_more.root")
    assert skimdex.rows("select", "d.skx", "entry == 2", "--columns", "Scores.score,Events.score") == [
        {"Scores.score": 102, "Events.score": 702}
    ]
    assert "left out" not in skimdex("skim", "d.skx", "met == 3", "-o", "out.root").stderr
    with uproot.open(tmp_path / "out.root") as file:
        assert [file[name]["score"].array().tolist() for name in ("Scores", "EventsFriend")] == [[103], [703]]
    skimdex("index", "d.skx", "--friend", "!Events")
    assert scores(skimdex) == [101]


def test_an_rntuple_has_friends_too(skimdex, tmp_path):
    for folder in ("a", "b"):
        skimdex("sample", folder, "--kind", "tags", "--events", 300, "--files", 1, "--rntuple")
    skimdex("index", "d.skx", "a", "--tags", "@none", "--friend", "Twin:Events=b")
    assert skimdex.count("d.skx", "met == Twin.met") == 300
    skimdex("skim", "d.skx", "Twin.met > 50", "-o", "out.root")
    with uproot.open(tmp_path / "out.root") as file:
        assert file["Twin"].arrays().tolist() == file["Events"].arrays().tolist() != []


def test_a_friend_with_other_events_is_an_error(skimdex, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"data/{run}.root", run)
    write_friend(tmp_path / "short/1.root", 1, events=9)
    for friend, cause in (
        ("Scores=short/1.root", "it has 9 events, and must have 10"),
        ("Score=short/1.root", "no tree Score"),
        ("Scores=none*", "0 friends"),
    ):
        assert cause in skimdex("index", "d.skx", "data/1.root", "--friend", friend, status=2).stderr
    assert not (tmp_path / "d.skx").exists()
    write_friend(tmp_path / "short/2.root", 2)
    assert "must have 10" in skimdex("index", "d.skx", "data", "--friend", "Scores=short", status=3).stderr
    assert scores(skimdex) == [201]

    for name, run in (("a", 2), ("b", 1)):
        write_friend(tmp_path / f"swapped/{name}.root", run, run=np.full(10, run))
    assert "run differs in entry 0" in skimdex("index", "e.skx", "data", "--friend", "Scores=swapped", status=1).stderr


def test_friends_follow_new_changed_and_moved_files(paired, tmp_path):
    cut = "Sum$(hits) == 5"
    assert paired.count("d.skx", cut) == 0
    write_friend(tmp_path / "friends/2.root", 5, extra=np.ones(10))
    for request in (["count", "d.skx", cut], ["skim", "d.skx", "-o", "out.root"], ["check", "d.skx"]):
        result = paired(*request, status=1)
        assert "friends/2.root" in result.stdout + result.stderr
    assert "read 1 file" in paired("index", "d.skx").stderr
    assert (paired.count("d.skx", cut), scores(paired)) == (5, [101, 501])

    write_events(tmp_path / "data/3.root", 3)
    assert "its friend Scores" in paired("index", "d.skx", "data", status=3).stderr
    write_friend(tmp_path / "friends/3.root", 3)
    paired("index", "d.skx")
    shutil.move(tmp_path / "friends", tmp_path / "kept")
    paired("relocate", "d.skx", "friends", "kept")
    assert (scores(paired, "Sum$(hits) > 0 && entry == 1"), paired("check", "d.skx").stdout) == ([101, 501, 301], "")


def test_a_skim_refuses_files_of_which_only_some_have_a_friend(skimdex, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"{run}.root", run)
    write_friend(tmp_path / "friend.root", 2)
    skimdex("index", "d.skx", "1.root")
    skimdex("index", "d.skx", "2.root", "--friend", "Scores=friend.root")
    assert scores(skimdex) == [None, 201]
    assert "would not stay in step" in skimdex("skim", "d.skx", "-o", "out.root", status=1).stderr
