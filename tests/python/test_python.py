"""The Python package, judged by uproot and NumPy. It uses the stable ABI, so this Python imports it too."""

import inspect
import os
import signal
import socket
import subprocess
import threading
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import skimdex as sx
import uproot
from conftest import BIN, ROOT, write_events, write_table
from serving import content
from storage_servers import TOOLS

CUT = "HLT_IsoMu20 && nJet >= 2"


@pytest.fixture(autouse=True)
def own_folder(skimdex, monkeypatch):
    monkeypatch.chdir(skimdex.folder)
    monkeypatch.setenv("SKIMDEX_CACHE", str(skimdex.cache))


@pytest.fixture
def nano(data):
    source = data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
    report = sx.index("nano.skx", source, tags=["@default", "Muon_*"], define={"lead": "Max(Muon_pt)"})
    assert (report.version, report.files_read, report.skipped) == (1, 1, {})
    tree = uproot.open(source)["Events"]
    return sx.open("nano.skx"), tree, tree["HLT_IsoMu20"].array() & (tree["nJet"].array() >= 2)


@pytest.fixture
def small():
    for run in (1, 2, 3):
        write_events(Path(f"data/{run}.root"), run)
    sx.index("d.skx", Path("data").iterdir())
    return sx.open("d.skx")


def test_one_text_of_tags_may_have_commas(skimdex, data):
    sx.index("d.skx", data / "root/nanoAOD_2015_CMS_Open_Data_ttbar.root", tags="nJet,MET_pt")
    terms = skimdex.rows("explain", "d.skx", "nJet > 1 && MET_pt > 9 && MET_phi > 0")
    assert {row["term"] for row in terms if row["answered_from"] == "index"} == {"nJet > 1", "MET_pt > 9"}


def test_columns_are_those_of_uproot(nano):
    dataset, tree, passed = nano
    events = dataset.select(CUT)
    assert dataset.count(CUT) == len(events) == ak.sum(passed) > 0 and len(dataset) == tree.num_entries
    arrays = events.arrays(["Jet_*", "Muon_*", "MET_pt", "event", "HLT_IsoMu20"])
    assert len(arrays) > 50
    for name, array in arrays.items():
        assert array.tolist() == tree[name].array()[passed].tolist(), name
    assert [arrays[name].dtype for name in ("MET_pt", "event", "HLT_IsoMu20")] == [np.float64, np.int64, bool]
    jets = arrays["Jet_pt"]
    assert ak.unflatten(jets.values, jets.counts).tolist() == jets.tolist() and jets[-1].tolist() == jets.tolist()[-1]
    assert dataset.select()["lead"].tolist() == ak.max(tree["Muon_pt"].array(), axis=1).tolist()


def test_an_empty_selection_has_the_same_types(nano):
    events = nano[0].select("nJet > 1000")
    arrays = events.arrays(["MET_pt", "nJet", "Jet_pt", "file"])
    assert [arrays[name].dtype for name in ("MET_pt", "nJet", "file")] == [np.float64, np.int64, object]
    assert len(arrays["Jet_pt"]) == 0 and events.entries() == events.steps() == {}


