"""`fill` gives what NumPy does, in every region, variation and group."""

import json
import random

import awkward as ak
import numpy as np
import pytest
import uproot
from analysis.toy_events import LABELS, cells_in, cells_of, events_of, make_datasets, sum_of_weights
from conftest import Program, write_table

ANALYSIS = """
define:
  jets: "[j for j in Jet if j.pt > 30 and abs(j.eta) < 2.4]"
  ht: sum(j.pt for j in jets)
tables:
  sf: tables/sf.root:folder/id
weight: gen * xsec * 3378 / sum_of_weights * prod(sf(j.pt, j.eta) for j in jets) if simulated else 1
regions:
  signal: [HLT, len(jets) >= 3]
  control: len(jets) == 2
  hard: [signal, Jet_pt > 100, Jet_eta > 1]
vary:
  jes_up: {Jet_pt: Jet_pt * 1.03}
  sf_up: {weight: weight * 1.02}
  ht_up: {ht: ht + 10, xsec: 2 * xsec}
  swap: {Jet.eta: Jet_phi, Jet_phi: Jet_eta, weight: "weight * (1 + sf.error(met, 0))"}
by: sample
histograms:
  ht: {of: ht, bins: 25, range: [50, 550]}
  map: {of: [jets.eta, jets.phi], bins: [5, 4], range: [[-2.5, 2.5], [-2, 2]], regions: signal}
  cube: {of: "len(jets):met:jets.pt", bins: [[30, 50, 200], 2, 3], range: [~, [0, 100], [2, 5]], factor: jets.mass}
"""
SF_EDGES = [np.array([40.0, 60, 100]), np.array([-2.0, -1, 0, 1, 2])]
SF = 0.8 + np.arange(8).reshape(2, 4) / 20


def scale_factor(pt, eta):
    bins = (np.digitize(own, edges[1:-1]) for own, edges in zip((pt, eta), SF_EDGES, strict=True))
    return SF[tuple(bins)]


def selected(sample, variation):
    """The regions, the jets, ht and the weight."""
    events = events_of(sample)
    variation = "nominal" if sample == "data" else variation
    jets = events["Jet"]
    if variation == "jes_up":
        jets = ak.with_field(jets, jets.pt * 1.03, "pt")
    if variation == "swap":
        jets = ak.with_field(ak.with_field(jets, jets.phi, "eta"), jets.eta, "phi")
    good = jets[(jets.pt > 30) & (abs(jets.eta) < 2.4)]
    regions = {"signal": events["HLT"] & (ak.num(good) >= 3), "control": ak.num(good) == 2}
    regions["hard"] = regions["signal"] & ak.any(jets.pt > 100, axis=1) & ak.any(jets.eta > 1, axis=1)
    weight = np.ones(len(good))
    if variation == "swap":
        weight = selected(sample, "nominal")[3] * (1 + np.sqrt(scale_factor(events["met"], 0 * weight)))
    elif sample != "data":
        factors = ak.unflatten(scale_factor(*(ak.to_numpy(ak.ravel(own)) for own in (good.pt, good.eta))), ak.num(good))
        xsec = float(LABELS[sample][1].removeprefix("xsec=")) * {"ht_up": 2, "sf_up": 1.02}.get(variation, 1)
        weight = events["gen"] * xsec * 3378 / sum_of_weights(sample) * ak.to_numpy(ak.prod(factors, axis=1))
    return regions, good, ak.sum(good.pt, axis=1) + 10 * (variation == "ht_up"), weight


@pytest.fixture(scope="module")
def expected():
    cells = {}
    for sample in LABELS:
        met = events_of(sample)["met"]
        for variation in ("nominal", "jes_up", "sf_up", "ht_up", "swap"):
            regions, jets, ht, weight = selected(sample, variation)
            for region, chosen in regions.items():
                own, weights = jets[chosen], weight[chosen]
                cells["ht", region, variation, sample] = cells_of([ht[chosen]], [np.arange(50, 551, 20)], weights)
                cube = [own.pt, met[chosen], ak.num(own)], [[30, 50, 200], [0, 50, 100], [2, 3, 4, 5]]
                cells["cube", region, variation, sample] = cells_of(*cube, own.mass * weights)
                if region == "signal":
                    edges = [np.arange(-2.5, 3), np.arange(-2, 3)]
                    cells["map", region, variation, sample] = cells_of([own.eta, own.phi], edges, weights)
    return cells


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("fill"))
    make_datasets(skimdex)
    (skimdex.folder / "own/tables").mkdir(parents=True)
    (skimdex.folder / "own/a.yaml").write_text(ANALYSIS)
    with uproot.recreate(skimdex.folder / "own/tables/sf.root") as file:
        file["folder/id"] = (SF, *SF_EDGES)
    return skimdex


