"""Collections and four-vectors as files hold them, in each place that takes an expression."""

import json
import math
from itertools import combinations

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import run_python, write_table

from bench.particles import write_particles

PAIR = "any(a.charge != b.charge and 60 < (a + b).mass < 120 for a, b in combinations(Muon, 2))"
BEST_Z = "Z=min(combinations(Muon, 2), key=lambda p: abs(sum(p).mass - 91.2))"


@pytest.fixture
def particles(skimdex, tmp_path):
    write_particles(tmp_path / "a.root", 2000, 3)
    skimdex("index", "d.skx", "a.root", "--tags", "*")
    return skimdex


def column(skimdex, source, text, *options):
    return [row[text] for row in skimdex.rows("select", source, "--columns", text, *options)]


def terms(skimdex, cut):
    return [(row["term"], row["answered_from"]) for row in skimdex.rows("explain", "d.skx", cut)]


def floats(rows):
    return ak.values_astype(ak.Array(rows), np.float32)


def test_explain_shows_the_lengths_that_a_loop_implies(particles):
    assert terms(particles, PAIR) == [("nMuon >= 2 (implied)", "index"), (PAIR, "index")]
    cut = "sum(max(combinations([l for l in [*Muon, *Electron] if l.pt > 10], 3), key=lambda t: sum(t).pt)).mass > 5"
    assert terms(particles, cut)[0][0] == "nElectron + nMuon >= 3 (implied)"
    for cut in (f"not {PAIR}", f"{PAIR} or MET.pt > 5", "all(a.pt > b.pt for a, b in combinations(Jet, 2))"):
        assert terms(particles, cut) == [(cut, "index")]
    particles("index", "d.skx", "--tags", "!Muon_phi")
    assert terms(particles, PAIR) == [("nMuon >= 2 (implied)", "index"), (PAIR, "files")]


@pytest.mark.parametrize("arity", [2, 3])
def test_the_nearest_mass_is_the_first_of_equals_as_in_any_loop(skimdex, tmp_path, arity):
    generator = np.random.default_rng(arity)
    counts = np.concatenate([generator.integers(0, 9, 600), generator.integers(9, 30, 60)])
    # Few distinct values make many ties.
    members = {
        name: generator.choice(values, counts.sum(), p=[0.45, 0.3, 0.22, 0.03])
        for name, values in {"pt": [20, 30, 50, np.nan], "eta": [0, 1, -1, np.inf], "phi": [0, 2, 0, 2]}.items()
    }
    members |= {"mass": np.ones(counts.sum()), "place": np.concatenate([np.arange(n) for n in counts])}
    write_table(tmp_path / "a.root", Jet=ak.unflatten(ak.zip(members), counts))
    best = f"[j.place for j in min(combinations(Jet, {arity}), key=lambda t: KEY)]"
    # The first form has a kernel of its own, and the second does not.
    found = column(skimdex, "a.root", best.replace("KEY", "abs(sum(t).mass - 80)"))
    assert found == column(skimdex, "a.root", best.replace("KEY", "2 * abs(sum(t).mass - 80)"))
    assert len({str(places) for places in found}) > 15


def test_a_stored_best_candidate_is_a_tag_and_can_be_removed(particles, tmp_path):
    expected = column(particles, "a.root", "sum(Z).mass", "--define", BEST_Z)
    particles("index", "e.skx", "a.root", "--tags", "@none", "--define", BEST_Z, "--define", "mZ=sum(Z).mass")
    assert "in the definition of mZ" in particles("index", "e.skx", "--define", "!Z", status=2).stderr
    assert "did you mean mZ" in particles("index", "e.skx", "--define", "!mz", status=2).stderr
    types = {row["name"]: (row["type"], row["tag"]) for row in particles.rows("info", "e.skx")}
    assert (types["Z"], types["mZ"]) == (("objects", "no"), ("double", "values"))
    (tmp_path / "a.root").rename(tmp_path / "away.root")
    assert column(particles, "e.skx", "mZ") == expected
    assert particles.count("e.skx", "81 < mZ < 101") == sum(81 < (mass or 0) < 101 for mass in expected) > 0
    (tmp_path / "away.root").rename(tmp_path / "a.root")
    particles("index", "e.skx", "--define", "!mZ", "--define", "!Z")
    assert "unknown name" in particles("count", "e.skx", "mZ > 0", status=2).stderr


