"""Dense skims, RNTuples, whole files and derived columns."""

from pathlib import Path
from random import Random

import awkward as ak
import pyarrow.parquet
import uproot

from bench.data import DST, WIDE, Sample, emptied, indexed
from bench.measure import Timed, compare, output_of, repeated
from bench.skims import cold_seconds, content_of, digests_of, skim, snapshot, threshold_for, with_size

TREES = Sample("dst-part", "dst", DST.events // 4, 12)
RNTUPLES = Sample("dst-rntuple", "dst", DST.events // 4, 12, "zstd", is_rntuple=True)
WIDE_LZMA = Sample("wide-lzma", "wide", WIDE.events // 8, 4, "lzma")
DERIVED = ("--define=good=[t for t in Track if t.p > 0.5 and abs(t.z) < 10]", "--define=neutral=sum(Shower.energy)")


def rntuples(random: Random) -> None:
    for share in (0.001, 0.1):
        skim(RNTUPLES, "visibleEnergy", random, share)


def dense(random: Random) -> None:
    for share in (0.1, 1):
        skim(TREES, "visibleEnergy", random, share)


def slow_compression(random: Random) -> None:
    skim(WIDE_LZMA, "MET_pt", random, 1 / 12)
    skim(WIDE_LZMA, "MET_pt", random, 1 / 12, "--compression", "zstd:5")


def beside_hadd(sample: Sample, *options: str) -> None:
    """hadd cannot choose branches, so it copies all."""
    folder = emptied("skims")
    ours, theirs = folder / "ours.root", folder / "theirs.root"
    seconds = cold_seconds(indexed(sample.folder()), "", ours, *options)

    def merge() -> None:
        theirs.unlink(missing_ok=True)
        output_of("hadd", "-ff", theirs, *sample.paths())

    merged = repeated(merge, 3)
    content = content_of(ours)
    compare(
        with_size(" ".join(["Keep all of", sample.name, *options]), ours, theirs),
        Timed(seconds, content),
        "hadd",
        Timed(merged.seconds, {name: digest for name, digest in content_of(theirs).items() if name in content}),
    )


def whole_files(_: Random) -> None:
    beside_hadd(TREES)
    beside_hadd(TREES, "--branches", "!Shower_*")
    beside_hadd(RNTUPLES)


def derived_content(path: Path) -> dict[str, str]:
    if path.suffix == ".parquet":
        events = ak.Array(pyarrow.parquet.read_table(path).to_pydict())
    else:
        with uproot.open(path) as file:
            events = file["Events"].arrays()
    names = ("run", "event", "good_p", "good_phi", "good_cosTheta", "neutral")
    return digests_of(ak.values_astype(events[list(names)], "float64"))


def derived(random: Random) -> None:
    """The first two rows have the default tags, so they read the tracks from the files."""
    threshold = threshold_for(TREES, "visibleEnergy", random.uniform(0.095, 0.105))
    cut, folder = f"visibleEnergy > {threshold}", emptied("skims")
    other = folder / "theirs.root"
    theirs = snapshot("derive", TREES, "visibleEnergy", threshold, other, "zlib")
    members = [f"--define=good_{name}=good.{name}" for name in ("p", "phi", "cosTheta")]
    for tags in ("@default", "*"):
        dataset = indexed(TREES.folder(), tags)
        for ending, verb, options in (
            ("root", "skim", ["--branches=good_p,good_phi,good_cosTheta,neutral"]),
            ("parquet", "select", [*members, "--columns=run,event,good_p,good_phi,good_cosTheta,neutral"]),
        ):
            output = folder / f"ours.{ending}"
            seconds = cold_seconds(dataset, cut, output, *DERIVED, *options, verb=verb)
            compare(
                with_size(
                    f"Derived columns of {theirs.answer:,} events to .{ending}, with the tags {tags}", output, other
                ),
                Timed(seconds, derived_content(output)),
                "Define and Snapshot",
                Timed(theirs.seconds, derived_content(other)),
            )
