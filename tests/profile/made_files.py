"""Files with the layouts of experiments of which no public file is at hand. `job` seeds the values of each."""

import awkward as ak
import numpy as np
import uproot

EVENTS = 40
# The event of each entry in a tree of candidates, and the entry's place among that event's candidates.
CANDIDATES = np.array([(event, place) for event in range(EVENTS // 2) for place in range(1 + event % 3)])


def add_tree(file, name, columns, counter=lambda name: f"n{name}"):
    """A column that is a list of records gives an array for each member, and one counter."""
    types = {key: ak.type(ak.Array(values)).content for key, values in columns.items()}
    tree = file.mktree(name, types, counter_name=counter, field_name=lambda outer, inner: f"{outer}.{inner}")
    tree.extend(columns)


def records(counts, **members):
    return ak.unflatten(ak.zip(members), counts)


def momenta(generator, size, mass, scale=1):
    """Returns px, py, pz and the energy."""
    parts = generator.normal(0, scale, (3, size))
    return np.vstack([parts, np.sqrt((parts**2).sum(axis=0) + mass**2)])


def mass_of(px, py, pz, energy):
    return np.sqrt(energy**2 - px**2 - py**2 - pz**2)


def write_lhcb(path, job, is_run_3=False):
    """D0 → K π. DecayTreeTuple writes real data, and FunTuple simulation."""
    generator = np.random.default_rng(job)
    events, places = CANDIDATES.T
    kaon, pion = (momenta(generator, len(events), mass, 900) for mass in (493.677, 139.57))
    columns = {}
    for name, (px, py, pz, energy) in {"D0": kaon + pion, "K": kaon, "pi": pion}.items():
        members = {"PX": px, "PY": py, "PZ": pz, "ENERGY" if is_run_3 else "PE": energy}
        members |= {"PT": np.hypot(px, py), "M": mass_of(px, py, pz, energy)}
        columns |= {f"{name}_{member}": values for member, values in members.items()}
    runs = np.full(len(events), 100 + job, np.uint32)
    if is_run_3:
        columns |= {"RUNNUMBER": runs, "EVENTNUMBER": events.astype(np.uint64), "D0_TRUEID": np.full_like(events, 421)}
        columns["BUNCHCROSSING_TYPE"] = np.full(len(events), 3, np.uint8)
    else:
        columns |= {"runNumber": runs, "eventNumber": events.astype(np.uint64), "EventInSequence": events}
        columns |= {"nCandidate": places.astype(np.uint32), "totCandidates": (1 + events % 3).astype(np.uint64)}
    with uproot.recreate(path) as file:
        add_tree(file, "D0Tuple/DecayTree", columns)
        if is_run_3:
            # It has as many entries as there are candidates only by chance, and must stay whole.
            add_tree(file, "Generated/MCDecayTree", {"D0_TRUEPT": generator.exponential(900, len(events))})
        else:
            add_tree(file, "GetIntegratedLuminosity/LumiTuple", {"IntegratedLuminosity": np.array([1.5, job])})


def write_belle2(path, job):
    """D0 → K π in simulation. Only the production tells the ids of two jobs apart."""
    generator = np.random.default_rng(job)
    events, places = CANDIDATES.T.astype(np.int32)
    counters = {"experiment": 1003, "run": 0, "event": events, "production": job, "candidate": places}
    counters["ncandidates"] = 1 + events % 3
    columns = {f"__{name}__": values + np.zeros_like(events) for name, values in counters.items()}
    columns |= {"__weight__": np.ones(len(events)), "evtNum": events}
    kaon, pion = (momenta(generator, len(events), mass) for mass in (0.493677, 0.13957))
    for prefix, vector in {"": kaon + pion, "K_": kaon, "pi_": pion}.items():
        columns |= {prefix + name: values for name, values in zip(["px", "py", "pz", "E"], vector, strict=True)}
    columns["M"] = mass_of(*(kaon + pion))
    with uproot.recreate(path) as file:
        add_tree(file, "d0", columns)
        add_tree(file, "persistent", {"m_nEvents": np.array([EVENTS])})


def write_flat_caf(path, job):
    """Simulation, in which every job has the same ids. Tracks have more members than the slices that hold them."""
    generator = np.random.default_rng(job)
    slices, neutrinos = generator.integers(0, 4, EVENTS), generator.integers(0, 3, EVENTS)

    def inner_vector(name, outer_counts):
        """Returns the members that describe a vector inside another, and its size in each event."""
        lengths = ak.unflatten(generator.integers(0, 4, outer_counts.sum(), dtype=np.int32), outer_counts)
        starts = np.array([sum(row[:i]) for row in lengths.tolist() for i in range(len(row))], np.int32)
        return {f"{name}..length": ak.flatten(lengths), f"{name}..idx": starts}, ak.to_numpy(ak.sum(lengths, axis=1))

    of_particles, particles = inner_vector("reco.pfp", slices)
    of_primaries, primaries = inner_vector("prim", neutrinos)
    of_daughters, daughters = inner_vector("daughters", particles)
    directions = momenta(generator, particles.sum(), 0)
    track = {f"trk.dir.{axis}": part / directions[3] for axis, part in zip("xyz", directions[:3], strict=True)}
    for name in ("len", "rangeP.p_muon", "rangeP.p_proton"):
        track[f"trk.{name}"] = generator.exponential(50 if name == "len" else 0.5, particles.sum())
    neutrino = dict(
        zip(["momentum.x", "momentum.y", "momentum.z", "E"], momenta(generator, neutrinos.sum(), 0), strict=True)
    )
    primary = dict(zip(["genp.x", "genp.y", "genp.z", "genE"], momenta(generator, primaries.sum(), 0.938), strict=True))
    first = np.arange(EVENTS) == 0
    columns = {
        "rec.hdr.run": np.ones(EVENTS, np.uint32),
        "rec.hdr.subrun": np.ones(EVENTS, np.uint32),
        "rec.hdr.evt": np.arange(EVENTS, dtype=np.uint32),
        "rec.hdr.ismc": np.ones(EVENTS, np.int8),
        "rec.hdr.pot": first * 1e18,
        "rec.slc": records(slices, nu_score=generator.random(slices.sum()), **of_particles),
        "rec.slc.reco.pfp": records(particles, **track, **of_daughters),
        "rec.slc.reco.pfp.daughters": ak.unflatten(generator.integers(0, 9, daughters.sum()), daughters),
        "rec.mc.nu": records(neutrinos, **neutrino, **of_primaries),
        "rec.mc.nu.prim": records(primaries, **primary),
    }
    with uproot.recreate(path) as file:
        outer = ("rec.slc", "rec.mc.nu")
        add_tree(file, "recTree", columns, lambda name: name + ("..length" if name in outer else "..totarraysize"))
        # Events refer to its entries by number. That it has as many is chance.
        add_tree(file, "GenieEvtRecTree", {"GENIEEntry": np.arange(EVENTS)})
        file["TotalPOT"] = np.array([job * 2e18]), np.array([0.0, 1.0])


def write_podio(path, job, is_edm4hep=False):
    """The layout from before frames if `is_edm4hep`, and otherwise frames of another data model."""
    generator = np.random.default_rng(job)
    counts = generator.integers(0, 5, EVENTS)
    px, py, pz, energy = momenta(generator, counts.sum(), 0.105658, 30)
    momentum = {"momentum.x": px, "momentum.y": py, "momentum.z": pz}
    with uproot.recreate(path) as file:
        if not is_edm4hep:
            add_tree(file, "events", {"Hits": records(counts, energy=energy)})
            add_tree(file, "podio_metadata", {"PodioBuildVersion.major": np.array([1], np.uint16)})
            add_tree(file, "runs", {"energy": np.array([91.0])})
            return
        zeros = np.zeros(counts.sum(), np.int32)
        header = {"runNumber": np.zeros(EVENTS, np.int32), "eventNumber": np.arange(EVENTS, dtype=np.int32)}
        truth = {"generatorStatus": zeros + 1, "daughters_begin": zeros, "momentumAtEndpoint.x": px * 0}
        columns = {
            "EventHeader": records([1] * EVENTS, **header, weight=np.full(EVENTS, job / 4)),
            "Particle": records(counts, **momentum, **truth, mass=zeros + 0.105658),
            "ReconstructedParticles": records(counts, **momentum, energy=energy, goodnessOfPID=zeros),
            "Muon_objIdx": ak.zip({"index": ak.local_index(ak.unflatten(px, counts))[:, ::-2]}),
        }
        add_tree(file, "events", columns, lambda name: f"{name}_")
        add_tree(file, "metadata", {"m_collectionIDs": np.array([1])})
        add_tree(file, "col_metadata", {"colMD.first": np.array([1])})


def write_ao2d(path, job):
    """Simulation, in two folders. Each collision has three tracks."""
    generator = np.random.default_rng(job)
    rows = np.arange(EVENTS // 2, dtype=np.int32)

    def uniform(limit, size=3 * EVENTS // 2):
        return generator.uniform(-limit, limit, size).astype(np.float32)

    with uproot.recreate(path) as file:
        for folder in (f"DF_{job}01", f"DF_{job}02"):
            tables = {
                "O2bc_001": {"fRunNumber": rows * 0 + 300000, "fGlobalBC": rows.astype(np.uint64)},
                "O2bcflag": {"fFlags": rows.astype(np.uint8)},
                "O2collision_001": {"fIndexBCs": rows, "fPosZ": uniform(15, len(rows)), "fNumContrib": rows * 0 + 3},
                "O2mccollision_001": {"fIndexBCs": rows, "fWeight": 1 + uniform(0.5, len(rows))},
                "O2mccollisionlabel": {"fIndexMcCollisions": rows},
                "O2track_iu": {"fIndexCollisions": rows.repeat(3), "fAlpha": uniform(np.pi), "fSnp": uniform(0.8)}
                | {"fTgl": uniform(1), "fSigned1Pt": uniform(3)},
            }
            # uproot damages a folder's keys if they outgrow their first place.
            directory = file.mkdir(folder, initial_directory_bytes=4096)
            for name, columns in tables.items():
                add_tree(directory, name, columns)
