"""What the reading commands print, and how they end."""

import csv
import io
import json
import os
import pty
import subprocess
import sys

import numpy as np
import pytest
import uproot
from conftest import BIN, ROOT, Program, write_events, write_table


@pytest.fixture(scope="module")
def dst(tmp_path_factory):
    """Three files of several blocks in all, and their columns as uproot reads them."""
    program = Program(tmp_path_factory.mktemp("dst"))
    paths = program("sample", "data", "--kind", "dst", "--events", "6e4", "--files", 3).stdout.split()
    program("index", "d.skx", "data")
    names = ["run", "event", "nCharged", "visibleEnergy", "Track_p"]
    return program, uproot.concatenate({program.folder / path: "Events" for path in paths}, names)


def test_rows_from_tags_and_files_line_up_in_dataset_order(dst):
    program, events = dst
    chosen = events[(events.nCharged >= 3) & np.any(events.Track_p > 0.9, axis=1)]
    assert len(chosen) > 20_000
    rows = program.rows("select", "d.skx", "nCharged >= 3 && Track_p > 0.9", "--columns", ",".join(events.fields))
    assert rows == chosen.tolist()


def test_a_list_saved_from_select_picks_the_same_events(dst):
    program, events = dst
    for form in ("csv", "table"):
        listed = program("select", "d.skx", "visibleEnergy > 6", "--format", form).stdout
        assert len(listed.splitlines()) - 1 == np.sum(events.visibleEnergy > 6) > 100
        assert program("pick", "d.skx", "--list", "-", "--format", form, stdin=listed).stdout == listed


def test_explain_tells_what_must_be_read(dst):
    program, events = dst
    text = program("explain", "d.skx", "run == 2 && Track_p[0] > 1 && nCharged == 9", "--no-cache").stdout
    left = np.sum((events.run == 2) & (events.nCharged == 9))
    assert [line.split(None, 1) for line in text.splitlines()[1:4]] == [
        ["index", "run == 2"],
        ["files", "Track_p[0] > 1"],
        ["index", "nCharged == 9"],
    ]
    assert f"Track_p for {left} events in 1 file" in text
    assert "vector target: " in text


def test_a_closed_pipe_ends_quietly_and_a_full_disk_does_not(dst):
    program, _ = dst
    process = program.start("select", "d.skx")
    assert process.stdout.readline().split() == ["file", "entry", "run", "event"]
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 0)
    with open("/dev/full", "w") as full:
        process = program.start("count", "d.skx", stdout=full)
        assert "No space left" in process.communicate()[1]
        assert process.returncode == 1


def test_long_work_shows_a_bar_on_a_terminal(dst):
    program, _ = dst
    near, far = pty.openpty()
    process = program.start("index", "bar.skx", "data", stderr=far)
    assert process.wait() == 0
    assert b"of 3 files" in os.read(near, 10_000)


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["count", "nowhere.skx"], "there is no dataset"),
        (["count", "d.skx", "run", "==", "1"], "single quotes"),
        (["select", "d.skx", "--format", "xml"], "table,csv,jsonl"),
        (["select", "d.skx", "--columns", "Trak_*"], "matches Trak_*"),
        (["count", "d.skx", "--threads", "-1"], "whole number"),
        (["pick", "d.skx"], "--list"),
        (["pick", "d.skx", "1:2:3"], "ids are run:event"),
        (["skim", "d.skx"], "--output"),
        (["cuont"], "cuont"),
        ([], "name a command"),
    ],
)
def test_a_wrong_request_exits_2_with_a_hint(dst, arguments, hint):
    result = dst[0](*arguments, status=2)
    assert result.stdout == ""
    assert hint in result.stderr


