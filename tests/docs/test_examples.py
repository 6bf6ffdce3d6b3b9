"""The examples on the manual's topic pages run as they stand, with places on loopback in place of theirs."""

import json
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest
import uproot
from conftest import BIN, ROOT, Program
from storage_servers import JUDGES, TOOLS, Authority, Web, Xrootd
from test_manual import blocks

from bench.dask_cluster import Cluster
from bench.mine import Mine

FOREIGN_PLACE = r"(?!s3:)\b\w+://(?!127\.0\.0\.1:|localhost:)|[ '](/data|/var|/archive|~)/"


@dataclass
class Reader:
    """Types examples into a folder that has data/ and its dataset ttbar.skx."""

    skimdex: Program

    def text(self, page, language, number=0, changes=None):
        text = blocks(f"docs/{page}.md", language)[number].replace("\\\n", "")
        for old, new in (changes or {}).items():
            assert old in text, old
            text = text.replace(old, str(new))
        return text

    def run(self, program, text, env=None):
        assert not re.search(FOREIGN_PLACE, text), text
        variables = {"PATH": f"{BIN}:{JUDGES}:{TOOLS}/bin:/usr/bin:/bin", "SKIMDEX_CACHE": str(self.skimdex.cache)}
        options = {"cwd": self.skimdex.folder, "env": os.environ | variables | (env or {}), "timeout": 600}
        result = subprocess.run([*program, "-c", text], input="", capture_output=True, text=True, **options)
        assert result.returncode == 0, text + result.stderr
        return result.stdout

    def shell(self, page, number=0, changes=None, env=None):
        return self.run(["bash", "-e"], self.text(page, "sh", number, changes), env)

    def python(self, page, before, after):
        return self.run([TOOLS / "bin/python"], f"{before}\n{self.text(page, 'python')}\n{after}")

    def save(self, name, text):
        (self.skimdex.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.skimdex.folder / name).write_text(text)

    def events_in(self, name):
        with uproot.open(self.skimdex.folder / name) as file:
            return file["Events"].num_entries


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("generated"))
    skimdex("sample", "data", "--events", 600, "--files", 2)
    return skimdex.folder / "data"


@pytest.fixture
def reader(skimdex, generated, tmp_path):
    shutil.copytree(generated, tmp_path / "data")
    skimdex("index", "ttbar.skx", "data")
    return Reader(skimdex)


def test_sample_commands_and_cache(reader, skimdex, tmp_path):
    assert int(reader.shell("commands").split("event,MET_pt")[0].split()[-1]) == skimdex.count("data", "nJet >= 4")
    reader.shell("commands", 1)
    reader.shell("cache")
    assert reader.events_in("tight.root") == skimdex.count("data", "nMuon >= 2 && Muon_pt[0] > 40") > 0
    shutil.rmtree(tmp_path / "data")
    assert int(reader.shell("sample").split()[-1]) == pytest.approx(50_000 * np.exp(-100 / 30), rel=0.1)


def test_cuts_and_reading(reader, skimdex):
    counts = [int(count) for count in (reader.shell("cuts") + reader.shell("pasted-cuts")).split()]
    assert len(counts) == 8 and all(0 < count < 600 for count in counts)
    assert counts[-1] == skimdex.count("data", "nJet in [4, 5]")
    assert "Muon_pt" in reader.shell("reading")


def test_skims(reader, skimdex):
    printed = reader.run(["bash", "-e"], "".join(blocks("docs/skims.md", "sh")), {"JOB": "0"})
    assert "HLT_IsoMu20 && nJet >= 4" in printed and reader.events_in("one.root") == 1
    outputs = ("slim.root", "skims/dimuon.root", "dimuon")
    assert {skimdex.count(output) for output in outputs} == {skimdex.count("data", "nMuon >= 2")}
    assert skimdex.count("shards") == skimdex.count("data", "nMuon >= 2 && event <= 30")


def test_api(reader, skimdex):
    reader.save("main.cpp", reader.text("api", "cpp"))
    library = ROOT / "build/release/lib"
    script = f"c++ -std=c++20 -I {ROOT}/include main.cpp -L {library} -Wl,-rpath,{library} -lskimdex && ./a.out"
    assert int(reader.run(["bash", "-e"], script)) == skimdex.count("data", "HLT_IsoMu20 && nJet >= 4")
    assert reader.events_in("dimuon.root") == skimdex.count("data", "nMuon >= 2")


def test_streams_and_tables(reader, skimdex, tmp_path):
    reader.save("write.yaml", reader.text("streams", "yaml"))
    reader.save("read.yaml", "{source: {stream: busy.skxs}, processors: [{write: busy.jsonl}]}")
    for pipeline in ("write.yaml", "read.yaml"):
        skimdex("run", pipeline)
    assert len((tmp_path / "busy.jsonl").read_text().splitlines()) == skimdex.count("data", "nJet >= 8") > 0
    reader.save("rules.yaml", reader.text("rules", "yaml"))
    reader.save("export.csv", "time,type,card,balance\n2026-03-04,payment,7,3\n")
    reader.save("march.csv", "Booked,type,card,balance\n04/03/2026,payment,8,2\n")
    subprocess.run(["gzip", tmp_path / "export.csv"], check=True)
    printed = reader.shell("tables")
    assert "card 7 is down to 3" in printed and "2026-03-03T23:00:00Z" in printed


