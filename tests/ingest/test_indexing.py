"""`index` chooses sensibly, grows datasets, and survives bad files, crashes and kills."""

import os
import shlex
import signal
from pathlib import Path

import numpy as np
import pytest
import uproot
from conftest import FAULTY, NO_WORKER, runs_in, write_events
from serving import children_of, wait_for, workers_of


def test_inputs_are_files_folders_globs_and_lists(skimdex, tmp_path):
    for run, name in enumerate(["one.root", "deep/er/two.dst", "g1.root", "g2.root", "listed [1].root"]):
        write_events(tmp_path / name, run)
    (tmp_path / "deep/notes.txt").write_text("not data")
    (tmp_path / "list.txt").write_bytes(b"\xef\xbb\xbf# mine\r\n\r\n listed [1].root \r\n")
    assert "run:event" in skimdex("index", "d.skx", "one.root", "deep", "g*.root", "@list.txt").stderr
    assert runs_in(skimdex) == [1, 2, 3, 4, 0]


def test_running_again_adds_renews_and_keeps_old_versions(skimdex, tmp_path):
    write_events(tmp_path / "b.root", 1)
    write_events(tmp_path / "c.root", 2)
    skimdex("index", "d.skx", "*.root")
    assert "read 0 files; d.skx@1" in skimdex("index", "d.skx", "*.root").stderr
    write_events(tmp_path / "a.root", 3)
    write_events(tmp_path / "b.root", 4, events=20)
    assert "read 2 files (" in skimdex("index", "d.skx", "*.root").stderr
    assert runs_in(skimdex) == [4, 2, 3]
    assert runs_in(skimdex, "d.skx@1") == [1, 2]
    assert "1:5" in skimdex("pick", "d.skx", "1:5", status=3).stderr
    (tmp_path / "c.root").rename(tmp_path / "moved.root")
    assert "has moved" in skimdex("index", "d.skx", "*.root").stderr
    assert runs_in(skimdex) == [4, 2, 3]
    skimdex("remove", "d.skx", "moved.root")
    assert runs_in(skimdex) == [4, 3]
    assert "versions 1 to 4" in skimdex("count", "d.skx@9", status=2).stderr


