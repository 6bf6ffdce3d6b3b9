"""Asks skimdex for whole columns, in the form in which the judges give them: a flat list for each entry."""

import json


def by_column(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [as_list(row.get(name, [])) for row in rows] for name in names}


def as_list(value):
    return value if isinstance(value, list) else [value]


def select_all(skimdex, source, *args):
    """Every readable column of a file or dataset."""
    columns = by_column(skimdex.rows("select", source, *args, "--columns", "*"))
    return {name: values for name, values in columns.items() if name not in ("file", "entry")}


def written_beside(path):
    """What make_files.py says that a file holds."""
    return by_column([json.loads(line) for line in path.with_suffix(".jsonl").read_text().splitlines()])


def differing(found, expected):
    """The names of the expected columns that were read otherwise, or not at all."""
    return [name for name in expected if found.get(name) != expected[name]]
