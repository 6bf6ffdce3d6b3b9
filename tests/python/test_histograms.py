"""Python's histograms go into Scikit-HEP's libraries as they are, and selections can be narrowed."""

import pytest
from analysis.toy_events import make_datasets
from conftest import Program, run_python

START = """
import pickle, warnings
import hist, matplotlib, mplhep, numpy as np, pytest, uhi.typing.plottable, uproot
import skimdex
matplotlib.use("agg")
warnings.simplefilter("ignore", skimdex.SkimdexWarning)
dataset = skimdex.open("tags.skx")
met = uproot.concatenate("*.root:Events", ["met", "nJet", "HLT"], library="np")
"""


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("histograms"))
    make_datasets(skimdex)
    return lambda script: run_python(skimdex, START + script)


def test_hist_and_mplhep_take_a_histogram(python):
    python("""
h = dataset.hist("met", bins=10, range=(10, 110), weight="nJet")
own = hist.Hist.new.Reg(10, 10, 110).Weight().fill(met["met"], weight=met["nJet"])
assert isinstance(h, uhi.typing.plottable.PlottableHistogram)
assert np.array_equal(hist.Hist(h).view(flow=True), own.view(flow=True)) and hist.Hist(h).axes[0].label == "met"
assert np.array_equal(h.values, own.values()) and np.allclose(h.counts(), own.values() ** 2 / own.variances())
assert type(h.values()) is np.ndarray and type(h.values * 2) is np.ndarray and type(h.values.sum()) is np.float64
assert np.array_equal(mplhep.histplot(h, flow="none")[0].stairs.get_data().values, own.values())
mplhep.histplot([h, 2 * h], stack=True, histtype="fill")

flat = dataset.hist("nJet:met", bins=[[0, 20, 90], 5], range=[None, (0, 5)])
both = hist.Hist.new.Var([0, 20, 90]).Reg(5, 0, 5).Weight().fill(met["met"], met["nJet"])
assert np.array_equal(hist.Hist(flat).view(flow=True), both.view(flow=True))
assert np.array_equal(flat.project(1).values(flow=True), both.project(1).values(flow=True))
assert np.array_equal(flat.project(1, 0).values, both.values().T)
assert np.array_equal(mplhep.hist2dplot(flat, flow=None).pcolormesh.get_array(), both.values().T)
matplotlib.pyplot.figure()
assert np.array_equal(h.plot(log=True, label="own").patches[0].get_data().values, own.values())
matplotlib.pyplot.figure()
assert flat.plot().get_ylabel() == "nJet"
""")


def test_histograms_add_and_scale(python):
    python("""
parts = dataset.hist("met", bins=4, range=(10, 90), by="sample")
whole = dataset.hist("met", bins=4, range=(10, 90))
total = pickle.loads(pickle.dumps(sum(parts.values())))
assert np.array_equal(total.values(flow=True), whole.values(flow=True)) and total.overflow == whole.overflow
rest = (np.float64(3) * whole - parts["tt"]) / 2
assert np.allclose(rest.values, (3 * whole.values - parts["tt"].values) / 2)
assert np.allclose(rest.variances, (9 * whole.variances + parts["tt"].variances) / 4)
with pytest.raises(skimdex.BadRequest, match="same edges"):
    whole + dataset.hist("met", bins=5, range=(10, 90))
with pytest.raises(TypeError):
    whole * whole
""")


def test_a_selection_is_narrowed_and_histogrammed(python):
    python("""
events = dataset.select("return HLT;").select("met > 30")
chosen = met["HLT"] & (met["met"] > 30)
assert len(events) == chosen.sum() and events.count("nJet > 2") == (chosen & (met["nJet"] > 2)).sum()
assert np.array_equal(events.hist("nJet", bins=[0, 2, 99]).values, np.histogram(met["nJet"][chosen], [0, 2, 99])[0])
two = dataset.select("Jet_pt > 100").select("Jet_eta > 2")
assert len(two) == dataset.count("Any(Jet_pt > 100) && Any(Jet_eta > 2)") > dataset.count("Jet_pt > 100 && Jet_eta > 2")
assert dataset.select("HLT", shard=(0, 3)).count("met > 30") == dataset.count("HLT && met > 30", shard=(0, 3))
picked = dataset.pick([3, 4, 20005, 40009])
assert picked.select("event > 3")["event"].tolist() == [4, 20005, 40009] and picked.sum("event") == 60021
""")


def test_an_analysis_may_be_a_dict_with_a_histogram_as_a_table(python):
    python("""
table = hist.Hist.new.Var([0, 50, 100]).Weight()
table[...] = np.array([[2, 0.25], [3, 1]])
analysis = {
    "tables": {"sf": table},
    "weight": "sf(met) + sf.error(met) if simulated else 1",
    "regions": {"high": ["HLT", "met > 50"]},
    "by": "sample",
    "histograms": {"met": {"bins": np.array([0, 50, 1000])}},
    "legend": {"tt": "Top"},
}
filled = dataset.fill(analysis)
counts = dataset.count("HLT && met > 50", by="sample")
assert filled["met", "high", "nominal", "tt"].values.tolist() == [0, 4 * counts["tt"]]
assert filled.histogram("met", simulated=True).values[1] == 4 * (counts["tt"] + counts["wjets"])
assert filled.cutflow(sample="data")[-1] == ("met > 50", skimdex.Tally(*[counts["data"]] * 3))
with pytest.raises(skimdex.BadRequest, match="add data to simulation"):
    filled.histogram("met")
with pytest.raises(skimdex.BadRequest, match="there are high"):
    filled.histogram("met", "low")
upper, lower = filled.plot("met").axes
assert [text.get_text() for text in upper.get_legend().get_texts()] == ["Data", "Top", "wjets", "Stat. error"]
assert upper.patches[1].get_data().values[1] == 4 * (counts["tt"] + counts["wjets"])
assert lower.containers[0][0].get_ydata()[0] == pytest.approx(counts["data"] / 4 / (counts["tt"] + counts["wjets"]))
named = pickle.loads(pickle.dumps(skimdex.open("tags.skx", using=analysis)))
assert named.sum("sf(met)", "high") == 3 * sum(counts.values())
""")
