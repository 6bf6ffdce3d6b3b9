"""A relay on loopback that stands for a bad network. The tests use it too."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self

PIECE_BYTES = 16384


@dataclass
class Pace:
    """Bytes a second, which several streams may share. 0 is no limit."""

    rate: float
    free_at: float = 0

    def finish_time(self, size: int, start: float) -> float:
        self.free_at = max(self.free_at, start) + (size / self.rate if self.rate else 0)
        return self.free_at


@dataclass
class Link:
    """Relays new connections to `port`, which may change. `meddle(piece, is_answer)` gives None to cut one."""

    port: int
    round_trip_s: float = 0
    stream_rate: float = 0
    total_rate: float = 0
    meddle: Callable[[bytes, bool], bytes | None] = lambda piece, is_answer: piece
    sent: int = 0
    received: int = 0
    connections: int = 0
    url: str = ""
    loop: asyncio.AbstractEventLoop = field(default_factory=asyncio.new_event_loop)

    def __enter__(self) -> Self:
        self.total_pace = Pace(self.total_rate)
        self.server = self.loop.run_until_complete(asyncio.start_server(self.relay, "127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.server.sockets[0].getsockname()[1]}"
        self.thread = threading.Thread(target=self.loop.run_forever)
        self.thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self.close(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def close(self) -> None:
        self.server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    async def relay(self, client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        self.connections += 1
        writers = [to_client]
        with suppress(OSError, ExceptionGroup, asyncio.CancelledError):
            await asyncio.sleep(self.round_trip_s)
            server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
            writers.append(to_server)
            async with asyncio.TaskGroup() as group:
                for reader, writer, is_answer in ((client, to_server, False), (server, to_client, True)):
                    wire: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(64)
                    group.create_task(self.take(reader, wire, is_answer))
                    group.create_task(self.deliver(wire, writer, is_answer))
        for writer in writers:
            writer.close()

    async def take(
        self, reader: asyncio.StreamReader, wire: asyncio.Queue[tuple[float, bytes]], is_answer: bool
    ) -> None:
        pace = Pace(self.stream_rate)
        while piece := await reader.read(PIECE_BYTES if self.stream_rate else 4 * PIECE_BYTES):
            sent_at = pace.finish_time(len(piece), time.monotonic())
            await wire.put((sent_at + self.round_trip_s / 2, piece))
        await wire.put((0, b""))

    async def deliver(
        self, wire: asyncio.Queue[tuple[float, bytes]], writer: asyncio.StreamWriter, is_answer: bool
    ) -> None:
        while True:
            due, piece = await wire.get()
            await asyncio.sleep(due - time.monotonic())
            if is_answer and self.total_rate:
                await asyncio.sleep(self.total_pace.finish_time(len(piece), due) - time.monotonic())
            passed = self.meddle(piece, is_answer) if piece else None
            if passed is None:
                raise ConnectionResetError
            self.received += len(passed) * is_answer
            self.sent += len(passed) * (not is_answer)
            writer.write(passed)
            await writer.drain()
