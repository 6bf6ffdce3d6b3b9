"""DuckDB, on a table of its own that holds the scalar branches as uproot reads them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import uproot

from bench.data import kept
from bench.measure import Timed, output_of, repeated


def scalar_branches(tree: Any) -> list[Any]:
    return [branch for branch in tree.branches if branch.count_branch is None]


def database(folder: Path) -> Path:
    def load(target: Path) -> None:
        with duckdb.connect(target / "events.duckdb") as connection:
            connection.begin()
            for number, path in enumerate(sorted(folder.glob("*.root"))):
                with uproot.open(path) as file:
                    tree = file["Events"]
                    columns = {branch.name: branch.array(library="np") for branch in scalar_branches(tree)}
                    columns["entry"] = np.arange(tree.num_entries, dtype=np.int32)
                    columns["file"] = np.full(tree.num_entries, number, dtype=np.int32)
                connection.register("part", columns)
                connection.execute("INSERT INTO events FROM part" if number else "CREATE TABLE events AS FROM part")
            connection.commit()

    return kept(folder.name + ".duckdb", load) / "events.duckdb"


def count_query(cut: str, table: str = "events") -> str:
    return f"SELECT count(*) FROM {table} WHERE " + cut.replace("&&", "AND").replace("||", "OR")


class Duck:
    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def count(self, cut: str) -> Timed[int]:
        """On its stored table or on an uncompressed copy in memory, whichever is faster."""

        def on(table: str) -> Timed[int]:
            return repeated(lambda: int(self.connection.execute(count_query(cut, table)).fetchone()[0]))

        return min(on("stored.events"), on("events"), key=lambda result: result.seconds)


@contextmanager
def duck_on(folder: Path) -> Iterator[Duck]:
    with duckdb.connect(config={"threads": 2}) as connection:
        connection.execute("ATTACH '{}' AS stored (READ_ONLY)".format(str(database(folder)).replace("'", "''")))
        connection.execute("CREATE TABLE events AS FROM stored.events")
        yield Duck(connection)


def command_line(stored: Path, query: str) -> str:
    program = Path(sys.prefix) / "bin/duckdb"
    return output_of(program, "-readonly", "-csv", "-noheader", stored, "-c", f"SET threads = 2; {query}")
