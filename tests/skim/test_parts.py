"""Skims in parts and in shards hold each event, and each source's side trees, once."""

import os

import numpy as np
import pytest
import uproot
from conftest import FAULTY, Program, write_table
from serving import wait_for

SIZES = (3000, 0, 9000, 10, 2500, 4000)
CUT = "x > 0.5 && run != 3"


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The fourth file has no event that passes, and the second has none at all."""
    skimdex = Program(tmp_path_factory.mktemp("parts"))
    random = np.random.default_rng(3)
    passing = []
    for run, size in enumerate(SIZES):
        x = random.random(size)
        name = f"{run}-hang.root" if run == 5 else f"{run}.root"
        write_table(skimdex.folder / name, [run + 0.5], run=np.full(size, run), event=np.arange(size), x=x)
        passing += x[(x > 0.5) & (run != 3)].tolist()
    skimdex("index", "d.skx", "*.root")
    return skimdex, (passing, [run + 0.5 for run in range(len(SIZES))])


def contents(folder):
    files = [uproot.open(path) for path in sorted(folder.glob("*.root"))]
    return tuple(
        [value for file in files for value in file[name].array().tolist()] for name in ("Events/x", "Runs/sumw")
    )


def test_a_part_for_each_file(sources, tmp_path):
    skimdex, expected = sources
    skimdex("skim", "d.skx", CUT, "-o", tmp_path / "new/folder", "--split", "file")
    assert contents(tmp_path / "new/folder") == expected
    assert len(list(tmp_path.glob("new/folder/*.root"))) == len(SIZES)


def test_parts_of_a_size(sources, tmp_path):
    skimdex, expected = sources
    skimdex("skim", "d.skx", CUT, "-o", tmp_path, "--split", "30 kB")
    assert contents(tmp_path) == expected
    sizes = [path.stat().st_size for path in sorted(tmp_path.glob("*.root"))]
    assert len(sizes) > 2 and max(sizes) <= 30_000 and min(sizes[:-1]) > 15_000
    assert "larger size" in skimdex("skim", "d.skx", "-o", tmp_path / "tiny", "--split", "1k", status=2).stderr
    assert "500M" in skimdex("skim", "d.skx", "-o", tmp_path / "odd", "--split", "2 files", status=2).stderr
    assert "no label files" in skimdex("skim", "d.skx", "-o", tmp_path / "odd", "--split", "files", status=2).stderr


@pytest.mark.parametrize("split", ["file", "30k"])
def test_a_killed_skim_resumes_and_keeps_what_it_had(sources, tmp_path, split):
    skimdex, expected = sources
    command = ("skim", "d.skx", CUT, "-o", tmp_path, "--split", split, "--threads", 1, "--no-cache")
    skimdex(*command)
    parts = sorted(tmp_path.glob("*.root"))
    parts[-1].unlink()
    marker = skimdex.folder / "5-hang.root.hanging"
    process = skimdex.start(*command, env=FAULTY)
    wait_for(marker.exists)
    process.kill()
    process.communicate()
    marker.unlink()
    inodes = [path.stat().st_ino for path in parts[:-1]]
    assert f"found {len(parts) - 1} parts done" in skimdex(*command).stderr
    assert [path.stat().st_ino for path in parts[:-1]] == inodes
    assert contents(tmp_path) == expected


def test_a_folder_never_mixes_two_skims(sources, tmp_path):
    skimdex, expected = sources
    skimdex("skim", "d.skx", "x > 0.1", "-o", tmp_path, "--split", "40k")
    before = contents(tmp_path)
    assert "another skim" in skimdex("skim", "d.skx", CUT, "-o", tmp_path, "--split", "40k", status=2).stderr
    assert contents(tmp_path) == before
    skimdex("skim", "d.skx", CUT, "-o", tmp_path, "--split", "file", "--force")
    assert contents(tmp_path) == expected


@pytest.mark.parametrize("count", [2, 7])
def test_shards_share_out_events_and_side_trees(sources, tmp_path, count):
    skimdex, expected = sources
    shards = [("--shard", f"{index}/{count}") for index in range(count)]
    assert sum(skimdex.count("d.skx", CUT, *shard) for shard in shards) == len(expected[0])
    jobs = [
        skimdex.start("skim", "d.skx", CUT, *shard, "-o", tmp_path / "parts", "--split", "file") for shard in shards
    ]
    for job in jobs:
        error = job.communicate(timeout=600)[1]
        assert job.returncode == 0, error
    assert contents(tmp_path / "parts") == expected
    for index, shard in enumerate(shards):
        skimdex("skim", "d.skx", CUT, *shard, "-o", tmp_path / f"{index}.root")
    assert contents(tmp_path) == expected
    assert len(os.listdir(tmp_path)) == count + 1


@pytest.mark.parametrize(
    ("shard", "cause"), [("4/4", "0/4 to 3/4"), ("0/0", "at least one"), ("", "is empty"), ("/4", "I/N")]
)
def test_a_wrong_shard_is_refused(sources, shard, cause):
    assert cause in sources[0]("count", "d.skx", "--shard", shard, status=2).stderr
