"""Copying a share of the events, with all their branches."""

import hashlib
import os
import subprocess
from pathlib import Path
from random import Random

import awkward as ak
import numpy as np
import uproot

from bench.data import DST, HEAVY, WIDE, Sample, emptied, indexed
from bench.measure import Timed, Word, compare, median_of, output_of, print_row, repeated, require_equal, timed

ROOT_COMPRESSIONS = {"zlib": 101, "zstd": 505, "lzma": 207}


def digests_of(events: ak.Array) -> dict[str, str]:
    """Returns a digest of each column in order of id, since RDataFrame's threads write events in any order."""
    order = np.lexsort((events["event"].to_numpy(), events["run"].to_numpy()))
    digests = {}
    for name in events.fields:
        column = events[name][order]
        parts = [ak.num(column), ak.ravel(column)] if column.ndim > 1 else [column]
        digests[name] = hashlib.sha1(b"".join(part.to_numpy().tobytes() for part in parts)).hexdigest()
    return digests


def content_of(path: Path) -> dict[str, str]:
    with uproot.open(path) as file:
        return digests_of(file["Events"].arrays())


def threshold_for(sample: Sample, column: str, share: float) -> float:
    values = uproot.concatenate({path: "Events" for path in sample.paths()[:10]}, [column])[column].to_numpy()
    return float(np.quantile(values, 1 - share))


def skim_command(dataset: Path | str, cut: str, output: Path, cache: Path, *options: Word, verb: str = "skim") -> str:
    """Returns what it says on stderr."""
    command = ["skimdex", verb, str(dataset), cut, "-o", str(output), "--force", "--threads", "2", *map(str, options)]
    environment = os.environ | {"SKIMDEX_CACHE": str(cache)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stderr


def cold_seconds(dataset: Path, cut: str, output: Path, *options: Word, verb: str = "skim") -> float:
    """The cache is on and empty, so the time includes filling it."""

    def attempt() -> Timed[bool]:
        cache = emptied("cache")
        output.unlink(missing_ok=True)
        return timed(lambda: bool(skim_command(dataset, cut, output, cache, *options, verb=verb)))

    return median_of(attempt, 3).seconds


def snapshot(job: str, sample: Sample, column: str, threshold: float, output: Path, compression: str) -> Timed[int]:
    form = "rntuple" if sample.is_rntuple else "ttree"
    # RDataFrame expands no glob of RNTuples.
    arguments = (
        job,
        ",".join(map(str, sample.paths())),
        column,
        threshold,
        output,
        ROOT_COMPRESSIONS[compression],
        form,
    )
    return repeated(lambda: int(output_of("bench_root", *arguments).split()[0]), 1)


def with_size(work: str, ours: Path, theirs: Path) -> str:
    return f"{work}; {ours.stat().st_size / theirs.stat().st_size:.0%} of the peer's size"


def beside_snapshot(work: str, seconds: float, output: Path, sample: Sample, column: str, threshold: float) -> None:
    other = output.with_name("theirs.root")
    theirs = snapshot("skim", sample, column, threshold, other, sample.compression)
    compare(
        with_size(work.format(events=theirs.answer), output, other),
        Timed(seconds, content_of(output)),
        "RDataFrame's Snapshot",
        Timed(theirs.seconds, content_of(other)),
    )


def skim(sample: Sample, column: str, random: Random, share: float = 0.001, *options: Word) -> None:
    dataset = indexed(sample.folder())
    threshold = -1 if share == 1 else threshold_for(sample, column, share * random.uniform(0.95, 1.05))
    output = emptied("skims") / "ours.root"
    seconds = cold_seconds(dataset, f"{column} > {threshold}", output, *options)
    work = " ".join(["Skim {events:,} events of", sample.name, *map(str, options)])
    beside_snapshot(work, seconds, output, sample, column, threshold)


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
