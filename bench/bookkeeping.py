"""Masks, cut flows, histograms and duplicates."""

import json
from random import Random

from bench.data import TAGS, WIDE, emptied, indexed
from bench.duck import command_line, database
from bench.measure import compare, duration, megabytes, print_row, repeated, require_equal, skimdex, time_and_memory
from bench.scale import generated

STEPS = ["nch >= 2", "nne < 9", "met > 20", "hlt"]


def column(*command: str) -> list[int]:
    """The last column of what skimdex prints, without its zeros."""
    values = [int(line.rpartition(",")[2]) for line in skimdex(*command, "--format", "csv").splitlines()[1:]]
    return [value for value in values if value]


def masked_count(random: Random) -> None:
    dataset, stored = indexed(WIDE.folder()), database(WIDE.folder())
    blocks = command_line(stored, "SELECT DISTINCT run, luminosityBlock FROM events ORDER BY ALL").split()
    mask: dict[str, list[list[int]]] = {}
    good = random.sample(blocks, len(blocks) * 9 // 10)
    for block in good:
        run, lumi = block.split(",")
        mask.setdefault(run, []).append([int(lumi), int(lumi)])
    folder = emptied("mask")
    (folder / "mask.json").write_text(json.dumps(mask))
    (folder / "mask.csv").write_text("\n".join(["run,luminosityBlock", *good]))
    table = str(folder / "mask.csv").replace("'", "''")
    query = f"SELECT count(*) FROM events SEMI JOIN '{table}' USING (run, luminosityBlock) WHERE nJet >= 4"
    compare(
        f"A cut on wide, with a mask of {len(good):,} lumi blocks",
        repeated(lambda: int(skimdex("count", dataset, "nJet >= 4", "--mask", folder / "mask.json"))),
        "DuckDB's CLI",
        repeated(lambda: int(command_line(stored, query))),
    )


def run(random: Random) -> None:
    dataset, stored = str(indexed(TAGS.folder())), database(TAGS.folder())

    def beside_duckdb(work: str, command: list[str], query: str, runs: int = 3) -> None:
        theirs = repeated(lambda: [int(n) for n in command_line(stored, query).replace(",", " ").split()], runs)
        compare(work, repeated(lambda: column(command[0], dataset, *command[1:]), runs), "DuckDB's CLI", theirs)

    flow = ", ".join(f"count(*) FILTER ({' AND '.join(STEPS[: i + 1])})" for i in range(len(STEPS)))
    beside_duckdb("A cut flow of four steps", ["cutflow", *STEPS], f"SELECT {flow} FROM events")
    bins = "SELECT count(*) FROM events {} GROUP BY least(floor(met / 4), 64) ORDER BY min(met)"
    histogram = ["hist", "met", "--range", "0,256", "--bins", "64"]
    beside_duckdb("A histogram of all events", histogram, bins.format(""))
    beside_duckdb("A histogram of 1 in 20", [*histogram, "hlt"], bins.format("WHERE hlt"))
    copies = "SELECT count(*) FROM events GROUP BY run, event HAVING count(*) > 1"
    beside_duckdb("Duplicates among 10⁸ events", ["duplicates"], copies, 1)
    masked_count(random)

    large = generated(10**9, 10**5)
    found, peaks = time_and_memory("duplicates", large, "--format", "csv")
    require_equal(found.answer.splitlines()[1:], [], "duplicates")
    print_row("Duplicates among 10⁹ events", duration(found.seconds))
    print_row("Its peak heap", megabytes(peaks.heap))
