"""Whole analyses in one pass: the ttbar example beside RDataFrame, and a hundred histograms beside one."""

import json
from pathlib import Path
from random import Random
from typing import Any

from bench.data import emptied, kept
from bench.measure import duration, output_of, print_row, repeated, require_equal, skimdex, timed
from bench.ttbar_bins import EXAMPLE, bins_of_peer, bins_of_skimdex, cross_sections, differences, labels_of

EVENTS_IN_FILE = 850_000
FILES_IN_SAMPLE = 2
ONE_LEPTON = "len(muons) + len(electrons) == 1"


def toys_folder() -> Path:
    macro = EXAMPLE / "make_data.cxx"
    return kept(
        "ttbar",
        lambda folder: output_of("root", "-l", "-b", "-q", f'{macro}("{folder}", {EVENTS_IN_FILE}, {FILES_IN_SAMPLE})'),
    )


def indexed_samples(toys: Path, tags: str) -> Path:
    dataset = emptied("ttbar.skx")
    for sample, xsec in cross_sections(toys).items():
        skimdex("index", dataset, toys / sample, "--tags", tags, *labels_of(sample, xsec))
    return dataset


def beside_rdataframe(toys: Path) -> Path:
    """Returns the dataset, with all branches as tags."""
    words = [
        word for sample, xsec in cross_sections(toys).items() for word in (sample, f"{toys}/{sample}/*.root", str(xsec))
    ]
    output_of("bench_ttbar", *words)
    theirs = timed(lambda: output_of("bench_ttbar", *words))
    for work, tags, runs in (("The ttbar example, with no tags", "@none", 1), ("The same, indexed", "*", 5)):
        dataset = indexed_samples(toys, tags)
        command = ("fill", dataset, EXAMPLE / "analysis.yaml", "--format", "csv")
        ours = repeated(lambda command=command: skimdex(*command), runs)  # type: ignore[misc]
        require_equal(differences(bins_of_skimdex(ours.answer), bins_of_peer(theirs.answer)), [], work)
        print_row(
            work,
            duration(ours.seconds),
            "RDataFrame with `Vary`",
            duration(theirs.seconds),
            theirs.seconds / ours.seconds,
        )
    return dataset


def hundred_histograms(random: Random) -> list[dict[str, Any]]:
    """The usual control plots: of each lepton, of the hardest jets, of their pairs, and of the event."""
    angles = {"eta": (-2.5, 2.5), "phi": (-3.2, 3.2)}
    of_jets = {
        "pt": (0, 300),
        "mass": (0, 30),
        "btagCSVV2": (0, 1),
        "energy": (0, 600),
        "px": (-200, 200),
        "pz": (-500, 500),
        **angles,
    }
    ranges: dict[str, tuple[float, float]] = {
        "ht": (0, 800),
        "len(jets)": (0, 20),
        "btags": (0, 20),
        "len(Jet)": (0, 20),
    }
    for jet in ("jets", "jets[0]", "jets[1]", "jets[2]", "jets[3]"):
        ranges |= {f"{jet}.{member}": ends for member, ends in of_jets.items()}
    for leptons in ("muons", "electrons"):
        ranges |= {f"{leptons}.{member}": ends for member, ends in {"pt": (0, 300), "sip3d": (0, 4), **angles}.items()}
    for a, b in ((f"jets[{i}]", f"jets[{j}]") for i in range(4) for j in range(i + 1, 4)):
        ranges |= {f"({a} + {b}).{member}": (0, 500) for member in ("mass", "pt", "energy")}
        ranges |= {f"{a}.{method}({b})": (-5, 5) for method in ("deltaR", "deltaphi", "deltaeta")}
        ranges[f"{b}.pt / {a}.pt"] = (0, 1)
    ranges |= {
        f"sum({objects}).{member}": (0, 1000) for objects in ("jets", "top") for member in ("mass", "pt", "energy")
    }
    require_equal(len(ranges), 100, "the number of histograms")
    return [
        {"of": text, "bins": 25, "range": [low, high * random.uniform(0.95, 1.05)]}
        for text, (low, high) in ranges.items()
    ]


def many_beside_one(work: str, dataset: Path, regions: dict[str, list[str]], histograms: list[dict[str, Any]]) -> None:
    """The one histogram is the first. Both take the definitions and the weight of the example."""
    example = (EXAMPLE / "analysis.yaml").read_text().partition("\nregions:")[0]
    path = emptied("analysis") / "analysis.yaml"
    times = []
    for own in (histograms, histograms[:1]):
        named = {f"h{number}": histogram for number, histogram in enumerate(own)}
        path.write_text(f"{example}\nby: sample\nregions: {json.dumps(regions)}\nhistograms: {json.dumps(named)}\n")
        times.append(repeated(lambda: skimdex("fill", dataset, path, "--format", "csv"), 3).seconds)
    print_row(work, duration(times[0]), "One of them", duration(times[1]), times[0] / times[1])


def run(random: Random) -> None:
    dataset = beside_rdataframe(toys_folder())
    histograms = hundred_histograms(random)
    many_beside_one(
        "100 histograms, after the example's preselection",
        dataset,
        {"selected": [ONE_LEPTON, "len(jets) >= 4"]},
        histograms,
    )
    many_beside_one("100 histograms of all events", dataset, {}, histograms)