def assert_same_cells(found, expected):
    assert found.keys() == expected.keys()
    for key, cells in expected.items():
        assert cells[:, 0].sum() > 50, key
        np.testing.assert_allclose(found[key], cells, rtol=1e-9, atol=1e-6, err_msg=str(key))


def filled(skimdex, dataset, analysis, *args, **options):
    (skimdex.folder / "b.yaml").write_text(analysis if isinstance(analysis, str) else json.dumps(analysis))
    return skimdex.rows("fill", dataset, "b.yaml", *args, **options)


def refusal(skimdex, analysis, *args):
    (skimdex.folder / "b.yaml").write_text(analysis)
    return skimdex("fill", "tags.skx", "b.yaml", *args, status=2).stderr


@pytest.mark.parametrize("dataset", ["tags.skx", "files.skx"])
def test_every_bin_equals_numpys_with_any_threads(toys, expected, dataset):
    rows = toys.rows("fill", dataset, "own/a.yaml", "--threads", 1)
    assert list(rows[0])[:6] == ["histogram", "region", "variation", "sample", "low", "high"]
    assert_same_cells(cells_in(rows, "histogram", "region", "variation", "sample"), expected)
    assert toys.rows("fill", dataset, "own/a.yaml", "--threads", 3) == rows


def test_a_stored_definition_is_worked_out_again_under_a_variation(toys, expected):
    jets = "jets=[j for j in Jet if j.pt > 30 and abs(j.eta) < 2.4]"
    for sample, labels in LABELS.items():
        options = [f"--label={label}" for label in (f"sample={sample}", *labels)]
        toys("index", "stored.skx", f"{sample}.root", "--profile", "toy.yaml", *options)
    toys("index", "stored.skx", "--define", jets, "--define", "ht=sum(j.pt for j in jets)")
    rows = toys.rows("fill", "stored.skx", "own/a.yaml")
    assert_same_cells(cells_in(rows, "histogram", "region", "variation", "sample"), expected)
    toys("index", "stored.skx", "--define", "hard_jet=passes(Jet_pt > 99)")
    assert toys.rows("explain", "stored.skx", "hard_jet")[0]["answered_from"] == "index"
    # With no variation the tag is enough.
    away = (toys.folder / "tt.root").rename(toys.folder / "away.root")
    try:
        assert filled(toys, "stored.skx", {"histograms": {"ht": {"range": [0, 9]}}})
    finally:
        away.rename(toys.folder / "tt.root")


def test_cut_flows_count_each_step(toys):
    rows = toys.rows("fill", "tags.skx", "own/a.yaml", "--cutflows")
    regions, _, _, weight = selected("tt", "nominal")
    found = {row["cut"]: row for row in rows if row["sample"] == "tt"}
    for cut, chosen in {
        "HLT": events_of("tt")["HLT"],
        "len(jets) == 2": regions["control"],
        "Jet_eta > 1": regions["hard"],
    }.items():
        own = weight[chosen]
        assert [found[cut][name] for name in ("passed", "weighted", "error")] == pytest.approx(
            [len(own), own.sum(), np.sqrt((own**2).sum())]
        )


