"""Counting on the tags sample, and on arrays."""

from functools import partial
from pathlib import Path
from random import Random

from bench.data import DST, TAGS, WIDE, indexed
from bench.duck import command_line, count_query, database, duck_on
from bench.measure import Timed, compare, median_of, opened, output_of, print_mean, print_row, repeated, skimdex, timed

SIX_CUTS = [
    "nch == 12",
    "nch == 2 && nne >= 9 && ngam >= 4",
    "met > 207",
    "hlt && nch >= 4 && met > 100",
    "met > 40 && ht < 50",
    "hlt && met / sqrt(ht) > 10",
]


def threshold(random: Random, low: float, high: float) -> float:
    """One that a float holds exactly, since DuckDB compares floats as floats."""
    return round(16 * random.uniform(low, high)) / 16


def drawn_cuts(random: Random) -> list[str]:
    real = partial(threshold, random)
    return [
        f"nch == {random.randint(0, 14)}",
        f"nch == {random.randint(1, 7)} && nne >= {random.randint(5, 11)} && ngam >= {random.randint(1, 6)}",
        f"met > {real(60, 300)}",
        f"hlt && nch >= {random.randint(2, 7)} && met > {real(40, 160)}",
        f"met > {real(15, 70)} && ht < {real(20, 150)}",
        f"hlt && met / sqrt(ht) > {real(4, 20)}",
    ]


def compare_counts(folder: Path, groups: list[dict[str, str]]) -> None:
    """Each group maps the labels of rows to cuts."""
    with opened(indexed(folder)) as dataset, duck_on(folder) as duck:
        for group in groups:
            print_mean([compare(label, dataset.count(cut), "DuckDB", duck.count(cut)) for label, cut in group.items()])


def labelled(cuts: list[str]) -> dict[str, str]:
    return {f"`{cut}`": cut for cut in cuts}


def on_open_dataset(random: Random) -> None:
    compare_counts(TAGS.folder(), [labelled(SIX_CUTS), labelled(drawn_cuts(random))])
    with opened(indexed(TAGS.folder())) as dataset:
        memory = median_of(lambda: dataset.ask("bandwidth"), 5)
        ours = 2 * 4 * TAGS.events / dataset.count(SIX_CUTS[4]).seconds
        theirs = memory.answer[0] / memory.seconds
        print_row(
            f"Floats judged by `{SIX_CUTS[4]}`",
            f"{ours / 1e9:.0f} GB/s",
            "Memory",
            f"{theirs / 1e9:.0f} GB/s",
            ours / theirs,
        )


def count_command(dataset: Path, cut: str) -> Timed[int]:
    return repeated(lambda: int(skimdex("count", dataset, cut)), 9)


def as_commands(_: Random) -> None:
    dataset = indexed(TAGS.folder())
    stored = database(TAGS.folder())

    def in_duckdb(cut: str) -> Timed[int]:
        return repeated(lambda: int(command_line(stored, count_query(cut))))

    print_mean([compare(f"`{cut}`", count_command(dataset, cut), "DuckDB's CLI", in_duckdb(cut)) for cut in SIX_CUTS])
    theirs = repeated(lambda: int(output_of("bench_root", "fourth-cut", TAGS.glob()).split()[0]), 1)
    compare(f"`{SIX_CUTS[3]}`", count_command(dataset, SIX_CUTS[3]), "RDataFrame", theirs)


def on_arrays(random: Random) -> None:
    cases = [
        (WIDE, "Muon_*", ("Muon_pt", 20, "Muon_eta", 2.4)),
        (DST, "Track_*", ("Track_p", threshold(random, 0.3, 1.5), "Track_cosTheta", threshold(random, 0.3, 0.9))),
    ]
    for sample, tags, arguments in cases:
        cut = "Sum$({} > {} && abs({}) < {}) >= 2".format(*arguments)
        dataset = indexed(sample.folder(), tags)
        job = partial(output_of, "bench_root", "array-cut", sample.glob(), *arguments)
        job()
        whole = timed(job)
        count, seconds = whole.answer.split()
        with opened(dataset) as open_dataset:
            compare(
                f"`{cut}` on {sample.name}, open",
                open_dataset.count(cut),
                "RDataFrame, started",
                Timed(float(seconds), int(count)),
            )
        compare("The same as a command", count_command(dataset, cut), "RDataFrame", Timed(whole.seconds, int(count)))