def test_outputs(reader, skimdex):
    reader.shell("outputs")
    assert {reader.events_in(f"{name}.root") for name in ("slim", "thin", "new")} == {
        skimdex.count("data", "nJet >= 4")
    }


def test_objects(reader, skimdex):
    pairs, near_z = map(int, reader.shell("objects").split())
    assert pairs >= near_z > 0


def test_analysis(reader, skimdex, tmp_path):
    (tmp_path / "ttbar").mkdir()
    (tmp_path / "data/wide_0001.root").rename(tmp_path / "ttbar/wide_0001.root")
    with uproot.recreate(tmp_path / "sf.root") as file:
        file["id"] = np.full((2, 2), 0.9), np.array([0.0, 50, 500]), np.array([-3.0, 0, 3])
    reader.save("analysis.yaml", reader.text("analysis", "yaml"))
    reader.shell("analysis")
    assert len(list(tmp_path.glob("plots/*.pdf"))) == 3
    assert float(reader.python("analysis", "import skimdex", "print(ht.values.sum())")) > 0


def test_bookkeeping(reader, tmp_path):
    for name in ("data", "mc", "prompt", "rereco"):
        shutil.copytree(tmp_path / "ttbar.skx", tmp_path / f"{name}.skx")
    reader.save("odd.txt", "1:1:3\n1:1:7\n")
    reader.save("golden.json", '{"1": [[1, 1]]}')
    reader.shell("bookkeeping")
    assert reader.events_in("odd.root") == 2


def test_samples(reader, tmp_path):
    (tmp_path / "ttbar").mkdir()
    (tmp_path / "data/wide_0001.root").rename(tmp_path / "ttbar/wide_0001.root")
    reader.save("golden.json", '{"1": [[1, 1]]}')
    reader.shell("samples")
    assert sorted(path.stem for path in tmp_path.glob("dimuon/*.root")) == ["data", "ttbar"]


def test_friends(skimdex, tmp_path):
    trees = {"Events": {"nJet": np.arange(10)}, "Truth": {"top": np.ones(10)}}
    for name, own in {"data/a.root": trees, "scores/a.root": {"Scores": {"dnn": np.linspace(0, 1.8, 10)}}}.items():
        (tmp_path / name).parent.mkdir()
        with uproot.recreate(tmp_path / name) as file:
            for tree, columns in own.items():
                file.mktree(tree, {key: values.dtype for key, values in columns.items()}).extend(columns)
    assert Reader(skimdex).shell("friends") == "5\n"


def test_upkeep(reader, skimdex, tmp_path):
    (tmp_path / "data/wide_0001.root").rename(tmp_path / "data/run17_1.root")
    shutil.copytree(tmp_path / "data", tmp_path / "archive")
    reader.shell("upkeep", changes={"/data/reco": "data", "/archive/reco": "archive", " --watch": ""})
    assert skimdex.count("reco.skx") == 300


