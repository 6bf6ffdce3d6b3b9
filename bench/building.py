"""The time, size and memory of an index."""

from random import Random

import uproot

from bench.data import DST, TAGS, WIDE, Sample, emptied
from bench.duck import scalar_branches
from bench.measure import (
    Timed,
    compare,
    median_of,
    megabytes,
    output_of,
    peak_memory,
    print_row,
    repeated,
    skimdex,
    timed,
)


def build(sample: Sample) -> None:
    compressed = 0
    for path in sample.paths():
        with uproot.open(path) as file:
            branches = scalar_branches(file["Events"])
            compressed += sum(branch.compressed_bytes for branch in branches)

    def index() -> Timed[int]:
        dataset = emptied("built.skx")
        return Timed(timed(lambda: skimdex("index", dataset, sample.glob())).seconds, int(skimdex("count", dataset)))

    names = [branch.name for branch in branches]
    theirs = repeated(lambda: int(output_of("bench_root", "pass", sample.glob(), *names).split()[0]), 1)
    compare(f"Index {sample.name} ({len(names)} tags)", median_of(index, 1), "One RDataFrame pass", theirs)

    dataset = emptied("built.skx")
    worker = peak_memory("index", dataset, sample.glob()).worker
    size = sum(path.stat().st_size for path in dataset.rglob("*") if path.is_file())
    limit = 1.5 * compressed + 8 * sample.events
    print_row("Its size", megabytes(size), "1.5 × the branches + 8 B an event", megabytes(limit), limit / size)
    print_row("Peak memory of a worker", megabytes(worker))
    if sample is TAGS:
        for label, cut in (("1 in 1,000", "met > 207"), ("all", "")):
            heap = peak_memory("select", dataset, cut, "--format", "csv").heap
            print_row(f"Peak heap to select {label} of its events", megabytes(heap))


def run(_: Random) -> None:
    for sample in (TAGS, DST, WIDE):
        build(sample)
