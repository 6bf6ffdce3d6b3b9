"""Cut flows, overlaps and histograms, judged by NumPy and ROOT."""

import json
from xml.etree import ElementTree

import awkward as ak
import numpy as np
import pytest
from conftest import ROOT, Program, write_table


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("tallies"))
    random = np.random.default_rng(8)
    size = 40_000
    lengths = random.poisson(2, size)
    events = {
        "HLT_a": random.random(size) < 0.5,
        "HLT_b": random.random(size) < 0.1,
        "HLT_c": random.random(size) < 0.001,
        "n": random.poisson(3, size).astype(np.int32),
        "met": random.exponential(30, size).astype(np.float32),
        "w": random.normal(1, 1, size),
        "pt": ak.unflatten(random.exponential(20, lengths.sum()).astype(np.float32), lengths),
    }
    write_table(skimdex.folder / "whole.root", **events)
    for name, part in (("a", slice(0, 25_000)), ("b", slice(25_000, None))):
        write_table(skimdex.folder / f"{name}.root", **{key: values[part] for key, values in events.items()})
    skimdex("index", "tagged.skx", "?.root", "--tags", "*")
    skimdex("index", "bare.skx", "?.root", "--tags", "HLT_a")
    return skimdex, events


both_datasets = pytest.mark.parametrize("dataset", ["tagged.skx", "bare.skx"])


@both_datasets
def test_a_cut_flow_applies_each_cut_after_the_last(sample, dataset):
    skimdex, events = sample
    steps = {
        "HLT_a": events["HLT_a"],
        "pt > 30": ak.to_numpy(ak.any(events["pt"] > 30, axis=1)),
        # As one cut, these two would need the same element.
        "pt < 5": ak.to_numpy(ak.any(events["pt"] < 5, axis=1)),
        "met > 20 || n == 0": (events["met"] > 20) | (events["n"] == 0),
    }
    left = np.logical_and.accumulate(list(steps.values()))
    expected = [{"cut": cut, "passed": mask.sum()} for cut, mask in zip(steps, left, strict=True)]
    assert skimdex.rows("cutflow", dataset, *steps) == expected
    weighted = skimdex.rows("cutflow", dataset, *steps, "--weight", "2 * w", "--where", "n > 1")
    weights = [2 * events["w"][mask & (events["n"] > 1)] for mask in left]
    assert [row["passed"] for row in weighted] == [len(some) for some in weights]
    assert [row["weighted"] for row in weighted] == pytest.approx([some.sum() for some in weights], rel=1e-12)
    assert [row["error"] for row in weighted] == pytest.approx([np.linalg.norm(some) for some in weights], rel=1e-12)


@both_datasets
def test_an_overlap_has_each_pair(sample, dataset):
    skimdex, events = sample
    cuts = {name: events[name] for name in ("HLT_a", "HLT_b", "HLT_c")} | {"met > 50": events["met"] > 50}
    counts = [{"cut": name} | {other: (a & b).sum() for other, b in cuts.items()} for name, a in cuts.items()]
    assert skimdex.rows("overlap", dataset, "HLT_*", "met > 50") == counts
    for row, a in zip(skimdex.rows("overlap", dataset, "HLT_*,met > 50", "--weight", "w"), cuts.values(), strict=True):
        assert list(row.values())[1:] == pytest.approx([events["w"][a & b].sum() for b in cuts.values()], rel=1e-12)