def test_files_that_differ_give_exact_columns():
    large = np.array([5, 2**64 - 1], np.uint64)
    write_table(Path("a.root"), x=np.array([1, 2], np.int32), big=large[::-1] // 2**62, pt=ak.Array([[1.0], []]))
    write_table(Path("b.root"), x=np.array([0.5, 1.5]), big=large, only=np.array([7, 8]))
    arrays = sx.open("*.root").select().arrays(["x", "big", "only", "pt"])
    assert {name: array.tolist() for name, array in arrays.items()} == {
        "x": [1, 2, 0.5, 1.5],
        "big": [3, 0, 5, 2**64 - 1],
        "only": [None, None, 7, 8],
        "pt": [[1.0], [], [], []],
    }
    write_table(Path("c.root"), big=np.array([-1]))
    with pytest.raises(sx.Error, match="no integer type"):
        sx.open("*.root").select()["big"]


def test_entries_and_steps_lead_uproot_to_the_events(small):
    events = small.select("run != 2 && (met < 2 || met == 5 || met > 7)")
    files = [str(Path(f"data/{run}.root").resolve()) for run in (1, 3)]
    assert {file: entries.tolist() for file, entries in events.entries().items()} == dict.fromkeys(
        files, [0, 1, 5, 8, 9]
    )
    found = [
        uproot.open(file)[tree]["met"].array(entry_start=start, entry_stop=stop)
        for file, tree, steps in uproot._util.regularize_files(events.steps(), steps_allowed=True)
        for start, stop in steps
    ]
    assert len(found) == 6 and ak.concatenate(found).tolist() == events["met"].tolist()


@pytest.mark.parametrize("is_served", [False, True])
def test_steps_have_what_coffea_needs_to_keep_them(small, serve, is_served):
    """Its `preprocess` makes steps over all events unless `uuid` is the text of uproot's."""
    dataset = sx.open(f"{serve().url}/d") if is_served else small
    steps = dataset.select("met == 5").steps()
    assert len(steps) == 3
    for file, entry in steps.items():
        uuid = str(uproot.open(file).file.uuid)
        assert entry == {"object_path": "Events", "steps": [[5, 6]], "num_entries": 10, "uuid": uuid}


def test_entries_are_not_those_of_a_branch_of_that_name():
    write_table(Path("a.root"), entry=np.array([70, 80, 90]))
    assert [entries.tolist() for entries in sx.open("a.root").select("entry > 70").entries().values()] == [[1, 2]]


def test_hist_and_cutflow_are_those_of_numpy(nano):
    dataset, tree, passed = nano
    met, weights = (tree[name].array(library="np").astype(float) for name in ("MET_pt", "genWeight"))
    for options in ({"bins": 7, "range": (10, 80)}, {"bins": np.array([0, 20, 50, 300])}, {"bins": [5, 50]}):
        made = dataset.hist("MET_pt", CUT, weight="genWeight", **options)
        values, edges = np.histogram(met[passed], weights=weights[passed], **options)
        assert made.values == pytest.approx(values) and made.edges == pytest.approx(edges)
        assert made.entries.sum() + made.underflow.entries + made.overflow.entries == ak.sum(passed)
    flow = dataset.cutflow([CUT, "MET_pt > 40"], weight="genWeight")
    assert [(name, tally.entries) for name, tally in flow] == [
        ("all", len(met)),
        (CUT, ak.sum(passed)),
        ("MET_pt > 40", ak.sum(passed & (met > 40))),
    ]
    assert flow[1][1].weight == pytest.approx(weights[passed].sum())


def test_a_skim_is_that_of_the_command(skimdex, nano):
    report = nano[0].skim(CUT, Path("python.root"), branches="Muon_*")
    skimdex("skim", "nano.skx", CUT, "-o", "command.root", "--branches", "Muon_*")
    assert content("python.root") == content("command.root") and report.events == ak.sum(nano[2])
    with pytest.raises(sx.BadRequest, match="exists"):
        nano[0].skim(CUT, "python.root")
    assert nano[0].skim(CUT, "python.root", branches="Muon_*", force=True).events_from_cache == report.events


def test_masks_and_shards(nano):
    dataset, tree, _ = nano
    lumis = tree["luminosityBlock"].array(library="np")
    mask = {"1": [[lumis[0], lumis[0]]]}
    Path("mask.json").write_text(f'{{"1": [[{lumis[0]}, {lumis[0]}]]}}')
    assert dataset.count(mask=mask) == dataset.count(mask="mask.json") == np.sum(lumis == lumis[0]) < len(lumis)
    with pytest.warns(sx.SkimdexWarning, match="simulated"):
        assert dataset.count(mask={}) == 0
    assert dataset.count(data_mask={}) == len(lumis)
    assert sum(dataset.count(CUT, shard=(i, 3)) for i in range(3)) == dataset.count(CUT)


def test_pick_takes_ids_in_any_form(small):
    Path("ids.txt").write_text("1:4\n3:2\n")
    for ids in (["3:2", "1:4"], [(1, 4), (3, 2)], np.array([[1, 4], [3, 2]]), Path("ids.txt"), "@ids.txt"):
        assert small.pick(ids).arrays("run")["run"].tolist() == [1, 3]
    assert small.pick((2, 5))["met"].tolist() == small.pick("2:5")["met"].tolist() == [5]
    assert len(small.pick([])) == 0
    with pytest.warns(sx.SkimdexWarning, match="1 of the ids were not found: 9:9") as told:
        events = small.pick(["2:7", "9:9"])
    assert events.not_found == ["9:9"] and told[0].filename == __file__
    assert events.skim("one.root").events == 1 and uproot.open("one.root")["Events"]["met"].array().tolist() == [7]
    with pytest.raises(TypeError):
        small.pick(np.array([[1.0, 4.0]]))


def test_duplicates_and_descriptions(small):
    write_events(Path("again.root"), 2, events=2)
    Path("bad.root").write_text("no ROOT file")
    with pytest.warns(sx.SkimdexWarning, match="bad.root"):
        assert list(sx.index("d.skx", ["again.root", "bad.root"]).skipped.values()) == ["not a ROOT file"]
    with pytest.warns(sx.SkimdexWarning, match="is incomplete"):
        newer = sx.open("d.skx")
    assert newer.duplicates()["event"].tolist() == [0, 1, 0, 1] and len(small.duplicates()["event"]) == 0
    assert (newer.version, newer.tree, list(newer.files.values())) == (2, "Events", [10, 10, 10, 2])
    assert newer.columns["pt"] == "float[]" and len(newer.skipped) == 1


def test_a_served_dataset_gives_the_same(small, serve):
    served = sx.open(serve().url + "/d")
    for name, array in served.select("met > 6").arrays(["pt", "run"]).items():
        assert array.tolist() == small.select("met > 6")[name].tolist() != []


def test_errors_name_their_cause(small):
    with pytest.raises(ValueError, match="did you mean met") as raised:
        small.count("mett > 1")
    assert raised.value.code == "bad_request"
    for call in (lambda: small.count(shard=(3, 3)), lambda: small.hist("met", bins=0), lambda: small.select()["*"]):
        with pytest.raises(ValueError):
            call()
    Path("data/2.root").unlink()
    with pytest.raises(sx.Error, match="2.root") as raised:
        small.skim("", "s.root")
    assert raised.value.code == "source_changed"


def test_other_threads_run_and_ctrl_c_works_while_a_verb_waits():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        held = []

        def interrupt():
            held.append(silent.accept()[0])
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt).start()
        with pytest.raises(KeyboardInterrupt):
            sx.index("d.skx", f"http://127.0.0.1:{silent.getsockname()[1]}/a.root")
        held[0].close()
    assert not Path("d.skx").exists()


