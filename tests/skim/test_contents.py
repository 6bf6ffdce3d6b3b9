"""What a skim does with the trees and objects beside the events, when no profile says."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import uproot
from conftest import run_python
from serving import content

HERE = Path(__file__).resolve().parent


@pytest.fixture(scope="module")
def made(pyroot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("contents")
    pyroot(HERE / "make_contents.py", folder)
    return folder


def write_trees(path, **trees):
    """Each tree is a dictionary of columns. Anything else is stored as it is."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        # uproot loses keys if it has to find their folder by its path each time.
        folders = {"": file}
        for tree, columns in trees.items():
            parent, _, name = tree.rpartition("/")
            folder = folders[parent] if parent in folders else folders.setdefault(parent, file.mkdir(parent))
            if isinstance(columns, dict):
                arrays = {column: np.asarray(values) for column, values in columns.items()}
                folder.mktree(name, {column: values.dtype for column, values in arrays.items()}).extend(arrays)
            else:
                folder[name] = columns


def trees_in(path):
    with uproot.open(path) as file:
        trees = file.keys(cycle=False, filter_classname="TTree")
        return {name: {branch.name: branch.array().tolist() for branch in file[name].branches} for name in trees}


def entries_in(stored):
    """Gives the number of entries of each histogram in a list."""
    for each in stored:
        if each.classname in ("TList", "THashList", "TObjArray"):
            yield from entries_in(each)
        elif each.has_member("fEntries"):
            yield each.member("fEntries")


def write_jobs(folder, sizes=(4, 6)):
    for job, size in enumerate(sizes):
        events = np.arange(size) + 100 * job
        trees = {"Events": {"event": events}, "Truth": {"made": 2 * events}, "Spills": {"pot": [job + 1, 10]}}
        write_trees(folder / f"in/{job}.root", **trees)


def test_podio_metadata_and_exposure_come_along(skimdex, data, tmp_path):
    for name, cut in (("faults/podio-like.root", "entry < 2"), ("root/edm4hep.root", "entry == 1")):
        told = skimdex("skim", data / name, cut, "--profile", "none", "-o", "out.root", "--force").stderr
        assert "left out" not in told
        source, skim = content(data / name), content(tmp_path / "out.root")
        assert set(skim) == set(source) and skim["podio_metadata;1"] == source["podio_metadata;1"]
    skimdex("skim", data / "faults/exposure-*.root", "entry < 2", "--profile", "none", "-o", "pot.root")
    assert uproot.open(tmp_path / "pot.root")["TotalPOT"].values().sum() == 7e18


@pytest.mark.parametrize(
    ("name", "tree"),
    [
        ("uproot-issue213.root", "T"),
        ("uproot-issue327.root", "DstTree"),
        ("uproot-issue431.root", "E"),
        ("uproot-issue485.root", "MCParticle"),
        ("uproot-issue-798.root", "CollectionTree"),
        ("uproot-hepdata-example.root", "ntuple"),
        ("uproot-nesteddirs.root", "three/tree"),
        ("uproot-physlite-rntuple_v1-0-0-0.root", "EventData"),
    ],
)
def test_all_that_a_public_file_holds_comes_along(skimdex, data, tmp_path, name, tree):
    original = (data / "root" / name).read_bytes()
    (tmp_path / "a.root").write_bytes(original)
    (tmp_path / "b.root").write_bytes(original + b"\0")
    options = ("--tree", tree, "--profile", "none", "--carry", "*")
    assert "left out" not in skimdex("skim", "[ab].root", "entry == 1", *options, "-o", "out.root").stderr
    with uproot.open(tmp_path / "a.root") as source, uproot.open(tmp_path / "out.root") as skim:
        kinds = source.classnames(cycle=False)
        assert kinds.items() <= skim.classnames(cycle=False).items()
        for path, kind in kinds.items():
            if kind in ("TTree", "TNtuple", "ROOT::RNTuple"):
                entries = source[path].num_entries
                assert skim[path].num_entries == (2 if entries == source[tree].num_entries else 2 * entries), path
            elif kind in ("TH1F", "TH2F"):
                assert (skim[path].values(flow=True) == 2 * source[path].values(flow=True)).all(), path
            elif kind == "TList":
                assert 0 < 2 * sum(entries_in(source[path])) == sum(entries_in(skim[path]))
            elif kind not in ("TDirectory", "TProfile", "TProcessID") and ":" not in path:
                stored = (
                    file.key(path).get_uncompressed_chunk_cursor()[0].raw_data.tobytes() for file in (source, skim)
                )
                assert len(set(stored)) == 1, path


