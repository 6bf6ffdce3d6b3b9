"""BESIII's counts of pions, kaons and protons, against a loop over uproot's objects and against the true particles."""

import math

import numpy as np
import pytest
from test_experiments import DST, answered_from, objects

HADRONS = {
    "pions": (2, "m_zhelix", 0.13957),
    "kaons": (3, "m_zhelix_k", 0.493677),
    "protons": (4, "m_zhelix_p", 0.938272),
}
COUNTS = "nGoodPion,nGoodKaon,nGoodProton"


def pulls_of(track, losses, times, scale):
    """Yields the pulls of the five hypotheses, for each detector that measured the track."""
    if track["m_mdcDedxId"] >= 0:
        yield np.array([losses[track["m_mdcDedxId"]][f"m_chi{name}"] for name in ("E", "Mu", "Pi", "K", "P")])
    for hit in (times[place] for place in track["m_tofTrackIds"]):
        if hit["m_status"] >> 3 & 1:
            sigmas = hit["m_sigma"][0] * np.array([1, 1, scale, scale, scale])
            yield (hit["m_tof"] - hit["m_texp"] - hit["m_toffset"][:5]) / sigmas


def hadrons_in(path, pidMaxChi=4, pidMinProbability=0.001, tofSigmaScale=1.2, isGoodTrack=None):
    """Yields, for each event, the charge and the four-momentum of its pions, its kaons and its protons."""
    names = ("m_evtRecTrackCol", "m_mdcTrackCol", "m_mdcKalTrackCol", "m_mdcDedxCol", "m_tofTrackCol")
    for tracks, helices, fits, losses, times in zip(*(objects(path, name) for name in names), strict=True):
        found = {name: [] for name in HADRONS}
        for track in (each for each in tracks if each["m_mdcTrackId"] >= 0):
            dr, _, _, dz, slope = helices[track["m_mdcTrackId"]]["m_helix"]
            is_good = isGoodTrack or (abs(math.sin(math.atan(slope))) < 0.93 and abs(dr) < 1 and abs(dz) < 10)
            used = [pulls for pulls in pulls_of(track, losses, times, tofSigmaScale) if abs(pulls).min() < pidMaxChi]
            if not is_good or not used:
                continue
            squares = np.sum(np.square(used), axis=0)
            name = min(HADRONS, key=lambda each: squares[HADRONS[each][0]])
            place, helix, mass = HADRONS[name]
            tail = math.exp(-squares[place] / 2) if len(used) == 2 else math.erfc(math.sqrt(squares[place] / 2))
            if tail > pidMinProbability:
                _, phi0, kappa, _, slope = fits[track["m_mdcKalTrackId"]][helix]
                momentum = np.array([math.cos(phi0 + math.pi / 2), math.sin(phi0 + math.pi / 2), slope]) / abs(kappa)
                found[name].append([np.sign(kappa), *momentum, math.hypot(*momentum, mass)])
        yield found


def hadrons_by_skimdex(skimdex, *args):
    members = ("charge", "px", "py", "pz", "energy")
    columns = ",".join(f"{name}.{member}" for name in HADRONS for member in members)
    events = []
    for row in skimdex.rows("select", *args, "--columns", f"{COUNTS},{columns}"):
        events.append({name: np.transpose([row[f"{name}.{each}"] for each in members]) for name in HADRONS})
        assert [row[count] for count in COUNTS.split(",")] == [len(found) for found in events[-1].values()]
    return events


def test_hadrons_follow_the_thresholds(skimdex, data):
    skimdex("index", "d.skx", data / DST)
    totals = []
    thresholds = {}
    for change in (
        {},
        # This admits a slow proton that starts far from the beam.
        {"isGoodTrack": "trackKappa != 0"},
        {"tofSigmaScale": 50},
        {"pidMinProbability": 0.7},
        {"pidMaxChi": 0.1},
    ):
        thresholds |= change
        for name, value in change.items():
            skimdex("index", "d.skx", "--define", f"{name}={value}")
        assert answered_from(skimdex, "nGoodPion == 2 && nGoodKaon + nGoodProton == 0") == {"index"}
        expected = list(hadrons_in(data / DST, **thresholds))
        for found, event in zip(hadrons_by_skimdex(skimdex, "d.skx"), expected, strict=True):
            for name in HADRONS:
                assert found[name].ravel() == pytest.approx(np.ravel(event[name])), change
        totals.append(tuple(sum(len(event[name]) for event in expected) for name in HADRONS))
    assert len(set(totals)) == len(totals) and np.all(np.max(totals, axis=0) > 0)


def test_the_pions_are_true_ones(skimdex, data):
    """The 18 good tracks are pions, or in one case its muon. At 1.3 GeV, one passes for a kaon."""
    events = hadrons_by_skimdex(skimdex, data / DST)
    assert [sum(len(event[name]) for event in events) for name in HADRONS] == [17, 1, 0]
    for event, truth in zip(events, objects(data / DST, "m_mcParticleCol"), strict=True):
        for charge, *momentum, _ in event["pions"]:
            momenta = [
                [each[f"m_{axis}InitialMomentum"] for axis in "xyz"]
                for each in truth
                if each["m_particleID"] in (211 * charge, -13 * charge)
            ]
            assert min(math.dist(momentum, true) / math.hypot(*true) for true in momenta) < 0.1
