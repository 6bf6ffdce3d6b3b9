"""Work that would take many minutes can be cancelled, and keeps no cheap request waiting."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from conftest import Program, write_table
from live import lines_of, write_pipeline
from serving import wait_for

EVENTS = 1 << 21
# It is far below what the work takes, and far above what a cancellation does on a busy machine.
PATIENCE_S = 15
COSTLY = "+".join(["sin(met)"] * 12_000)
# Each of these terms is small enough for the vector kernels.
COSTLY_TERMS = "||".join(f"{'+'.join(['sin(met)'] * 60)}>{100 + i}" for i in range(200))
PLACES = max(8, 2 * len(os.sched_getaffinity(0)))
MET = np.random.default_rng(1).exponential(30, EVENTS).astype(np.float32)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """d.skx has met as a tag, and bare.skx has not."""
    skimdex = Program(tmp_path_factory.mktemp("costly"))
    write_table(skimdex.folder / "a.root", met=MET, ok=MET > 1)
    skimdex("index", "d.skx", "a.root", "--define", f"costly=({COSTLY}) * (file != '')")
    skimdex("index", "bare.skx", "a.root", "--tags", "ok")
    return skimdex.folder


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def interrupt_once_busy(process):
    try:
        wait_for(lambda: process.poll() is not None or cpu_seconds(process.pid) > 0.7)
        process.send_signal(signal.SIGINT)
        return process.communicate(timeout=PATIENCE_S)[1]
    finally:
        process.kill()


def start_post(server, path, body):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=120)
    connection.sendall(f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
    return connection


def start_query(server, route, **values):
    return start_post(server, f"/api/v1/datasets/{route}", urlencode(values))


def soon(condition):
    deadline = time.monotonic() + PATIENCE_S
    wait_for(lambda: condition() or time.monotonic() > deadline)
    return condition()


@pytest.mark.parametrize(
    "arguments",
    [
        ["count", f"{COSTLY} > 0"],
        ["count", COSTLY_TERMS],
        ["count", "costly > 0"],
        ["select", "--columns", ",".join(f"costly + {i}" for i in range(40))],
        ["hist", "met", f"{COSTLY} > 0", "--range", "0,1"],
        ["cutflow", f"{COSTLY} > 0"],
        ["overlap", *(f"met > {i / 1000}" for i in range(1000)), "--weight", "met"],
    ],
    ids=["cut", "terms", "definition", "columns", "histogram", "cutflow", "weights"],
)
def test_ctrl_c_ends_a_command(skimdex, folder, arguments):
    process = skimdex.start(arguments[0], folder / "d.skx", *arguments[1:], stdout=subprocess.DEVNULL)
    assert "interrupted" in interrupt_once_busy(process)
    assert process.returncode == -signal.SIGINT


def test_ctrl_c_ends_a_pipeline(skimdex, folder, tmp_path):
    source = {"dataset": str(folder / "d.skx"), "cut": "costly > 0"}
    for path in (
        write_pipeline(tmp_path / "source.yaml", source, {"tally": []}),
        write_pipeline(tmp_path / "step.yaml", source | {"cut": "true"}, {"define": [f"x = {COSTLY}"] * 30}),
    ):
        assert "interrupted" in interrupt_once_busy(skimdex.start("run", path))


def test_ctrl_c_ends_a_call_in_python(folder):
    script = "import skimdex, sys; d = skimdex.open(sys.argv[1]); print(flush=True); d.count('costly > 0')"
    process = subprocess.Popen(
        [sys.executable, "-c", script, folder / "d.skx"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    process.stdout.readline()
    before = cpu_seconds(process.pid)
    wait_for(lambda: process.poll() is not None or cpu_seconds(process.pid) > before + 0.5)
    assert "KeyboardInterrupt" in interrupt_once_busy(process)


def test_a_client_that_leaves_ends_its_work(serve, folder):
    server = serve(folder)
    for route, values in (("count", {}), ("skim.root", {}), ("hist", {"expr": "met"})):
        before = cpu_seconds(server.process.pid)
        with start_query(server, f"d/{route}", cut="costly > 0", **values):
            wait_for(lambda before=before: cpu_seconds(server.process.pid) > before + 0.3)
        assert soon(lambda: server.metric("jobs") == 0)


@pytest.fixture
def server_with_costly_rules(serve):
    server = serve(".", "--rules", "rules.db")
    rules = [{"name": f"r{i}", "if": f"{COSTLY} > 1e9 || met == 0", "do": [{"log": "x"}]} for i in range(10)]
    server.request("/api/v1/rules", "PUT", json.dumps({"rules": rules}), status=200)
    return server


def test_posted_events_that_take_too_long_are_refused_whole(server_with_costly_rules):
    server = server_with_costly_rules
    answer = server.request("/api/v1/events", "POST", lines_of({"met": i} for i in range(200_000)), status=413)
    assert b"over 10 s" in answer.body
    assert server.get("/api/v1/rules/firings").json()["firings"] == []


def test_posted_events_have_no_effect_once_their_client_has_left(server_with_costly_rules):
    server = server_with_costly_rules
    before = cpu_seconds(server.process.pid)
    with start_post(server, "/api/v1/events", lines_of({"met": i} for i in range(100_000))):
        wait_for(lambda: cpu_seconds(server.process.pid) > before + 0.5)
    assert soon(lambda: " 499 " in server.log.read_text())
    assert server.get("/api/v1/rules/firings").json()["firings"] == []


@pytest.mark.parametrize(("kind", "dataset"), [("query", "d"), ("skim", "bare")])
def test_cheap_requests_pass_any_number_of_costly_ones(serve, folder, kind, dataset):
    server = serve(folder, "--max-skims", 2, "--threads", 1)
    number = 6 if kind == "skim" else 2 * PLACES
    costly = [start_query(server, f"{dataset}/count", cut=f"{COSTLY} > {i}") for i in range(number)]
    try:
        wait_for(lambda: server.metric("jobs") == number and server.metric(f'jobs{{kind="{kind}",state="waiting"}}'))
        with start_query(server, f"{dataset}/count", cut="met > 100") as cheap:
            cheap.settimeout(4 * PATIENCE_S)
            assert cheap.recv(12) == b"HTTP/1.1 200"
        assert server.metric('requests_total{route="count"') <= 1
    finally:
        for connection in costly:
            connection.close()


def test_requests_that_are_preempted_give_whole_answers(skimdex, serve, folder):
    server = serve(folder, "--threads", 1)
    # Each takes longer than a trial, and writes rows all the while.
    column = f"int({'+'.join(['sin(met) * 0'] * 400)}) + Entry$"
    expected = [str(entry) for entry in range(30_000)]

    def ask(number):
        # Equal requests would share their work.
        cut = f"Entry$ < 30000 && met > -{1 + number}"
        if number % 2:
            return skimdex("select", f"{server.url}/d", cut, "--columns", column, "--format", "csv").stdout
        return server.get("d/select", cut=cut, columns=column, format="csv").body.decode()

    with ThreadPoolExecutor(3 * PLACES) as pool:
        assert all(text.splitlines()[1:] == expected for text in pool.map(ask, range(3 * PLACES)))
    assert server.metric("preemptions_total") > 0


def test_definitions_that_explode_are_refused(skimdex, tmp_path):
    write_table(tmp_path / "a.root", d0=np.arange(3.0))
    definitions = [f"--define=d{i + 1}={'+'.join([f'd{i}'] * 40)}" for i in range(8)]
    refusal = skimdex("index", "d.skx", "a.root", *definitions, status=2).stderr
    assert "in the definition of d4" in refusal and "too large" in refusal