def test_sums_are_those_of_hadd(skimdex, made, pyroot, tmp_path):
    told = skimdex("skim", made / "job*.root", "event % 2 == 0", "-o", "out.root").stderr
    sums = json.loads(pyroot(HERE / "read_sums.py", tmp_path / "out.root", "mc.made == 2 * event"))
    assert sums.pop("passing") == 10
    assert sums == {"pot": 4.5, "trigger": 4 / 6, "sparse": 3, "flow": 30, "title": "statistics", "deep": 3}
    hadd = Path(os.environ["CONDA_PREFIX"]) / "bin/hadd"
    subprocess.run([hadd, "-k", tmp_path / "hadd.root", *sorted(made.glob("job*.root"))], capture_output=True)
    assert json.loads(pyroot(HERE / "read_sums.py", tmp_path / "hadd.root")) == sums

    with uproot.open(tmp_path / "out.root") as file:
        assert file.keys(filter_name="gain*") == ["gain;1"] and file["gain"].values("y").tolist() == [3, 4]
        assert [file[f"seed;{cycle}"].member("fTitle") for cycle in (1, 2)] == ["1", "2"]
        assert file["fitted"].values().sum() == 3 and "foreign holds the class Trigger" in told
        assert file["Indexed"].num_entries == 20 and "rebinned" not in file and "chosen" not in file
    assert "seed differs between the files" in told and "chosen (the numbers of entries change" in told
    assert "rebinned is left out" in told and "has other bins" in told
    asked = skimdex("skim", made / "job*.root", "true", "--carry", "rebinned", "-o", "no.root", status=1)
    assert "has other bins" in asked.stderr


def test_a_tree_with_an_entry_for_each_event_stays_in_step(skimdex, serve, tmp_path):
    write_jobs(tmp_path)
    skimdex("index", "d.skx", "in")
    told = skimdex("skim", "d.skx", "event % 3 == 0", "-o", "out.root").stderr
    assert "filtered like the events, for having an entry for each: Truth\n" in told
    assert trees_in(tmp_path / "out.root") == {
        "Events": {"event": [0, 3, 102, 105]},
        "Truth": {"made": [0, 6, 204, 210]},
        "Spills": {"pot": [1, 10, 2, 10]},
    }
    server = serve()
    skimdex("skim", f"{server.url}/d", "event % 3 == 0", "-o", "served.root")
    assert content(tmp_path / "served.root") == content(tmp_path / "out.root")

    # The skim has as many spills as events.
    skimdex("skim", "out.root", "event > 3", "-o", "again.root")
    again = trees_in(tmp_path / "again.root")
    assert (again["Truth"], again["Spills"]) == ({"made": [204, 210]}, {"pot": [1, 10, 2, 10]})

    assert "Spills (a pick takes nothing" in skimdex("pick", "d.skx", "101", "-o", "one.root").stderr
    assert trees_in(tmp_path / "one.root") == {"Events": {"event": [101]}, "Truth": {"made": [202]}}
    skimdex("pick", "d.skx", "101", "--carry", "Spills", "-o", "two.root")
    assert trees_in(tmp_path / "two.root")["Spills"] == {"pot": [2, 10]}

    (tmp_path / "web.root").write_bytes(server.get("d/skim.root", cut="event == 3", carry="!Sp*").body)
    run_python(skimdex, "import skimdex; skimdex.open('d.skx').skim('event == 3', 'python.root', carry='!Sp*')")
    for name in ("web.root", "python.root"):
        assert trees_in(tmp_path / name) == {"Events": {"event": [3]}, "Truth": {"made": [6]}}


def test_parts_of_one_event_stay_in_step_when_skimmed_again(skimdex, tmp_path):
    write_jobs(tmp_path)
    skimdex("skim", "in", "event % 100 == 1", "--split", "file", "-o", "parts")
    skimdex("skim", "parts", "event > 100", "-o", "out.root")
    assert trees_in(tmp_path / "out.root") == {
        "Events": {"event": [101]},
        "Truth": {"made": [202]},
        "Spills": {"pot": [1, 10, 2, 10]},
    }


def test_as_many_entries_are_not_enough_to_be_filtered(skimdex, data, tmp_path):
    shuffled = data / "faults/indexed-friend.root"
    skimdex("skim", shuffled, "entry < 3", "--tree", "reco", "-o", "indexed.root")
    assert trees_in(tmp_path / "indexed.root")["truth"] == trees_in(shuffled)["truth"]

    write_trees(tmp_path / "swapped.root", Events={"event": [1, 2, 3, 4]}, Truth={"event": [1, 2, 4, 3]})
    skimdex("skim", "swapped.root", "event == 3", "-o", "a.root")
    assert trees_in(tmp_path / "a.root")["Truth"] == {"event": [1, 2, 4, 3]}

    write_jobs(tmp_path, sizes=(2, 5))
    told = skimdex("skim", "in", "event == 1", "-o", "b.root").stderr
    assert "Spills has an entry for each event in some files, but not in" in told
    assert trees_in(tmp_path / "b.root")["Spills"] == {"pot": [1, 10, 2, 10]}

    write_trees(tmp_path / "single.root", Events={"event": [1]}, metadata={"release": [7]})
    assert "is taken to describe them" in skimdex("skim", "single.root", "false", "-o", "c.root").stderr
    assert trees_in(tmp_path / "c.root")["metadata"] == {"release": [7]}


