"""Cuts on public files give the counts and entries that independent tools found."""

import json
from itertools import groupby

import pytest
from conftest import DATA

CUTS = DATA / "root/cuts.jsonl"
CASES = [json.loads(line) for line in CUTS.read_text().splitlines()] if CUTS.exists() else []


def source_of(case):
    return case["file"], case["tree"]


SOURCES = {source: list(cases) for source, cases in groupby(sorted(CASES, key=source_of), source_of)}


def test_the_list_of_cuts_is_there(data):
    assert len(CASES) > 60


@pytest.mark.parametrize("tags", ["@default", "@none", "*"])
@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source[0])
def test_answers_do_not_depend_on_what_is_indexed(skimdex, data, source, tags):
    skimdex("index", "d.skx", data / "root" / source[0], "--tree", source[1], "--tags", tags)
    for case in SOURCES[source]:
        entries = [row["Entry$"] for row in skimdex.rows("select", "d.skx", case["cut"], "--columns", "Entry$")]
        assert len(entries) == case["count"], case["cut"]
        assert entries[: len(case["first"])] == case["first"], case["cut"]
        assert sum(entries) == case["entry_sum"], case["cut"]
        sources = {row["answered_from"] for row in skimdex.rows("explain", "d.skx", case["cut"])}
        assert tags != "*" or sources == {"index"}, case["cut"]
        if sources == {"index"} or case is SOURCES[source][0]:
            assert skimdex.count("d.skx", case["cut"]) == case["count"], case["cut"]
