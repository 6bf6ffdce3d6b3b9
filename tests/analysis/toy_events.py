"""Three samples of events with jets, and what NumPy makes of analyses of them."""

import awkward as ak
import numpy as np
from conftest import write_table

PROFILE = "sum_of_weights: {tree: Runs, value: sumw}\n"
LABELS = {"data": ["simulated=false"], "tt": ["simulated=true", "xsec=800"], "wjets": ["simulated=true", "xsec=50"]}
EVENTS = 20_000


def events_of(sample):
    random = np.random.default_rng(list(LABELS).index(sample))
    counts = random.poisson(3, EVENTS)
    members = {"pt": 15 + random.exponential(30, counts.sum()), "eta": random.normal(0, 1.5, counts.sum())}
    members |= {"phi": random.uniform(-3, 3, counts.sum()), "mass": random.uniform(1, 9, counts.sum())}
    events = {"Jet": ak.unflatten(ak.zip(members), counts), "met": random.exponential(40, EVENTS)}
    events |= {"HLT": random.random(EVENTS) < 0.6, "event": np.arange(EVENTS) + EVENTS * list(LABELS).index(sample)}
    return events if sample == "data" else events | {"gen": random.normal(1, 1, EVENTS)}


def sum_of_weights(sample):
    return {"tt": 4e4, "wjets": 1e4}[sample]


def make_datasets(skimdex):
    """tags.skx has all columns as tags, and files.skx none."""
    (skimdex.folder / "toy.yaml").write_text(PROFILE)
    for sample, labels in LABELS.items():
        sums = None if sample == "data" else [sum_of_weights(sample)]
        write_table(skimdex.folder / f"{sample}.root", sums, **events_of(sample))
        options = [f"--label={label}" for label in (f"sample={sample}", *labels)]
        for dataset, tags in (("tags.skx", "*"), ("files.skx", "@none")):
            skimdex("index", dataset, f"{sample}.root", "--tags", tags, "--profile", "toy.yaml", "--id=event", *options)


def cells_of(coordinates, edges, weights):
    """The entries, the sums of weights and the errors, with underflows and overflows. Arrays may be jagged."""
    *columns, weights = (ak.to_numpy(ak.ravel(own)) for own in ak.broadcast_arrays(*coordinates, weights))
    bins = [[-np.inf, *own, np.inf] for own in edges]
    entries, sums, squares = (np.histogramdd(columns, bins, weights=own)[0] for own in (None, weights, weights**2))
    return np.stack([entries.ravel(), sums.ravel(), np.sqrt(squares).ravel()], axis=1)


def cells_in(rows, *keys):
    """The same, from what `fill` prints, by the values of `keys`."""
    cells = {}
    for row in rows:
        cells.setdefault(tuple(row[key] for key in keys), []).append(
            [row["entries"], row.get("weighted", row["entries"]), row.get("error", row["entries"] ** 0.5)]
        )
    return {key: np.array(own) for key, own in cells.items()}