def test_a_root_file_has_each_histogram_with_its_errors(toys, expected, tmp_path):
    toys(
        "fill",
        "tags.skx",
        "own/a.yaml",
        "-o",
        tmp_path / "h.root",
        "--names",
        "{region}/{histogram}/{sample}[_{variation}]",
    )
    with uproot.open(tmp_path / "h.root") as file:
        for (name, region, variation, sample), cells in expected.items():
            histogram = file[f"{region}/{name}/{sample}" + ("" if variation == "nominal" else f"_{variation}")]
            assert histogram.classname == {"ht": "TH1D", "map": "TH2D", "cube": "TH3D"}[name]
            assert histogram.member("fEntries") == cells[:, 0].sum()
            found = np.stack([histogram.values(flow=True).ravel(), histogram.errors(flow=True).ravel()], axis=1)
            np.testing.assert_allclose(found, cells[:, 1:], rtol=1e-9, atol=1e-6)
        assert [axis.edges().tolist() for axis in file["hard/cube/tt"].axes] == [
            [30, 50, 200],
            [0, 50, 100],
            [2, 3, 4, 5],
        ]
    assert "variation jes_up: Jet_pt=Jet_pt * 1.03" in toys("info", tmp_path / "h.root").stdout
    assert "exists" in toys("fill", "tags.skx", "own/a.yaml", "-o", tmp_path / "h.root", status=2).stderr
    for names, cause in {
        "{histogram}": "two histograms",
        "{kind}": "{kind}",
        "a;b": "no ';'",
        "/{region}": "empty",
    }.items():
        assert (
            cause
            in toys("fill", "tags.skx", "own/a.yaml", "-o", tmp_path / "g.root", "--names", names, status=2).stderr
        )


def test_the_commands_own_cut_is_varied_too(toys):
    analysis = {"vary": {"up": {"met": "met + 10"}}, "histograms": {"met": {"edges": [0, 1000]}}, "by": "sample"}
    rows = filled(toys, "tags.skx", analysis, 'HLT && met > 50 && sample != "wjets"')
    found = {key: cells[:, 0].sum() for key, cells in cells_in(rows, "variation", "sample").items()}
    counts = {
        (name, sample): toys.count("tags.skx", f'HLT && met > 50 && sample == "{sample}"')
        for name in ("nominal", "up")
        for sample in ("data", "tt")
    }
    assert found == counts | {("up", "tt"): toys.count("tags.skx", 'HLT && met > 40 && sample == "tt"')}


def test_terms_on_arrays_stay_together_in_a_varied_cut(toys):
    analysis = {"vary": {"same": {"Jet_pt": "Jet_pt * 1"}}, "histograms": {"met": {"edges": [0, 1e9]}}}
    cut = "Alt$(Jet_eta[Jet_eta > 1], 0) < 1 && Jet_pt > 30"
    assert [row["entries"] for row in filled(toys, "tags.skx", analysis, cut)] == [
        0,
        toys.count("tags.skx", cut),
        0,
    ] * 2


def test_a_variation_may_not_need_a_column_that_a_sample_lacks(skimdex, tmp_path):
    x = np.arange(9.0)
    for sample, columns in {"a": {"x": x, "up": x + 1}, "b": {"x": x}}.items():
        write_table(tmp_path / f"{sample}.root", **columns)
        skimdex("index", "tags.skx", f"{sample}.root", f"--label=sample={sample}")
    analysis = "histograms: {x: {edges: [5, 99]}}\nvary:\n  v: {x: 'UP'}"
    message = refusal(skimdex, analysis.replace("UP", "up"))
    assert "line 3: the variation v needs up" in message and "sample=b" in message
    rows = filled(skimdex, "tags.skx", analysis.replace("UP", 'up if sample == "a" else x'))
    assert [row["entries"] for row in rows] == [10, 8, 0, 9, 9, 0]


def test_a_bare_file_needs_only_histograms_and_is_varied(toys):
    rows = filled(toys, "data.root", "vary: {up: {Jet_mass: 5}}\nhistograms:\n  met:\n  nJet: nJet\n  m: Jet_mass\n")
    assert {row["region"] for row in rows} == {"all"} and "weighted" not in rows[0]
    for name in ("met", "nJet"):
        own = [
            {key: row[key] for key in ("low", "high", "entries")}
            for row in rows
            if (row["histogram"], row["variation"]) == (name, "nominal")
        ]
        assert own == toys.rows("hist", "data.root", name)
    assert [row["low"] for row in rows if (row["histogram"], row["variation"]) == ("m", "up") and row["entries"]] == [5]


