"""Copying one event in a thousand, with all its branches."""

from pathlib import Path
from random import Random

import numpy as np
import uproot

from bench.data import DST, HEAVY, WIDE, Sample, emptied, indexed
from bench.measure import Timed, compare, output_of, repeated, skimdex

ROOT_COMPRESSIONS = {"zlib": 101, "zstd": 505, "lzma": 207}


def content_of(path: Path) -> dict[str, object]:
    """In order of id, since RDataFrame's threads write events in any order."""
    with uproot.open(path) as file:
        events = file["Events"].arrays()
    ordered = events[np.lexsort((events["event"].to_numpy(), events["run"].to_numpy()))]
    return {name: ordered[name].tolist() for name in ordered.fields}


def skim(sample: Sample, column: str, random: Random) -> None:
    dataset = indexed(sample.folder())
    values = uproot.concatenate({path: "Events" for path in sample.paths()[:10]}, [column], library="np")[column]
    threshold = float(np.quantile(values, 1 - random.uniform(0.00095, 0.00105)))
    folder = emptied("skims")
    ours = repeated(
        lambda: skimdex("skim", dataset, f"{column} > {threshold}", "-o", folder / "ours.root", "--force"), 3
    )
    arguments = (column, threshold, folder / "theirs.root", ROOT_COMPRESSIONS[sample.compression])
    theirs = repeated(lambda: output_of("bench_root", "skim", sample.glob(), *arguments).split()[0], 1)
    compare(
        f"Skim {int(theirs.answer):,} events of {sample.name}",
        Timed(ours.seconds, content_of(folder / "ours.root")),
        "RDataFrame's Snapshot",
        Timed(theirs.seconds, content_of(folder / "theirs.root")),
    )


def run(random: Random) -> None:
    skim(DST, "visibleEnergy", random)
    skim(HEAVY, "visibleEnergy", random)
    skim(WIDE, "MET_pt", random)


def other_compressions(random: Random) -> None:
    for compression in ("zstd", "lzma"):
        skim(
            Sample(f"dst-{compression}", "dst", DST.events // 24, DST.files // 24, compression), "visibleEnergy", random
        )