@both_datasets
def test_a_histogram_equals_numpys(sample, dataset):
    skimdex, events = sample
    passing = events["n"] > 2
    values = ak.to_numpy(ak.flatten(events["pt"][passing]))
    weights = np.repeat(events["w"][passing], ak.num(events["pt"][passing]))
    for options, edges in (
        (["--range", "5,55", "--bins", 25], np.arange(5, 56, 2)),
        (["--edges=-1,2,50"], [-1, 2, 50]),
    ):
        rows = skimdex.rows("hist", dataset, "pt", "n > 2", "--weight", "w", *options)
        assert [row["high"] for row in rows] == [*edges, "inf"]
        all_edges = [-np.inf, *edges, np.inf]
        assert [row["entries"] for row in rows] == np.histogram(values, all_edges)[0].tolist()
        sums = np.histogram(values, all_edges, weights=weights)[0]
        assert [row["weighted"] for row in rows] == pytest.approx(sums, abs=1e-8)


def test_bins_are_chosen_to_hold_every_value(sample):
    skimdex, events = sample
    rows = skimdex.rows("hist", "tagged.skx", "n")
    assert [row["entries"] for row in rows] == [0, *np.bincount(events["n"]), 0]
    for expression in ("met", "(-w) * 1e-9", "met * 0 + 2.5", "HLT_b"):
        entries = [row["entries"] for row in skimdex.rows("hist", "tagged.skx", expression)]
        assert (entries[0], sum(entries), entries[-1]) == (0, len(events["n"]), 0)
    drawn = skimdex("hist", "tagged.skx", "HLT_b").stdout.splitlines()
    assert [line.count("#") for line in drawn] == [0, 40, 5]


def test_a_value_on_an_edge_falls_where_a_cut_puts_it(skimdex, tmp_path):
    write_table(tmp_path / "a.root", x=np.array([0, 0.1, 0.2, 0.3, 0.7, 1, np.nan, -np.inf]))
    result = skimdex("hist", "a.root", "x", "--range", "0,1", "--bins", 10, "--format", "jsonl")
    assert [json.loads(line)["entries"] for line in result.stdout.splitlines()] == [1, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1]
    assert "NaN" in result.stderr
    assert "entry 6" in skimdex("cutflow", "a.root", "true", "--weight", "x", status=None).stderr


@pytest.mark.parametrize(
    ("expression", "options", "selection"),
    [("met", ["--range", "10,110"], "n > 2"), ("pt", ["--edges", "1,2,5,50", "--weight", "w"], "w * (n > 2)")],
)
def test_a_saved_histogram_equals_what_root_draws(sample, pyroot, tmp_path, expression, options, selection):
    skimdex, _ = sample
    skimdex("hist", "tagged.skx", expression, "n > 2", *options, "-o", tmp_path / "h.root")
    source = skimdex.folder / "whole.root"
    read = json.loads(
        pyroot(ROOT / "tests/support/read_in_root.py", "histograms", tmp_path / "h.root", source, expression, selection)
    )
    assert read["drawn"]["stats"][0] > 1000
    for key, drawn in read["drawn"].items():
        assert read["saved"][key] == pytest.approx(drawn, rel=1e-9), key


def test_a_cut_stays_text_in_an_svg(sample, tmp_path):
    cut = "n < 5 && '</text><script>' != ''"
    sample[0]("hist", "tagged.skx", "met", cut, "-o", tmp_path / "h.svg")
    elements = list(ElementTree.parse(tmp_path / "h.svg").iter())
    assert cut in [element.text for element in elements]
    assert not any(element.tag.endswith("script") for element in elements)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["hist", "met", "--range", "5,1"], "ascend"),
        (["hist", "met", "--range", "5"], "two numbers"),
        (["hist", "met", "--range", "0,x"], "'x'"),
        (["hist", "met", "--bins", "1e9"], "at most"),
        (["hist", "met", "-o", "h.jpg"], "NAME.svg"),
        (["hist", "met", "--weight", "pt"], "cannot be an array"),
        (["cutflow", "n > 1", "mte > 1"], "did you mean met"),
        (["overlap", "HLX_*"], "HLX_*"),
    ],
)
def test_a_wrong_tally_is_refused_with_its_cause(sample, arguments, cause):
    assert cause in sample[0](arguments[0], "tagged.skx", *arguments[1:], status=2).stderr
