"""A real Dask scheduler with two workers gives what the local pool gives."""

import resource
import signal
import subprocess
import threading

import numpy as np
import pytest
import uproot
from conftest import write_events, write_table
from serving import content, wait_for
from storage_servers import TOOLS, Authority, Web, free_ports

from bench.dask_cluster import Cluster

CUT = "nCharged >= 6"
TASKS_RUN = """
import sys, distributed
with distributed.Client(sys.argv[1]) as client:
    print(client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks))
"""
INTERRUPTED_JOB = """
import os, signal, sys, threading, time, distributed, skimdex
client = distributed.Client(sys.argv[1])

def wait_for(tasks):
    while client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)) != tasks:
        time.sleep(0.05)

threading.Thread(target=lambda: (wait_for(1), os.kill(os.getpid(), signal.SIGINT))).start()
try:
    skimdex.index(f"{sys.argv[2]}/d.skx", f"{sys.argv[2]}/a.root", scheduler=client)
except KeyboardInterrupt:
    wait_for(0)
    print("withdrawn")
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask"), 2) as started:
        yield started


def tasks_run(cluster):
    command = [TOOLS / "bin/python", "-c", TASKS_RUN, cluster.address]
    return int(subprocess.run(command, capture_output=True, check=True).stdout)


def test_index_and_skim_are_those_of_local_runs(skimdex, cluster, dst_folder):
    farm, local = ("--scheduler", cluster.address), dst_folder / "d.skx"
    before = tasks_run(cluster)
    skimdex("index", "d.skx", dst_folder / "data", "--scheduler", cluster.file)
    indexed = tasks_run(cluster)
    assert len(skimdex.rows("info", "d.skx", "--versions")) == 1
    assert skimdex("select", "d.skx", CUT).stdout == skimdex("select", local, CUT).stdout
    skimdex("skim", "d.skx", f"{CUT} && Sum$(Track_p) > 4", "-o", "farm.root", *farm)
    skimdex("skim", local, f"{CUT} && Sum$(Track_p) > 4", "-o", "local.root", "--no-cache")
    assert content(skimdex.folder / "farm.root") == content(skimdex.folder / "local.root")
    assert indexed - before >= 3 and tasks_run(cluster) - indexed >= 4


def ids_in(parts):
    return [id for part in sorted(parts) for id in uproot.open(part)["Events"].arrays(["run", "event"]).tolist()]


@pytest.mark.parametrize("split", ["file", "2M"])
def test_workers_write_the_parts_and_a_second_run_only_the_missing(skimdex, cluster, dst_folder, split):
    command = ("skim", dst_folder / "d.skx", CUT, "--split", split, "-o", "parts", "--scheduler", cluster.address)
    expected = skimdex.rows("select", dst_folder / "d.skx", CUT, "--columns", "run,event")
    # The command cannot have written them, since it may write no file of their size.
    job = skimdex.start(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    errors = job.communicate(timeout=300)[1]
    parts = sorted((skimdex.folder / "parts").glob("*.root"))
    assert job.returncode == 0 and ids_in(parts) == expected, errors
    assert len(parts) > 2 and 100_000 < max(part.stat().st_size for part in parts) <= 2_000_000
    parts[1].unlink()
    kept = parts[0].stat()
    skimdex(*command)
    assert ids_in(skimdex.folder.glob("parts/*.root")) == expected and parts[0].stat().st_ino == kept.st_ino


def test_events_pass_through_the_command_if_workers_cannot_reach_the_output(skimdex, dst_folder):
    (skimdex.folder / "own").mkdir()
    hide = ("unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none ../own && exec "$@"', "sh")
    with Cluster(skimdex.folder / "dask", 1, launcher=hide) as cluster:
        skim = ("skim", dst_folder / "d.skx", CUT, "--scheduler", cluster.address, "--no-cache")
        assert "cannot write to" in skimdex(*skim, "--split", "file", "-o", "own/parts").stderr
        skimdex(*skim, "-o", "own/whole.root")
    expected = skimdex.rows("select", dst_folder / "d.skx", CUT, "--columns", "run,event")
    assert ids_in(skimdex.folder.glob("own/parts/*.root")) == ids_in([skimdex.folder / "own/whole.root"]) == expected


@pytest.mark.parametrize("on_cluster", [False, True])
def test_parts_go_to_s3(skimdex, cluster, s3, dst_folder, on_cluster):
    farm, folder = ("--scheduler", cluster.address) if on_cluster else (), f"parts-{on_cluster}"
    options = ("--split", "2M", "-o", f"s3://data/{folder}", *farm)
    skimdex("skim", dst_folder / "d.skx", CUT, *options, env=s3.env)
    names = [name for name in s3.sizes(folder + "/") if name.endswith(".root")]
    s3.curl(f"data/{names[1]}", "-X", "DELETE")
    skimdex("skim", dst_folder / "d.skx", CUT, *options, env=s3.env)
    for number, name in enumerate(sorted(names)):
        s3.curl(f"data/{name}", "-o", skimdex.folder / f"{number:03}.root")
    expected = skimdex.rows("select", dst_folder / "d.skx", CUT, "--columns", "run,event")
    assert ids_in(skimdex.folder.glob("*.root")) == expected
    assert (
        "another skim" in skimdex("skim", dst_folder / "d.skx", "nCharged > 7", *options, env=s3.env, status=2).stderr
    )


def test_a_task_holds_many_files(skimdex, cluster):
    skimdex("sample", "data", "--kind", "tags", "--events", 40_000, "--files", 400)
    before, farm = tasks_run(cluster), ("--scheduler", cluster.address)
    skimdex("index", "d.skx", "data", "--tags", "met", *farm)
    assert skimdex.count("d.skx", "ht > 100", *farm) == skimdex.count("data", "ht > 100") > 0
    skimdex("skim", "d.skx", "met > 50", "--split", "1G", "-o", "parts", *farm)
    assert skimdex.count("parts") == skimdex.count("d.skx", "met > 50")
    assert tasks_run(cluster) - before < 100


def test_rows_that_overflow_an_answer_all_come_in_order(skimdex, cluster):
    values = np.random.default_rng(1).integers(0, 2**62, (2, 150_000, 60))
    for file, rows in enumerate(values):
        write_table(skimdex.folder / f"data/{file}.root", **{f"x{i}": rows[:, i] for i in range(60)})
    skimdex("index", "d.skx", "data", "--tags", "x0")
    skimdex("select", "d.skx", "--columns", "x*", "-o", "out.root", "--no-cache", "--scheduler", cluster.address)
    table = uproot.open(skimdex.folder / "out.root")["Events"].arrays(library="np")
    assert all(np.array_equal(table[f"x{i}"], values[:, :, i].ravel()) for i in range(60))


def test_an_rntuple_is_skimmed_there(skimdex, cluster):
    skimdex("sample", "data", "--kind", "dst", "--events", 4000, "--files", 2, "--rntuple")
    skimdex("index", "d.skx", "data")
    skimdex("skim", "d.skx", CUT, "-o", "farm.root", "--no-cache", "--scheduler", cluster.address)
    skimdex("skim", "d.skx", CUT, "-o", "local.root")
    assert content(skimdex.folder / "farm.root") == content(skimdex.folder / "local.root")


@pytest.mark.parametrize("runs", [1, 5])
def test_cuts_and_duplicates_are_those_of_local_runs(skimdex, cluster, runs):
    random = np.random.default_rng(runs)
    ids = []
    for file in range(10):
        run, event = np.full(20_000, file % runs, np.int32), random.integers(0, 5_000_000, 20_000)
        write_table(skimdex.folder / f"data/{file}.root", run=run, event=event, met=random.exponential(30, 20_000))
        ids += zip(run.tolist(), event.tolist(), strict=True)
    write_table(skimdex.folder / "data/no-ids.root", met=np.arange(70.0))
    skimdex("index", "d.skx", "data")
    before = tasks_run(cluster)
    commands = [
        ["count", "met > 40 && event % 3 == 0"],
        ["select", "met > 150", "--shard", "1/2"],
        ["hist", "met", "event % 2 == 0"],
        ["cutflow", "met > 10", "event > 1000"],
        ["duplicates", "met > 1"],
        ["count", "event * event * event * event * event * event * event > 0"],
    ]
    for name, *args in commands:
        farm = skimdex(name, "d.skx", *args, "--scheduler", cluster.address, status=None)
        local = skimdex(name, "d.skx", *args, status=None)
        assert (farm.returncode, farm.stdout) == (local.returncode, local.stdout)
        assert farm.stderr.replace(f"{skimdex.folder}/d.skx: ", "") == local.stderr
        assert local.stdout or "too large for 64 bits" in local.stderr
    rows = skimdex.rows("duplicates", "d.skx", "--scheduler", cluster.address, status=None)
    unique, counts = np.unique(ids, axis=0, return_counts=True)
    assert {(row["run"], row["event"]) for row in rows} == set(map(tuple, unique[counts > 1].tolist())) != set()
    assert tasks_run(cluster) - before >= 2 * len(commands)


def test_workers_get_the_keys_of_s3(skimdex, cluster, s3, dst_folder):
    s3.upload(dst_folder / "data", "data/for-dask")
    farm = ("--scheduler", cluster.address)
    skimdex("index", "s3://data/dask.skx", "s3://data/for-dask", *farm, env=s3.env)
    skimdex("skim", "s3://data/dask.skx", CUT, "-o", "farm.root", *farm, env=s3.env)
    skimdex("skim", dst_folder / "d.skx", CUT, "-o", "local.root")
    assert content(skimdex.folder / "farm.root") == content(skimdex.folder / "local.root")
    assert s3.env["AWS_SECRET_ACCESS_KEY"] not in cluster.log()


def test_workers_get_the_proxy_and_the_token(skimdex, cluster):
    authority = Authority(skimdex.folder / "grid")
    write_events(skimdex.folder / "data/a.root", 1)
    (skimdex.folder / "token").write_text("secret\n")
    # Relative paths, which mean nothing where the workers run.
    trust = {"SKIMDEX_CA_FILE": "grid/ca.pem"}
    with Web(skimdex.folder / "data", authority, wants_proxy=True) as web:
        env = trust | {"X509_USER_PROXY": "grid/proxy"}
        skimdex("index", "proxy.skx", f"{web.url}/a.root", "--scheduler", cluster.address, env=env)
    with Web(skimdex.folder / "data", authority) as web:
        web.meddle = lambda request: None if request.headers["Authorization"] == "Bearer secret" else 401
        env = trust | {"BEARER_TOKEN_FILE": "token", "SKIMDEX_TOKEN_HOSTS": "localhost"}
        skimdex("index", "token.skx", f"{web.url}/a.root", "--scheduler", cluster.address, env=env)
    assert skimdex.count("proxy.skx") == skimdex.count("token.skx") == 10


@pytest.mark.parametrize("verb", ["index", "skim", "parts"])
def test_a_worker_killed_in_mid_job_loses_and_doubles_nothing(skimdex, dst_folder, verb):
    """The server holds back a file until the worker that reads it is dead."""
    authority = Authority(skimdex.folder / "grid")
    names = sorted(path.name for path in (dst_folder / "data").iterdir())
    held, go_on = [], threading.Event()

    def hold(request):
        if request.path[1:] in names[2:] and not request.headers["Range"].startswith("bytes=0-"):
            held.append(request.path)
            go_on.wait()

    with Cluster(skimdex.folder / "dask", 2) as cluster, Web(dst_folder / "data", authority) as web:
        env = {"SKIMDEX_CA_FILE": "grid/ca.pem"}
        index = ("index", "d.skx", *(f"{web.url}/{name}" for name in names), "--threads", 1)
        skim = ("skim", "d.skx", CUT, "-o", "farm.root")
        command = {"index": index, "skim": skim, "parts": (*skim[:-1], "parts", "--split", "file")}[verb]
        if verb != "index":
            skimdex(*index, env=env)
        web.meddle = hold
        job = skimdex.start(*command, "--scheduler", cluster.address, env=env)
        try:
            wait_for(lambda: len(set(held)) == 2 or job.poll() is not None)
            cluster.workers[0].kill()
            cluster.workers[0].wait()
        finally:
            go_on.set()
        errors = job.communicate(timeout=300)[1]
        assert job.returncode == 0 and len(set(held)) >= 2, errors
        if verb != "skim":
            skimdex(*skim, env=env)
        if verb == "parts":
            assert ids_in(skimdex.folder.glob("parts/*.root")) == ids_in([skimdex.folder / "farm.root"])
    skimdex("skim", dst_folder / "d.skx", CUT, "-o", "local.root")
    assert content(skimdex.folder / "farm.root") == content(skimdex.folder / "local.root")
    assert skimdex.count("d.skx") == 120_000 and len(skimdex.rows("info", "d.skx", "--versions")) == 1


def test_a_job_waits_for_workers_and_ends_when_the_scheduler_does(skimdex):
    write_events(skimdex.folder / "a.root", 1)
    with Cluster(skimdex.folder / "dask", 0) as cluster:
        jobs = [skimdex.start("index", f"{name}.skx", "a.root", "--scheduler", cluster.address) for name in "ab"]
        for job in jobs:
            assert "waiting for the Dask cluster" in job.stderr.readline()
        jobs[0].send_signal(signal.SIGINT)
        assert "interrupted" in jobs[0].communicate(timeout=120)[1]
        cluster.processes[0].kill()
        assert "Dask" in jobs[1].communicate(timeout=300)[1] and jobs[1].returncode == 1
    assert not list(skimdex.folder.glob("*.skx"))


def test_what_is_wrong_is_named(skimdex, cluster):
    write_events(skimdex.folder / "a.root", 1)
    (skimdex.folder / "b.root").write_text("no ROOT file")
    assert "b.root" in skimdex("index", "d.skx", "*.root", "--scheduler", cluster.address, status=3).stderr
    nowhere = ("count", "d.skx", "--scheduler", f"tcp://127.0.0.1:{free_ports(1)[0]}")
    impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"}
    assert "cannot reach the Dask scheduler" in skimdex(*nowhere, env=impatient, status=1).stderr
    assert "SKIMDEX_PYTHON" in skimdex(*nowhere, env={"SKIMDEX_PYTHON": "/bin/false"}, status=1).stderr


def test_an_interrupt_in_python_withdraws_the_tasks(skimdex, pyroot):
    write_events(skimdex.folder / "a.root", 1)
    (skimdex.folder / "job.py").write_text(INTERRUPTED_JOB)
    with Cluster(skimdex.folder / "dask", 0) as idle:
        assert pyroot(skimdex.folder / "job.py", idle.address, skimdex.folder) == "withdrawn\n"


def test_python_takes_a_client(skimdex, cluster, dst_folder, pyroot):
    (skimdex.folder / "job.py").write_text(
        "import sys, distributed, skimdex\n"
        "with distributed.Client(sys.argv[1]) as client, distributed.get_task_stream() as stream:\n"
        "    skimdex.index(sys.argv[2], sys.argv[3], scheduler=client)\n"
        "    print(skimdex.open(sys.argv[2], scheduler=client).count(sys.argv[4]))\n"
        "    print(skimdex.open(sys.argv[2], scheduler=sys.argv[1]).count(sys.argv[4]))\n"
        "print(len(stream.data))\n"
    )
    output = pyroot(skimdex.folder / "job.py", cluster.address, skimdex.folder / "d.skx", dst_folder / "data", CUT)
    *counts, tasks = map(int, output.split())
    assert counts == 2 * [skimdex.count(dst_folder / "d.skx", CUT)] and tasks >= 8


def test_log_counts_are_those_of_local_runs(skimdex, cluster, tmp_path):
    (tmp_path / "logs").mkdir()
    for number in range(3):
        lines = (f"{n % 24:02} word{n % 1000} error{' error' * number}\n" for n in range(1000 * 30**number))
        (tmp_path / f"logs/{number}.log").write_text("".join(lines))
    skimdex("pack", "add", "store", "logs/1.log")
    before = tasks_run(cluster)
    for query in (["-k", "error", "-e", "d9+ ", "--by", "file"], ["--top", 3, "--capture", "^(..)"]):
        local = skimdex.rows("logs", "count", "logs", "store", *query)
        assert len(local) >= 8
        assert skimdex.rows("logs", "count", "logs", "store", *query, "--scheduler", cluster.address) == local
    assert tasks_run(cluster) - before >= 4
    assert "regular" in skimdex("logs", "count", "-", "--scheduler", cluster.address, status=2).stderr


def test_lags_are_those_of_local_runs(skimdex, cluster, tmp_path):
    np.random.default_rng(1).integers(-99, 99, (900_000, 4)).astype("<i2").tofile(tmp_path / "noise.raw")
    (tmp_path / "events.csv").write_text("time\n" + "".join(f"{second}\n" for second in range(80)))
    command = ["seismic", "tdoa", "noise.raw", "--channels", 4, "--rate", 1e4, "--max-lag", 0.05]
    command += ["--events", "events.csv", "--length", 1]
    before, local = tasks_run(cluster), skimdex.rows(*command)
    assert len(local) == 480 and skimdex.rows(*command, "--scheduler", cluster.address) == local
    assert tasks_run(cluster) - before >= 3
