"""Copying one event in a thousand, with all its branches."""

import os
import subprocess
from pathlib import Path
from random import Random

import numpy as np
import uproot

from bench.data import DST, HEAVY, WIDE, Sample, emptied, indexed
from bench.measure import Timed, compare, output_of, print_row, repeated, require_equal

ROOT_COMPRESSIONS = {"zlib": 101, "zstd": 505, "lzma": 207}


def content_of(path: Path) -> dict[str, object]:
    """In order of id, since RDataFrame's threads write events in any order."""
    with uproot.open(path) as file:
        events = file["Events"].arrays()
    ordered = events[np.lexsort((events["event"].to_numpy(), events["run"].to_numpy()))]
    return {name: ordered[name].tolist() for name in ordered.fields}


def threshold_for(sample: Sample, column: str, share: float) -> float:
    values = uproot.concatenate({path: "Events" for path in sample.paths()[:10]}, [column], library="np")[column]
    return float(np.quantile(values, 1 - share))


def skim_command(dataset: Path | str, cut: str, output: Path, cache: Path) -> str:
    """Returns what it says on stderr."""
    command = ["skimdex", "skim", str(dataset), cut, "-o", str(output), "--force", "--threads", "2"]
    environment = os.environ | {"SKIMDEX_CACHE": str(cache)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr


def beside_snapshot(work: str, seconds: float, output: Path, sample: Sample, column: str, threshold: float) -> None:
    snapshot = output.with_name("theirs.root")
    arguments = (column, threshold, snapshot, ROOT_COMPRESSIONS[sample.compression])
    theirs = repeated(lambda: output_of("bench_root", "skim", sample.glob(), *arguments).split()[0], 1)
    compare(
        work.format(events=int(theirs.answer)),
        Timed(seconds, content_of(output)),
        "RDataFrame's Snapshot",
        Timed(theirs.seconds, content_of(snapshot)),
    )


def skim(sample: Sample, column: str, random: Random) -> None:
    """The cache is on and empty, so the time includes filling it."""
    dataset = indexed(sample.folder())
    threshold = threshold_for(sample, column, random.uniform(0.00095, 0.00105))
    output = emptied("skims") / "ours.root"
    ours = repeated(lambda: bool(skim_command(dataset, f"{column} > {threshold}", output, emptied("cache"))), 3)
    beside_snapshot("Skim {events:,} events of " + sample.name, ours.seconds, output, sample, column, threshold)


def cached(random: Random) -> None:
    dataset, column = indexed(DST.folder()), "visibleEnergy"
    cache, output = emptied("cache"), emptied("skims") / "ours.root"
    loose, tight = (threshold_for(DST, column, share * random.uniform(0.95, 1.05)) for share in (0.003, 0.001))
    skim_command(dataset, f"{column} > {loose}", output, cache)
    ours = repeated(lambda: skim_command(dataset, f"{column} > {tight}", output, cache))
    require_equal(ours.answer.split(", ")[-1], "0 bytes read from the sources\n", "a cached skim")
    beside_snapshot("Skim {events:,} events of dst, after a looser cut", ours.seconds, output, DST, column, tight)

    rates = [float(rate) for rate in output_of("bench_cache_trace", emptied("cache"), random.randrange(2**32)).split()]
    for work, (own, lru) in (("recurring requests", rates[:2]), ("all requests", rates[2:])):
        print_row(f"Hit rate of {work}", f"{own:.1%}", "LRU", f"{lru:.1%}", own / lru)


def run(random: Random) -> None:
    skim(DST, "visibleEnergy", random)
    skim(HEAVY, "visibleEnergy", random)
    skim(WIDE, "MET_pt", random)


def other_compressions(random: Random) -> None:
    for compression in ("zstd", "lzma"):
        skim(
            Sample(f"dst-{compression}", "dst", DST.events // 24, DST.files // 24, compression), "visibleEnergy", random
        )