def test_experiments(skimdex, data, tmp_path):
    reader = Reader(skimdex)
    (tmp_path / "dst").mkdir()
    shutil.copy(data / "root/test_full_mc_evt_1.dst", tmp_path / "dst")
    reader.shell("experiments", changes={"/data/dst": "dst"})
    assert int(reader.shell("experiments", 1)) > 0
    skimdex("index", "ttbar.skx", data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root")
    skimdex("index", "zjets.skx", data / "root/uproot-issue-798.root")
    assert int(reader.shell("experiments", 2, {"Muon_tightId": "!Muon_tightId"})) > 0  # This file has no tight muon.
    assert int(reader.shell("experiments", 3)) > 0


def test_packs_and_logs(reader, skimdex, tmp_path):
    line = "2026-01-05T09:00:00 ERROR Timeout\n"
    for name, text in {"jobs/7/out.log": line, "jobs/8.csv": "n\n8\n", "daq.log": line, "old/1": line}.items():
        reader.save(name, text)
    subprocess.run(["gzip", tmp_path / "old/1"], check=True)
    assert line in reader.shell("packs")
    assert '"n":8' in reader.shell("packs", 2).replace(" ", "")
    assert "Timeout" in reader.shell("logs", changes={"/var/log/daq": "jobs"})
    skimdex("pack", "add", "store", "data")
    reader.shell("packs", 1)
    assert skimdex.count("d.skx") == 600


def test_pipelines_and_rules(reader, skimdex, tmp_path):
    reader.save("pipeline.yaml", reader.text("pipelines", "yaml"))
    skimdex("run", "pipeline.yaml")
    assert 0 < reader.events_in("busy.root") < skimdex.count("ttbar.skx", "HLT_IsoMu20 && Sum$(Jet_pt) > 300") / 5
    reader.save("rules.yaml", reader.text("rules", "yaml"))
    reader.save("events.jsonl", '{"time": "2026-03-04", "type": "payment", "card": 7, "balance": 3}\n')
    assert "card 7 is down to 3" in reader.shell("rules", changes={"skimdex rules run rules.yaml mqtt://": "# "})


def test_served_rules(reader, skimdex, serve, broker, tmp_path):
    reader.save("rules.yaml", reader.text("rules", "yaml"))
    reader.save("events.jsonl", '{"type": "payment", "card": 7, "balance": 3}\n')
    token = skimdex("token", "add", "tokens.txt", "alice").stdout.strip()
    changes = {"datasets": ".", "alerts.example": "127.0.0.1", "mqtt://broker": broker.url}
    start, *requests = reader.text("rules", "sh", 1, changes).splitlines()
    server = serve(*shlex.split(start)[2:])
    script = "\n".join(requests).replace("http://127.0.0.1:8642", server.url).replace("curl", "curl --fail")
    reader.run(["bash", "-e"], script, {"TOKEN": token})
    assert (
        b"card 7 is down to 3" in server.get("/api/v1/rules/firings", headers={"Authorization": f"Bearer {token}"}).body
    )


def test_remote_and_routes(reader, skimdex, serve):
    url = serve().url
    changes = {"https://lab.example:8642": url, "skx_…": ""}
    assert int(reader.shell("remote", changes=changes)) == skimdex.count("ttbar.skx", "nJet >= 4")
    in_root = """version=1")' -b -q -e 'cout << Events->GetEntries() << endl; exit(0);'"""
    printed = reader.shell("routes", changes={"http://127.0.0.1:8642": url, "version=3\")'": in_root})
    assert reader.events_in("out.root") == reader.events_in("many-jets.root") == int(printed.split()[-1])
    assert reader.events_in("out.root") == skimdex.count("data", "nJet >= 8") > 0


def test_storage(reader, skimdex, s3, tmp_path, tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("authority"))
    s3.upload(tmp_path / "data", "data/examples/nano")
    shutil.rmtree(tmp_path / "ttbar.skx")
    with Xrootd() as grid, Web(tmp_path / "data", authority) as web:
        shutil.copytree(tmp_path / "data", grid.files / "cms")
        changes = {
            "s3://physics": "s3://data/examples",
            "root://eospublic.cern.ch//eos/opendata/cms/some/folder": f"{grid.url}//store/cms",
            "https://example.org/data/one.root": f"{web.url}/wide_0000.root",
        }
        printed = reader.shell("storage", changes=changes, env=s3.env | {"X509_CERT_DIR": str(authority.trusted)})
    assert int(printed) == skimdex.count("data/wide_0000.root", "nMuon >= 2")


def test_dask(reader, skimdex, tmp_path):
    shutil.rmtree(tmp_path / "ttbar.skx")
    reader.save("files.txt", "data/wide_0000.root\ndata/wide_0001.root\n")
    with Cluster(tmp_path / "dask", 1) as cluster:
        reader.shell("dask", changes={"tcp://head:8786": cluster.address, "scheduler.json": cluster.file})
        reader.python("dask", f"import distributed, skimdex; cluster = '{cluster.address}'", "")
    assert reader.events_in("dimuon.root") == skimdex.count("data", "nMuon >= 2") > 0


def test_seismic_files(skimdex, data, tmp_path):
    reader = Reader(skimdex)
    copies = {"a.sac": "UH1.SHZ.le.sac", "b.sac": "UH2.SHZ.be.sac", "uh.mseed": "UH123.SHZ.steim2.mseed"}
    for name, source in copies.items():
        shutil.copy(data / "seismic" / source, tmp_path / name)
    reader.shell("seismic", changes={"skimdex seismic tdoa mine.raw": "# "})
    assert reader.events_in("tremors.root") > 0
    inputs = "import numpy, obspy; stream = obspy.read('uh.mseed'); matrix = numpy.eye(2, 30_000, 9)"
    assert float(reader.python("seismic", inputs, "print(lags['lag_s'][0])")) == pytest.approx(1e-6, abs=1e-8)


def test_a_mine_from_its_samples_to_its_speeds(skimdex, tmp_path):
    reader, chance = Reader(skimdex), np.random.default_rng(2)
    mine, source = Mine(chance.uniform(0, 100, (100, 3))), np.array([30, 50, 60])
    mine.record({0.1: source}, 0.2, 1e6, 5000, 1).tofile(tmp_path / "mine.raw")
    mine.write_sensors(tmp_path / "sensors.csv")
    reader.save("shots.csv", "event,x_m,y_m,z_m\n1,30,50,60\n")
    reader.run(["bash", "-e"], reader.text("seismic", "sh").splitlines()[-1])
    last = reader.shell("locating", changes={"--model model.csv": "--model model.csv --format jsonl"}).splitlines()[-1]
    assert [json.loads(last)[axis] for axis in ("x_m", "y_m", "z_m")] == pytest.approx(source, abs=0.5)
