"""Seeded events in NanoAOD's layout, written by uproot, and ways to read outputs back."""

import awkward as ak
import numpy as np
import uproot


def events_of(run, count=3000):
    """Returns the branches by name. `Muon_jetIdx` is a position among the jets, or -1."""
    random = np.random.default_rng(run)
    jets, muons = random.integers(0, 5, count), random.integers(0, 3, count)

    def lists(counts, low, high):
        return ak.unflatten(random.uniform(low, high, counts.sum()).astype(np.float32), counts)

    links = random.integers(-1, np.repeat(jets, muons)).astype(np.int16)
    return {
        "run": np.full(count, run, np.uint32),
        "event": np.arange(count, dtype=np.uint64) + 2**63,
        "met": random.uniform(0, 100, count).astype(np.float32),
        "flag": random.integers(0, 2, count).astype(bool),
        "nJet": jets.astype(np.int32),
        "Jet_pt": lists(jets, 10, 60),
        "Jet_eta": lists(jets, -3, 3),
        "Jet_phi": lists(jets, -3, 3),
        "Jet_mass": lists(jets, 1, 9),
        "nMuon": muons.astype(np.int32),
        "Muon_pt": lists(muons, 5, 50),
        "Muon_jetIdx": ak.unflatten(links, muons),
    }


def write_tree(path, branches, tree="Events", cluster=1000, compression=None):
    columns, groups = {}, {}
    for name, values in branches.items():
        owner, _, member = name.partition("_")
        if member and f"n{owner}" in branches:
            groups.setdefault(owner, {})[member] = values
        elif not any(other.startswith(name[1:] + "_") for other in branches):
            columns[name] = values
    columns |= {owner: ak.zip(members) for owner, members in groups.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w+b") as stream, uproot.recreate(stream, compression=compression or uproot.ZLIB(1)) as file:
        written = file.mktree(tree, {name: ak.type(values).content for name, values in columns.items()})
        for first in range(0, len(next(iter(columns.values()))), cluster):
            written.extend({name: values[first : first + cluster] for name, values in columns.items()})


def write_dataset(skimdex, runs=(1, 2), count=3000):
    """Indexes data/ as d.skx, and returns all its events."""
    parts = [events_of(run, count) for run in runs]
    for run, part in zip(runs, parts, strict=True):
        write_tree(skimdex.folder / f"data/{run}.root", part)
        skimdex("index", "d.skx", f"data/{run}.root", "--label", f"sample=s{run}", "--id", "run,event")
    return ak.concatenate([ak.Array(part) for part in parts])


def exact(array):
    """Returns the type and the values, in a form in which NaN equals itself and -0 differs from 0."""
    array = ak.from_regular(ak.Array(array), axis=None)
    return str(ak.type(array).content), repr(array.tolist())


def columns_in(path, tree="Events"):
    """Leaves out the collections that an RNTuple's arrays and counters are projected from."""
    with uproot.open(path) as file:
        arrays = file[tree].arrays()
        return {name: arrays[name] for name in arrays.fields if not name.startswith("_collection")}


def assert_holds(path, expected, tree="Events"):
    """The tree has exactly these columns, with these types and values. uproot gives an RNTuple's counters as int64."""
    found = columns_in(path, tree)
    assert sorted(found) == sorted(expected), set(found) ^ set(expected)
    for name, values in expected.items():
        own, wanted = exact(found[name]), exact(values)
        is_counter = name[0] in "nN" and {own[0], wanted[0]} <= {"int32", "uint32", "int64"}
        assert own[0] == wanted[0] or is_counter, (name, own[0], wanted[0])
        assert own[1] == wanted[1], name


def as_columns(events, *names):
    return {name: events[name] for name in names or events.fields}
