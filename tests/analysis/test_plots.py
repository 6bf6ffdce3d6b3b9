"""Plots are whole pictures, with the texts that users gave."""

from xml.etree import ElementTree

import pytest
from analysis.toy_events import make_datasets
from conftest import Program

ANALYSIS = """
weight: gen if simulated else 1
regions: {low: met < 50, none: met < 0}
by: sample
histograms:
  pt: {of: Jet_pt, range: [0, 200], label: Jet momentum, unit: GeV, log: true}
  count: Sum$(Jet_pt > 30) + Sum$(Jet_pt > 60)
  map: [Jet_eta, Jet_phi]
title: Z → μμ & <b>$
legend: {tt: _top pairs}
"""


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("plots"))
    make_datasets(skimdex)
    (skimdex.folder / "a.yaml").write_text(ANALYSIS)
    return skimdex


def texts_in(path):
    return {
        "".join(element.itertext()).strip()
        for element in ElementTree.parse(path).iter()
        if element.tag.endswith("}text")
    }


def test_each_histogram_and_region_gets_a_stack_under_the_data(toys, tmp_path):
    toys("fill", "tags.skx", "a.yaml", "--plots", tmp_path / "plots", "--plot-format", "svg")
    names = {f"{name}_{region}.svg" for name in ("pt", "count", "map") for region in ("low", "none")}
    assert {path.name for path in (tmp_path / "plots").iterdir()} == names
    wanted = {
        "Data",
        "_top pairs",
        "wjets",
        "Data / sim.",
        "Jet momentum [GeV]",
        "Entries / 10 GeV",
        "Z → μμ & <b>$",
        "low",
    }
    assert wanted <= texts_in(tmp_path / "plots/pt_low.svg")
    assert "Sum$(Jet_pt > 30) + Sum$(Jet_pt > 60)" in texts_in(tmp_path / "plots/count_low.svg")
    assert {"Simulation", "Data", "Jet_eta", "Jet_phi"} <= texts_in(tmp_path / "plots/map_low.svg")
    assert (
        "exists"
        in toys("fill", "tags.skx", "a.yaml", "--plots", tmp_path / "plots", "--plot-format", "svg", status=2).stderr
    )


@pytest.mark.parametrize(
    ("expression", "name", "start"), [("met", "h.pdf", b"%PDF"), ("met:nJet", "h.png", b"\x89PNG")]
)
def test_hist_draws_the_same_for_one_histogram(toys, tmp_path, expression, name, start):
    toys("hist", "tags.skx", expression, "--stack", "--log", "-o", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    assert "for a picture" in toys("hist", "tags.skx", expression, "--log", status=2).stderr


def test_without_matplotlib_nothing_is_written(toys, tmp_path):
    result = toys("hist", "tags.skx", "met", "-o", tmp_path / "h.svg", env={"SKIMDEX_PYTHON": "/bin/false"}, status=1)
    assert "matplotlib" in result.stderr and list(tmp_path.iterdir()) == []


def test_a_server_lists_plots_and_gives_each(toys, serve):
    server, request = serve(toys.folder), {"analysis": "histograms: {met: , nJet: }", "plot_format": "png"}
    assert server.get("tags/plots", **request).json() == {"files": ["met.png", "nJet.png"]}
    assert server.get("tags/plots", file="met.png", **request).body.startswith(b"\x89PNG")
