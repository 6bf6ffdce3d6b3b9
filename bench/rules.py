"""Many rules beside few, and the delay from an event to its action."""

import json
import os
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from queue import Queue
from random import Random
from threading import Thread

import numpy as np

from bench.data import emptied
from bench.measure import Timed, duration, print_row, repeated, require_equal, skimdex

EVENTS = 2_000_000
FIELDS = 10
PROBES = 2000
PROBE_PAUSE_S = 0.002


def write_readings(path: Path, random: Random) -> np.ndarray:
    values = np.random.default_rng(random.randrange(2**32)).random((EVENTS, FIELDS)).round(6)
    line = '{"type":"reading","time":%d,' + ",".join(f'"f{field}":%r' for field in range(FIELDS)) + "}\n"
    with path.open("w") as file:
        file.writelines(line % (1_800_000_000 + number, *row) for number, row in enumerate(values.tolist()))
    return values


def threshold_rules(bounds: list[float]) -> list[dict[str, object]]:
    return [
        {"name": f"r{i}", "on": "reading", "if": f"f{i % FIELDS} > {bound}", "do": [{"log": f"{{f{i % FIELDS}}}"}]}
        for i, bound in enumerate(bounds)
    ]


def replay(folder: Path, values: np.ndarray, rules: int, random: Random) -> Timed[int]:
    """The lowest threshold of each field passes one event in 1,000, so 1% of events fire some rule."""
    bounds = [0.999 + (random.uniform(0, 0.001) if number >= FIELDS else 0) for number in range(rules)]
    (folder / "rules.yaml").write_text(json.dumps({"rules": threshold_rules(bounds)}))
    command = ("rules", "run", folder / "rules.yaml", folder / "events.jsonl", "--format", "csv")
    ours = repeated(lambda: skimdex(*command).count("\n") - 1)
    tails = [column[column > 0.999] for column in values.T]
    require_equal(ours.answer, sum((tails[i % FIELDS] > bound).sum() for i, bound in enumerate(bounds)), "the firings")
    return ours


@contextmanager
def webhook() -> Iterator[tuple[int, Queue[float]]]:
    """Gives its port, and the times at which requests have come whole."""
    arrivals: Queue[float] = Queue()

    class Receiver(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            arrivals.put(time.perf_counter())
            self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")

    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, arrivals
        server.shutdown()


@contextmanager
def listening(folder: Path, *arguments: str) -> Iterator[int]:
    command = ["skimdex", *arguments, "--threads", "2"]
    environment = os.environ | {"SKIMDEX_CACHE": str(folder / "cache"), "XDG_STATE_HOME": str(folder / "state")}
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=log) as process,
    ):
        try:
            while not (found := re.search(r" at .*:(\d+)\n", (folder / "log").read_text())):
                require_equal(process.poll(), None, "the start")
                time.sleep(0.01)
            yield int(found[1])
        finally:
            process.terminate()


def print_delay(way: str, send: Callable[[bytes], object], arrivals: Queue[float]) -> None:
    delays = []
    for number in range(PROBES):
        start = time.perf_counter()
        send(json.dumps({"type": "reading", "card": number, "balance": 1}).encode() + b"\n")
        delays.append(arrivals.get(timeout=60) - start)
        time.sleep(PROBE_PAUSE_S)
    median, tail = np.quantile(delays, [0.5, 0.99])
    print_row(f"From {way} to a webhook: median; 99th percentile", f"{duration(median)}; {duration(tail)}")


def delays(folder: Path, random: Random) -> None:
    with webhook() as (hook, arrivals):
        alarm = {"name": "alarm", "on": "reading", "if": "balance < 10", "per": "card", "cooldown": "1h"}
        others = threshold_rules([random.random() for _ in range(999)])
        rules = json.dumps({"rules": [alarm | {"do": [{"webhook": f"http://127.0.0.1:{hook}/"}]}, *others]})
        (folder / "rules.yaml").write_text(rules)
        with (
            listening(folder, "rules", "run", "rules.yaml", "tcp://127.0.0.1:0") as port,
            socket.create_connection(("127.0.0.1", port)) as sender,
        ):
            sender.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            print_delay("a TCP socket", sender.sendall, arrivals)
        options = ("--port", "0", "--rules", "rules.db", "--webhook-host", f"127.0.0.1:{hook}")
        with listening(folder, "serve", ".", *options) as port, closing(HTTPConnection("127.0.0.1", port)) as client:

            def ask(method: str, route: str, body: bytes) -> None:
                client.request(method, "/api/v1/" + route, body)
                with client.getresponse() as response:
                    require_equal(response.status, 200, response.read().decode())

            ask("PUT", "rules", rules.encode())
            print_delay("a POST to a server", lambda event: ask("POST", "events", event), arrivals)


def run(random: Random) -> None:
    folder = emptied("rules")
    values = write_readings(folder / "events.jsonl", random)
    few, many = (replay(folder, values, rules, random) for rules in (10, 1000))
    ours, theirs = (
        f"{duration(each.seconds)}: {EVENTS / each.seconds:,.0f} events a second, {each.answer:,} firings"
        for each in (many, few)
    )
    print_row(f"1,000 rules on {EVENTS:,} events", ours, "10 rules", theirs, few.seconds / many.seconds)
    delays(folder, random)
