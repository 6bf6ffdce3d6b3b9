"""Skims with definitions, labels and thinned collections hold what Awkward works out."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from conftest import Program
from made_events import as_columns, assert_holds, columns_in, events_of, write_dataset, write_tree

FORMATS = ["ttree", "rntuple"]
IDS = ("run", "event")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The program, and the events of its datasets ttree.skx and rntuple.skx."""
    skimdex = Program(tmp_path_factory.mktemp("computed"))
    events = write_dataset(skimdex)
    (skimdex.folder / "d.skx").rename(skimdex.folder / "ttree.skx")
    for run in (1, 2):
        skimdex("skim", f"data/{run}.root", "", "--as", "rntuple", "-o", f"{run}.root")
        skimdex("index", "rntuple.skx", f"{run}.root", "--label", f"sample=s{run}", "--id", "run,event")
    return skimdex, events


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


def doubles(array):
    return ak.values_astype(array, np.float64)


def counts(lists):
    return ak.values_astype(ak.num(lists), np.int32)


@pytest.mark.parametrize("source", FORMATS)
def test_definitions_and_labels_stand_beside_stored_branches(made, out, source):
    skimdex, events = made
    defined = ["half=met / 2", "jets=[j for j in Jet if j.pt > 30]", "lead=Jet_pt[0]", "link=Muon_jetIdx[0]"]
    branches = "Muon_*,!Muon_jet*,half,jets,lead,link,sample"
    skimdex("skim", f"{source}.skx", "met > 70", "-o", out, "--branches", branches, *(f"--define={d}" for d in defined))
    kept = events[events.met > 70]
    is_hard = kept.Jet_pt > 30
    expected = as_columns(kept, *IDS, "nMuon", "Muon_pt") | {
        "half": doubles(kept.met) / 2,
        "njets": counts(kept.Jet_pt[is_hard]),
        **{f"jets_{member}": kept[f"Jet_{member}"][is_hard] for member in ("pt", "eta", "phi", "mass")},
        "lead": ak.fill_none(ak.firsts(kept.Jet_pt), np.float32("nan")),
        "link": ak.fill_none(ak.firsts(kept.Muon_jetIdx), np.int16(0)),
        "has_link": kept.nMuon > 0,
        "sample": [f"s{run}" for run in kept.run],
    }
    assert_holds(out, expected)


def test_a_four_vector_is_written_by_its_members(made, out):
    skimdex, events = made
    skimdex("skim", "ttree.skx", "nJet >= 2", "-o", out, "--define", "both=Jet[0] + Jet[1]", "--branches", "both")
    kept, found = events[events.nJet >= 2], columns_in(out)
    assert sorted(found) == ["both_eta", "both_mass", "both_phi", "both_pt", "event", "run"]
    across = ak.to_numpy(doubles(kept.Jet_pt[:, :2])) * np.exp(1j * ak.to_numpy(doubles(kept.Jet_phi[:, :2])))
    np.testing.assert_allclose(found["both_pt"], abs(across.sum(axis=1)), rtol=1e-9)


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("target", FORMATS)
def test_a_thinned_collection_takes_the_place_of_the_stored_one_and_links_follow(made, out, source, target):
    skimdex, events = made
    thinning = "Jet=[j for j in Jet if j.pt > 30]"
    skimdex("skim", f"{source}.skx", "len(Jet) >= 1", "-o", out, "--define", thinning, "--as", target)
    kept = events[ak.any(events.Jet_pt > 30, axis=1)]
    is_hard = kept.Jet_pt > 30
    links = [
        [sum(hard[:old]) if old >= 0 and hard[old] else -1 for old in olds]
        for hard, olds in zip(is_hard.tolist(), kept.Muon_jetIdx.tolist(), strict=True)
    ]
    thinned = {name: kept[name][is_hard] for name in kept.fields if name.startswith("Jet_")}
    renumbered = {"nJet": counts(kept.Jet_pt[is_hard]), "Muon_jetIdx": ak.values_astype(ak.Array(links), np.int16)}
    assert_holds(out, as_columns(kept) | thinned | renumbered)


def test_root_reads_what_is_computed(made, out, pyroot):
    skimdex, events = made
    skimdex("skim", "ttree.skx", "flag", "-o", out, "--define", "hard=sum(Jet_pt > 30)", "--branches", "hard,met")
    total = pyroot(Path(__file__).parent.parent / "support/read_in_root.py", "sum", out, "hard")
    assert int(total) == ak.sum(events.Jet_pt[events.flag] > 30)


