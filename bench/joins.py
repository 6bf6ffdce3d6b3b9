"""Matching the entries of two sets of files by their shuffled ids."""

from dataclasses import replace
from random import Random

import duckdb

from bench.data import TAGS, emptied
from bench.duck import database
from bench.measure import Timed, compare, megabytes, print_row, skimdex, time_and_memory, timed

OTHER = replace(TAGS, name="tags-reshuffled", seed=2)


def by_duckdb(threshold: float) -> Timed[int]:
    """It starts from loaded tables, and stores the match unordered, since it runs out of memory if it must sort."""
    folder = emptied("joins.duckdb")
    limits = {"threads": 2, "memory_limit": "1GB", "preserve_insertion_order": False}
    with duckdb.connect(folder / "matches.duckdb", config=limits) as connection:
        for name, sample in (("a", TAGS), ("b", OTHER)):
            path = str(database(sample.folder())).replace("'", "''")
            connection.execute(f"ATTACH '{path}' AS {name} (READ_ONLY)")
        matching = timed(
            lambda: connection.execute(
                "CREATE TABLE matches AS SELECT x.file, x.entry, y.file AS its_file, y.entry AS its_entry, y.met "
                "FROM a.events x LEFT JOIN b.events y USING (event)"
            )
        )
        count = connection.execute(f"SELECT count(*) FROM matches WHERE file < 10 AND met > {threshold}::DOUBLE")
        return Timed(matching.seconds, int(count.fetchall()[0][0]))


def run(random: Random) -> None:
    """Both sides also store one column of the joined entries."""
    threshold = random.uniform(90, 110)
    dataset = emptied("joins") / "joined.skx"
    options = ("--id", "event", "--tags", "run,other.met", "--join", f"other:Events={OTHER.glob()}")
    joining, peaks = time_and_memory("index", dataset, TAGS.folder(), *options)
    count = int(skimdex("count", dataset, f"run <= 10 && other.met > {threshold}"))
    ours = Timed(joining.seconds, count)
    compare(f"Index and join {TAGS.events:,} shuffled ids", ours, "DuckDB in 1 GB", by_duckdb(threshold))
    print_row("The command's heap, and its largest worker", f"{megabytes(peaks.heap)}, {megabytes(peaks.worker)}")
