"""A source that rots, or that another file takes the place of, never gives other events than were indexed."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest
import uproot
from conftest import BIN, run_python
from storage_servers import Authority, Web

EVENTS = 100_000
NOISE = np.random.default_rng(3).integers(0, 2**20, EVENTS)


def write_source(path, compression=None):
    """`x` is 0, and lies in the middle of the file. `noise` takes up most of it."""
    with uproot.recreate(path, compression=compression) as file:
        columns = {"event": np.arange(EVENTS), "x": np.zeros(EVENTS, np.int8), "noise": NOISE}
        file.mktree("Events", {name: values.dtype for name, values in columns.items()}).extend(columns)


def basket_of(path, branch):
    """Where its bytes begin and end, after its key."""
    found = uproot.open(path)["Events"][branch]
    start = int(found.member("fBasketSeek")[0])
    return start + found.basket_key(0).fKeylen, start + int(found.member("fBasketBytes")[0])


@contextmanager
def keeping_time(path):
    before = path.stat()
    with path.open("r+b") as file:
        yield file
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def flip_bit(path, position):
    with keeping_time(path) as file:
        os.pwrite(file.fileno(), bytes([os.pread(file.fileno(), 1, position)[0] ^ 4]), position)


def rot(path, position):
    """The environment in which this byte reads wrongly, while the file's inode stays as it is, as when a disk rots."""
    return {"LD_PRELOAD": str(BIN / "librotten_disk.so"), "ROTTEN_FILE": str(path), "ROTTEN_BYTE": str(position)}


def twin_with_ones(path, twin):
    """A copy with the same size, time and ends, in which `x` is 1."""
    shutil.copy2(path, twin)
    with keeping_time(twin) as file:
        os.pwrite(file.fileno(), bytes([1]) * EVENTS, basket_of(path, "x")[0])


def values_in(path, branch="noise"):
    return uproot.open(path)["Events"][branch].array(library="np")


@pytest.mark.parametrize("compression", [None, uproot.ZSTD(5), uproot.LZ4(4)], ids=["none", "zstd", "lz4"])
def test_a_bit_that_flips_on_the_disk_stops_whatever_reads_it(skimdex, tmp_path, compression):
    write_source(tmp_path / "a.root", compression)
    skimdex("index", "d.skx", "a.root", "--tags", "event")
    begin, end = basket_of(tmp_path / "a.root", "noise")
    for position in (begin - 20, *np.random.default_rng(1).integers(begin, end, 3)):
        rotten = rot(tmp_path / "a.root", position)
        told = skimdex("skim", "d.skx", "event % 7 == 0", "-o", "out.root", status=1, env=rotten).stderr
        assert "a.root is damaged" in told and not (tmp_path / "out.root").exists()
    assert "a.root is damaged" in skimdex("count", "d.skx", "noise > 5", status=1, env=rotten).stderr
    assert "a.root is damaged" in skimdex("index", "d.skx", "--tags", "noise", status=3, env=rotten).stderr
    assert "a.root" in skimdex("check", "d.skx", "--deep", status=1, env=rotten).stdout
    skimdex("check", "d.skx", "--deep")
    # The cache has kept nothing of the damage.
    skimdex("skim", "d.skx", "event % 7 == 0", "-o", "out.root")
    assert np.array_equal(values_in(tmp_path / "out.root"), NOISE[::7])