def test_a_server_python_and_a_pipeline_take_collections(particles, serve, tmp_path):
    cut = "81 < sum(Z).mass < 101"
    expected = particles.count("d.skx", cut, "--define", BEST_Z)
    server = serve()
    assert server.get("d/count", cut=cut, define=BEST_Z).json() == {"count": expected}
    assert particles.count(f"{server.url}/d", cut, "--define", BEST_Z) == expected
    script = f"import skimdex; print(skimdex.open('d.skx', define=dict([{BEST_Z.split('=', 1)}])).count('{cut}'))"
    assert int(run_python(particles, script)) == expected > 0

    def passing(*processors):
        steps = [*processors, {"cut": cut}, {"write": "out.jsonl", "fields": "entry"}]
        (tmp_path / "p.yaml").write_text(json.dumps({"source": {"dataset": "d.skx"}, "processors": steps}))
        particles("run", "p.yaml", "--force")
        return len((tmp_path / "out.jsonl").read_text().splitlines())

    assert passing({"define": BEST_Z}) == expected
    scaled = BEST_Z.replace("Muon", "replace(Muon, pt=1.5 * Muon.pt)")
    particles("index", "d.skx", "--define", BEST_Z, "--define", "mZ=sum(Z).mass")
    cut = "81 < mZ < 101 and len(Z) == 2"
    assert (
        passing({"define": "Muon_pt=1.5 * Muon_pt"})
        == particles.count("a.root", "81 < sum(Z).mass < 101", "--define", scaled)
        != expected
    )


def test_the_arrays_of_records_can_be_looped_over(skimdex, tmp_path):
    events = [{"v": [1, 2, 4], "tags": ["a", "b"]}, {"v": [], "tags": []}, {}]
    (tmp_path / "in.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    define = {
        "gap": "max(b - a for a, b in combinations(v, 2))",
        "tagged": "any(t == 'b' for t in tags)",
        "n": "len(v)",
    }
    steps = [{"define": define}, {"write": "out.jsonl", "fields": "gap,tagged,n"}]
    (tmp_path / "p.yaml").write_text(json.dumps({"source": {"jsonl": "in.jsonl"}, "processors": steps}))
    skimdex("run", "p.yaml")
    rows = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [[row.get(name) for name in define] for row in rows] == [[3, True, 3], [None, False, 0], [None] * 3]


def test_lists_are_true_and_equal_as_in_python(skimdex, tmp_path):
    events = [[], [3.0], [1.0, 2.0], [2.0, 1.0], [0.0], [1.0, 2.0, 5.0]]
    write_table(tmp_path / "a.root", x=floats(events), Jet=ak.zip({"pt": floats(events)}))
    for text in (
        "not [v for v in x if v < 3]",
        "5 if [v for v in x if v < 1] else -1",
        "sorted(x) == [v for v in x]",
        "[v for v in x] != [1, 2]",
        "len([v for v in x if [w for w in x if w > v]])",
        "not Jet or len(x) > 2",
        "len(Jet if len(x) > 1 else [])",
    ):
        assert column(skimdex, "a.root", text) == [eval(text, {"x": own, "Jet": own}) for own in events], text
    assert skimdex.count("a.root", "[v for v in x if v < 1]") == 1
    assert column(skimdex, "a.root", "Sum(Sort(x) == x)") == [0, 1, 2, 0, 1, 3]


def test_many_events_with_too_many_nested_combinations_stop_at_the_first(skimdex, tmp_path):
    write_table(tmp_path / "a.root", x=floats([[1] * 60] * 300))
    cut = "any(a + b + c + d + e + f < 0 for a, b, c, d, e, f in permutations(x, 6))"
    assert "entry 0 of" in skimdex("count", "a.root", cut, status=2).stderr