def test_chain_and_rdataframe_see_definitions(made, pyroot, tmp_path):
    skimdex, events = made
    (tmp_path / "use.py").write_text(f"""
import os, skimdex
os.environ["SKIMDEX_CACHE"] = "{tmp_path}/cache"
events = skimdex.open("{skimdex.folder}/ttree.skx", define={{"jets": "[j for j in Jet if j.pt > 30]"}}).select("flag")
print(sum(len(event.jets_pt) for event in events.chain("jets")), events.rdataframe("jets").Sum("njets").GetValue())
""")
    expected = ak.sum(events.Jet_pt[events.flag] > 30)
    assert [float(word) for word in pyroot(tmp_path / "use.py").split()] == [expected, expected]


def test_no_event_still_gives_every_branch(made, out):
    skimdex, events = made
    skimdex("skim", "ttree.skx", "met < 0", "-o", out, "--define", "half=met / 2", "--branches", "half,met")
    assert_holds(out, as_columns(events[:0], *IDS, "met") | {"half": np.zeros(0)})


def test_parts_and_named_cuts_get_the_values_of_their_own_events(made, tmp_path):
    skimdex, events = made
    options = ("--define", "half=met / 2", "--branches", "half")
    skimdex("skim", "ttree.skx", "--cut", "a=met > 90", "--cut", "b=flag", "-o", tmp_path / "each", *options)
    skimdex("skim", "ttree.skx", "met > 50", "--split", "file", "-o", tmp_path / "parts", *options)
    outputs = [tmp_path / "each/a.root", tmp_path / "each/b.root", *sorted((tmp_path / "parts").glob("*.root"))]
    chosen = [events.met > 90, events.flag, *((events.met > 50) & (events.run == run) for run in (1, 2))]
    for path, passes in zip(outputs, chosen, strict=True):
        assert_holds(path, as_columns(events[passes], *IDS) | {"half": doubles(events.met[passes]) / 2})


def test_vary_keeps_what_passes_under_any_variation(skimdex, out):
    events = write_dataset(skimdex)
    (skimdex.folder / "a.yaml").write_text(
        "regions: {peak: [met > 50, met < 60]}\nvary: {up: {met: met + 5}, down: {met: met - 2}}\n"
    )
    skimdex("index", "d.skx", "data/1.root", "--label", "simulated=true")
    skimdex("index", "d.skx", "data/2.root", "--label", "simulated=false")
    skimdex("skim", "d.skx", "peak", "--using", "a.yaml", "--vary", "-o", out)
    is_simulated = events.run == 1
    passes = (events.met > np.where(is_simulated, 45, 50)) & (events.met < np.where(is_simulated, 62, 60))
    assert_holds(out, as_columns(events[passes]))
    assert "--using" in skimdex("skim", "d.skx", "flag", "--vary", "-o", "no.root", status=2).stderr


def test_best_keeps_the_least_of_the_events_that_share_an_id(skimdex, out):
    random = np.random.default_rng(5)
    parts = [events_of(run, 2000) | {"run": np.ones(2000, np.uint32)} for run in (1, 2)]
    for number, part in enumerate(parts):
        part["event"] = random.integers(0, 900, 2000).astype(np.uint64)
        write_tree(skimdex.folder / f"data/{number}.root", part)
    events = ak.concatenate([ak.Array(part) for part in parts])
    skimdex("index", "d.skx", "data", "--id", "run,event")
    skimdex("skim", "d.skx", "flag", "--unique", "--best", "abs(Jet_pt[0] - 40)", "-o", out)
    # A missing value loses to any other, and the first wins a tie.
    distances = ak.fill_none(abs(doubles(ak.firsts(events.Jet_pt)) - 40), np.inf).tolist()
    best = {}
    for place in np.flatnonzero(events.flag):
        event = events.event[place]
        best[event] = min(best.get(event, place), place, key=distances.__getitem__)
    assert_holds(out, as_columns(events[sorted(best.values())]))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--best", "met"], "unique"),
        (["--unique", "--best", "Jet_pt"], "Jet_pt"),
        (["--as", "parquet"], "rntuple"),
        (["--compression", "brotli"], "zstd"),
        (["--compression", "zstd:99"], "level"),
        (["--define", "jets=[j for j in Jet]", "--define", "jets_pt=met", "--branches", "jets,jets_pt"], "jets_pt"),
    ],
)
def test_a_wrong_request_is_refused_by_its_cause(made, out, options, cause):
    assert cause in made[0]("skim", "ttree.skx", "flag", "-o", out, *options, status=2).stderr
    assert list(out.parent.iterdir()) == []
