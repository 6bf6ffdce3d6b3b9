"""The file-system view of served datasets."""

import errno
import json
import os
from contextlib import contextmanager

import numpy as np
import pytest
import uproot
from conftest import ROOT, write_events
from serving import wait_for

from bench.link import Link


@contextmanager
def mounted(skimdex, url):
    folder = skimdex.folder / "view"
    folder.mkdir(exist_ok=True)
    process = skimdex.start("mount", url, folder)
    said = process.stderr.readline()
    if "mounted" not in said:
        said += process.communicate(timeout=60)[1]
        assert "FUSE needs /dev/fuse" in said
        pytest.skip(f"FUSE is unavailable: {said}")
    try:
        yield folder
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == 0 and not os.path.ismount(folder)


def test_a_mount_fetches_only_the_blocks_that_are_read_and_each_once(skimdex, serve, dst_folder, pyroot):
    originals = sorted((dst_folder / "data").iterdir())
    whole = originals[1].read_bytes()
    with Link(serve(dst_folder).port) as link:
        with mounted(skimdex, f"{link.url}/d") as view:
            assert [(path.name, path.stat().st_size) for path in sorted(view.iterdir())] == [
                (path.name, path.stat().st_size) for path in originals
            ]
            with (view / originals[1].name).open("rb", buffering=0) as file:
                assert os.pread(file.fileno(), 100, 2_000_000) == whole[2_000_000:2_000_100]
                assert link.received < 300_000
                assert file.read() == whole
            assert link.received < 1.05 * len(whole)
            expected = np.sum(uproot.open(originals[2])["Events"]["event"].array())
            assert (
                json.loads(pyroot(ROOT / "tests/support/read_in_root.py", "sum", view / originals[2].name, "event"))
                == expected
            )
            with pytest.raises(OSError, match="Read-only"):
                (view / originals[1].name).open("ab")
        link.received = 0
        with mounted(skimdex, f"{link.url}/d") as view:
            assert (view / originals[1].name).read_bytes() == whole
        assert link.received < 50_000


def test_reading_in_order_fetches_ahead(skimdex, serve, dst_folder):
    with (
        Link(serve(dst_folder).port) as link,
        mounted(skimdex, f"{link.url}/d") as view,
        min(view.iterdir()).open("rb") as file,
    ):
        for _ in range(100):
            file.read(10_000)
        wait_for(lambda: link.received > 1_800_000)


def test_a_server_shows_each_dataset_and_a_changed_file_is_an_error(skimdex, serve, tmp_path):
    for run, name in enumerate(("one/a.root", "two/a.root")):
        write_events(tmp_path / name, run)
    skimdex("index", "d.skx", "one", "two")
    with mounted(skimdex, serve().url) as view:
        skimdex("index", "later.skx", "two")
        assert (view / "later/a.root").read_bytes() == (tmp_path / "two/a.root").read_bytes()
        assert sorted(os.listdir(view)) == ["d", "later"] and not (view / "none").exists()
        assert sorted(os.listdir(view / "d")) == ["000000-a.root", "000001-a.root"]
        write_events(tmp_path / "one/a.root", 5)
        with pytest.raises(OSError) as caught:
            (view / "d/000000-a.root").read_bytes()
        assert caught.value.errno == errno.EIO
    assert "not an empty folder" in skimdex("mount", "http://127.0.0.1:1", "one", status=2).stderr