def test_what_is_too_large_is_named_and_can_be_asked_for(skimdex, tmp_path):
    noise = np.random.default_rng(1).random(200_000)
    write_trees(tmp_path / "in.root", Events={"event": range(200_000)}, Hits={"t": noise[1:]}, Truth={"t": noise})
    told = skimdex("skim", "in.root", "event < 2", "-o", "out.root").stderr
    assert "left out of out.root: Hits (too large, unless --carry asks for it)" in told
    assert trees_in(tmp_path / "out.root") == {"Events": {"event": [0, 1]}, "Truth": {"t": noise[:2].tolist()}}
    told = skimdex("skim", "in.root", "event < 2", "--carry", "!*,Hits,Hist", "-o", "all.root").stderr
    assert "left out" not in told and "no other tree or object Hist to carry" in told
    assert trees_in(tmp_path / "all.root") == {"Events": {"event": [0, 1]}, "Hits": {"t": noise[1:].tolist()}}


def test_what_cannot_be_joined_costs_no_skim(skimdex, tmp_path):
    write_trees(tmp_path / "in/a.root", Events={"event": [1, 2]}, Log={"n": np.array([1], np.int64)}, Odd="a text")
    write_trees(tmp_path / "in/b.root", Events={"event": [3, 4]}, Log={"n": np.array([2], np.uint64)}, Odd={"n": [1]})
    told = skimdex("skim", "in", "event > 1", "-o", "out.root").stderr
    assert "Log (branch n cannot be joined" in told and "Odd (the files have different kinds" in told
    assert trees_in(tmp_path / "out.root") == {"Events": {"event": [2, 3, 4]}}
    assert "cannot be joined" in skimdex("skim", "in", "true", "--carry", "Log", "-o", "no.root", status=1).stderr


def test_no_sum_lacks_a_file_that_has_too_much_to_list(skimdex, tmp_path):
    counts = np.histogram([0.5], bins=1, range=(0, 1))
    notes = {f"notes/{number}": "text" for number in range(1030)}
    write_trees(tmp_path / "in/a.root", Events={"event": [1, 2]}, pot=counts, **notes, **{"notes/late": counts})
    write_trees(tmp_path / "in/b.root", Events={"event": [3, 4]}, pot=counts, **{"notes/late": counts})
    told = skimdex("skim", "in", "event > 1", "-o", "out.root").stderr
    assert "notes/late (a file has too many)" in told
    with uproot.open(tmp_path / "out.root") as file:
        assert file["pot"].values().tolist() == [2] and "notes/late" not in file and "notes/0" in file


def test_a_profile_leaves_out_and_keeps_whole(skimdex, tmp_path):
    write_jobs(tmp_path)
    (tmp_path / "tank.yaml").write_text("side_trees: Truth\nleft_out: '*'\n")
    told = skimdex("skim", "in", "event == 1", "--profile", "tank.yaml", "-o", "out.root").stderr
    assert "left out of out.root: Spills (as the profile tank says)" in told
    assert {name: len(*tree.values()) for name, tree in trees_in(tmp_path / "out.root").items()} == {
        "Events": 1,
        "Truth": 10,
    }


@pytest.mark.parametrize("name", ["died.root", "died-with-keys.root"])
def test_an_unfinished_file_is_recovered_only_on_request(skimdex, serve, made, tmp_path, name):
    shutil.copy(made / name, tmp_path / "died.root")
    write_trees(tmp_path / "whole.root", Events={"event": np.arange(2000, 2005, dtype=np.int32)})
    assert "--recover takes what was saved" in skimdex("index", "d.skx", "*.root", status=3).stderr
    assert "recovered 650 events" in skimdex("index", "d.skx", "--recover").stderr
    assert [skimdex.count("d.skx", cut) for cut in ("recovered", "!recovered", "event >= 600")] == [650, 5, 55]
    assert [row["sum_of_weights"] for row in skimdex.rows("info", "d.skx", "--samples")] == [None]

    (tmp_path / "skim").mkdir()
    # The dataset remembers which files it has recovered.
    skimdex("index", "d.skx", "--define", "odd=event % 2 == 1")
    skimdex("check", "d.skx", "--deep")
    for dataset in ("d.skx", f"{serve().url}/d"):
        told = skimdex("skim", dataset, "recovered && odd", "-o", "skim/out.root", "--force", "--no-cache").stderr
        assert "may count more or fewer events" in told
        assert trees_in(tmp_path / "skim/out.root")["Events"] == {"event": list(range(1, 650, 2))}
    assert skimdex.count("skim/out.root", "recovered") == 325
    assert run_python(skimdex, "import skimdex; print(len(skimdex.open('died.root', recover=True)))") == "650\n"


def test_recovery_of_bare_files_is_not_remembered(skimdex, data):
    unclosed = data / "faults/unclosed.root"
    assert skimdex.count(unclosed, "--recover") == 100
    assert "100 events" in skimdex("info", unclosed, "--recover").stdout
    for command in ("count", "info"):
        assert "--recover" in skimdex(command, unclosed, status=1).stderr
    assert "recover nothing" in skimdex("count", data / "faults/cut-short.root", "--recover", status=1).stderr
