"""Each built-in profile, with no flags: index, cut, skim, and index the skim. uproot judges the cuts."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import ROOT
from docs.test_manual import blocks, run
from made_files import (
    CANDIDATES,
    EVENTS,
    add_tree,
    mass_of,
    write_ao2d,
    write_belle2,
    write_flat_caf,
    write_lhcb,
    write_podio,
)
from test_experiments import DST


def read(tree, *names):
    """Returns the branches, with reals as doubles."""
    arrays = [tree[name].array() for name in names]
    return [ak.values_astype(each, np.float64) if "float" in str(each.type) else each for each in arrays]


def cartesian(pt, eta, phi, mass):
    return [pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta), np.hypot(pt * np.cosh(eta), mass)]


def pair_masses(parts):
    """`parts` are the arrays px, py, pz and energy of one collection."""
    return mass_of(*(sum(ak.unzip(ak.combinations(part, 2))) for part in parts))


def has_pair(parts, least):
    return ak.any(pair_masses(parts) > least, axis=1)


def pair_cut(collection, least):
    return f"any((a + b).mass > {least} for a, b in combinations({collection}, 2))"


def has_track_over(tree, length):
    """Whether a slice with a high score has such a track, by the places that the file gives for its tracks."""
    names = ("nu_score", "reco.pfp..idx", "reco.pfp..length", "reco.pfp.trk.len")
    return [
        any(
            score > 0.5 and max(lengths[start : start + size], default=0) > length
            for score, start, size in zip(*slices, strict=True)
        )
        for *slices, lengths in zip(
            *(each.tolist() for each in read(tree, *(f"rec.slc.{name}" for name in names))), strict=True
        )
    ]


def reduced_tracks(tree):
    (momenta,) = read(tree, "fTracks.fP[3]")
    return cartesian(momenta[..., 0], momenta[..., 2], momenta[..., 1], 0.13957)


def members(tree, collection, *names):
    return read(tree, *(f"{collection}.{name}" for name in names))


XYZ = ("momentum.x", "momentum.y", "momentum.z")


def total(tree, branch):
    return lambda path: float(ak.sum(read(uproot.open(path)[tree], branch)[0]))


@dataclass(kw_only=True)
class Case:
    profile: str
    # A public file, or what writes the file of a job.
    source: str | Callable
    tree: str
    cut: str
    # Tells from uproot's tree which entries pass.
    judge: Callable
    kind: str | None
    simulated: bool | None
    # Gives the sum of one file.
    sum_of_weights: Callable | None = None
    # The trees that a skim must hold whole.
    side_trees: list = field(default_factory=list)


CASES = [
    Case(
        profile="besiii",
        source=DST,
        tree="Event",
        cut="totalNeutral >= 7",
        judge=lambda tree: [each.member("m_nneu") >= 7 for each in tree["m_evtRecEvent"].array(library="np")],
        kind="DST",
        simulated=True,
        side_trees=["JobInfoTree"],
    ),
    Case(
        profile="cms-nanoaod",
        source="root/uproot-issue121.root",
        tree="Events",
        cut=pair_cut("Jet", 300),
        judge=lambda tree: has_pair(cartesian(*read(tree, "Jet_pt", "Jet_eta", "Jet_phi", "Jet_mass")), 300),
        kind="NANOAODSIM",
        simulated=True,
        sum_of_weights=total("Runs", "genEventSumw_"),
        side_trees=["Runs"],
    ),
    Case(
        profile="delphes",
        source="root/uproot-issue513.root",
        tree="Delphes",
        cut=pair_cut("Track", 100),
        judge=lambda tree: has_pair(cartesian(*members(tree, "Track/Track", "PT", "Eta", "Phi"), 0), 100),
        kind="DELPHES",
        simulated=True,
        sum_of_weights=total("Delphes", "Event.Weight"),
    ),
    Case(
        profile="edm4hep",
        source="root/edm4hep.root",
        tree="events",
        # The three events of this file are alike.
        cut="entry < 2 && eventNumber == 42 && sum(MCParticleCollection).px > 230",
        judge=lambda tree: [
            entry < 2 and sum(px) > 230 for entry, px in enumerate(read(tree, "MCParticleCollection.momentum.x")[0])
        ],
        kind="RECO",
        simulated=True,
        sum_of_weights=total("events", "EventHeader.weight"),
        side_trees=["podio_metadata"],
    ),
    Case(
        profile="edm4hep",
        source=partial(write_podio, is_edm4hep=True),
        tree="events",
        cut=pair_cut("Particle", 60),
        judge=lambda tree: has_pair(members(tree, "ReconstructedParticles", *XYZ, "energy"), 60),
        kind="RECO",
        simulated=True,
        sum_of_weights=total("events", "EventHeader.weight"),
        side_trees=["metadata", "col_metadata"],
    ),
    Case(
        profile="podio",
        source=write_podio,
        tree="events",
        cut="any(hit.energy > 50 for hit in Hits)",
        judge=lambda tree: ak.any(read(tree, "Hits.energy")[0] > 50, axis=1),
        kind=None,
        simulated=None,
        side_trees=["podio_metadata", "runs"],
    ),
    Case(
        profile="lhcb-ntuple",
        source=write_lhcb,
        tree="D0Tuple/DecayTree",
        cut="(K + pi).mass > 1865",
        judge=lambda tree: read(tree, "D0_M")[0] > 1865,
        kind="DECAYTREETUPLE",
        simulated=False,
        sum_of_weights=total("GetIntegratedLuminosity/LumiTuple", "IntegratedLuminosity"),
        side_trees=["GetIntegratedLuminosity/LumiTuple"],
    ),
    Case(
        profile="lhcb-ntuple",
        source=partial(write_lhcb, is_run_3=True),
        tree="D0Tuple/DecayTree",
        cut="(K + pi).mass > 1865",
        judge=lambda tree: read(tree, "D0_M")[0] > 1865,
        kind="FUNTUPLE",
        simulated=True,
        side_trees=["Generated/MCDecayTree"],
    ),
    Case(
        profile="belle2-ntuple",
        source=write_belle2,
        tree="d0",
        cut="(K + pi).mass > 1.865 && candidate.mass < 3",
        judge=lambda tree: (read(tree, "M")[0] > 1.865) & (read(tree, "M")[0] < 3),
        kind="CANDIDATES",
        simulated=True,
        side_trees=["persistent"],
    ),
    Case(
        profile="alice-reduced",
        source="root/uproot-issue327.root",
        tree="DstTree",
        cut=pair_cut("Track", 5) + " && vertexZ > 0",
        judge=lambda tree: has_pair(reduced_tracks(tree), 5) & (read(tree, "fVtx[3]")[0][:, 2] > 0),
        kind="REDUCED",
        simulated=None,
    ),
    Case(
        profile="flat-caf",
        source=write_flat_caf,
        tree="recTree",
        cut="any(s.nu_score > 0.5 and p.trk.len > 40 for s in Slice for p in s.reco.pfp)",
        judge=lambda tree: has_track_over(tree, 40),
        kind="FLATCAF",
        simulated=True,
        sum_of_weights=lambda path: uproot.open(path)["TotalPOT"].values().sum(),
    ),
]


def written(write, folder):
    paths = [folder / f"{job}.root" for job in (1, 2)]
    for job, path in enumerate(paths, start=1):
        write(path, job)
    return paths


def entries_in(paths, tree):
    return sum(uproot.open(path)[tree].num_entries for path in paths)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.profile)
def test_a_skim_has_the_chosen_events_and_the_same_labels_and_sums(skimdex, request, tmp_path, case):
    is_public = isinstance(case.source, str)
    paths = [request.getfixturevalue("data") / case.source] if is_public else written(case.source, tmp_path)
    assert f"profile {case.profile}" in skimdex("index", "d.skx", *paths).stderr
    passes = np.concatenate([np.array(case.judge(uproot.open(path)[case.tree])) for path in paths])
    assert 0 < passes.sum() < len(passes)

    skimdex("skim", "d.skx", case.cut, "-o", "out.root")
    out = [tmp_path / "out.root"]
    assert np.array(case.judge(uproot.open(out[0])[case.tree])).tolist() == [True] * passes.sum()
    for name in case.side_trees:
        assert entries_in(out, name) == entries_in(paths, name), name
    assert f"profile {case.profile}" in skimdex("index", "out.skx", "out.root").stderr

    weights = pytest.approx(sum(map(case.sum_of_weights, paths))) if case.sum_of_weights else None
    samples = [skimdex.rows("info", dataset, "--samples") for dataset in ("d.skx", "out.skx")]
    for (sample,) in samples:
        assert (sample["kind"], sample["version"], sample["sum_of_weights"]) == (
            case.kind,
            samples[0][0]["version"],
            weights,
        )
    if case.simulated is not None:
        for dataset, events in (("d.skx", len(passes)), ("out.skx", passes.sum())):
            assert skimdex.count(dataset, f"simulated == {int(case.simulated)}") == events


def test_every_built_in_profile_has_a_case_or_tests_of_its_own(skimdex):
    others = {"alice-ao2d", "alice-tracks", "atlas-daod", "juno"}
    assert {line.split()[0] for line in skimdex("profiles").stdout.splitlines()} == {
        case.profile for case in CASES
    } | others


@pytest.mark.parametrize("write", [write_lhcb, write_belle2])
def test_unique_keeps_every_candidate_and_best_keeps_one_of_each_event(skimdex, tmp_path, write):
    """LHCb's two jobs have other runs, and Belle II's only other productions. again.root repeats some candidates."""
    paths = written(write, tmp_path)
    skimdex("skim", paths[0], "entry < 5", "-o", "again.root")
    skimdex("index", "d.skx", *paths, "again.root")
    skimdex("skim", "d.skx", "--unique", "-o", "all.root")
    skimdex("skim", "d.skx", "--unique", "--best", "K.pt", "-o", "best.root")
    tree, kaon = ("D0Tuple/DecayTree", "K_PZ") if write is write_lhcb else ("d0", "K_pz")
    found = {name: read(uproot.open(tmp_path / f"{name}.root")[tree], kaon)[0].tolist() for name in ("all", "best")}
    expected = {"all": [], "best": []}
    for path in paths:
        px, py, pz = read(uproot.open(path)[tree], *(kaon[:-1] + axis for axis in ("XYZ" if kaon.isupper() else "xyz")))
        counts = np.bincount(CANDIDATES[:, 0])
        expected["all"] += pz.tolist()
        best = ak.argmin(ak.unflatten(np.hypot(px, py), counts), axis=1, keepdims=True)
        expected["best"] += ak.flatten(ak.unflatten(pz, counts)[best]).tolist()
    assert found == expected


def test_a_tree_that_events_refer_to_is_never_joined(skimdex, tmp_path):
    skimdex("index", "d.skx", *written(write_flat_caf, tmp_path))
    told = skimdex("skim", "d.skx", "entry < 2", "-o", "out.root").stderr
    assert "GenieEvtRecTree (the events refer to its entries by number" in told
    assert "GenieEvtRecTree" not in uproot.open(tmp_path / "out.root")
    skimdex("skim", "d.skx", "entry < 2", "--split", "file", "-o", "parts")
    assert [entries_in([part], "GenieEvtRecTree") for part in tmp_path.glob("parts/*.root")] == [EVENTS] * 2


def test_the_vectors_of_a_flat_caf_nest(skimdex, tmp_path):
    write_flat_caf(tmp_path / "a.root", 1)
    tree = uproot.open(tmp_path / "a.root")["recTree"]
    scores, sizes, lengths, broods, daughters = read(
        tree,
        *(
            f"rec.slc.{name}"
            for name in (
                "nu_score",
                "reco.pfp..length",
                "reco.pfp.trk.len",
                "reco.pfp.daughters..length",
                "reco.pfp.daughters",
            )
        ),
    )
    per_slice = ak.unflatten(ak.unflatten(ak.flatten(lengths), ak.flatten(sizes)), ak.num(sizes))
    per_particle = ak.unflatten(ak.flatten(daughters), ak.flatten(broods))
    daughter_sums = ak.sum(ak.sum(ak.unflatten(per_particle, ak.flatten(sizes)), axis=2), axis=1)
    (momenta,) = members(tree, "rec.slc.reco.pfp.trk", "rangeP.p_muon")
    muons = [momenta * part for part in members(tree, "rec.slc.reco.pfp.trk.dir", *"xyz")] + [
        np.hypot(momenta, 0.105658)
    ]
    expected = {
        "len(Slice)": ak.num(scores),
        "len(rec.slc.reco)": ak.num(scores),
        "len(Particle)": ak.num(lengths),
        "[sum(s.reco.pfp.trk.len) for s in Slice]": ak.sum(per_slice, axis=2),
        "sum(rec.slc[1].reco.pfp.trk.len)": ak.sum(ak.firsts(per_slice[:, 1:]), axis=1),
        "[sum(d for p in s.reco.pfp for d in p.daughters) for s in Slice]": ak.unflatten(daughter_sums, ak.num(sizes)),
        "[(a + b).mass for a, b in combinations(MuonTrack, 2)]": pair_masses(muons),
        "Primary.mass": ak.full_like(read(tree, "rec.mc.nu.prim.genE")[0], 0.938),
        "Neutrino.p": read(tree, "rec.mc.nu.E")[0],
    }
    rows = skimdex.rows("select", "a.root", "--columns", ",".join(expected))
    assert len(rows) == EVENTS
    for place, (text, values) in enumerate(expected.items()):
        assert [list(row.values())[place] for row in rows] == [pytest.approx(each) for each in values.tolist()], text
    skimdex("skim", "a.root", "--branches", "*,!rec.slc.reco.pfp..*,rec.slc.reco.pfp..totarraysize", "-o", "b.root")
    assert "pfp..length" in skimdex("count", "b.root", "any(s.reco.pfp for s in Slice)", status=2).stderr


def test_leptons_and_missing_momentum_of_delphes_are_the_vectors_of_root(skimdex, pyroot, tmp_path):
    expected = json.loads(pyroot(ROOT / "tests/support/delphes_file.py", tmp_path / "a.root"))
    pairs = "[(a + b).mass for a, b in combinations(Muon, 2)]"
    assert "profile delphes" in skimdex("index", "d.skx", "a.root").stderr
    rows = skimdex.rows("select", "d.skx", "--columns", f"{pairs},[(m + MET).pt for m in Muon]")
    assert [list(row.values()) for row in rows] == [[pytest.approx(each) for each in row.values()] for row in expected]
    skimdex("index", "d.skx", "--define", "Muon_mass=0.1")
    rows = skimdex.rows("select", "d.skx", "Muon_size == 1", "--columns", "Muon[0].mass")
    assert [list(row.values()) for row in rows] == [[0.1]] * 3


def test_towers_of_delphes_are_vectors_and_stored_masses_stay(skimdex, data):
    source = data / "root/uproot-issue513.root"
    tree = uproot.open(source)["Delphes"]
    rows = skimdex.rows("select", source, "--columns", "sum(EFlowPhotons).pz,Jet[0].mass", "--define", "Jet_mass=1")
    et, eta = members(tree, "EFlowPhoton/EFlowPhoton", "ET", "Eta")
    expected = np.transpose([ak.sum(et * np.sinh(eta), axis=1), read(tree, "Jet/Jet.Mass")[0][:, 0]])
    assert np.array([list(row.values()) for row in rows]) == pytest.approx(expected)


def test_trees_that_only_share_names_get_no_profile(skimdex, tmp_path):
    with uproot.recreate(tmp_path / "a.root") as file:
        for tree in ("Delphes", "events", "metadata", "recTree", "DstTree", "Tuple/DecayTree"):
            add_tree(file, tree, {name: np.arange(3) for name in ("__run__", "eventNumber", "nCandidate", "Jet_size")})
    # A profile would have chosen its tree.
    assert "several trees" in skimdex("index", "d.skx", "a.root", status=2).stderr
    assert "profile" not in skimdex("index", "d.skx", "a.root", "--tree", "Tuple/DecayTree").stderr


def in_folders(paths, table, *names):
    trees = [file[key] for file in map(uproot.open, paths) for key in file.keys(filter_name=f"DF_*/{table}")]
    return [np.concatenate([read(tree, name)[0].to_numpy() for tree in trees]) for name in names]


def is_forward_track(paths):
    """By the formulas for px and pz of ALICE's data model."""
    alpha, sine, slope, curvature = in_folders(paths, "O2track_iu", "fAlpha", "fSnp", "fTgl", "fSigned1Pt")
    px = (np.sqrt(1 - sine**2) * np.cos(alpha) - sine * np.sin(alpha)) / abs(curvature)
    return (px > 0.2) & (slope / abs(curvature) > 0.1) & (curvature > 0)