def test_random_analyses_equal_one_hist_for_each(toys):
    """`hist` has no program, shares nothing and takes its cut from the index."""
    chance = random.Random(22)
    cuts = [
        "HLT",
        "met > 30",
        "Jet_pt > 60 || met > 90",
        "!(Jet_eta > 0)",
        "Jet_pt[2] > 20",
        "nJet in [2, 3, 5]",
        "Jet_pt > 40 && Jet_eta < 0",
    ]
    cuts += [
        "any((a + b).mass > 150 for a, b in combinations(Jet, 2))",
        "Alt$(Jet_pt[3], 50) > 30",
        "Jet_pt > 20 + 9 * Iteration$",
    ]
    values = [
        "met",
        "Jet_pt",
        "Jet_pt[1]",
        "Jet_pt > 60 || met > 90",
        "max(Jet, key=lambda j: j.eta).pt",
        "Sum$(Jet_pt > 60)",
    ]
    values += ["[(a + b).mass for a, b in combinations(Jet, 2)]", "Jet_pt[Jet_eta > 0] + met", "Alt$(Jet_pt, 5)", "7"]
    regions = {f"r{i}": chance.sample(cuts[:4], 1) + chance.sample(cuts, chance.randrange(3)) for i in range(8)}
    histograms = {
        f"h{i}": {"of": text, "edges": [0, 1, 2, 30, 60, 200], "regions": chance.sample(list(regions), 3)}
        for i, text in enumerate(values)
    }
    analysis = {"weight": "1 + nJet / 4", "regions": regions, "histograms": histograms}
    for (name, region), cells in cells_in(filled(toys, "tags.skx", analysis), "histogram", "region").items():
        cut = " && ".join(
            f"Any({step})" if step == "Jet_pt > 40 && Jet_eta < 0" else f"passes({step})" for step in regions[region]
        )
        rows = toys.rows(
            "hist", "tags.skx", histograms[name]["of"], cut, "--edges", "0,1,2,30,60,200", "--weight", "1 + nJet / 4"
        )
        np.testing.assert_array_equal(cells, cells_in(rows)[()], f"{histograms[name]} in {regions[region]}")
    passed = {row["region"]: row["passed"] for row in filled(toys, "files.skx", analysis, "--cutflows")}
    assert passed == {name: toys.rows("cutflow", "tags.skx", *steps)[-1]["passed"] for name, steps in regions.items()}


def test_using_gives_any_command_the_names(toys, tmp_path):
    using = ["--using", "own/a.yaml"]
    regions = selected("tt", "nominal")[0]
    for dataset in ("tags.skx", "files.skx"):
        assert toys.count(dataset, 'hard && sample == "tt"', *using) == ak.sum(regions["hard"])
        assert toys.count(dataset, '!hard && sample == "tt"', *using) == ak.sum(~regions["hard"])
    assert {row["answered_from"] for row in toys.rows("explain", "tags.skx", "hard", *using)} == {"index"}
    toys("skim", "tags.skx", 'signal && sample == "tt"', "-o", tmp_path / "s.root", *using)
    assert toys.count(tmp_path / "s.root") == ak.sum(regions["signal"])
    points = [(40, -1), (39, -9), (59.99, 0), (60, 1.99), (1e9, 2)]
    columns = [f"sf({pt}, {eta})" for pt, eta in points] + ["sf(nan, 0)", "sf(Jet_pt[99], 0)", "twice"]
    [row] = toys.rows(
        "pick", "tags.skx", 0, *(f"--columns={text}" for text in columns), "--define", "twice=2 * sf(0, 0)", *using
    )
    assert list(row.values())[:5] == [scale_factor(*point) for point in points]
    assert str(row["sf(nan, 0)"]).lower() == "nan" and list(row.values())[-2:] == [None, 2 * SF[0, 2]]


