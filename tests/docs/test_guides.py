"""The worked analysis, the reference of functions and the page for newcomers give what they say."""

import json
import math
import os
import re
import shutil
import subprocess

import awkward as ak
import numpy as np
import pandas
import pytest
import uproot
from conftest import BIN, ROOT, run_python, write_table
from docs.test_manual import blocks


def rows_of(page):
    lines = (ROOT / page).read_text().splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("| ")]


def run_commands(skimdex, page):
    env = os.environ | skimdex.own_folders | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    script = "".join(blocks(page, "sh"))
    result = subprocess.run(["bash", "-ec", script], cwd=skimdex.folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def masses_of_best_pairs(path):
    muons = uproot.open(path)["Events"].arrays(filter_name="Muon_*", how="zip").Muon
    muons = ak.values_astype(muons, np.float64)
    a, b = ak.unzip(ak.combinations(muons[(muons.pt > 20) & (abs(muons.eta) < 2.4)], 2))
    energy = sum(np.hypot(m.pt * np.cosh(m.eta), m.mass) for m in (a, b))
    momentum = [
        sum(m.pt * part(m[angle]) for m in (a, b))
        for part, angle in ((np.cos, "phi"), (np.sin, "phi"), (np.sinh, "eta"))
    ]
    masses = np.sqrt(energy**2 - sum(part**2 for part in momentum))[a.charge != b.charge]
    masses = masses[ak.num(masses) > 0]
    return ak.flatten(masses[ak.argmin(abs(masses - 91.2), axis=1, keepdims=True)]).to_numpy()


def test_the_z_peak_is_what_awkward_finds(skimdex, tmp_path):
    shutil.copytree(ROOT / "examples/z_peak", tmp_path, dirs_exist_ok=True)
    assert "".join(blocks("docs/z-peak.md", "yaml")) == (tmp_path / "analysis.yaml").read_text()
    run_commands(skimdex, "docs/z-peak.md")
    assert "dy" in run_python(skimdex, blocks("docs/z-peak.md", "python")[0])
    table = pandas.read_parquet(tmp_path / "z.parquet")
    for sample, weight in (("data", 1), ("dy", 2000 * 20 / 100_000), ("top", 500 * 20 / 40_000)):
        masses = masses_of_best_pairs(tmp_path / f"toys/{sample}.root")
        bins = uproot.open(tmp_path / "histograms.root")[f"mass_dimuon_{sample}_nominal"].values()
        assert bins == pytest.approx(weight * np.histogram(masses, 60, (60, 120))[0])
        assert table[table["sample"] == sample]["Z.mass"].tolist() == pytest.approx(masses[abs(masses - 91) < 10])
    assert sorted(path.name for path in tmp_path.glob("plots/*")) == ["mass_dimuon.png", "pt_dimuon.png"]


def test_each_example_of_a_function_gives_its_result(skimdex, tmp_path):
    muons = {"pt": [30.0, 40], "eta": [0.0, 0], "phi": [0, math.pi / 2], "mass": [0.0, 0], "charge": [1, -1]}
    columns = {f"Muon_{name}": ak.Array([values]) for name, values in muons.items()}
    write_table(tmp_path / "a.root", x=np.array([2.5]), v=ak.Array([[3, 1, 2]]), **columns)
    examples = [
        (row[2].strip("`"), json.loads(row[3]))
        for row in rows_of("docs/functions.md")
        if row[3:] and row[3] != "Result"
    ]
    definitions = [f"--define=e{number}={text}" for number, (text, _) in enumerate(examples)]
    [row] = skimdex.rows("select", "a.root", *definitions, "--columns", ",".join(f"e{i}" for i in range(len(examples))))
    assert len(examples) > 80
    for (text, result), found in zip(examples, row.values(), strict=True):
        assert found == pytest.approx(result, rel=3e-3), text


def test_the_reference_has_every_function_of_the_source():
    sources = ("calls", "functions", "bind/builtins", "bind/python_functions")
    tables = "".join((ROOT / f"src/expr/{name}.cpp").read_text() for name in sources)
    names = set(re.findall(r'(?:\{|SKIMDEX_[A-Z]+\(|>\()"\.?([\w$]+)",', tables))
    names |= set(re.findall(r"SKIMDEX_(?:UNARY|BINARY|TEST)\((\w+)\),", tables))
    listed = set(re.findall(r"`(?:\w\.)?([\w$]+)", " ".join(row[0] for row in rows_of("docs/functions.md"))))
    assert len(names) > 150 and names - listed - {"std::"} == set()


def test_the_examples_for_newcomers_run(skimdex):
    skimdex("sample", "data", "--events", 400, "--files", 2)
    run_commands(skimdex, "docs/switching.md")
    calls = [row[1].strip("`") for row in rows_of("docs/switching.md") if row[1].startswith("`")]
    assert len(calls) > 25
    run_python(skimdex, "\n".join(["import skimdex", "d = skimdex.open('data/*.root')", *calls]))
