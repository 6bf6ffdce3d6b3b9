"""The bins of the ttbar example, from skimdex and from RDataFrame, in one form."""

import csv
import math
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent.parent / "examples/ttbar"

type Bins = dict[tuple[str, str, str], list[float]]
"""For each histogram, variation and sample, the content and the error of each bin in turn."""


def cross_sections(toys: Path) -> dict[str, float]:
    """That of the data is 0."""
    pairs = (line.split() for line in (toys / "samples.txt").read_text().splitlines())
    return {sample: float(xsec) for sample, xsec in pairs} | {"data": 0}


def labels_of(sample: str, xsec: float) -> list[str]:
    labels = [f"sample={sample}", "simulated=true", f"xsec={xsec}"] if xsec else [f"sample={sample}", "simulated=false"]
    return [f"--label={label}" for label in labels]


def bins_of_skimdex(table: str) -> Bins:
    """Takes what `fill --format csv` prints."""
    bins: Bins = {}
    for row in csv.DictReader(table.splitlines()):
        key = (row["histogram"], row["variation"], row["sample"])
        bins.setdefault(key, []).extend((float(row["weighted"]), float(row["error"])))
    return bins


def bins_of_peer(lines: str) -> Bins:
    """Takes what ttbar::run returns. Under each variation, the data keeps its nominal bins."""
    rows = (line.split() for line in lines.strip().splitlines())
    bins = {(name, variation, sample): [float(word) for word in words] for name, variation, sample, *words in rows}
    if ("ht", "nominal", "data") in bins:
        bins |= {(name, variation, "data"): bins[name, "nominal", "data"] for name, variation, _ in bins}
    return bins


def differences(ours: Bins, theirs: Bins) -> list[tuple[str, str, str]]:
    """RDataFrame's sums are not compensated, so their last digits depend on its threads."""

    def is_same(a: list[float], b: list[float]) -> bool:
        noise = 1e-12 * max(map(abs, a), default=0)
        return len(a) == len(b) and all(
            math.isclose(x, y, rel_tol=1e-10, abs_tol=noise) for x, y in zip(a, b, strict=True)
        )

    return sorted(key for key in ours.keys() | theirs.keys() if not is_same(ours.get(key, []), theirs.get(key, [])))
