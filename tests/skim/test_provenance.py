"""A skim records where its events came from, so that a sum of weights is right or blank."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
import uproot
from conftest import write_table
from live import write_pipeline
from storage_servers import TOOLS


def write_sample(path, first=0, events=100, runs=None, **more):
    """As NanoAOD does. Each event weighs 2, and `runs` gives the entries of Runs.genEventSumw."""
    numbers = np.arange(first, first + events)
    ones = np.ones(events, np.int32)
    columns = {"run": ones, "luminosityBlock": ones, "event": numbers, "PV_npvs": ones, "Flag_ok": ones > 0}
    write_table(path, **columns | {"x": numbers % 10, "genWeight": 2.0 * ones} | more)
    if runs is not None:
        with uproot.update(path) as file:
            tree = file.mktree("Runs", {"genEventSumw": np.float64})
            if runs:
                tree.extend({"genEventSumw": np.array(runs, np.float64)})


def sums(skimdex, *inputs):
    """By sample, of a new dataset of these inputs."""
    shutil.rmtree(skimdex.folder / "sums.skx", ignore_errors=True)
    skimdex("index", "sums.skx", *inputs)
    return {row["sample"]: row["sum_of_weights"] for row in skimdex.rows("info", "sums.skx", "--samples")}


def hadd(skimdex, output, *inputs):
    variables = os.environ | {"PATH": f"{TOOLS}/bin:/usr/bin:/bin"}
    command = [TOOLS / "bin/hadd", "-ff", output, *inputs]
    subprocess.run(command, cwd=skimdex.folder, env=variables, check=True, capture_output=True)


def runs_in(path):
    return uproot.open(path)["Runs/genEventSumw"].array().tolist()


@pytest.fixture
def ttbar(skimdex, tmp_path):
    """d.skx, of two files whose sums are 1,000 and 30."""
    write_sample(tmp_path / "a.root", 0, runs=[600, 400])
    write_sample(tmp_path / "b.root", 100, runs=[30])
    skimdex("index", "d.skx", "a.root", "b.root", "--label", "sample=ttbar", "--label", "xsec=831.8")
    return skimdex


def test_shards_of_one_file_count_it_once_and_only_all_together(skimdex, data):
    skimdex("index", "d.skx", data / "faults/nano-like.root")
    for shard in range(4):
        skimdex("skim", "d.skx", "--shard", f"{shard}/4", "-o", f"shard{shard}.root")
    assert sums(skimdex, "shard?.root") == {None: 4000}
    assert sums(skimdex, "shard[013].root") == {None: None}
    assert "nano-like.root is here only in part" in skimdex("info", "sums.skx", "--samples").stderr
    hadd(skimdex, "all.root", *(f"shard{shard}.root" for shard in (2, 0, 3, 1)))
    assert sums(skimdex, "all.root") == {None: 4000}


@pytest.mark.parametrize("split, shards", [("file", 1), ("30k", 1), ("file", 3), ("sample", 3)])
def test_parts_count_each_source_once(skimdex, tmp_path, split, shards):
    noise = np.random.default_rng(1).random(5000)
    write_sample(tmp_path / "a.root", 0, 5000, [1000], noise=noise)
    write_sample(tmp_path / "b.root", 5000, 5000, [30], noise=noise)
    skimdex("index", "d.skx", "?.root", "--label", "sample=s")
    for shard in range(shards):
        skimdex("skim", "d.skx", "x < 9", "--split", split, "--shard", f"{shard}/{shards}", "-o", "parts")
    parts = sorted(tmp_path.glob("parts/*.root"))
    assert len(parts) > 1 and sums(skimdex, *parts) == {"s": 1030}
    assert sums(skimdex, *parts[1:]) == {"s": 30 if (split, shards) == ("file", 1) else None}


def test_a_file_with_no_runs_keeps_the_sum_of_all_its_events(skimdex, data):
    source = data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    whole = uproot.open(source)["Events/genWeight"].array(library="np").astype(float).sum()
    skimdex("skim", source, "nMuon >= 1", "-o", "muons.root")
    assert sums(skimdex, "muons.root") == {None: pytest.approx(whole, rel=1e-15)} and round(whole) == 33_432_083


def test_two_skims_and_their_source_count_once(ttbar, tmp_path):
    ttbar("skim", "d.skx", "--cut", "low=x < 6", "--cut", "high=x > 3", "-o", "skims")
    assert sums(ttbar, "skims") == {"ttbar": 1030}
    ttbar("skim", "sums.skx", "--unique", "-o", "either.root")
    assert ttbar.count("either.root") == 200 and runs_in(tmp_path / "either.root") == [600, 400, 30]
    assert sums(ttbar, "either.root") == {"ttbar": 1030}
    assert sums(ttbar, "skims", "a.root", "--label", "sample=ttbar") == {"ttbar": 1030}


def test_unique_leaves_no_sum_that_counts_what_it_dropped(ttbar, tmp_path):
    write_sample(tmp_path / "again.root", 50, runs=[7])
    ttbar("index", "d.skx", "again.root", "--label", "sample=ttbar")
    told = ttbar("skim", "d.skx", "--unique", "-o", "once.root").stderr
    assert "dropped 100 events" in told and "count some events twice" in told
    assert sums(ttbar, "once.root") == {"ttbar": None}
    assert "again.root may have lost events to --unique" in ttbar("info", "sums.skx").stderr
    ttbar("skim", "d.skx", "event < 50", "--unique", "-o", "no-copies.root")
    assert sums(ttbar, "no-copies.root") == {"ttbar": 1037}


def test_it_survives_further_skims_slimming_and_hadd(ttbar, tmp_path):
    (tmp_path / "mask.json").write_text('{"1": [[1, 5]]}')
    ttbar("index", "d.skx", "--define", "twice=2 * x")
    ttbar("skim", "d.skx", "twice > 4", "--mask", "mask.json", "--split", "file", "-o", "first")
    hadd(ttbar, "merged.root", *sorted(tmp_path.glob("first/*.root")))
    for shard in range(2):
        ttbar("skim", "merged.root", "x < 8", "--branches", "x", "--shard", f"{shard}/2", "-o", f"slim{shard}.root")
    assert sums(ttbar, "slim0.root") == {"ttbar": None}
    hadd(ttbar, "last.root", "slim0.root", "slim1.root")
    assert sums(ttbar, "last.root") == {"ttbar": 1030}
    labels = ttbar.rows("select", "sums.skx", "entry == 0", "--columns", "xsec,kind,simulated")
    assert labels == [{"xsec": 831.8, "kind": "NANOAODSIM", "simulated": True}]

    shown = ttbar("info", "last.root").stdout
    steps = [f"skim from {tmp_path}/d.skx@2", "twice > 4", '{"1":[[1,5]]}', "twice=2 * x", "merged.root", "x < 8"]
    assert [shown.index(step) for step in steps] == sorted(shown.index(step) for step in steps)
    sources = ttbar.rows("info", "last.root", "--sources")
    assert [(row["source"], row["events"], row["sum_of_weights"], row["note"]) for row in sources] == [
        (f"{tmp_path}/a.root", 100, 1000, None),
        (f"{tmp_path}/b.root", 100, 30, None),
    ]
    assert "sample=ttbar" in sources[0]["labels"] and sources[0]["identity"] != sources[1]["identity"]


def test_other_programs_read_it_and_still_find_the_only_tree(skimdex, tmp_path):
    write_sample(tmp_path / "a.root")
    skimdex("skim", "a.root", "x == 1", "-o", "out.root")
    assert len(uproot.concatenate(tmp_path / "out.root")) == 10
    texts = {
        name.partition("-")[0]: json.loads(text) for name, text in uproot.open(tmp_path / "out.root")["skimdex"].items()
    }
    assert texts["step"]["cut"] == "x == 1" and texts["sources"]["events"] == 10
    assert [source["sum_of_weights"] for source in texts["sources"]["sources"]] == [200]


def test_what_is_not_certain_is_blank(ttbar, tmp_path):
    ttbar("pick", "d.skx", "1:1:5", "-o", "picked.root")
    assert sums(ttbar, "picked.root") == {"ttbar": None}

    ttbar("skim", "d.skx", "x == 1", "-o", "skim.root")
    write_sample(tmp_path / "other.root", 500, runs=[5])
    hadd(ttbar, "with-other.root", "skim.root", "other.root")
    assert sums(ttbar, "with-other.root") == {None: None}

    # As some tool leaves the later parts of a file.
    write_sample(tmp_path / "emptied.root", runs=[])
    assert sums(ttbar, "emptied.root") == {None: None}

    ttbar("index", "d.skx", "other.root", "--label", "sample=wjets")
    ttbar("skim", "d.skx", "x == 1", "-o", "mixed.root")
    assert sums(ttbar, "mixed.root") == {None: None}
    assert sums(ttbar, "mixed.root", "--label", "sample=all") == {"all": 1035}


def test_a_served_skim_has_it_too(ttbar, tmp_path, serve):
    server = serve()
    ttbar("skim", f"{server.url}/d", "x > 4", "-o", "client.root")
    (tmp_path / "server.root").write_bytes(server.get("d/skim.root", cut="x > 4").body)
    assert sums(ttbar, "client.root") == sums(ttbar, "server.root") == {"ttbar": 1030}
    ttbar("skim", f"{server.url}/sums", "x > 7", "-o", "further.root")
    assert sums(ttbar, "further.root") == {"ttbar": 1030} and "x > 4" in ttbar("info", "further.root").stdout


@pytest.mark.parametrize(
    "steps, expected",
    [
        ("{cut: x > 4}, {write: out.root}", 1030),
        ("{cut: x > 4}, {write: out.root, fields: [event, x]}", 1030),
        ("{limit: 5}, {write: out.root}", None),
    ],
)
def test_a_pipeline_gives_the_sum_only_if_it_saw_all_events(ttbar, tmp_path, steps, expected):
    (tmp_path / "p.yaml").write_text(f"{{source: {{dataset: d.skx}}, processors: [{steps}]}}")
    ttbar("run", "p.yaml")
    assert sums(ttbar, "out.root", "--tree", "Events") == {"ttbar": expected}


def test_a_pipeline_that_picks_gives_no_sum(ttbar, tmp_path):
    (tmp_path / "p.yaml").write_text("{source: {dataset: d.skx, pick: ['1:1:5']}, processors: [{write: out.root}]}")
    ttbar("run", "p.yaml")
    assert sums(ttbar, "out.root") == {"ttbar": None}


def sources_of(skimdex, path):
    return [(row["sum_of_weights"], bool(row["note"])) for row in skimdex.rows("info", path, "--sources")]


def test_histograms_and_entry_lists_have_it_too(ttbar, tmp_path):
    ttbar("hist", "d.skx", "x", "x > 4", "--weight", "genWeight", "-o", "h.root")
    ttbar("select", "d.skx", "x > 6", "--format", "entrylist", "-o", "list.root")
    assert sources_of(ttbar, "h.root") == sources_of(ttbar, "list.root") == [(1000, False), (30, False)]
    assert all(words in ttbar("info", "h.root").stdout for words in ("x > 4", "histogram: x", "weight: genWeight"))
    for shard in range(4):
        ttbar("hist", "d.skx", "x", "--range", "0,10", "--shard", f"{shard}/4", "-o", f"h{shard}.root")
    assert sources_of(ttbar, "h0.root") == [(1000, True)]
    hadd(ttbar, "all.root", *(f"h{shard}.root" for shard in range(4)))
    assert sources_of(ttbar, "all.root") == [(1000, False), (30, False)]
    assert uproot.open(tmp_path / "all.root")["hist"].values().sum() == 200


def test_a_histogram_lends_no_sum_to_the_events_that_it_is_merged_with(ttbar):
    ttbar("hist", "d.skx", "x", "-o", "h.root")
    ttbar("skim", "d.skx", "--shard", "0/4", "-o", "quarter.root")
    hadd(ttbar, "merged.root", "quarter.root", "h.root")
    assert sums(ttbar, "merged.root") == {"ttbar": None}


@pytest.mark.parametrize("is_served", [False, True])
def test_a_pipeline_records_its_processors_and_earlier_steps(ttbar, tmp_path, serve, is_served):
    ttbar("skim", "d.skx", "x > 2", "-o", "first.root")
    ttbar("index", "first.skx", "first.root")
    steps = [{"define": {"y": "2 * x"}}, {"cut": "y > 8"}, {"write": "skim.root"}]
    steps += [{"write": "plain.root", "fields": ["y"]}, {"histogram": "y", "range": [0, 20], "output": "h.root"}]
    write_pipeline(tmp_path / "p.yaml", {"dataset": f"{serve().url}/first" if is_served else "first.skx"}, *steps)
    ttbar("run", "p.yaml")
    for path in ("skim.root", "plain.root", "h.root"):
        shown = ttbar("info", path).stdout
        assert "define: y = 2 * x" in shown and "cut: y > 8" in shown
        assert "x > 2" in shown or path == "h.root"
        assert sources_of(ttbar, path) == [(1000, False), (30, False)]
