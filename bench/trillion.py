"""Ordinary commands on 10¹² events and on 10⁸. Here the ratio is how much the time grows.

bench/generate_regular.cpp says what the columns hold, and every answer is checked against that.
"""

import json
import os
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random

from bench.counting_bucket import CountingBucket
from bench.data import Sample, emptied, kept
from bench.measure import (
    Word,
    duration,
    megabytes,
    output_of,
    peak_memory,
    print_growth,
    print_row,
    repeated,
    require_equal,
    skimdex,
    time_and_memory,
    timed,
)

EVENTS_IN_RUN = 4_000_000
TRIGGERED = range(20_000, EVENTS_IN_RUN + 1, 20_000)
NEW_FILES = Sample("new-files", "tags", 8000, 8)


def nch_of(event: int) -> int:
    return (event - 1) // 16_384 % 8


BUSY = [event for event in TRIGGERED if nch_of(event) >= 4]


@dataclass(frozen=True)
class Regular:
    runs: int
    files_in_run: int
    runs_in_commit: int

    def path(self) -> Path:
        shape = (self.runs, self.files_in_run, self.runs_in_commit)

        def make(folder: Path) -> None:
            output_of("bench_generate_regular", folder / "d.skx", *shape)

        return kept("regular-" + "-".join(map(str, shape)), make) / "d.skx"


TRILLION = Regular(250_000, 40, 25_000)
HUNDRED_MILLION = Regular(25, 40, 25)


@dataclass
class Command:
    words: tuple[Word, ...]
    expected: list[str]

    def check(self) -> None:
        require_equal(skimdex(*self.words).split(), self.expected, " ".join(map(str, self.words)))


def cut_on_one_run(dataset: Regular, random: Random) -> Command:
    cut = f"run == {random.randint(1, dataset.runs)} && nch >= 4 && hlt"
    return Command(("count", dataset.path(), cut), [str(len(BUSY))])


def rows_of_one_run(dataset: Regular, random: Random) -> Command:
    run = random.randint(1, dataset.runs)
    words = ("select", dataset.path(), f"run == {run} && nch >= 4 && hlt", "--columns", "run,event", "--format", "csv")
    return Command(words, ["run,event", *(f"{run},{event}" for event in BUSY)])


def pick(dataset: Regular, random: Random, count: int, runs: int) -> Command:
    chosen = random.sample(range(1, dataset.runs + 1), min(runs, dataset.runs))
    ids = sorted({(chosen[i % len(chosen)], random.randint(1, EVENTS_IN_RUN)) for i in range(count)})
    listed = emptied("pick") / "ids.txt"
    listed.write_text("".join(f"{run}:{event}\n" for run, event in ids))
    words = ("pick", dataset.path(), "--list", listed, "--columns", "run,event,nch", "--format", "csv")
    return Command(words, ["run,event,nch", *(f"{run},{event},{nch_of(event)}" for run, event in ids)])


def count_of_all(dataset: Regular, _: Random) -> Command:
    return Command(("count", dataset.path()), [str(dataset.runs * EVENTS_IN_RUN)])


def add_files(dataset: Regular) -> tuple[float, int]:
    """Returns the time to add one file, and the heap for that. The files are then removed again."""
    path, files = dataset.path(), NEW_FILES.paths()
    heap = peak_memory("index", path, files.pop()).heap
    seconds = statistics.median(timed(partial(skimdex, "index", path, file)).seconds for file in files)
    require_equal(int(skimdex("count", path)), dataset.runs * EVENTS_IN_RUN + NEW_FILES.events, "added files")
    skimdex("remove", path, *NEW_FILES.paths())
    count_of_all(dataset, Random()).check()
    return seconds, heap


def manifest_bytes_from_s3(command: Command) -> int:
    verb, dataset, *rest = command.words
    with CountingBucket(Path(str(dataset)).parent) as bucket:
        variables = dict(os.environ) | bucket.variables
        answer = output_of("skimdex", verb, "s3://bench/d.skx", *rest, "--no-cache", environment=variables)
    require_equal(answer.split(), command.expected, "a cut in S3")
    return bucket.sent["versions"] + bucket.sent["pages"]


def bytes_under(*folders: Path) -> int:
    return sum(path.stat().st_size for folder in folders for path in folder.iterdir())


def manifest_bytes(dataset: Regular) -> int:
    return bytes_under(dataset.path() / "versions", dataset.path() / "pages")


def run(random: Random) -> None:
    commands: dict[str, Callable[[Regular, Random], Command]] = {
        "Count all events": count_of_all,
        "A cut on one run": cut_on_one_run,
        "Its rows": rows_of_one_run,
        "Pick 10 ids with runs": lambda dataset, random: pick(dataset, random, 10, 10),
        "Pick 1,000 ids from 25 runs": lambda dataset, random: pick(dataset, random, 1000, 25),
        "The same from as many runs as there are, up to 1,000": lambda dataset, random: pick(
            dataset, random, 1000, 1000
        ),
    }
    heaps = []
    for work, make in commands.items():
        small = repeated(make(HUNDRED_MILLION, random).check, 9)
        command = make(TRILLION, random)
        print_growth(work, repeated(command.check, 9).seconds, small.seconds)
        heaps.append(peak_memory(*command.words).heap)
    (large_seconds, heap), (small_seconds, _) = add_files(TRILLION), add_files(HUNDRED_MILLION)
    print_growth("Add a file", large_seconds, small_seconds)
    print_row("Peak heap of those", megabytes(max(heap, *heaps)))

    scan, peaks = time_and_memory("count", TRILLION.path(), "hlt")
    require_equal(int(scan.answer), TRILLION.runs * len(TRIGGERED), "hlt")
    print_row("`hlt`, which opens every segment", duration(scan.seconds))
    print_row("Its peak heap", megabytes(peaks.heap))
    latest = skimdex("info", TRILLION.path(), "--versions", "--format", "jsonl").splitlines()[-1]
    require_equal(json.loads(latest)["files"], TRILLION.runs * TRILLION.files_in_run, "info")

    print_row(
        "Manifest read by a cut on one run in S3", f"{manifest_bytes_from_s3(cut_on_one_run(TRILLION, random)):,} B"
    )
    sizes = megabytes(bytes_under(TRILLION.path() / "segments")), megabytes(manifest_bytes(TRILLION))
    print_row("The segments; the manifests", "; ".join(sizes))
    many, few = (manifest_bytes(Regular(commits, 1, 1)) for commits in (1000, 100))
    print_row("The manifests of 1,000 commits", megabytes(many), "100", megabytes(few), many / few)