def test_sum_of_weights_is_of_the_whole_sample_or_an_error(toys):
    for options, greatest in (([], 4e4), (["--shard", "7/8"], 1e4)):
        [row] = toys.rows("range", "tags.skx", "sum_of_weights", "simulated && met > 50", *options)
        assert row == {"least": 1e4, "greatest": greatest}
    message = toys("sum", "tags.skx", "1 / sum_of_weights", status=2).stderr
    assert "not known for sample=data" in message
    assert "line 2: sum_of_weights is not known" in refusal(toys, "histograms: {met: }\nweight: 1 / sum_of_weights")
    guarded = "sum(j.pt / sum_of_weights if simulated and xsec > 0 else 0 for j in Jet)"
    assert toys.rows("sum", "files.skx", guarded, "--by", "sample")[0] == {"sample": "data", "sum": 0}
    assert (
        "changes as files are added" in toys("index", "files.skx", "--define", "w=1 / sum_of_weights", status=2).stderr
    )


def test_a_cut_on_the_sum_of_weights_follows_new_files(skimdex, tmp_path):
    (tmp_path / "p.yaml").write_text("sum_of_weights: {tree: Runs, value: sumw}\n")
    for number, count in enumerate((4, 6)):
        write_table(tmp_path / f"{number}.root", [5.0], x=np.arange(10.0 + 3 * number))
        skimdex("index", "d.skx", f"{number}.root", "--profile", "p.yaml", "--tags", "@none")
        assert skimdex.count("d.skx", "x > sum_of_weights") == (count if number == 0 else 2)


def test_a_weight_must_exist_only_where_it_is_filled(toys):
    analysis = "weight: Jet_pt[1]\nregions: {two: [HLT, nJet >= LEAST]}\nhistograms: {met: {range: [0, 9]}}"
    flow = filled(toys, "tags.skx", analysis.replace("LEAST", "2"), "--cutflows")
    assert [row["weighted"] is None for row in flow] == [True, False] and flow[0]["passed"] > 0
    assert "b.yaml, line 1: the weight is missing in entry" in refusal(toys, analysis.replace("LEAST", "1"))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("histograms:\n  h: {of: mte}", 2, "did you mean met"),
        ("histograms:\n  h: {of: met, bnis: 3}", 2, "did you mean bins"),
        ("histograms:\n  h: {of: met, range: [5, 1]}", 2, "ascend"),
        ("histograms:\n  h: {of: met, range: '0,9'}", 2, "numbers in [ ]"),
        ("histograms:\n  h: {of: [met, met], bins: [1, 2, 3]}", 2, "3 items"),
        ("histograms:\n  h: [met, met, met, met]", 2, "one to three axes"),
        ("histograms:\n  h: {of: max(met, 1), bins: 3}", 2, "in quotes"),
        ("histograms:\n  h: [j.pt for j in Jet]", 2, "in quotes"),
        ("histograms:\n  h: met\n  h: nJet", 3, "stands twice"),
        ("histograms:\n  h: {of: met, regions: signl}\nregions: {signal: HLT}", 2, "did you mean signal"),
        ("histograms:\n  a/b: met", 2, "cannot name a histogram"),
        ("histograms:\n  h: {of: met, factor: Jet_pt}", 2, "cannot be an array"),
        ("histograms:\n  h: sample", 2, "text"),
        ("histograms: {met: }\ndefine:\n  a: 1\n  b: a + c", 4, "unknown name 'c'"),
        ("histograms: {met: }\ndefine:\n  HLT: 1", 3, "branch already"),
        ("histograms: {met: }\nregions:\n  s:\n  - HLT\n  - nJte > 1", 5, "did you mean nJet"),
        ("histograms: {met: }\nregions:\n  s: !HLT", 3, "in quotes"),
        ("histograms: {met: }\nweight: Jet_pt", 2, "prod("),
        ("histograms: {met: }\nby: smaple", 2, "no label smaple"),
        ("histograms: {met: }\nvary:\n  up: {Jet_tp: 1}", 3, "did you mean Jet_pt"),
        ("histograms: {met: }\nvary:\n  up: {Jet: Jet}", 3, "replaces a column"),
        ("histograms: {met: }\nvary:\n  up: {met: Jet_pt}", 3, "this is an array"),
        ("histograms: {met: }\nvary:\n  up: {weight: wieght}", 3, "did you mean weight"),
        ("histograms: {met: }\nregions: {r: HLT}\nvary:\n  up: {r: met > 1}", 4, "is a region"),
        ("histograms:\n  met: {label: " + "x" * 400 + "}", 2, "at most 300 bytes"),
        ("histograms: {met: }\nvary:\n  nominal: {met: 1}", 3, "choose another"),
        ("histograms: {met: }\ntables:\n  t: own/tables/sf.root:folder/idd", 3, "did you mean folder/id"),
        ("histograms: {met: }\ntables:\n  t: tt.root", 3, "FILE.root:HISTOGRAM"),
        ("histograms: {met: }\ntables:\n  t: {edges: [0, 1, 2], values: [1]}", 3, "a row for each bin"),
        ("histograms: {met: }\ntables:\n  sqrt: {edges: [0, 1], values: [1]}", 3, "function already"),
        ("tables: {t: {edges: [0, 1], values: [1]}}\nhistograms:\n  h: t(1, 2)", 3, "takes 1 coordinate"),
        ("histograms:\n  h: {of: [met, met], bins: 5000}", 2, "at most 10000000 bins"),
        ("histograms:\n  h: {of: [Jet_pt, 'Jet_eta[Jet_eta > 0]']}", 2, "of one length"),
        ("histograms:\n  h: Jet.pt\nvary: {up: {Jet_pt: 'Jet_pt[Jet_pt > 50]'}}", 2, "Jet_pt and its variation"),
        ("histograms:\n  h: event * event * event * event * event", 2, "64 bits"),
    ],
)
def test_a_mistake_is_reported_with_its_line(toys, tmp_path, text, line, cause):
    message = refusal(toys, text, "-o", tmp_path / "h.root")
    assert f"b.yaml, line {line}: " in message and cause in message
    assert list(tmp_path.iterdir()) == []


