"""The settings with which a verb runs, and the delivery of its notices."""

import logging
import os
from dataclasses import dataclass, field
from typing import Any

from ._errors import BadRequest, warn
from ._inputs import Paths, texts
from ._notebook import ProgressBar


@dataclass
class Run:
    threads: int = 0
    cache: bool = True
    libraries: list[str] = field(default_factory=list)
    scheduler: str = ""

    @staticmethod
    def of(threads: int, cache: bool, load: Paths, scheduler: Any) -> "Run":
        if threads < 0:
            raise BadRequest(f"threads is {threads}, and must not be negative")
        libraries = [os.path.abspath(name) if os.path.exists(name) else name for name in texts(load)]
        if scheduler is None:
            return Run(threads, cache, libraries)
        from ._dask import bridge_to

        return Run(threads, cache, libraries, bridge_to(scheduler))

    def progress_bar(self) -> ProgressBar:
        """The core takes one for each call."""
        return ProgressBar()

    def poll(self, notices: list[str]) -> None:
        """Reports the notices. The core calls this many times a second during a verb, which an exception cancels."""
        for notice in notices:
            if notice.startswith("warning: "):
                warn(notice.removeprefix("warning: "))
            else:
                logging.getLogger("skimdex").warning("%s", notice)