def test_rot_is_found_in_an_rntuple_a_friend_and_a_download(skimdex, tmp_path, serve):
    skimdex(
        "sample", "ntuple", "--kind", "tags", "--rntuple", "--compression", "none", "--events", 50_000, "--files", 1
    )
    [ntuple] = tmp_path.glob("ntuple/*.root")
    skimdex("index", "n.skx", ntuple)
    rotten = rot(ntuple, ntuple.stat().st_size // 2)
    assert "another checksum" in skimdex("skim", "n.skx", "-o", "out.root", status=1, env=rotten).stderr

    for name in ("a", "friend"):
        write_source(tmp_path / f"{name}.root")
    skimdex("index", "d.skx", "a.root", "--friend", "F:Events=friend.root", "--tags", "event")
    position = sum(basket_of(tmp_path / "friend.root", "noise")) // 2
    rotten = rot(tmp_path / "friend.root", position)
    assert "friend.root is damaged" in skimdex("count", "d.skx", "F.noise > 5", status=1, env=rotten).stderr

    server = serve(env=rot(tmp_path / "a.root", position))
    ranges = (f"bytes={first}-{first + 9}" for first in (5, position - 5))
    assert (
        server.request("d/files/0", headers={"Range": next(ranges)}, status=206).body
        == (tmp_path / "a.root").read_bytes()[5:15]
    )
    with pytest.raises(Exception, match="IncompleteRead|a.root is damaged"):
        server.request("d/files/0", headers={"Range": next(ranges)}, status=206)


def test_a_remote_file_is_held_to_its_first_read(skimdex, tmp_path):
    authority = Authority(tmp_path / "authority")
    trusting = {"SKIMDEX_CA_FILE": str(authority.folder / "ca.pem")}
    write_source(tmp_path / "a.root", uproot.ZSTD(5))
    position = sum(basket_of(tmp_path / "a.root", "noise")) // 2
    with Web(tmp_path, authority) as web:
        skimdex("index", "d.skx", f"{web.url}/a.root", "--tags", "event", env=trusting)
        skim = ("skim", "d.skx", "-o", "out.root", "--force")
        skimdex(*skim, env=trusting)
        flip_bit(tmp_path / "a.root", position)
        skimdex("cache", "clear")
        assert "since it was first read" in skimdex(*skim, status=1, env=trusting).stderr
        assert "a.root" in skimdex("check", "d.skx", "--deep", status=1, env=trusting).stdout
        flip_bit(tmp_path / "a.root", position)
        skimdex(*skim, env=trusting)
    assert np.array_equal(values_in(tmp_path / "out.root"), NOISE)


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_file_of_the_same_size_and_time_is_not_taken_for_the_old(skimdex, tmp_path, is_cached):
    write_source(tmp_path / "a.root")
    twin_with_ones(tmp_path / "a.root", tmp_path / "b.root")
    skimdex("index", "d.skx", "a.root", "--tags", "event,x")
    if is_cached:
        skimdex("cache", "warm", "d.skx")
        assert skimdex.count("d.skx", "noise >= 0 && x == 0") == skimdex.count("a.root", "x == 0") == EVENTS
    (tmp_path / "b.root").replace(tmp_path / "a.root")
    for cut in ("x == 0", "x == 1"):
        assert "has changed" in skimdex("skim", "d.skx", cut, "-o", "out.root", status=1).stderr
    assert "has changed" in skimdex("count", "d.skx", "noise >= 0 && x == 0", status=1).stderr
    assert "changed or gone" in skimdex("count", "d.skx", "x == 0").stderr
    assert "a.root" in skimdex("check", "d.skx", status=1).stdout
    assert skimdex.count("a.root", "x == 0") == 0
    script = """
import skimdex
try:
    skimdex.open("d.skx").select("x == 0").entries()
except skimdex.Error as error:
    print(error.code)
"""
    assert run_python(skimdex, script) == "source_changed\n"

    assert "other bytes" in skimdex("index", "d.skx").stderr
    skimdex("skim", "d.skx", "x == 1", "-o", "out.root")
    assert values_in(tmp_path / "out.root", "x").tolist() == [1] * EVENTS and skimdex.count("d.skx", "x == 0") == 0


def test_a_chmod_or_a_new_link_changes_nothing(skimdex, tmp_path):
    write_source(tmp_path / "a.root")
    skimdex("index", "d.skx", "a.root")
    (tmp_path / "a.root").chmod(0o400)
    (tmp_path / "link.root").hardlink_to(tmp_path / "a.root")
    assert skimdex("count", "d.skx").stderr == ""
    skimdex("skim", "d.skx", "event < 5", "-o", "out.root")
    skimdex("check", "d.skx")
    told = skimdex("index", "d.skx", "link.root").stderr
    assert "indexed once" in told and "warning" not in told and skimdex.count("d.skx") == EVENTS


def test_relocate_refuses_a_file_whose_middle_has_changed(skimdex, tmp_path):
    for folder in ("old", "same", "other"):
        (tmp_path / folder).mkdir()
    write_source(tmp_path / "old/a.root")
    shutil.copy(tmp_path / "old/a.root", tmp_path / "same")
    twin_with_ones(tmp_path / "old/a.root", tmp_path / "other/a.root")
    skimdex("index", "d.skx", "old")
    assert "another checksum" in skimdex("relocate", "d.skx", "old", "other", status=1).stderr
    skimdex("relocate", "d.skx", "old", "same")
    assert [row["file"] for row in skimdex.rows("info", "d.skx", "--files")] == [f"{tmp_path}/same/a.root"]


def test_files_that_differ_only_in_the_middle_are_two(skimdex, tmp_path):
    write_source(tmp_path / "a.root")
    twin_with_ones(tmp_path / "a.root", tmp_path / "b.root")
    shutil.copy(tmp_path / "b.root", tmp_path / "c.root")
    authority = Authority(tmp_path / "authority")
    trusting = {"SKIMDEX_CA_FILE": str(authority.folder / "ca.pem")}
    skimdex("index", "local.skx", "?.root")
    with Web(tmp_path, authority) as web:
        for name in "abc":
            skimdex("index", "remote.skx", f"{web.url}/{name}.root", "--tags", "x", env=trusting)
    for dataset in ("local.skx", "remote.skx", "?.root"):
        assert [skimdex.count(dataset, f"x == {x}") for x in (0, 1)] == [EVENTS, EVENTS]


def test_a_large_dataset_tells_of_changed_files_too(skimdex, tmp_path):
    skimdex("sample", "data", "--kind", "tags", "--events", 1100, "--files", 1100)
    skimdex("index", "d.skx", "data", "--tags", "@none")
    changed = sorted(tmp_path.glob("data/*.root"))[1050]
    os.utime(changed, (0, 0))
    assert changed.name in skimdex("select", "d.skx").stderr
    # Each count looks at 1,000 of them, so ten miss it once in 10^10 times.
    assert any(changed.name in skimdex("count", "d.skx").stderr for _ in range(10))


def test_damaged_checksums_are_named_and_pruning_keeps_those_in_use(skimdex, tmp_path):
    write_source(tmp_path / "a.root")
    skimdex("index", "d.skx", "a.root", "--tags", "event")
    skimdex("index", "d.skx", "--tags", "x")
    subprocess.run(["find", "d.skx", "-exec", "touch", "-d", "3 days ago", "{}", "+"], cwd=tmp_path, check=True)
    skimdex("compact", "d.skx", "--prune", "--keep", 1)
    skimdex("check", "d.skx", "--deep")
    [table] = tmp_path.glob("d.skx/checksums/*")
    flip_bit(table, 70)
    assert table.name in skimdex("check", "d.skx", status=1).stdout
    assert table.name in skimdex("skim", "d.skx", "-o", "out.root", status=1).stderr