def test_a_fault_in_an_event_outside_the_regions_is_no_error(toys):
    analysis = {
        "regions": {"low": "event < 100"},
        "histograms": {"h": {"of": "event * event * event * event * event", "edges": [0, 1e10]}},
    }
    assert [row["entries"] for row in filled(toys, "tags.skx", analysis)] == [0, 100, 0]


def test_warnings_name_what_may_surprise(toys):
    (toys.folder / "b.yaml").write_text(
        "regions: {r: 'Jet_pt > Jet_eta[Jet_eta > 0]'}\nhistograms: {root: sqrt(Jet_eta)}"
    )
    notices = toys("fill", "tags.skx", "b.yaml").stderr
    assert all(
        words in notices
        for words in ("add data to simulation", "NaN is in no bin, and came in root", "different lengths")
    )


def test_hist_takes_axes_in_the_order_of_tree_draw(toys, tmp_path):
    options = ["--bins", "2,3", "--range", "0,100,-3,3", "--weight", "Jet_mass"]
    events = events_of("data")
    cells = cells_of([events["met"], events["Jet"].eta], [[0, 50, 100], [-3, -1, 1, 3]], events["Jet"].mass)
    rows = toys.rows("hist", "data.root", "Jet_eta:HLT || !HLT ? met : 0", *options, "-o", tmp_path / "h.root")
    np.testing.assert_allclose(cells_in(rows)[()], cells)
    assert [rows[6][name] for name in ("low", "high", "y_low", "y_high")] == [0, 50, -3, -1]
    with uproot.open(tmp_path / "h.root") as file:
        np.testing.assert_allclose(file["hist"].values(flow=True).ravel(), cells[:, 1])
    assert "for each axis" in toys("hist", "data.root", "met:met", "--range", "0,1", status=2).stderr


def test_a_server_reads_no_table_from_its_own_disk(toys, serve):
    server = serve(toys.folder)
    text = f"tables: {{t: '{toys.folder}/own/tables/sf.root:folder/id'}}\nhistograms: {{h: 't(met, 0)'}}"
    for route, name in (("fill", "analysis"), ("count", "using"), ("fill.root", "analysis")):
        assert "names a file" in server.request(f"tags/{route}", status=400, **{name: text}).json()["message"]
    for name in ("analysis_path", "plots", "output"):
        assert "no parameter" in server.request("tags/fill", status=400, analysis=text, **{name: "x"}).json()["message"]
    big = "histograms: {h: {of: [met, met], bins: 2000, range: [0, 1]}}"
    assert "at most 1000000 bins" in server.request("tags/fill", status=400, analysis=big).json()["message"]
