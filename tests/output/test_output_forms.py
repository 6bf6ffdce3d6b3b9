"""A file holds what its ending says, and a table what the dataset does."""

import json

import awkward as ak
import numpy as np
import pytest
from conftest import ROOT, write_events, write_table
from live import write_pipeline


@pytest.fixture
def dataset(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    skimdex("index", "d.skx", "a.root")


@pytest.mark.usefixtures("dataset")
def test_an_ending_that_names_another_format_is_refused(skimdex, tmp_path):
    before = sorted(tmp_path.iterdir())
    for command, words in (
        ("select d.skx -o x.parquet --format csv", "would be CSV"),
        ("select d.skx -o x.H5 --format csv", "writes no .h5 files"),
        ("select d.skx -o x.csv.gz", "writes no .gz files"),
        ("select d.skx -o x.json", ".jsonl"),
        ("select d.skx -o x.svg", "would be plain text"),
        ("select d.skx -o x.csv --format jsonl", "would be JSON Lines, though .csv means CSV"),
        ("select d.skx -o x.jsonl --format table", "would be plain text"),
        ("select d.skx -o x.csv --format ids", "would be plain text"),
        ("select d.skx -o x.jsonl --format lumis", "end it in .json"),
        ("select d.skx -o x.txt --format entrylist", "would be a ROOT file"),
        ("skim d.skx -o x.parquet", "would be a ROOT file"),
        ("skim d.skx -o x.parquet/ --split file", "would be a folder"),
        ("skim d.skx -o x.h5 --cut a=true", "would be a folder"),
        ("pick d.skx 1:1 -o x.npz", "would be a ROOT file"),
    ):
        assert words in skimdex(*command.split(), status=2).stderr
    assert sorted(tmp_path.iterdir()) == before


@pytest.mark.usefixtures("dataset")
def test_an_ending_that_fits_or_names_no_format_is_taken(skimdex, tmp_path):
    for name, options, text in (
        ("x.ndjson", [], '{"event":1}\n'),
        ("x.CSV", [], "event\n1\n"),
        ("x.txt", ["--format", "csv"], "event\n1\n"),
        ("x.out", [], "event\n    1\n"),
    ):
        skimdex("select", "d.skx", "event == 1", "--columns", "event", "-o", name, *options)
        assert (tmp_path / name).read_text() == text
    for name in ("x.dst", "x.pool.root.1"):
        skimdex("skim", "d.skx", "-o", name)
        assert (tmp_path / name).read_bytes().startswith(b"root")


@pytest.mark.usefixtures("dataset")
def test_a_pipeline_writes_no_mislabelled_file(skimdex, tmp_path):
    for name, form in (("x.parquet", "jsonl"), ("x.root", "jsonl"), ("x.jsonl", "stream"), ("x.csv", "root")):
        write_pipeline(tmp_path / "p.yaml", {"dataset": "d.skx"}, {"write": name, "format": form})
        assert f"{name} would be" in skimdex("run", "p.yaml", status=2).stderr
    write_pipeline(tmp_path / "p.yaml", {"dataset": "d.skx"}, {"write": "x.log", "format": "jsonl"})
    skimdex("run", "p.yaml")
    assert json.loads((tmp_path / "x.log").read_text().splitlines()[1])["event"] == 1


def test_a_table_gives_doubles_exactly_and_floats_with_their_own_digits(skimdex, serve, tmp_path):
    doubles, floats = np.array([1048576.125, np.float32(2.4)]), np.array([1048576.125, 2.4], np.float32)
    write_table(tmp_path / "a.root", d=doubles, f=floats, fs=ak.unflatten(floats, 1), ds=ak.unflatten(doubles, 1))
    skimdex("index", "d.skx", "a.root")
    exact, short = ["1048576.125", "2.4000000953674316"], ["1048576.1", "2.4"]
    columns = {"d": exact, "f": short, "f*1": exact, "abs(fs[0])": short, "Max$(ds)": exact, "float(d)": short}
    columns |= {"ds": [f"[{text}]" for text in exact], "fs": [f"[{text}]" for text in short]}
    for dataset in ("a.root", "d.skx", f"{serve().url}/d"):
        table = skimdex("select", dataset, "--columns", ",".join(columns)).stdout
        assert {name: cells for name, *cells in zip(*map(str.split, table.splitlines()), strict=True)} == columns
    assert exact[0] in skimdex("cutflow", "d.skx", "Entry$ == 0", "--weight", "d").stdout.split()
    write_pipeline(tmp_path / "p.yaml", {"dataset": "d.skx"}, {"tally": ["d", "f"]})
    rows = [line.split() for line in skimdex("run", "p.yaml").stdout.splitlines()]
    assert all([*pair, "1"] in rows for pair in zip(exact, short, strict=True))


def test_an_entry_list_has_each_of_many_files(skimdex, pyroot, tmp_path):
    files = [tmp_path / f"{number:02}.root" for number in range(30)]
    for number, path in enumerate(files):
        write_table(path, event=100_000 * number + np.arange(70_000 if number == 7 else 5))
    skimdex("index", "d.skx", *files)
    skimdex("select", "d.skx", "entry in [1, 2, 69999] && event % 300000 > 99999", "--format=entrylist", "-o", "l.root")
    events = sorted([769_999, *(100_000 * number + entry for number in range(30) if number % 3 for entry in (1, 2))])
    read = json.loads(pyroot(ROOT / "tests/support/read_in_root.py", "entrylist", tmp_path / "l.root", *files))
    assert read == {"loop": events, "draw": events}


@pytest.mark.usefixtures("dataset")
def test_an_entry_list_refuses_files_that_root_would_take_for_one(skimdex, serve):
    # ROOT drops the host and the query, and would give one file the entries of both.
    skim = f"{serve().url}/api/v1/datasets/d/skim.root?cut="
    skimdex("index", "remote.skx", skim + "event%3C5", skim + "event%3E4")
    result = skimdex("select", "remote.skx", "event in [0, 9]", "--format", "entrylist", "-o", "l.root", status=1)
    assert "cannot tell" in result.stderr
