"""Passes the core's tasks to Dask, and their results back. src/tasks/dask_cluster.cpp describes the messages.

`python -m skimdex._dask SCHEDULER` does that for the command line, whose socket it finds as descriptor 3.
"""

import atexit
import contextlib
import hashlib
import math
import operator
import os
import queue
import shutil
import signal
import socket
import struct
import sys
import tempfile
import threading
import time
import uuid
from dataclasses import dataclass
from functools import cache
from typing import Any

import distributed

from . import _core
from ._errors import Error
from ._notebook import ProgressBar
from ._run import Run

NUMBER = struct.Struct("=Q")
GRAPH_PLACE = struct.Struct("=8sQQQ")
GRAPH_INPUT = struct.Struct("=QQ")
SECONDS_BETWEEN_COUNTS = 1.0


class Abandoned(Exception):
    pass


class RunOnWorker(Run):
    """Polls for cancellation on a Dask worker. Dask cannot stop a running task, and only marks it as cancelled."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key, self.worker = key, distributed.get_worker()

    def progress_bar(self) -> ProgressBar:
        # A cluster's workers may be threads of the notebook's own process, where the client's call has the bar.
        return ProgressBar(seconds_before=math.inf)

    def poll(self, notices: list[str]) -> None:
        task = self.worker.state.tasks.get(self.key)
        if task is not None and task.state == "cancelled":
            raise Abandoned


class JobFailed(Exception):
    """Carries the outcome of a task that has given no outputs. Dask passes it on to the tasks that wanted them."""


class Bundle:
    """Wraps serialized jobs, so that the credentials in them stay out of Dask's logs."""

    def __init__(self, key: str, content: bytes, outputs: int) -> None:
        self.key, self.content, self.outputs = key, content, outputs


def run_bundle(bundle: Bundle, *inputs: bytes) -> bytes | list[bytes]:
    """Returns the outcomes for the client, or else the outputs for other tasks. A single one is not in a list."""
    try:
        outcomes, outputs = _core.run_jobs(bundle.content, list(inputs), RunOnWorker(bundle.key))
    except Abandoned:
        return b""
    if len(outputs) != bundle.outputs:
        raise JobFailed(outcomes)
    return outputs if len(outputs) > 1 else outputs[0] if outputs else outcomes


@dataclass
class HeldOutputs:
    """The outputs of a task, which stay on the cluster until other tasks have taken them all."""

    future: Any
    count: int
    taken: int = 0


