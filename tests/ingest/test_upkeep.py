"""Datasets grow, move, shrink and are checked without reading events again."""

import os
import re
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import uproot
from conftest import FAULTY, runs_in, write_events, write_table
from serving import wait_for
from sources.test_rot import rot

COLUMNS = ("--columns", "file,entry,run,event,met,pt,second")


def age(dataset):
    two_days_ago = time.time() - 2 * 86400
    for path in dataset.rglob("*"):
        os.utime(path, (two_days_ago, two_days_ago))


def index_one_by_one(skimdex, files):
    for run in range(files):
        write_events(skimdex.folder / f"data/{run}.root", run, events=10 + run)
        skimdex("index", "d.skx", f"data/{run}.root", "--tags", "*", "--define", "second=pt[1]")


def test_new_tags_read_only_their_own_branches(skimdex, tmp_path):
    random = np.random.default_rng(1)
    columns = {name: random.random(50_000) for name in "abc"}
    write_table(tmp_path / "a.root", event=np.arange(50_000), **columns)
    skimdex("index", "d.skx", "a.root", "--tags", "a,b")
    # Were an old tag read again, its basket would not decompress.
    tree = uproot.open(tmp_path / "a.root")["Events"]
    rotten = rot(tmp_path / "a.root", tree["b"].member("fBasketSeek")[0] + 200_000)
    skimdex("index", "fresh.skx", "a.root", "--tags", "b", status=1, env=rotten)
    error = skimdex("index", "d.skx", "--tags", "c", env=rotten).stderr
    assert float(re.search(r"([\d.]+) kB of events", error)[1]) == pytest.approx(
        tree["c"].compressed_bytes / 1000, rel=0.01
    )
    (tmp_path / "a.root").unlink()
    rows = skimdex.rows("select", "d.skx", "--columns", "a,b,c")
    assert {name: [row[name] for row in rows] for name in "abc"} == {name: x.tolist() for name, x in columns.items()}
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "49999")] == [49999]


def test_watch_indexes_each_file_once_it_is_closed(skimdex, tmp_path):
    write_events(tmp_path / "whole/late.root", 2)
    whole = (tmp_path / "whole/late.root").read_bytes()
    (tmp_path / "jobs").mkdir()
    with (tmp_path / "log").open("w") as log:
        watcher = skimdex.start("index", "d.skx", "jobs/*.root", "--watch", "--interval", 0.1, stderr=log)

    def wait_until_said(text):
        wait_for(lambda: text in (tmp_path / "log").read_text() or watcher.poll() is not None)

    try:
        (tmp_path / "jobs/late.root").write_bytes(whole[: len(whole) // 2])
        write_events(tmp_path / "whole/early.root", 1)
        shutil.copy(tmp_path / "whole/early.root", tmp_path / "jobs")
        wait_until_said("waiting for")
        wait_until_said("d.skx@1")
        result = skimdex("count", "d.skx")
        assert (result.stdout, result.stderr) == ("10\n", "")
        (tmp_path / "jobs/late.root").write_bytes(whole)
        wait_until_said("d.skx@2")
        assert runs_in(skimdex) == [1, 2]
    finally:
        watcher.terminate()
        watcher.communicate(timeout=60)
    assert watcher.returncode == -signal.SIGTERM


def test_watch_compacts_small_segments(skimdex, tmp_path):
    write_events(tmp_path / "jobs/00.root", 0)
    watcher = skimdex.start("index", "d.skx", "jobs/*.root", "--watch", "--interval", 0.02)
    try:
        for run in range(1, 10):
            while "d.skx@" not in (line := watcher.stderr.readline()):
                assert line
            write_events(tmp_path / "new.root", run)
            (tmp_path / "new.root").rename(tmp_path / f"jobs/{run:02}.root")
        wait_for(lambda: skimdex.count("d.skx") == 100)
    finally:
        watcher.terminate()
        watcher.communicate(timeout=60)
    assert runs_in(skimdex) == list(range(10))
    assert "compact" in [version["command"] for version in skimdex.rows("info", "d.skx", "--versions")]


WRITER = """
import sys, array, ROOT
file = ROOT.TFile(sys.argv[1], "RECREATE")
tree = ROOT.TTree("Events", "")
event = array.array("i", [0])
tree.Branch("event", event, "event/I")
for event[0] in range(100):
    tree.Fill()
    if event[0] == 49:
        tree.AutoSave("SaveSelf FlushBaskets")
        print(flush=True)
        input()
file.Write()
file.Close()
"""


def test_watch_waits_for_a_job_that_has_only_saved_its_progress(skimdex, tmp_path):
    python = os.environ["CONDA_PREFIX"] + "/bin/python"
    with subprocess.Popen([python, "-c", WRITER, "job.root"], cwd=tmp_path, stdin=-1, stdout=-1) as job:
        job.stdout.readline()
        watcher = skimdex.start("index", "d.skx", "*.root", "--watch", "--interval", 0.1)
        try:
            assert "looking" in watcher.stderr.readline()
            assert "waiting for" in watcher.stderr.readline()
            job.communicate(b"\n")
            assert "d.skx@1" in watcher.stderr.readline()
        finally:
            watcher.terminate()
            watcher.communicate(timeout=60)
    assert skimdex.count("d.skx@1") == 100


def test_relocate_follows_moved_and_copied_files(skimdex, tmp_path):
    for run in range(3):
        write_events(tmp_path / f"old/deep/{run}.root", run)
    write_events(tmp_path / "older/3.root", 3)
    skimdex("index", "d.skx", "old", "older")
    segments = os.listdir(tmp_path / "d.skx/segments")
    shutil.copytree(tmp_path / "old", tmp_path / "new", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "old")
    (tmp_path / "new/deep/1.root").rename(tmp_path / "one.root")
    write_events(tmp_path / "new/deep/1.root", 9)
    assert "1.root: it is not the file that was indexed" in skimdex("relocate", "d.skx", "old", "new", status=3).stderr
    skimdex("relocate", "d.skx", "old/deep/1.root", "one.root")
    skimdex("check", "d.skx")
    skimdex("skim", "d.skx", "event == 2", "-o", "out.root")
    assert uproot.open(tmp_path / "out.root")["Events/run"].array().tolist() == [0, 1, 2, 3]
    assert os.listdir(tmp_path / "d.skx/segments") == segments
    assert "no file in" in skimdex("relocate", "d.skx", "old", "new", status=2).stderr


def test_compact_changes_no_answer_and_needs_no_source(skimdex, tmp_path):
    index_one_by_one(skimdex, 4)
    skimdex("remove", "d.skx", "data/1.root")
    before = skimdex.rows("select", "d.skx", *COLUMNS)
    (tmp_path / "data").rename(tmp_path / "away")
    assert "has 1 segment; there were 3" in skimdex("compact", "d.skx").stderr
    assert skimdex.rows("select", "d.skx", *COLUMNS) == before
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "3:12", "1:1", status=3)] == [12]
    skimdex("compact", "d.skx")
    listed = [(row["command"], row["files"], row["events"]) for row in skimdex.rows("info", "d.skx", "--versions")]
    assert listed[2:] == [("index", 3, 33), ("index", 4, 46), ("remove", 3, 35), ("compact", 3, 35)]
    assert runs_in(skimdex, "d.skx@4") == [0, 1, 2, 3]


