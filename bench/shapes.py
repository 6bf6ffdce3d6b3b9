"""Cuts of other kinds, on other data, to show that no gain is particular to the six."""

from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import uproot

from bench.cuts import SIX_CUTS, compare_counts, labelled, threshold
from bench.data import TAGS, WIDE, Sample, kept
from bench.duck import scalar_branches

SMALL_FILES = Sample("small-files", "tags", 10_000_000, 10_000)


def write_shapes(folder: Path) -> None:
    events = 2_000_000
    generator = np.random.default_rng(1)
    for number in range(20):
        columns: dict[str, Any] = {
            "time": np.sort(generator.uniform(number, number + 1, events)),
            "weight": generator.lognormal(0, 2, events).astype(np.float32),
            "mass": 91 + 2.5 * generator.standard_cauchy(events),
            "eta": generator.normal(0, 2, events).astype(np.float32),
            "hits": np.minimum(generator.zipf(1.5, events), 10**6).astype(np.int32),
        }
        with uproot.recreate(folder / f"shapes_{number:02}.root") as file:
            file.mktree("Events", {name: values.dtype for name, values in columns.items()}).extend(columns)


def run(random: Random) -> None:
    real = partial(threshold, random)
    start = real(1, 15)
    lower_tails = [f"ht < {real(0.1, 5)}", f"met < {real(0.1, 1)} && nne <= {random.randint(1, 4)}"]
    dense = [f"met > {real(10, 40)}", f"met / sqrt(ht) > {real(4, 20)}", f"nch + nne > {random.randint(8, 16)}"]
    compare_counts(TAGS.folder(), [labelled(lower_tails + dense)])
    skewed_and_sorted = [
        f"time > {start} && time < {start + real(0.1, 4)}",
        f"weight > {real(50, 500)}",
        f"mass > {real(85, 90)} && mass < {real(92, 97)} && abs(eta) < {real(1, 3)}",
        f"hits == {random.randint(2, 300)}",
        f"hits > {random.randint(1000, 100_000)} || eta < {real(-8, -5)}",
    ]
    compare_counts(kept("shapes", write_shapes), [labelled(skewed_and_sorted)])

    with uproot.open(WIDE.paths()[0]) as file:
        branches = scalar_branches(file["Events"])
    flags = [branch.name for branch in branches if branch.name.startswith("HLT_")]
    few_flags = " || ".join(random.sample(flags, 20))
    among_many = {
        f"OR of 300 trigger flags, among {len(branches)} tags": " || ".join(random.sample(flags, 300)),
        "OR of 20 flags, and two more terms": f"({few_flags}) && nJet >= 2 && MET_pt > {real(20, 80)}",
    }
    compare_counts(WIDE.folder(), [among_many])
    compare_counts(SMALL_FILES.folder(), [{f"`{cut}` on 10,000 small files": cut for cut in SIX_CUTS[1::2]}])
