"""Makes PyROOT objects over an unlinked file, which is freed with them. ROOT is imported only when one is made."""

import os
from functools import cache
from io import FileIO
from pathlib import Path
from typing import Any

from ._errors import BadRequest


@cache
def root() -> Any:
    import ROOT

    header = Path(__file__).with_name("nameless_file.h")
    if not ROOT.gInterpreter.Declare(header.read_text()):
        raise ImportError(f"this ROOT cannot compile {header}")
    return ROOT


def chain(file: FileIO, tree: str) -> Any:
    with file:
        held = root().skimdex.detail.NamelessFile(os.dup(file.fileno()))
    if not held.has_ttree(tree):
        raise BadRequest(f"{tree} is an RNTuple, which no TChain reads; use rdataframe()")
    events = root().TChain(tree)
    held.add_to(events)
    events.skimdex_file = held
    return events


def data_frame(file: FileIO, tree: str) -> Any:
    with file:
        return root().skimdex.detail.NamelessFile(os.dup(file.fileno())).data_frame(tree)
