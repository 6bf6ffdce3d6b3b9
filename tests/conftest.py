"""Fixtures for the tests that run the built program and judge it with uproot and ROOT."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from live import Broker, LiveRun, Webhook
from serving import Server
from storage_servers import S3, Authority

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("SKIMDEX_BIN", ROOT / "build/release/bin"))
DATA = Path(os.environ.get("SKIMDEX_TEST_DATA", ROOT.parent / "shared/data"))
FAULTY = {"LD_PRELOAD": str(BIN / "libfaulty_io.so")}
# A command fails on this setting when it first needs a worker.
NO_WORKER = {"SKIMDEX_WORKER_TIMEOUT": "no worker may start"}
SANITIZER = {name: value for name, value in os.environ.items() if name == "ASAN_OPTIONS"}

# A shell's background job ignores SIGINT, and the programs that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@dataclass
class Program:
    """Runs skimdex in a folder, with no environment activated."""

    folder: Path

    @property
    def cache(self):
        return self.folder.with_name(self.folder.name + "-cache")

    @property
    def own_folders(self):
        return {"SKIMDEX_CACHE": str(self.cache), "XDG_STATE_HOME": f"{self.folder}-state"}

    def start(self, *args, env=None, **options):
        return subprocess.Popen(
            [BIN / "skimdex", *map(str, args)],
            cwd=self.folder,
            env={"PATH": "/usr/bin:/bin", **self.own_folders, **SANITIZER, **(env or {})},
            **{"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )

    def __call__(self, *args, status=0, stdin="", env=None):
        process = self.start(*args, env=env)
        stdout, stderr = process.communicate(stdin, timeout=600)
        assert status is None or process.returncode == status, stderr
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def unread(self, *args):
        """The exit status, with a standard output whose reader has left."""
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start(*args, stdout=writer)
        os.close(writer)
        process.communicate(timeout=600)
        return process.returncode

    def count(self, *args):
        return int(self("count", *args).stdout)

    def rows(self, *args, **options):
        return [json.loads(line) for line in self(*args, "--format", "jsonl", **options).stdout.splitlines()]


def write_events(path, run, events=10):
    """Entry i has event = met = i, and i % 3 values of pt, from i up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    numbers = np.arange(events, dtype=np.int32)
    pt = ak.values_astype(ak.Array([[float(i + k) for k in range(i % 3)] for i in range(events)]), np.float32)
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        tree = file.mktree("Events", {"run": np.int32, "event": np.int32, "met": np.float32, "pt": "var * float32"})
        tree.extend({"run": np.full_like(numbers, run), "event": numbers, "met": numbers.astype(np.float32), "pt": pt})


def write_table(path, runs_tree=None, **columns):
    """Columns of NumPy or Awkward arrays. `runs_tree` gives a side tree with these values of sumw."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as stream, uproot.recreate(stream) as file:
        tree = file.mktree("Events", {name: ak.type(values).content for name, values in columns.items()})
        if len(next(iter(columns.values()))) > 0:
            tree.extend(columns)
        if runs_tree is not None:
            file.mktree("Runs", {"sumw": np.float64}).extend({"sumw": np.array(runs_tree, dtype=np.float64)})


def runs_in(skimdex, dataset="d.skx"):
    return [row["run"] for row in skimdex.rows("select", dataset, "entry == 0")]


def run_python(skimdex, script):
    """In a process of its own, in the program's folder and with its cache. Returns what it prints."""
    options = {"cwd": skimdex.folder, "env": os.environ | skimdex.own_folders, "timeout": 300}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """What the tests trust and read must not go on the record of whoever runs them."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def skimdex(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def serve(skimdex):
    """Starts servers, by default of the test's folder."""
    started = []

    def start(*args, name="server", env=None):
        started.append(Server(skimdex, name, *(args or ["."]), env=env))
        return started[-1]

    yield start
    for server in started:
        if server.process.poll() is None:
            assert server.stop() == 0


@pytest.fixture
def live(skimdex):
    """Starts commands that wait for events."""
    started = []

    def start(*args):
        started.append(LiveRun(skimdex, f"live{len(started)}", *args))
        return started[-1]

    yield start
    for run in started:
        run.process.kill()
        run.process.wait()


@pytest.fixture
def broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("broker"))
    yield broker
    broker.stop()


@pytest.fixture
def webhook():
    with Webhook() as receiver:
        yield receiver
        receiver.shutdown()


@pytest.fixture(scope="session")
def dst_folder(tmp_path_factory):
    """d.skx, of 120,000 events with some 25 MB in 6 files."""
    skimdex = Program(tmp_path_factory.mktemp("dst"))
    skimdex("sample", "data", "--kind", "dst", "--events", 120_000, "--files", 6)
    skimdex("index", "d.skx", "data")
    return skimdex.folder


@pytest.fixture(scope="session")
def data():
    """The folder of public files, with root/ and faults/ in it."""
    if not DATA.is_dir():
        if os.environ.get("SKIMDEX_REQUIRE_TEST_DATA") == "1":
            pytest.fail(f"the public test files are not in {DATA}")
        pytest.skip("the public test files are absent; set SKIMDEX_TEST_DATA")
    return DATA


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with S3(tmp_path_factory.mktemp("s3")) as server:
        yield server


@pytest.fixture(scope="session")
def pyroot():
    """Runs a script in the Python that has ROOT, and returns what it prints."""

    def run(script, *args):
        python = Path(os.environ["CONDA_PREFIX"]) / "bin/python"
        result = subprocess.run([python, script, *map(str, args)], capture_output=True, text=True, timeout=600)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("grid"))


@pytest.fixture
def trust(authority):
    return {"X509_CERT_DIR": str(authority.trusted)}
