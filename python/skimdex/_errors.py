"""The package's exceptions and warnings."""

import warnings
from pathlib import Path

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
    error = (BadRequest if CODES[code] == BadRequest.code else Error)(message.replace("--force", "force=True"))
    error.code = CODES[code]
    return error


def warn(message: str) -> None:
    warnings.warn(message, SkimdexWarning, skip_file_prefixes=(str(Path(__file__).parent),))