def test_prune_spares_what_is_young_open_or_kept(skimdex, tmp_path):
    write_events(tmp_path / "large.root", 9, events=20_000)
    skimdex("index", "d.skx", "large.root")
    index_one_by_one(skimdex, 2)
    expected = skimdex("select", "d.skx@1").stdout
    # Its output is more than a pipe holds, so it stands still with its version open.
    reader = skimdex.start("select", "d.skx@1")
    first_line = reader.stdout.readline()
    segments = set(os.listdir(tmp_path / "d.skx/segments"))
    assert "once that is a day old" in skimdex("compact", "d.skx", "--prune", "--keep", 1).stderr
    assert segments < set(os.listdir(tmp_path / "d.skx/segments"))
    age(tmp_path / "d.skx")
    assert "kept 1 version" in skimdex("compact", "d.skx", "--prune", "--keep", 1).stderr
    assert len(os.listdir(tmp_path / "d.skx/segments")) == 2
    assert first_line + reader.stdout.read() == expected
    reader.communicate()
    skimdex("compact", "d.skx", "--prune", "--keep", 1)
    assert len(os.listdir(tmp_path / "d.skx/segments")) == 1
    assert len(os.listdir(tmp_path / "d.skx/pages")) < 4
    assert "has expired" in skimdex("count", "d.skx@1", status=2).stderr
    assert [row["version"] for row in skimdex.rows("info", "d.skx", "--versions")] == [4]
    assert runs_in(skimdex) == [9, 0, 1]
    skimdex("check", "d.skx")


def test_compact_and_prune_run_beside_readers_and_writers(skimdex, tmp_path):
    index_one_by_one(skimdex, 3)
    age(tmp_path / "d.skx")
    for run in range(3, 9):
        write_events(tmp_path / f"data/{run}.root", run)
    writers = [skimdex.start("index", "d.skx", f"data/{run}.root") for run in range(3, 9)]
    writers.append(skimdex.start("remove", "d.skx", "data/1.root"))
    while any(writer.poll() is None for writer in writers):
        pruners = [skimdex.start("compact", "d.skx", "--prune", "--keep", 1) for _ in range(2)]
        assert skimdex.count("d.skx", "run == 0 || run == 2") == 22
        for pruner in pruners:
            error = pruner.communicate(timeout=600)[1]
            assert pruner.returncode == 0, error
    for writer in writers:
        error = writer.communicate()[1]
        assert writer.returncode == 0, error
    assert sorted(runs_in(skimdex)) == [0, *range(2, 9)]
    skimdex("check", "d.skx")


def test_check_names_damage_and_sources_that_changed(skimdex, tmp_path):
    index_one_by_one(skimdex, 4)
    assert skimdex.rows("check", "d.skx") == []
    (tmp_path / "data/0.root").unlink()
    write_events(tmp_path / "data/1.root", 7)
    os.utime(tmp_path / "data/2.root", (1, 1))
    segment = next((tmp_path / "d.skx/segments").iterdir())
    damaged = bytearray(segment.read_bytes())
    damaged[64] ^= 1
    segment.write_bytes(damaged)
    faults = {row["file"].rpartition("/")[2]: row["fault"] for row in skimdex.rows("check", "d.skx", status=1)}
    causes = {segment.name: "checksum", "0.root": "No such file", "1.root": "not the file", "2.root": "its time"}
    assert faults.keys() == causes.keys()
    assert all(cause in faults[name] for name, cause in causes.items())
    assert skimdex.unread("check", "d.skx") == 1


def test_indexing_again_opens_no_file_that_is_as_it_was(skimdex, tmp_path):
    write_events(tmp_path / "crash.root", 1)
    skimdex("index", "d.skx", "*.root")
    write_events(tmp_path / "new.root", 2)
    skimdex("index", "d.skx", "*.root", env=FAULTY)
    assert runs_in(skimdex) == [1, 2]
