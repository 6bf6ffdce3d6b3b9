"""A forked child leaves its parent's connections and scratch folders alone."""

import json
import os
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
        assert result.returncode == 0 and not result.stderr, result.stderr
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


def test_a_child_that_exits_leaves_a_plain_file_open_in_its_parent(skimdex, python):
    write_events(skimdex.folder / "a.root", 1)
    (skimdex.folder / "tmp").mkdir()
    script = """
import os, sys, skimdex
dataset = skimdex.open("a.root")
if os.fork() == 0:
    del dataset
    sys.exit()
os.wait()
print(dataset.count("event > 3"))
"""
    assert python("-c", script, env={"TMPDIR": str(skimdex.folder / "tmp")}) == "6\n"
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


def test_the_parent_alone_uses_its_connection_to_a_web_server(skimdex, python, tmp_path):
    write_events(tmp_path / "a.root", 1)
    authority = Authority(tmp_path / "grid")
    env, ports = {"X509_CERT_DIR": str(authority.trusted)}, []
    with Web(tmp_path, authority) as web:
        skimdex("index", "d.skx", f"{web.url}/a.root", env=env)
        web.meddle = lambda request: ports.append(request.client_address[1])
        assert python("-c", LOOK_AT_FILES, env=env) == "{1}\n"
    per_look = len(ports) // 14
    assert ports[0] == ports[-1] and ports[0] not in ports[per_look:-per_look] and per_look > 0


@pytest.mark.parametrize("is_encrypted", [False, True])
def test_parent_and_children_can_all_use_xrootd(skimdex, python, tmp_path, is_encrypted):
    authority = Authority(tmp_path / "grid")
    env = {"X509_CERT_DIR": str(authority.trusted)}
    with Xrootd(authority if is_encrypted else None, is_encrypted) as server:
        write_events(server.files / "a.root", 1)
        skimdex("index", "d.skx", f"{server.url}//store/a.root", env=env)
        assert python("-c", LOOK_AT_FILES, env=env) == "{1}\n"
