"""Events with jets, muons and electrons as NanoAOD spells them, and as many as the input of the ADL benchmarks has."""

from pathlib import Path

import awkward as ak
import numpy as np
import uproot
from numpy.typing import NDArray

EVENTS_IN_BASKET = 20_000


def rounded(values: NDArray[np.float64]) -> NDArray[np.float32]:
    """Keeps 11 bits of each mantissa, as NanoAOD does."""
    return (values.astype(np.float32).view(np.uint32) & np.uint32(0xFFFF_F000)).view(np.float32)


def particles(random: np.random.Generator, counts: NDArray[np.int64], least_pt: float, mass: float | None) -> ak.Array:
    """Jets if there is no `mass`, and else leptons. Each event's are in order of pt."""
    size = counts.sum()
    pt = least_pt + random.exponential(22, size)
    pt = pt[np.lexsort((-pt, np.repeat(np.arange(len(counts)), counts)))]
    members = {"pt": rounded(pt), "eta": rounded(random.normal(0, 1.5, size))}
    members["phi"] = rounded(random.uniform(-np.pi, np.pi, size))
    members["mass"] = rounded(pt * random.uniform(0.05, 0.25, size) if mass is None else np.full(size, mass))
    if mass is None:
        return ak.unflatten(ak.zip(members | {"btag": rounded(random.uniform(0, 1, size) ** 3)}), counts)
    return ak.unflatten(ak.zip(members | {"charge": random.choice(np.array([-1, 1], np.int32), size)}), counts)


def write_particles(path: Path, events: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:
        for first in range(0, events, EVENTS_IN_BASKET):
            size = min(EVENTS_IN_BASKET, events - first)
            columns = {
                "MET_pt": rounded(random.gamma(2, 12, size)),
                "MET_phi": rounded(random.uniform(-np.pi, np.pi, size)),
                "Jet": particles(random, np.minimum(random.negative_binomial(0.82, 0.82 / 4.02, size), 57), 15, None),
                "Muon": particles(random, 1 + random.poisson(0.39, size), 3, 0.10566),
                "Electron": particles(random, random.poisson(0.215, size), 5, 0.000511),
            }
            if first == 0:
                file.mktree("Events", {name: ak.type(values).content for name, values in columns.items()})
            file["Events"].extend(columns)
