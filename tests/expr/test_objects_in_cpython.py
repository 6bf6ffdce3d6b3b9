"""Random expressions about particles have the values that CPython gives the same text."""

import json
import os
import random
from types import SimpleNamespace

import awkward as ak
import numpy as np
import pytest
from conftest import BIN, Program, write_table
from python_judge import Particle, judge_of
from random_expressions import Expressions

EVENTS = 150
SEEDS = range(int(os.environ.get("SKIMDEX_TEST_SEEDS", "4")))


def collection(generator, most):
    counts = generator.integers(0, most + 1, EVENTS)
    ranges = {"pt": (5, 60), "eta": (-2.5, 2.5), "phi": (-3.14, 3.14), "mass": (1, 9)}
    members = {name: generator.uniform(*ends, counts.sum()).astype(np.float32) for name, ends in ranges.items()}
    return ak.unflatten(ak.zip(members | {"n": generator.integers(-1, 4, counts.sum(), np.int32)}), counts)


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The program, in a folder with all.skx and none.skx, and the names of each event."""
    skimdex = Program(tmp_path_factory.mktemp("objects"))
    generator = np.random.default_rng(21)
    columns = {name: collection(generator, most) for name, most in (("Muon", 3), ("Electron", 2), ("Jet", 6))}
    met, k = generator.uniform(0, 80, EVENTS), generator.integers(0, 4, EVENTS, np.int32)
    write_table(skimdex.folder / "a.root", MET_pt=met, k=k, **columns)
    skimdex("index", "all.skx", "a.root", "--tags", "*")
    skimdex("index", "none.skx", "a.root", "--tags", "@none")
    events = [{"MET": SimpleNamespace(pt=met[i].item()), "k": k[i].item()} for i in range(EVENTS)]
    for name, rows in columns.items():
        for event, row in zip(events, rows.to_list(), strict=True):
            event[name] = [Particle((name, i), **members) for i, members in enumerate(row)]
    return skimdex, events


def on_target(number):
    return {"LD_PRELOAD": str(BIN / "libvector_target.so"), "VECTOR_TARGET": str(number)}


def vector_targets(skimdex):
    names = [skimdex("explain", "all.skx", "k > 1", env=on_target(number)).stdout.split()[-1] for number in range(6)]
    assert len(set(names)) > 1
    return [names.index(name) for name in dict.fromkeys(names)]


def is_close(found, expected):
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(is_close, found, expected))
    return found == expected or (None not in (found, expected) and found == pytest.approx(expected, rel=1e-6, abs=1e-5))


@pytest.mark.parametrize("seed", SEEDS)
def test_values_are_pythons_and_the_same_to_the_bit_with_any_tags_and_vector_target(sample, seed):
    skimdex, events = sample
    expressions = Expressions(random.Random(seed))
    texts = list(dict.fromkeys(expressions.value(depth) for depth in [2, 3, 4] * 50))
    select = [*(f"--columns={text}" for text in texts), "--format", "jsonl", "--no-cache"]
    printed = skimdex("select", "all.skx", *select).stdout
    rows = [json.loads(line) for line in printed.splitlines()]
    for text in texts:
        judge = judge_of(text)
        for entry, (row, event) in enumerate(zip(rows, events, strict=True)):
            assert is_close(row[text], judge(event)), f"entry {entry} of {text}: {row[text]} and {judge(event)}"
    assert skimdex("select", "none.skx", *select).stdout == printed
    for number in vector_targets(skimdex):
        assert skimdex("select", "all.skx", *select, env=on_target(number)).stdout == printed


@pytest.mark.parametrize("seed", SEEDS)
def test_cuts_pass_the_events_that_python_does_whatever_the_index_narrows(sample, seed):
    skimdex, events = sample
    expressions = Expressions(random.Random(seed))
    cuts = list(dict.fromkeys(expressions.cut(depth) for depth in [2, 3, 4] * 20))
    expected = [[entry for entry, event in enumerate(events) if judge(event)] for judge in map(judge_of, cuts)]
    assert sum(0 < len(entries) < EVENTS for entries in expected) > len(cuts) / 4
    # The weights tell which events pass, and not only how many.
    for dataset, some in (("all.skx", cuts), ("none.skx", cuts[:20])):
        table = skimdex.rows("overlap", dataset, *some, "--weight", "entry * entry + 1", "--no-cache")
        for row, cut, entries in zip(table, some, expected, strict=False):
            assert row[cut] == sum(entry * entry + 1 for entry in entries), cut
