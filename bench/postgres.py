"""A PostgreSQL server on a Unix socket, asked through libpq with prepared statements and binary rows."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.measure import Timed

COMMAND_OK, TUPLES_OK = 1, 2


class Postgres:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.pq = ctypes.CDLL(str(Path(sys.prefix) / "lib/libpq.so"))
        for name in ("PQconnectdb", "PQexec", "PQexecPrepared", "PQgetvalue"):
            getattr(self.pq, name).restype = ctypes.c_void_p
        self.pq.PQerrorMessage.restype = ctypes.c_char_p
        self.connection = ctypes.c_void_p(self.pq.PQconnectdb(f"host={folder} user=bench dbname=postgres".encode()))

    def checked(self, address: int) -> ctypes.c_void_p:
        result = ctypes.c_void_p(address)
        if self.pq.PQresultStatus(result) not in (COMMAND_OK, TUPLES_OK):
            raise SystemExit(self.pq.PQerrorMessage(self.connection).decode())
        return result

    def execute(self, statement: str) -> None:
        self.pq.PQclear(self.checked(self.pq.PQexec(self.connection, statement.encode())))

    def rows(self, prepared: str, *values: int) -> Timed[tuple[int, int]]:
        """Their number, and the sum of their second column, which is added up after the clock has stopped."""
        texts = (ctypes.c_char_p * len(values))(*(str(value).encode() for value in values))
        name = prepared.lower().encode()
        start = time.perf_counter()
        address = self.pq.PQexecPrepared(self.connection, name, len(values), texts, None, None, 1)
        seconds = time.perf_counter() - start
        result = self.checked(address)
        count = self.pq.PQntuples(result)
        total = sum(int.from_bytes(ctypes.string_at(self.pq.PQgetvalue(result, row, 1), 4)) for row in range(count))
        self.pq.PQclear(result)
        return Timed(seconds, (count, total))


@contextmanager
def postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # PostgreSQL refuses to run as root, and another user could not reach its programs in root's home.
        as_user = ["unshare", "--user", "--map-user=65534"] if os.geteuid() == 0 else []

        def run(program: str, *arguments: str) -> None:
            command = [*as_user, f"{sys.prefix}/bin/{program}", "-D", str(folder / "data"), *arguments]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)

        run("initdb", "--no-sync", "--auth=trust", "--username=bench", "--locale=C")
        settings = (
            "-c listen_addresses= -c shared_buffers=4GB -c maintenance_work_mem=1GB -c fsync=off -c autovacuum=off"
        )
        run("pg_ctl", "start", "--log=server.log", "-o", f"-k {folder} {settings} -c random_page_cost=1.1 -c jit=off")
        try:
            yield Postgres(folder)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