def test_it_loads_neither_root_nor_dask(small):
    script = (
        "import sys, skimdex; assert skimdex.open('d.skx').skim('met > 8', 's.root').events == 3;"
        "assert not {'ROOT', 'distributed'} & set(sys.modules); assert 'libCore' not in open('/proc/self/maps').read()"
    )
    subprocess.run([TOOLS / "bin/python", "-c", script], check=True)


def test_all_that_is_public_has_a_docstring():
    public = [getattr(sx, name) for name in ("index", "open")]
    public += [
        one for kind in (sx.Dataset, sx.Selection, sx.Jagged) for name, one in vars(kind).items() if name[0] != "_"
    ]
    assert len(public) > 20 and [one for one in public if not inspect.getdoc(one)] == []


def test_pyroot_gets_chains_and_frames(skimdex, small, pyroot):
    for run in (1, 2, 3):
        write_table(Path(f"friends/{run}.root"), score=np.arange(10.0) * run)
    sx.index("friends.skx", "data", friends="ml:Events=friends/*.root")
    skimdex("sample", "ntuple", "--kind", "tags", "--events", 1000, "--files", 2, "--rntuple")
    assert pyroot(ROOT / "tests/python/use_from_pyroot.py") == "done\n"


@pytest.mark.parametrize("form", ["program", "macro"])
def test_the_example_for_root_runs(nano, form):
    _, tree, _ = nano
    macro = [TOOLS / "bin/root", "-l", "-b", "-q", f'{ROOT}/docs/root_example.cpp("nano.skx")']
    paths = {"ROOT_INCLUDE_PATH": str(ROOT / "include"), "LD_LIBRARY_PATH": str(BIN.parent / "lib")}
    command = macro if form == "macro" else [BIN / "root_example", "nano.skx"]
    result = subprocess.run(command, env=os.environ | paths, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    met = tree["MET_pt"].array()[tree["HLT_IsoMu20"].array() & (tree["nJet"].array() >= 4)]
    for name, line in zip(("chain", "frame"), result.stdout.splitlines()[-2:], strict=True):
        assert line.split()[:2] == [name, str(len(met))] and float(line.split()[2]) == pytest.approx(ak.sum(met), 1e-4)


def test_an_installation_works_outside_the_checkout():
    subprocess.run([TOOLS / "bin/python", ROOT / "tools/check_installs.py", "cmake"], check=True)
