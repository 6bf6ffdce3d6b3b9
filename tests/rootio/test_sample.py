"""The generated files have the shapes and distributions that docs/sample.md states."""

import math

import awkward
import numpy
import pytest
import uproot


def generate(skimdex, kind, events, *options, folder="out"):
    skimdex("sample", folder, "--kind", kind, "--events", events, *options)
    return sorted((skimdex.folder / folder).iterdir())


def read(paths, tree="Events"):
    return awkward.concatenate([uproot.open(path)[tree].arrays() for path in paths])


def assert_share(passed, probability):
    """Within five standard deviations."""
    assert abs(numpy.mean(passed) - probability) < 5 * math.sqrt(probability * (1 - probability) / len(passed))


def assert_poisson(values, mean):
    for count in range(2 * mean + 2):
        assert_share(values == count, math.exp(-mean) * mean**count / math.factorial(count))


def assert_exponential(values, mean):
    for multiple in (0.1, 0.5, 1, 3, 6.9):
        assert_share(values > multiple * mean, math.exp(-multiple))


def test_tags_follow_their_distributions(skimdex):
    paths = generate(skimdex, "tags", 300_001, "--files", 3)
    assert [path.name for path in paths] == ["tags_0000.root", "tags_0001.root", "tags_0002.root"]
    events = awkward.to_numpy(read(paths))
    integers = dict.fromkeys(("run", "nch", "nne", "ngam"), "int32")
    types = integers | {"event": "uint64", "hlt": "bool", "met": "float32", "ht": "float32"}
    assert {name: events[name].dtype.name for name in events.dtype.names} == types

    assert numpy.bincount(events["run"]).tolist() == [0, 100_001, 100_000, 100_000]
    assert numpy.array_equal(numpy.sort(events["event"]), numpy.arange(1, 300_002))
    for name, mean in {"nch": 4, "nne": 6, "ngam": 2}.items():
        assert_poisson(events[name], mean)
    assert_share(events["hlt"], 0.05)
    assert_exponential(events["met"], 30)
    assert_exponential(events["ht"], 200)
    correlations = numpy.corrcoef([numpy.arange(len(events)), *(events[name] for name in types if name != "run")])
    assert numpy.abs(correlations - numpy.eye(8)).max() < 0.01


def test_dst_has_sixteen_tags_that_sum_up_200_bytes_of_arrays(skimdex):
    events = read(generate(skimdex, "dst", 20_000, "--files", 2))
    arrays = [name for name in events.fields if events[name].ndim == 2]
    assert len(events.fields) - len(arrays) == 16
    assert 190 < sum(awkward.flatten(events[name]).nbytes for name in arrays) / len(events) < 230
    assert_poisson(events.nCharged, 4)
    assert_poisson(events.nNeutral, 6)
    assert events.event.tolist() == 2 * list(range(1, 10_001))
    assert awkward.all(events.nCharged == awkward.num(events.Track_p))
    assert awkward.all(events.nTracks == events.nCharged + events.nNeutral)
    assert awkward.all(events.nGoodPhoton == awkward.sum(events.Shower_energy > 0.1, axis=1))
    assert awkward.all(events.totalCharge == awkward.sum(events.Track_charge, axis=1))
    assert awkward.all(events.nKaon == awkward.sum(events.Track_pid == 1, axis=1))


def test_heavy_events_have_17_kilobytes(skimdex):
    events = read(generate(skimdex, "heavy", 400))
    assert sum(events[name].ndim == 1 for name in events.fields) == 16
    assert 16_000 < sum(awkward.ravel(events[name]).nbytes for name in events.fields) / len(events) < 18_000


def test_wide_has_a_thousand_branches_and_side_trees(skimdex):
    (path,) = generate(skimdex, "wide", 2500)
    file = uproot.open(path)
    assert len(file["Events"].keys()) == 1000
    events = file["Events"].arrays(filter_name=["luminosityBlock", "event", "nMuon", "Muon_pt", "HLT_IsoMu20", "gen*"])
    assert events.event.tolist() == list(range(1, 2501))
    assert awkward.all(events.nMuon == awkward.num(events.Muon_pt))
    assert awkward.all(events.Muon_pt == awkward.sort(events.Muon_pt, ascending=False))
    triggered = events[events.HLT_IsoMu20]
    assert len(triggered) > 0
    assert awkward.all(triggered.Muon_pt[:, 0] > 20)
    assert file["LuminosityBlocks/luminosityBlock"].array().tolist() == sorted(set(events.luminosityBlock.tolist()))
    assert file["Runs"].arrays().tolist() == [
        {"run": 1, "genEventCount": 2500, "genEventSumw": awkward.sum(events.genWeight), "genEventSumw2": 2500 * 2.25}
    ]


@pytest.mark.parametrize("kind", ["tags", "dst"])
def test_the_seed_alone_decides_the_events(skimdex, kind):
    def events(folder, *options):
        return read(generate(skimdex, kind, 500, "--files", 2, *options, folder=folder)).tolist()

    first = events("first", "--seed", 5, "--threads", 1)
    assert events("again", "--seed", 5, "--threads", 2) == first
    assert events("rntuple", "--seed", 5, "--rntuple") == first
    assert uproot.open(skimdex.folder / f"rntuple/{kind}_0000.root").classname_of("Events") == "ROOT::RNTuple"
    assert events("other", "--seed", 6) != first


def test_wide_events_are_the_same_in_an_rntuple(skimdex):
    def events(folder, *options):
        return skimdex.rows("select", *generate(skimdex, "wide", 50, *options, folder=folder), "--columns", "*")

    for in_tree, in_rntuple in zip(events("tree"), events("rntuple", "--rntuple"), strict=True):
        assert len(in_tree) >= 1000
        assert in_tree | {"file": ""} == in_rntuple | {"file": ""}


@pytest.mark.parametrize(("name", "setting"), {"zlib": 101, "zstd": 505, "lzma": 207, "lz4": 404, "none": 0}.items())
def test_baskets_are_compressed_as_asked(skimdex, name, setting):
    (path,) = generate(skimdex, "tags", 2000, "--compression", name)
    file = uproot.open(path)
    branch = file["Events/run"]
    assert file.file.fCompress == branch.member("fCompress") == setting
    assert (branch.compressed_bytes < branch.uncompressed_bytes) == (name != "none")
    assert branch.array().tolist() == [1] * 2000


def test_files_are_replaced_only_with_force(skimdex):
    (path,) = generate(skimdex, "tags", 3)
    assert "--force" in skimdex("sample", "out", "--kind", "tags", "--events", 5, status=2).stderr
    assert len(read([path])) == 3
    assert len(read(generate(skimdex, "tags", 5, "--force"))) == 5


def test_more_files_than_events_leaves_some_empty(skimdex):
    paths = generate(skimdex, "tags", 1, "--files", 2)
    assert [uproot.open(path)["Events"].num_entries for path in paths] == [1, 0]


@pytest.mark.parametrize(
    ("option", "value", "hint"), [("--kind", "nano", "wide"), ("--compression", "gzip", "zlib"), ("--files", 0, "1")]
)
def test_a_wrong_option_is_refused_before_anything_is_written(skimdex, option, value, hint):
    assert hint in skimdex("sample", "out", option, value, status=2).stderr
    assert not (skimdex.folder / "out").exists()
