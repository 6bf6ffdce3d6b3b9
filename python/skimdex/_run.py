"""How a verb runs, and how it tells of trouble."""

import logging
import os
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._inputs import Paths, texts

# In the order of ErrorCode.
CODES = ("bad_request", "failed", "damaged", "source_changed", "unsupported", "cancelled", "unreachable", "denied")


class Error(Exception):
    """Every failure that skimdex reports.

    `code` is bad_request, failed, damaged, source_changed, unsupported, unreachable or denied.
    """

    code: str = "failed"


class BadRequest(Error, ValueError):
    """A cut, an id, an option or a name is wrong."""

    code = "bad_request"


class SkimdexWarning(UserWarning):
    """The answer may not be what you meant, as when a dataset lacks some files."""


def error_of(code: int, message: str) -> Error:
    error = (BadRequest if CODES[code] == BadRequest.code else Error)(message)
    error.code = CODES[code]
    return error


def warn(message: str) -> None:
    warnings.warn(message, SkimdexWarning, skip_file_prefixes=(str(Path(__file__).parent),))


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
        from ._farm import bridge_to

        return Run(threads, cache, libraries, bridge_to(scheduler))

    def poll(self, notices: list[str]) -> None:
        """Called a few times a second while a verb runs. Raising cancels that."""
        for notice in notices:
            if notice.startswith("warning: "):
                warn(notice.removeprefix("warning: "))
            else:
                logging.getLogger("skimdex").warning("%s", notice)
