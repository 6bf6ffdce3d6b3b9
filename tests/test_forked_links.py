"""A forked child leaves its parent's connections and scratch folders alone."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import numpy as np
import pytest
from conftest import BIN, write_events, write_table
from storage_servers import TOOLS, Authority, Web, Xrootd

from bench.link import Link

COLUMNS = [f"x{number}" for number in range(8)]


@pytest.fixture
def python(skimdex):
    """Runs the Python of the build, and returns what it prints."""

    def run(*args, env):
        (packages,) = BIN.parent.glob("lib/python3.*/site-packages")
        variables = {"PYTHONPATH": str(packages), "SKIMDEX_CACHE": str(skimdex.cache), "PATH": os.environ["PATH"]}
        command = [TOOLS / "bin/python", "-W", "ignore::DeprecationWarning", *args]
        result = subprocess.run(
            command, cwd=skimdex.folder, env=variables | env, capture_output=True, text=True, timeout=120
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def table(skimdex):
    """Each column fills blocks of its own, so each child has some to fetch."""
    random = np.random.default_rng(1)
    columns = {name: random.random(200_000) for name in COLUMNS}
    write_table(skimdex.folder / "a.root", **columns)
    return columns


def assert_counts_survive_forks(python, address, table, env):
    limits = [(name, limit) for limit in (0.2, 0.5, 0.7) for name in COLUMNS[1:]]
    cuts = [f"{name} < {limit}" for name, limit in limits]
    expected = [int((table[name] < limit).sum()) for name, limit in limits]
    counts = json.loads(python(Path(__file__).with_name("use_after_fork.py"), address, "x0 < 0.5", *cuts, env=env))
    assert counts == {
        "before": (table["x0"] < 0.5).sum(),
        "inherited": expected,
        "afresh": expected[:4],
        "after": expected,
    }


def test_children_get_their_own_answers_from_a_server(skimdex, serve, python, table):
    skimdex("index", "d.skx", "a.root", "--tags", "x*")
    assert_counts_survive_forks(python, f"{serve().url}/d", table, {})


def test_children_get_their_own_answers_from_s3(skimdex, s3, python, table):
    address = f"s3://data/{uuid.uuid4().hex}"
    skimdex("index", address, "a.root", "--tags", "x*", env=s3.env)
    with Link(s3.port) as link:
        env = s3.env | {"AWS_ENDPOINT_URL": link.url, "SKIMDEX_STORAGE_TRIES": "1"}
        assert_counts_survive_forks(python, address, table, env)
        assert link.connections > 1


def test_a_child_that_exits_leaves_the_index_of_a_plain_file(skimdex, python):
    write_events(skimdex.folder / "a.root", 1)
    (skimdex.folder / "tmp").mkdir()
    script = """
import os, sys, skimdex
dataset = skimdex.open("a.root")
if os.fork() == 0:
    del dataset
    sys.exit()
os.wait()
print(len(os.listdir("tmp")), dataset.count("event > 3"))
"""
    assert python("-c", script, env={"TMPDIR": str(skimdex.folder / "tmp")}) == "1 6\n"
    assert not list(skimdex.folder.glob("tmp/*"))


# With nothing new to read, `index` starts no worker, and looks at each file from the process that calls it.
LOOK_AT_FILES = """
import multiprocessing, os, sys, skimdex
def look(_=None):
    return skimdex.index("d.skx").version
versions = [look()]
with multiprocessing.get_context("fork").Pool(4) as pool:
    versions += pool.map(look, range(12), chunksize=1)
if os.fork() == 0:
    sys.exit()
assert os.wait()[1] == 0
print({*versions, look()})
"""


@pytest.mark.parametrize("scheme", ["https", "root", "roots"])
def test_children_look_at_grid_files_over_their_own_connections(skimdex, python, tmp_path, scheme):
    for run in range(4):
        write_events(tmp_path / f"store/{run}.root", run)
    authority = Authority(tmp_path / "grid")
    env = {"X509_CERT_DIR": str(authority.trusted), "SKIMDEX_STORAGE_TRIES": "1", "SKIMDEX_STORAGE_TIMEOUT": "10"}
    if scheme == "roots":
        # At a fork, XRootD's client ends the TLS sessions of the parent, which must connect again.
        del env["SKIMDEX_STORAGE_TRIES"]
    grid = {"https": lambda: Web(tmp_path, authority), "root": Xrootd, "roots": lambda: Xrootd(authority, True)}
    with grid[scheme]() as server:
        if scheme != "https":
            shutil.copytree(tmp_path / "store", server.files, dirs_exist_ok=True)
        skimdex("index", "d.skx", *(f"{server.url}//store/{run}.root" for run in range(4)), env=env)
        assert python("-c", LOOK_AT_FILES, env=env) == "{1}\n"
