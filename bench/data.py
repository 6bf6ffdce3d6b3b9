"""Generated files and what is built from them, made on first use and kept."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench.measure import skimdex

HOME = Path(os.environ.get("SKIMDEX_BENCH_DATA", Path(os.environ["SKIMDEX_DEV_HOME"]) / "bench"))


def kept(name: str, make: Callable[[Path], object]) -> Path:
    folder = HOME / name
    if not (folder / ".complete").exists():
        print(f"making {folder}", file=sys.stderr, flush=True)
        make(emptied(name))
        (folder / ".complete").touch()
    return folder


def emptied(name: str) -> Path:
    shutil.rmtree(HOME / name, ignore_errors=True)
    (HOME / name).mkdir(parents=True)
    return HOME / name


@dataclass(frozen=True)
class Sample:
    name: str
    kind: str
    events: int
    files: int
    compression: str = "zlib"
    is_rntuple: bool = False
    seed: int = 1

    def folder(self) -> Path:
        options = (
            f"--kind={self.kind}",
            f"--events={self.events}",
            f"--files={self.files}",
            f"--compression={self.compression}",
            f"--seed={self.seed}",
            *(["--rntuple"] if self.is_rntuple else []),
        )
        return kept(self.name, lambda folder: skimdex("sample", folder, *options))

    def glob(self) -> str:
        return f"{self.folder()}/*.root"

    def paths(self) -> list[Path]:
        return sorted(self.folder().glob("*.root"))


@cache
def indexed(folder: Path, tags: str = "@default") -> Path:
    """Built anew in each run, so that it is the present code's."""
    dataset = emptied(folder.name + ("" if tags == "@default" else "-arrays") + ".skx")
    skimdex("index", dataset, folder, "--tags", tags)
    return dataset


TAGS = Sample("tags", "tags", 100_000_000, 50)
DST = Sample("dst", "dst", 14_000_000, 384)
HEAVY = Sample("heavy", "heavy", 200_000, 10)
WIDE = Sample("wide", "wide", 1_000_000, 10)
