"""A Dask scheduler and workers on loopback, each a process of its own. The tests use it too."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

QUIET = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    """Its processes see none of the caller's credentials, and each has a cache of its own, as on separate machines."""

    def __init__(
        self, folder: Path, workers: int, variables: dict[str, str] | None = None, launcher: Sequence[str] = ()
    ) -> None:
        self.launcher = launcher
        self.folder, self.first_workers, self.variables = folder, workers, variables or {}
        self.file = folder / "scheduler.json"
        self.processes: list[subprocess.Popen[bytes]] = []
        self.workers: list[subprocess.Popen[bytes]] = []
        self.address = ""

    def __enter__(self) -> Self:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            self.start("scheduler", "--port", "0", "--scheduler-file", str(self.file))
            self.wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
            self.address = json.loads(self.file.read_text())["address"]
            self.add_workers(self.first_workers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start(self, *args: str) -> subprocess.Popen[bytes]:
        variables = {"PATH": "/usr/bin:/bin", "PYTHONPATH": os.environ["PYTHONPATH"], "TMPDIR": str(self.folder)}
        variables |= {"SKIMDEX_CACHE": str(self.folder / f"cache{len(self.processes)}"), **self.variables}
        command = [*self.launcher, f"{os.environ['CONDA_PREFIX']}/bin/dask", *args, *QUIET]
        with (self.folder / "log").open("a") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=variables, stderr=log, start_new_session=True)
        self.processes.append(process)
        return process

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.log()
            time.sleep(0.05)

    def add_workers(self, count: int) -> None:
        self.workers += [self.start("worker", self.address, "--nthreads", "1", "--no-nanny") for _ in range(count)]
        self.wait_until(lambda: self.log().count("Registered to:") >= len(self.workers))