def test_a_flat_ntuple_has_single_objects_and_pi_is_still_a_number(skimdex, tmp_path):
    kaon = {"K_PX": 3.0, "K_PY": 0.0, "K_PZ": 4.0, "K_PE": 13.0, "K_M": 99.0}
    pion = {"pi_PX": -3.0, "pi_PY": 0.0, "pi_PZ": 1.0, "pi_M": math.sqrt(6)}
    write_table(tmp_path / "a.root", **{name: np.array([value]) for name, value in (kaon | pion).items()})
    texts = [
        "(K + pi).mass",
        "K.mass",
        "K.pt",
        "pi.energy",
        "pi / 2",
        "replace(K, mass=0).energy",
        "(K - pi).px",
        "K.deltaangle(pi)",
    ]
    [row] = skimdex.rows("select", "a.root", "--columns", ",".join(texts))
    assert list(row.values()) == pytest.approx(
        [math.sqrt(17**2 - 25), 99, 3, 4, math.pi / 2, 5, 6, math.acos(-1 / math.sqrt(10))]
    )


def test_four_vectors_are_found_in_the_classes_of_public_files(skimdex, data):
    with uproot.open(data / "root/uproot-HZZ.root") as file:
        flat = file["events"].arrays(["Muon_Px", "Muon_Py", "Muon_Pz", "Muon_E"]).to_list()
    events = [np.array(list(event.values())).T for event in flat]
    expected = [(a + b)[3] ** 2 - ((a + b)[:3] ** 2).sum() for muons in events for a, b in combinations(muons, 2)]
    for name, muons in (("uproot-HZZ.root", "Muon"), ("uproot-HZZ-objects.root", "muonp4")):
        found = column(skimdex, data / "root" / name, f"[(a + b).mass ** 2 for a, b in combinations({muons}, 2)]")
        assert [value for event in found for value in event] == pytest.approx(expected, rel=1e-6)
    for name, text, same in (
        ("uproot-HZZ-objects.root", "MET.X()", "MET.fX"),
        ("uproot-issue513.root", "[j.pt for j in Jet]", "Jet.PT"),
        ("edm4hep.root", "MCParticleCollection.pz", "MCParticleCollection.momentum.z"),
        ("uproot-issue-798.root", "[j.mass for j in Jet]", "AnalysisJetsAuxDyn.m"),
        ("uproot-physlite-rntuple_v1-0-0-0.root", "[m.pt for m in Muon]", "AnalysisMuonsAuxDyn.pt"),
    ):
        rows = skimdex.rows(
            "select",
            data / "root" / name,
            "--columns",
            f"{text},{same}",
            *(["--tree", "events"] if "edm" in name else []),
        )
        assert [row[text] for row in rows] == [row[same] for row in rows] and any(row[same] for row in rows)


def test_the_angles_of_four_vectors_are_exact_to_the_last_digits(skimdex, tmp_path):
    generator = np.random.default_rng(1)
    angles = np.concatenate(
        [
            generator.uniform(-4, 4, 3000),
            generator.normal(0, 300, 500),
            10.0 ** np.arange(-300, 8),
            np.pi / 2 * np.arange(-9, 9),
        ]
    )
    write_table(tmp_path / "a.root", x=angles)
    vector = "vector(pt=1, eta=x, phi=x, mass=0)"
    for member, function in (("px", np.cos), ("py", np.sin), ("pz", np.sinh)):
        with np.errstate(over="ignore"):
            expected = function(angles)
        assert [float(value) for value in column(skimdex, "a.root", f"{vector}.{member}")] == pytest.approx(
            expected, rel=1e-15, abs=0
        )


def test_a_member_of_another_length_is_an_error_that_names_the_event(skimdex, tmp_path):
    write_table(
        tmp_path / "a.root",
        jet_pt=floats([[1, 2], [3]]),
        jet_eta=floats([[0, 1], [1]]),
        jet_hits=floats([[1, 1], [2, 2]]),
    )
    assert column(skimdex, "a.root", "[j.pt + j.eta for j in jet]") == [[1, 3], [4]]
    message = skimdex("count", "a.root", "any(j.hits > 1 for j in jet)", status=2).stderr
    assert "entry 1 of" in message and "jet_hits and jet_pt" in message
    assert skimdex.count("a.root", "entry == 0 && any(j.hits > 0 for j in jet)") == 1


