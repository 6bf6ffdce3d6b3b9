from typing import Any

from ._run import Run

def run(
    verb: str,
    inputs: list[str],
    traces: list[tuple[str, int, float, Any]],
    settings: list[tuple[str, str]],
    how: Run,
    /,
) -> dict[str, list[Any]]: ...