@pytest.mark.parametrize(
    ("profile", "options", "cut", "judge"),
    [
        ("alice-ao2d", [], "abs(fPosZ) < 10", lambda paths: abs(in_folders(paths, "O2collision_001", "fPosZ")[0]) < 10),
        (
            "alice-tracks",
            ["--tree", "DF_*/O2track_iu"],
            "track.px > 0.2 && track.pz > 0.1 && charge > 0",
            is_forward_track,
        ),
    ],
)
def test_a_table_of_an_ao2d_is_skimmed_only_alone(skimdex, tmp_path, profile, options, cut, judge):
    paths = written(write_ao2d, tmp_path)
    assert f"profile {profile}" in skimdex("index", "d.skx", *paths, *options).stderr
    passes = judge(paths)
    assert 0 < skimdex.count("d.skx", cut) == passes.sum() < len(passes)
    assert "entrylist" in skimdex("skim", "d.skx", cut, "-o", "out.root", status=1).stderr
    skimdex("skim", "d.skx", cut, "-o", "out.root", "--carry", "!*")
    assert judge([tmp_path / "out.root"]).tolist() == [True] * passes.sum()
    assert f"profile {profile}" in skimdex("index", "out.skx", "out.root").stderr
    weights = pytest.approx(in_folders(paths, "O2mccollision_001", "fWeight")[0].sum())
    for dataset in ("d.skx", "out.skx"):
        (sample,) = skimdex.rows("info", dataset, "--samples")
        assert (sample["kind"], sample["sum_of_weights"]) == ("AO2D", weights)
        assert skimdex.count(dataset, "simulated") == skimdex.count(dataset)


@pytest.mark.parametrize(
    ("folder", "write"),
    [
        ("fcc", partial(write_podio, is_edm4hep=True)),
        ("lhcb", write_lhcb),
        ("ao2d", write_ao2d),
        ("caf", write_flat_caf),
    ],
)
def test_the_manuals_examples_run(skimdex, tmp_path, folder, write):
    (tmp_path / folder).mkdir()
    write(tmp_path / folder / "a.root", 1)
    (example,) = (each for each in blocks("docs/experiments.md", "sh") if f"'{folder}/*.root'" in each)
    assert run(["bash", "-e"], example, tmp_path).split()[0] != "0"


def test_jobs_that_count_their_events_alike_can_be_picked_from_and_lose_none(skimdex, data, tmp_path):
    skimdex("index", "d.skx", *written(partial(write_podio, is_edm4hep=True), tmp_path))
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "0:7")] == [7, 7]
    skimdex("skim", "d.skx", "--unique", "-o", "out.root")
    assert entries_in([tmp_path / "out.root"], "events") == 2 * EVENTS
    assert [row["entry"] for row in skimdex.rows("pick", data / "root/uproot-issue513.root", "7")] == [7]