def test_a_member_that_a_file_lacks_makes_the_result_missing_there(skimdex, tmp_path):
    jets = {"pt": floats([[5, 7]]), "eta": floats([[0, 1]])}
    write_table(tmp_path / "data.root", Jet=ak.zip(jets))
    write_table(tmp_path / "mc.root", Jet=ak.zip(jets | {"scale": floats([[2, 1]])}))
    skimdex("index", "d.skx", "data.root", "--label", "simulated=false")
    skimdex("index", "d.skx", "mc.root", "--label", "simulated=true")
    assert column(skimdex, "d.skx", "sum(a.pt * b.scale for a, b in combinations(Jet, 2))") == [None, 5]
    assert column(skimdex, "d.skx", "max(Jet, key=lambda j: j.pt * j.scale if simulated else j.pt).eta") == [1, 0]


@pytest.mark.parametrize("loops", ["for a, b, c in combinations(x, 3)", "for a in x for b in x for c in x"])
def test_an_event_with_too_many_combinations_is_named_unless_the_cut_rules_it_out(skimdex, tmp_path, loops):
    write_table(tmp_path / "a.root", x=floats([[1, 2, 3], [1] * 900, [1] * 100]))
    skimdex("index", "d.skx", "a.root", "--tags", "*")
    for source in ("d.skx", "a.root"):
        for command in ("count", "sum"):
            message = skimdex(command, source, f"sum(a * b * c {loops}) > 0", status=2).stderr
            assert "entry 1 of" in message and "a.root has over 10^8 combinations" in message
        assert skimdex.count(source, f"sum(a * b * c {loops}) > 300 && len(x) < 500") == 1
    for listing in (f"len(sorted([a * b * c {loops}]))", f"[c {loops}][5]", "Sum$([x for a in x for b in x])"):
        assert "entry 1 of" in skimdex("select", "d.skx", "--columns", listing, status=2).stderr


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("[m.pt > 30 for m in Muon]", "any(…)"),
        ("len(Muon + Electron) > 1", "[*a, *b]"),
        ("any(p.pt > 1 for p in combinations(Muon, 2))", "for a, b in"),
        ("min(Muon, key=m.pt).pt > 1", "key=lambda"),
        ("any(i > 1 for i in range(nJet))", "enumerate"),
        ("Muon[0] > 1", "x.pt"),
        ("any(m.ptt > 1 for m in Muon)", "did you mean pt"),
        ("any(m.pt > 1 for m in Muons)", "did you mean Muon"),
        ("m.pt > 1 for m in Muon", "needs brackets"),
        ("any(a.pt > 1 for a, b in Muon)", "combinations(x, 2)"),
        ("max(Muon).pt > 1", "key=lambda"),
        ("min(combinations(Muon, 2), key=lambda a, b: a.pt)", "one argument"),
        ("len(combinations(Muon)) > 0", "combinations(Muon, 2)"),
        ("(MET + Muon[0]).mt > 1", "replace(x, eta=0, mass=0)"),
        ("vector(pt=1, eta=0, phi=0).energy > 1", "replace(x, mass="),
        ("any(l.btag > 0 for l in [*Muon, *Jet])", "there is no member 'btag'"),
        ("len([m for m in Muon] + [e for e in Electron]) > 1", "[*a, *b]"),
        ("any(m.pt > 1 for m in Muon if Jet.pt > 1)", "any(…)"),
        ("sorted(Jet_pt, revers=True)[0] > 1", "reverse=True"),
        ("Sortt(Jet_pt)[0] > 1", "did you mean Sort"),
        ("abs(nJet = 2)", "not a comparison"),
    ],
)
def test_a_mistake_gets_a_caret_and_what_to_type(particles, text, hint):
    message = particles("count", "d.skx", text, status=2).stderr
    assert hint in message and "^" in message


def test_a_histogram_is_advised_to_mask_only_by_its_own_elements(particles):
    assert "(Jet_pt)[abs(Jet_eta) < 1]" in particles("hist", "d.skx", "Jet_pt", "abs(Jet_eta) < 1").stderr
    assert particles("hist", "d.skx", "Jet_pt", "Muon_pt > 20").stderr == ""