def test_a_changed_source_is_never_read(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    write_events(tmp_path / "a.root", 2)
    result = skimdex("count", "d.skx", "run == 1")
    assert result.stdout == "10\n"
    assert "changed" in result.stderr
    for command in (
        ["count", "pt > 1"],
        ["select", "--columns", "pt"],
        ["skim", "run == 2", "-o", "o.root"],
        ["pick", "1:1", "-o", "o.root"],
    ):
        result = skimdex(command[0], "d.skx", *command[1:], status=1)
        assert "a.root has changed since it was indexed" in result.stderr
        assert result.stdout == ""
    assert sorted(os.listdir(tmp_path)) == ["a.root", "d.skx"]


def test_bad_files_are_named_and_remembered_until_mended(skimdex, tmp_path):
    write_events(tmp_path / "good.root", 1)
    (tmp_path / "empty.root").touch()
    (tmp_path / "text.root").write_text("<html>Please log in</html>")
    error = skimdex("index", "d.skx", "*.root", "missing.root", "none/*.root", status=3).stderr
    for cause in (
        "empty.root: the file is empty",
        "text.root: not a ROOT file",
        "missing.root: No such file",
        "no file matches",
    ):
        assert cause in error
    assert "incomplete" in skimdex("count", "d.skx").stderr
    write_events(tmp_path / "missing.root", 2)
    write_events(tmp_path / "none/late.root", 3)
    skimdex("remove", "d.skx", "empty.root", "text.root")
    skimdex("index", "d.skx")
    result = skimdex("count", "d.skx")
    assert (result.stdout, result.stderr) == ("30\n", "")
    assert "not a ROOT file" in skimdex("index", "e.skx", "text.root", status=1).stderr
    assert "absent.root: No such file" in skimdex("index", "e.skx", "absent.root", status=2).stderr
    assert not (tmp_path / "e.skx").exists()


def test_a_crash_or_hang_costs_one_file(skimdex, tmp_path):
    for run in range(12):
        fate = {2: "crash", 3: "crash-once", 9: "hang"}.get(run, "good")
        write_events(tmp_path / f"{run:02}-{fate}.root", run)
    error = skimdex(
        "index", "d.skx", "*.root", "--threads", 1, env=FAULTY | {"SKIMDEX_WORKER_TIMEOUT": "4"}, status=3
    ).stderr
    assert "02-crash.root: the worker that read it crashed (Segmentation fault)" in error
    assert "09-hang.root: the worker that read it made no progress" in error
    assert runs_in(skimdex) == [0, 1, 3, 4, 5, 6, 7, 8, 10, 11]
    skimdex("index", "d.skx", "*.root")
    result = skimdex("count", "d.skx", "run == 2 && pt > 1", env=FAULTY, status=1)
    assert result.stdout == ""
    assert "02-crash.root" in result.stderr


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_stopped_command_leaves_the_last_version_and_no_workers(skimdex, tmp_path, stop):
    def stop_at_the_hang(*command):
        process = skimdex.start(*command, env=FAULTY)
        wait_for((tmp_path / "c-hang.root.hanging").exists)
        workers = workers_of(process.pid) + children_of(process.pid)
        process.send_signal(stop)
        process.communicate(timeout=60)
        assert process.returncode == -stop
        assert workers
        wait_for(lambda: not any(map(is_running, workers)))
        (tmp_path / "c-hang.root.hanging").unlink()

    write_events(tmp_path / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    write_events(tmp_path / "b.root", 2)
    write_events(tmp_path / "c-hang.root", 3)
    stop_at_the_hang("index", "d.skx", "*.root")
    assert runs_in(skimdex) == [1]
    skimdex("index", "d.skx", "*.root")
    assert runs_in(skimdex) == [1, 2, 3]
    stop_at_the_hang("skim", "d.skx", "-o", "out.root", "--threads", 1)
    assert sorted(os.listdir(tmp_path)) == ["a.root", "b.root", "c-hang.root", "d.skx"]


def test_eight_commands_may_write_at_once(skimdex, tmp_path):
    for run in range(17):
        write_events(tmp_path / f"{run}.root", run)
    writers = [skimdex.start("index", "d.skx", "0.root", f"{run}.root", f"{run + 8}.root") for run in range(1, 9)]
    for writer in writers:
        error = writer.communicate(timeout=600)[1]
        assert writer.returncode == 0, error
    assert sorted(runs_in(skimdex)) == list(range(17))
    assert skimdex.count("d.skx") == 170
    skimdex("check", "d.skx")


def test_definitions_are_tags_and_may_be_ids(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    skimdex(
        "index", "d.skx", "a.root", "--define", "second=pt[1]", "--define", "key = 100 * run + event", "--id", "key"
    )
    (tmp_path / "a.root").rename(tmp_path / "away")
    assert skimdex.rows("select", "d.skx", "event < 3", "--columns", "second") == [
        {"second": None},
        {"second": None},
        {"second": 3},
    ]
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "107")] == [7]
    for option, hint in (
        ("x=ptt", "did you mean pt"),
        ("run=1", "a branch already"),
        ("a b=1", "use letters"),
        ("x", "NAME=EXPRESSION"),
    ):
        assert hint in skimdex("index", "d.skx", "--define", option, status=2).stderr
    assert "one integer an event" in skimdex("index", "d.skx", "--id", "pt", status=2).stderr


def test_a_cut_that_read_files_ends_with_the_command_that_spares_that(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    skimdex("index", "my data.skx", "a.root")
    slow = skimdex("count", "my data.skx", "run == 1 && Sum$(pt) > 6", "--no-cache")
    skimdex(*shlex.split(slow.stderr.splitlines()[-1])[1:])
    fast = skimdex(
        "count",
        "my data.skx",
        "run == 1 && Sum$(pt) > 6 && met >= 0",
        env=NO_WORKER,
    )
    assert (slow.stdout, fast.stdout, fast.stderr) == ("3\n", "3\n", "")


def test_an_unclear_tree_lists_the_candidates(skimdex, tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        for name, entries in (("signal", 3), ("dir/background", 5)):
            file.mktree(name, {"x": np.int32}).extend({"x": np.arange(entries, dtype=np.int32)})
    error = skimdex("index", "d.skx", "a.root", status=2).stderr
    assert "signal (3 events)" in error and "dir/background (5 events)" in error
    assert "only signal, dir/background" in skimdex("index", "d.skx", "a.root", "--tree", "Signal", status=2).stderr
    assert "none found" in skimdex("index", "d.skx", "a.root", "--tree", "dir/background").stderr
    assert skimdex.count("d.skx", "x > 1") == 3
    assert "--id" in skimdex("pick", "d.skx", "1:2", status=2).stderr
    assert "holds the tree" in skimdex("index", "d.skx", "a.root", "--tree", "signal", status=2).stderr


def test_a_forgotten_dataset_shows_the_right_line(skimdex, tmp_path):
    write_events(tmp_path / "a.dst", 1)
    write_events(tmp_path / "data/b.root", 2)
    assert "skimdex index NAME.skx a.dst data/b.root" in skimdex("index", "a.dst", "data/b.root", status=2).stderr
    assert "skimdex index NAME.skx data a.dst" in skimdex("index", "data", "a.dst", status=2).stderr
    assert os.listdir(tmp_path / "data") == ["b.root"]
