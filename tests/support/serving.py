"""Servers on loopback, and what makes two skims equal."""

import hashlib
import http.client
import json
import re
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import uproot


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


class Server:
    """Has a cache, a scratch folder and a log of its own."""

    def __init__(self, skimdex, name, *args, env=None):
        home = skimdex.folder.with_name(f"{skimdex.folder.name}-{name}")
        self.scratch, self.log = home / "tmp", home / "log"
        self.scratch.mkdir(parents=True, exist_ok=True)
        variables = {"SKIMDEX_CACHE": str(home / "cache"), "TMPDIR": str(self.scratch), **(env or {})}
        with self.log.open("w") as log:
            port = () if "--port" in args else ("--port", 0)
            self.process = skimdex.start("serve", *args, *port, env=variables, stderr=log)
        wait_for(lambda: self.process.poll() is not None or re.search(r"serving .*\n", self.log.read_text()))
        found = re.search(r" at (https?://.*:(\d+))\n", self.log.read_text())
        assert found, self.log.read_text()
        self.url, self.port = found[1], int(found[2])

    def request(self, path, method="GET", body=None, headers=None, status=None, **values):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        target = path if path.startswith("/") else f"/api/v1/datasets/{path}"
        connection.request(method, target + ("?" + urlencode(values, True) if values else ""), body, headers or {})
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        connection.close()
        assert status is None or answer.status == status, answer.body
        return answer

    def get(self, path, **values):
        return self.request(path, status=200, **values)

    def metric(self, start, **options):
        lines = self.get("/metrics", **options).body.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith("skimdex_" + start))

    def settled_metric(self, start):
        """A request is counted only after its client has had the last byte."""
        wait_for(lambda: self.metric("open_requests") == 1)
        return self.metric(start)

    def workers(self):
        return workers_of(self.process.pid)

    def stop(self):
        self.process.terminate()
        self.process.communicate(timeout=60)
        return self.process.returncode


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for task in tasks for child in text_or_nothing(task).split()]


def workers_of(pid):
    """They are children of its fork server. Unlike the programs that ROOT runs as it starts, they have threads."""
    children = [child for server in children_of(pid) for child in children_of(server)]
    return [
        child
        for child in children
        if re.search(r"Threads:\s+(?!1\n)\d", text_or_nothing(Path(f"/proc/{child}/status")))
    ]


def text_or_nothing(path):
    try:
        return path.read_text()
    except OSError:
        return ""


def branch_content(branch):
    baskets = [branch.basket(i) for i in range(branch.num_baskets)]
    data = b"".join(basket.data.tobytes() for basket in baskets)
    return branch.title, branch.num_entries, len(data), hashlib.sha256(data).hexdigest()


def content(path):
    """The stored bytes of each branch and object, the values of each RNTuple, and the classes described.

    The provenance is left out, since it tells by which way the events came."""
    with uproot.open(path) as file:
        found = {"classes": sorted(file.file.streamers), "compression": str(file.file.compression)}
        for name, kind in file.classnames().items():
            if kind in ("TTree", "TNtuple"):
                found[name] = {key: branch_content(branch) for key, branch in file[name].iteritems()}
            elif "RNTuple" in kind:
                found[name] = repr(file[name].arrays().tolist())
            elif kind != "TDirectory" and not name.startswith("skimdex/"):
                found[name] = file.key(name).get_uncompressed_chunk_cursor()[0].raw_data.tobytes()
        return found
