"""A served dataset: warm skims, bytes on the wire, a slow link, and many clients."""

import asyncio
import json
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random
from urllib.parse import quote

import uproot

from bench.data import DST, emptied, indexed
from bench.link import Link
from bench.measure import (
    Timed,
    compare,
    megabytes,
    output_of,
    print_row,
    repeated,
    require_equal,
    skimdex,
    status_bytes,
    timed,
)
from bench.skims import beside_snapshot, content_of, skim_command, threshold_for

COLUMN = "visibleEnergy"
CLIENTS = 1000


@dataclass
class Server:
    pid: int
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def served(dataset: Path) -> Iterator[Server]:
    """With an empty cache."""
    folder = emptied("served")
    (folder / "d.skx").symlink_to(dataset)
    command = ["skimdex", "serve", str(folder), "--port", "0", "--threads", "2"]
    environment = os.environ | {"SKIMDEX_CACHE": str(folder / "cache"), "TMPDIR": str(folder)}
    with (folder / "log").open("w") as log, subprocess.Popen(command, env=environment, stderr=log) as process:
        try:
            while not (found := re.search(r"serving .*:(\d+)\n", (folder / "log").read_text())):
                require_equal(process.poll(), None, "the server's start")
                time.sleep(0.01)
            yield Server(process.pid, int(found[1]))
        finally:
            process.terminate()


def download(url: str, cut: str, output: Path) -> str:
    return output_of(
        Path(sys.executable).with_name("curl"),
        "-sSf",
        f"{url}/api/v1/datasets/d/skim.root?cut={quote(cut)}",
        "-o",
        output,
    )


def warm_skim(server: Server, random: Random) -> None:
    output = emptied("skims") / "ours.root"
    loose, tight = (threshold_for(DST, COLUMN, share * random.uniform(0.95, 1.05)) for share in (0.003, 0.001))
    download(server.url, f"{COLUMN} > {loose}", output)
    # Each spelling is a new skim to the server, which would else send the file that it has kept.
    spellings = (f"{COLUMN} > {tight}" + " " * blanks for blanks in range(100))
    ours = repeated(lambda: download(server.url, next(spellings), output), 9)
    beside_snapshot(
        "Skim {events:,} events of dst from a warm server, by curl", ours.seconds, output, DST, COLUMN, tight
    )


def bytes_on_wire(server: Server, random: Random) -> None:
    threshold, folder = threshold_for(DST, COLUMN, random.uniform(0.00095, 0.00105)), emptied("skims")
    with Link(server.port) as ours:
        skim_command(f"{ours.url}/d", f"{COLUMN} > {threshold}", folder / "ours.root", emptied("cache"))
    with Link(server.port) as theirs:
        files = ",".join(f"{theirs.url}/api/v1/datasets/d/files/{number}" for number in range(DST.files))
        events = output_of(
            "bench_root", "skim", files, COLUMN, threshold, folder / "theirs.root", 101, "ttree"
        ).split()[0]
    require_equal(content_of(folder / "ours.root"), content_of(folder / "theirs.root"), "a remote skim")
    own, peer = (link.sent + link.received for link in (ours, theirs))
    work = f"Bytes on the wire for {int(events):,} events of dst"
    print_row(work, megabytes(own), "RDataFrame over HTTP", megabytes(peer), peer / own)


def stored_bytes(path: Path) -> dict[str, int]:
    with uproot.open(path) as file:
        return {
            branch.name: hash(b"".join(branch.basket(i).data.tobytes() for i in range(branch.num_baskets)))
            for branch in file["Events"].branches
        }


def slow_link(server: Server, random: Random) -> None:
    """The server has the events cached, and for curl the finished file."""
    cut, folder = f"{COLUMN} > {threshold_for(DST, COLUMN, random.uniform(0.045, 0.055))}", emptied("skims")
    download(server.url, cut, folder / "theirs.root")
    with Link(server.port, round_trip_s=0.1, stream_rate=2e6, total_rate=16e6) as link:
        ours = timed(lambda: skim_command(f"{link.url}/d", cut, folder / "ours.root", emptied("cache")))
        theirs = timed(lambda: download(link.url, cut, folder / "theirs.root"))
    compare(
        f"Skim of {megabytes((folder / 'theirs.root').stat().st_size)} on a slow link",
        Timed(ours.seconds, stored_bytes(folder / "ours.root")),
        "One curl stream",
        Timed(theirs.seconds, stored_bytes(folder / "theirs.root")),
    )


async def count_at_once(server: Server, cut: str, rounds: int) -> tuple[Timed[set[int]], int]:
    """Returns the answers, and the server's greatest heap. Any failure raises."""
    request = f"GET /api/v1/datasets/d/count?cut={quote(cut)} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    all_connected = asyncio.Barrier(CLIENTS)
    answers: set[int] = set()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        await all_connected.wait()
        for _ in range(rounds):
            writer.write(request)
            answers.add(json.loads((await reader.readuntil(b"}\n")).partition(b"\r\n\r\n")[2])["count"])
        writer.close()

    start, heap = time.perf_counter(), 0
    clients = asyncio.gather(*(client() for _ in range(CLIENTS)))
    while not (await asyncio.wait([clients], timeout=0.05))[0]:
        heap = max(heap, status_bytes(server.pid, "RssAnon"))
    clients.result()
    return Timed(time.perf_counter() - start, answers), heap


def many_clients(server: Server, random: Random) -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (4 * CLIENTS, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    for cut, rounds in (
        (f"nCharged == {random.randint(2, 8)}", 20),
        (f"{COLUMN} > {threshold_for(DST, COLUMN, random.uniform(0.0009, 0.0011)):.4g}", 10),
        (f"nCharged >= 3 && nGoodPhoton >= 2 && {COLUMN} > {random.uniform(1.5, 2.5):.3g}", 3),
    ):
        result, heap = asyncio.run(count_at_once(server, cut, rounds))
        require_equal(result.answer, {int(skimdex("count", indexed(DST.folder()), cut))}, cut)
        figures = f"{CLIENTS * rounds / result.seconds:,.0f} a second, {megabytes(heap)}"
        print_row(f"{CLIENTS:,} clients count `{cut}`, and none fails", figures)


def run(random: Random) -> None:
    with served(indexed(DST.folder())) as server:
        warm_skim(server, random)
        bytes_on_wire(server, random)
        slow_link(server, random)
    with served(indexed(DST.folder())) as server:
        many_clients(server, random)
