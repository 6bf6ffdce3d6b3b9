"""examples/ttbar runs as its README says, and equals RDataFrame with Vary on every executor."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import BIN, ROOT, Program
from docs.test_manual import blocks

from bench.dask_cluster import Cluster
from bench.ttbar_bins import EXAMPLE, bins_of_peer, bins_of_skimdex, cross_sections, differences


def run_block(skimdex, number):
    script = blocks("examples/ttbar/README.md", "sh")[number].replace("100000", "20000")
    env = os.environ | skimdex.own_folders | {"PATH": f"{BIN}:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-ec", script], cwd=skimdex.folder, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def in_rdataframe(pyroot, *words):
    return bins_of_peer(pyroot(Path(__file__).with_name("ttbar_in_root.py"), ROOT / "bench/ttbar_analysis.h", *words))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("ttbar"))
    shutil.copytree(EXAMPLE, skimdex.folder, dirs_exist_ok=True)
    run_block(skimdex, 0)
    return skimdex


def test_every_bin_and_error_equals_rdataframes(example, pyroot, serve, tmp_path):
    assert sorted(path.name for path in example.folder.glob("plots/*")) == ["ht_4j1b.png", "mass_4j2b.png"]
    toys = example.folder / "toys"
    samples = cross_sections(toys)
    expected = in_rdataframe(
        pyroot, *(word for name, xsec in samples.items() for word in (name, toys / name / "*.root", xsec))
    )
    assert len(expected) == 2 * 13 * 6 and all(any(bins) for bins in expected.values())
    with Cluster(tmp_path / "dask", 2) as cluster:
        places = {
            "local": ["ttbar.skx"],
            "served": [f"{serve(example.folder).url}/ttbar"],
            "dask": ["ttbar.skx", "--scheduler", cluster.address],
        }
        for name, (dataset, *options) in places.items():
            table = example("fill", dataset, "analysis.yaml", "--format", "csv", *options).stdout
            assert differences(bins_of_skimdex(table), expected) == [], name


def test_it_runs_on_the_public_nanoaod(example, pyroot, data):
    source = data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    shutil.copy(source, example.folder)
    run_block(example, 1)
    found = bins_of_skimdex(example("fill", "cms.skx", "analysis.yaml", "--format", "csv").stdout)
    assert differences(found, in_rdataframe(pyroot, "ttbar", source, 729.84)) == []
    assert any(any(bins) for bins in found.values())