def connect(scheduler: str) -> Any:
    place = {"scheduler_file" if os.path.isfile(scheduler) else "address": scheduler}
    try:
        return distributed.Client(**place, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach the Dask scheduler {scheduler}: {error}") from error


def send(link: socket.socket, number: int, news: bytes, content: bytes = b"") -> None:
    link.sendall(NUMBER.pack(NUMBER.size + 1 + len(content)) + NUMBER.pack(number) + news)
    link.sendall(content)


def favourite(affinity: bytes, threads: dict[str, int]) -> str | None:
    """Chooses a worker by rendezvous hashing, so that few choices change when workers come or go."""

    def weight(address: str) -> float:
        drawn = int.from_bytes(hashlib.blake2b(affinity + address.encode(), digest_size=6).digest()) + 1
        return math.log(drawn / 2**48) / threads[address]

    return max(threads, key=weight, default=None)


class Bridge:
    """Serves one connection, until the core closes it."""

    def __init__(self, client: Any, link: socket.socket) -> None:
        self.client, self.link = client, link
        # The future of each task that is under way, and whether its outputs stay on the cluster.
        self.futures: dict[int, tuple[Any, bool]] = {}
        self.held: dict[int, HeldOutputs] = {}
        # The numbers of finished tasks, and None at the end.
        self.finished: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self.failure = ""
        # The threads of each worker, by its address.
        self.threads: dict[str, int] = {}

    def run(self) -> None:
        listener = threading.Thread(target=self.take_tasks, daemon=True)
        listener.start()
        with self.link, contextlib.suppress(OSError):
            try:
                self.give_results()
            except Exception as error:
                self.failure = str(error) or type(error).__name__
            if self.failure:
                send(self.link, 0, b"F", f"Dask has failed: {self.failure}".encode(errors="replace"))
            self.link.shutdown(socket.SHUT_RDWR)
        listener.join(SECONDS_BETWEEN_COUNTS)
        with contextlib.suppress(Exception):
            self.withdraw(list(self.futures))
        self.held.clear()

    def withdraw(self, numbers: list[int]) -> None:
        if futures := [task[0] for number in numbers if (task := self.futures.pop(number, None))]:
            self.client.cancel(futures)

    def take_tasks(self) -> None:
        try:
            with self.link.makefile("rb") as stream:
                while len(head := stream.read(2 * NUMBER.size)) == 2 * NUMBER.size:
                    size, number = struct.unpack("=QQ", head)
                    self.take(number, stream.read(size - NUMBER.size))
        except Exception as error:
            self.failure = str(error) or type(error).__name__
        self.finished.put(None)

    def take(self, number: int, content: bytes) -> None:
        if not content:
            self.withdraw([number])
            return
        key = f"skimdex-{uuid.uuid4().hex}"
        affinity, name, outputs, count = GRAPH_PLACE.unpack_from(content)
        end = GRAPH_PLACE.size + count * GRAPH_INPUT.size
        inputs = [self.output(*wanted) for wanted in GRAPH_INPUT.iter_unpack(content[GRAPH_PLACE.size : end])]
        worker = favourite(affinity, self.threads) if any(affinity) else None
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self.client.submit(run_bundle, Bundle(key, content[end:], outputs), *inputs, key=key, **place)
        self.futures[number] = future, outputs > 0
        if outputs:
            self.held[name] = HeldOutputs(future, outputs)
        future.add_done_callback(lambda _: self.finished.put(number))

    def output(self, name: int, number: int) -> Any:
        held = self.held[name]
        held.taken += 1
        if held.taken == held.count:
            del self.held[name]
        return held.future if held.count == 1 else self.client.submit(operator.getitem, held.future, number, pure=False)

    def give_results(self) -> None:
        next_count = 0.0
        while True:
            if time.monotonic() >= next_count:
                self.threads = self.client.nthreads()
                send(self.link, sum(self.threads.values()), b"T")
                next_count = time.monotonic() + SECONDS_BETWEEN_COUNTS
            try:
                number = self.finished.get(timeout=SECONDS_BETWEEN_COUNTS)
            except queue.Empty:
                continue
            if number is None:
                return
            if task := self.futures.pop(number, None):
                send(self.link, number, *outcome_of(*task))


def outcome_of(future: Any, is_held: bool) -> tuple[bytes, bytes]:
    try:
        # Outputs that are lost with their worker are computed again when a task needs them.
        return (b"H", b"") if is_held and future.status not in ("error", "cancelled") else (b"R", future.result())
    except JobFailed as failure:
        return b"R", failure.args[0]
    except distributed.KilledWorker:
        return b"L", b"each Dask worker that took it died"
    except ImportError as error:
        raise Error(f"its scheduler and workers need the package skimdex ({error})") from error


def accept(listener: socket.socket, client: Any) -> None:
    with listener, contextlib.suppress(OSError):
        while True:
            link = listener.accept()[0]
            threading.Thread(target=Bridge(client, link).run, daemon=True).start()


@cache
def private_folder() -> str:
    folder = tempfile.mkdtemp(prefix="skimdex-")
    owner = os.getpid()
    # A child of fork inherits the handler, but not the folder.
    atexit.register(lambda: os.getpid() == owner and shutil.rmtree(folder, ignore_errors=True))
    return folder


own_clients: dict[str, Any] = {}
bridges: dict[str, str] = {}
lock = threading.Lock()


def bridge_to(scheduler: Any) -> str:
    """Returns a "bridge:PATH" address, through which the core reaches the scheduler via a client in this process."""
    with lock:
        if isinstance(scheduler, str | os.PathLike):
            address = os.fspath(scheduler)
            if address not in own_clients or own_clients[address].status != "running":
                own_clients[address] = connect(address)
            scheduler = own_clients[address]
        if not isinstance(scheduler, distributed.Client):
            raise TypeError(f"scheduler is a distributed.Client or an address, and not {type(scheduler).__name__}")
        if scheduler.id not in bridges:
            path = f"{private_folder()}/{len(bridges)}"
            listener = socket.create_server(path, family=socket.AF_UNIX)
            threading.Thread(target=accept, args=(listener, scheduler), daemon=True).start()
            bridges[scheduler.id] = f"bridge:{path}"
        return bridges[scheduler.id]


def main() -> None:
    # The command decides what an interrupt means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    link = socket.socket(fileno=3)
    try:
        client = connect(sys.argv[1])
    except Error as error:
        send(link, 0, b"F", str(error).encode(errors="replace"))
        return
    with client:
        Bridge(client, link).run()


if __name__ == "__main__":
    # Tasks must name this module as workers know it.
    from skimdex import _dask

    _dask.main()