def test_root_files_can_be_read_without_a_dataset(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    write_events(tmp_path / "b.root.1", 2)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    result = skimdex("count", "?.root*", "met > 6", "--no-cache", env={"TMPDIR": str(scratch)})
    assert result.stdout == "6\n"
    assert "skimdex index NAME.skx '?.root*'" in result.stderr
    assert not any(scratch.iterdir())
    assert [row["entry"] for row in skimdex.rows("pick", "b.root.1", "2:4")] == [4]
    described = [(row["tree"], row["name"], row["type"], row["tag"]) for row in skimdex.rows("info", "a.root")]
    assert ("Events", "pt", "float[]", "no") in described
    (tmp_path / "c.root").touch()
    assert skimdex("count", "*.root", status=3).stdout == "10\n"


def test_text_stays_text_in_every_format(skimdex, tmp_path):
    texts = ["=1+1", 'a,"b"', "line\nbreak", "\x1b[2J", "é", ""]
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mktree("Events", {"@name": "string"}).extend({"@name": texts})
    skimdex("index", "d.skx", "a.root")
    select = ("select", "d.skx", "--columns", "`@name`,-entry", "--format")
    assert [json.loads(line)["@name"] for line in skimdex(*select, "jsonl").stdout.splitlines()] == texts
    table = list(csv.reader(io.StringIO(skimdex(*select, "csv").stdout)))
    assert table[:3] == [["'@name", "'-entry"], ["'=1+1", "0"], ['a,"b"', "-1"]]
    assert [row[0] for row in table[3:]] == texts[2:]
    shown = skimdex(*select, "table").stdout
    assert "\x1b" not in shown and len(shown.splitlines()) == 1 + len(texts)


def test_the_example_of_the_api_runs(data, tmp_path):
    source = data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    output = subprocess.run(
        [BIN / "api_example", source], cwd=tmp_path, env={}, capture_output=True, text=True, check=True
    ).stdout
    events = uproot.open(source)["Events"].arrays(["HLT_IsoMu20", "nJet", "nMuon"], library="np")
    entries = np.flatnonzero(events["HLT_IsoMu20"] & (events["nJet"] >= 4))
    rows = [f"entry {entry} muons {events['nMuon'][entry]}" for entry in entries]
    assert output.splitlines() == [f"count {len(rows)}", *rows, f"skimmed {len(rows)}", "picked 1"]


def test_the_api_prints_warnings_unless_it_is_given_a_handler(data, tmp_path):
    sources = [data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root", data / "faults/cut-short.root"]
    told = subprocess.run([BIN / "api_example", *sources], cwd=tmp_path, env={}, capture_output=True, text=True).stderr
    assert "skimdex: warning: example.skx is incomplete" in told


@pytest.mark.parametrize("given", [None, "uproot-HZZ.root", "nanoAOD_2015_CMS_Open_Data_ttbar.root"])
def test_the_demo_writes_the_events_that_it_counts(request, tmp_path, given):
    files = [request.getfixturevalue("data") / "root" / given] if given else []
    command = [sys.executable, ROOT / "tools/demo.py", tmp_path / "demo", *files]
    lines = subprocess.run(
        command, env={"PATH": str(BIN)}, capture_output=True, text=True, check=True
    ).stdout.splitlines()
    counted = int(lines[next(i for i, line in enumerate(lines) if line.startswith("$ skimdex count")) + 1])
    with uproot.open(tmp_path / "demo/skim.root") as skim:
        assert skim["events" if given == "uproot-HZZ.root" else "Events"].num_entries == counted > 0
    assert (tmp_path / "demo/one.root").exists()


def test_slips_that_any_command_invites_are_named(skimdex):
    skimdex("sample", "data", "--kind", "tags", "--events", 10)
    assert skimdex.rows("count", "data") == [{"count": 10}]
    assert skimdex("help", "pack", "ls").stdout == skimdex("pack", "ls", "--help").stdout
    for command, words in [
        ("cuont data", "did you mean count"),
        ("hist data -met", "put --"),
        ("pick data 1:1 -o rows.csv", "would be a ROOT file"),
        ("select data -o -", "standard output"),
        ("hist data met --bins 0", "1 or more"),
    ]:
        assert words in skimdex(*command.split(), status=2).stderr


def test_a_branch_named_file_stands_beside_the_name_of_the_file(skimdex, tmp_path):
    write_table(tmp_path / "a.root", **{"file": np.array([7])})
    for columns in ("file,`file`", "`file`,file,`file`"):
        [row] = skimdex.rows("select", "a.root", "--columns", columns)
        assert row == {"file": str(tmp_path / "a.root"), "`file`": 7}
