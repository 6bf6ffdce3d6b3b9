"""Rows of one run, and picks by id."""

import statistics
from functools import partial
from random import Random

import duckdb

from bench.data import DST, TAGS, emptied, indexed
from bench.duck import command_line, database
from bench.measure import Timed, compare, opened, output_of, repeated, skimdex, timed
from bench.postgres import postgres

COUNTS = ["nCharged", "nNeutral", "nTracks", "nGoodPhoton", "nGoodCharged", "nPion"]
Answer = tuple[int, int]


def median_with_answers(results: list[Timed[Answer]]) -> Timed[list[Answer]]:
    return Timed(statistics.median(result.seconds for result in results), [result.answer for result in results])


def rows_of_one_run(random: Random) -> None:
    with duckdb.connect(database(DST.folder()), read_only=True) as source, postgres() as server:
        table = source.sql(f"SELECT file, entry, run, event, {', '.join(COUNTS)} FROM events")
        table.write_csv(str(server.folder / "events.csv"), header=False)
        server.execute(f"CREATE UNLOGGED TABLE events ({', '.join(name + ' int' for name in table.columns)})")
        server.execute(f"COPY events FROM '{server.folder}/events.csv' CSV")
        for tag in COUNTS:
            server.execute(f"CREATE INDEX ON events (run, {tag})")
            server.execute(f"PREPARE {tag} AS SELECT file, entry, run, event FROM events WHERE run = $1 AND {tag} = $2")
        server.execute("VACUUM ANALYZE events")
        typical = {
            tag: [row[0] for row in source.sql(f"SELECT {tag} FROM events LIMIT 36000").fetchall()] for tag in COUNTS
        }
        distinct = {tag: sorted(set(values)) for tag, values in typical.items()}
        with opened(indexed(DST.folder())) as dataset:
            for label, values in (("values as frequent as in the data", typical), ("all values alike", distinct)):
                tags = random.choices(COUNTS, k=1000)
                queries = [(tag, random.randint(1, DST.files), random.choice(values[tag])) for tag in tags]
                for _ in ("warming", "measuring"):
                    ours = [dataset.ask("select", f"run == {run} && {tag} == {value}") for tag, run, value in queries]
                    theirs = [server.rows(*query) for query in queries]
                rows = statistics.median(result.answer[0] for result in ours)
                work = f"`run == r && tag == v`, {label} ({rows:,.0f} rows)"
                compare(work, median_with_answers(ours), "PostgreSQL", median_with_answers(theirs))


def pick(random: Random) -> None:
    dataset = indexed(TAGS.folder())
    stored = database(TAGS.folder())
    positions = ", ".join(map(str, random.sample(range(TAGS.events), 1000)))
    lines = command_line(stored, f"SELECT run, event FROM events WHERE rowid IN ({positions})").splitlines()
    ids = emptied("pick") / "ids.csv"
    ids.write_text("\n".join(random.sample(lines, len(lines))) + "\n")

    def places(rows: list[str]) -> list[list[int]]:
        return sorted([int(field) for field in row.split(",")[-3:]] for row in rows)

    ours = repeated(partial(skimdex, "pick", dataset, "--list", ids, "--format", "csv"), 9)
    found = places(ours.answer.splitlines()[1:])
    listed = f"read_csv('{ids}', header = false, columns = {{run: 'INTEGER', event: 'UBIGINT'}})"
    query = f"SELECT file, entry, run, event FROM events SEMI JOIN {listed} USING (run, event) ORDER BY ALL"
    duck = repeated(partial(command_line, stored, query))
    compare(
        "Pick 1,000 ids",
        Timed(ours.seconds, found),
        "DuckDB's CLI",
        Timed(duck.seconds, places(duck.answer.splitlines())),
    )
    in_chain = sum((run - 1) * (TAGS.events // TAGS.files) + entry for entry, run, _ in found)
    root = timed(lambda: int(output_of("bench_root", "pick", TAGS.glob(), ids).split()[0]))
    compare("Pick 1,000 ids", Timed(ours.seconds, in_chain), "TTreeIndex, built and asked", root)
