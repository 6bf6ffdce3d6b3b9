"""Typed columns in Parquet, Arrow and ROOT files, and in Python, as pyarrow, uproot and DuckDB read them."""

import json

import awkward as ak
import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import skimdex as package
import uproot
from conftest import Program
from made_events import as_columns, assert_holds, columns_in, write_dataset

NANOAOD = "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
COLUMNS = ["event", "flag", "met", "nJet", "Jet_pt", "Muon_jetIdx[0]", "sample"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    skimdex = Program(tmp_path_factory.mktemp("tables"))
    return skimdex, write_dataset(skimdex, count=70_000)


@pytest.fixture
def dataset(made, monkeypatch):
    monkeypatch.setenv("SKIMDEX_CACHE", str(made[0].cache))
    return package.open(made[0].folder / "d.skx")


def table_of(events):
    """Returns COLUMNS."""
    arrays = [
        pa.array(events.event.to_numpy()),
        pa.array(events.flag.to_numpy()),
        pa.array(events.met.to_numpy()),
        pa.array(events.nJet.to_numpy()),
        pa.array(events.Jet_pt.tolist(), pa.list_(pa.float32())),
        pa.array(ak.firsts(events.Muon_jetIdx).tolist(), pa.int16()),
        pa.array([f"s{run}" for run in events.run.tolist()], pa.string()),
    ]
    return pa.table(arrays, names=COLUMNS)


def read_table(path):
    return pq.read_table(path) if path.suffix == ".parquet" else pa.ipc.open_file(path).read_all()


@pytest.mark.parametrize("cut", ["met > 60", "met < 0"])
@pytest.mark.parametrize(
    ("ending", "compression"), [("parquet", ""), ("parquet", "zlib:3"), ("arrow", ""), ("arrow", "lz4")]
)
def test_columns_keep_their_types_lists_and_nulls(made, tmp_path, ending, compression, cut):
    skimdex, events = made
    out, options = tmp_path / f"out.{ending}", ["--compression", compression] if compression else []
    skimdex("select", "d.skx", cut, "--columns", ",".join(COLUMNS), "-o", out, *options)
    assert read_table(out).equals(table_of(events[eval(cut, {"met": events.met})]))


@pytest.mark.parametrize("form", ["ttree", "rntuple"])
def test_a_root_file_has_counters_and_flags(made, tmp_path, form):
    skimdex, events = made
    defined = ("--define", "link=Muon_jetIdx[0]", "--define", "soft=Jet_pt[Jet_pt < 20]")
    skimdex(
        "select",
        "d.skx",
        "met > 90",
        "--columns",
        "event,Muon,link,soft",
        *defined,
        "--as",
        form,
        "-o",
        tmp_path / "o.root",
    )
    kept = events[events.met > 90]
    soft = kept.Jet_pt[kept.Jet_pt < 20]
    computed = {
        "link": ak.fill_none(ak.firsts(kept.Muon_jetIdx), np.int16(0)),
        "has_link": kept.nMuon > 0,
        "nsoft": ak.values_astype(ak.num(soft), np.int32),
        "soft": soft,
    }
    assert_holds(tmp_path / "o.root", as_columns(kept, "event", "nMuon", "Muon_pt", "Muon_jetIdx") | computed)


@pytest.mark.parametrize(("name", "tree"), [(NANOAOD, "Events"), ("root/tree_with_doubly_jagged.root", "t1")])
def test_public_files_go_to_parquet_whole(skimdex, data, name, tree):
    skimdex("select", data / name, "", "--columns", "*", "-o", "out.parquet")
    table, expected = pq.read_table(skimdex.folder / "out.parquet"), columns_in(data / name, tree)
    assert [name for name in expected if repr(table[name].to_pylist()) != repr(expected[name].tolist())] == []


def test_provenance_and_sums_of_weights_are_in_the_metadata(skimdex, data):
    skimdex("index", "d.skx", data / NANOAOD)
    skimdex("select", "d.skx", "nMuon >= 1", "--columns", "Muon_pt", "-o", "out.parquet")
    metadata = pq.read_schema(skimdex.folder / "out.parquet").metadata
    with uproot.open(data / NANOAOD) as file:
        sum_of_weights = pytest.approx(file["Events"]["genWeight"].array(library="np").sum(dtype=float))
    (step,) = (json.loads(text) for name, text in metadata.items() if name.startswith(b"skimdex/step-"))
    assert step["cut"] == "nMuon >= 1"
    assert [sample["sum_of_weights"] for sample in json.loads(metadata[b"skimdex/samples"])] == [sum_of_weights]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-o", "no.parquet", "--compression", "lzma"], "Parquet has no lzma"),
        (["-o", "no.parquet", "--as", "rntuple"], "only a ROOT file"),
        (["-o", "no.parquet", "--columns", "mte"], "met"),
        (["-o", "data/1.root", "--force"], "one of the files being read"),
    ],
)
def test_a_wrong_request_writes_nothing(made, options, cause):
    skimdex, _ = made
    assert cause in skimdex("select", "d.skx", "flag", *options, status=2).stderr
    assert not (skimdex.folder / "no.parquet").exists()


def test_python_gives_the_same_table_in_each_form(made, dataset):
    selection, expected = dataset.select("met > 10"), table_of(made[1][made[1].met > 10])
    assert selection.to_arrow(COLUMNS).equals(expected)
    batches = list(selection.batches(COLUMNS))
    assert pa.Table.from_batches(batches).equals(expected)

    records = selection.to_awkward(COLUMNS)
    types = ["uint64", "bool", "float32", "int32", "var * float32", "?int16", "string"]
    assert [str(records[name].type.content) for name in COLUMNS] == types
    assert records[::50].tolist() == expected.to_pylist()[::50]

    frame = selection.to_pandas(COLUMNS)
    assert [str(frame[name].dtype) for name in ("event", "met", "Muon_jetIdx[0]")] == [
        "uint64",
        "float32",
        "int16[pyarrow]",
    ]
    assert pa.Table.from_pandas(frame).cast(expected.schema).equals(expected)


def test_duckdb_takes_a_selection_and_a_pick(made, dataset):
    events = made[1]
    selection = dataset.select("met > 90")  # noqa: F841
    answer = duckdb.sql("SELECT count(*), sum(len(Jet_pt)), max(event) FROM selection WHERE flag").fetchone()
    kept = events[(events.met > 90) & events.flag]
    assert answer == (len(kept), ak.sum(kept.nJet), ak.max(kept.event))
    assert pa.table(dataset.pick([(2, 2**63 + 5)]))["met"].to_pylist() == [events.met[70_005]]


def test_a_stream_may_be_left_and_an_error_comes_first(dataset):
    assert next(dataset.select().batches("met")).num_rows > 0
    with pytest.raises(package.BadRequest, match="met"):
        dataset.select().batches("mte")


@pytest.mark.parametrize("part", [slice(3, 9), slice(None, None, -2), slice(5, 2), slice(-4, None), slice(900, 999)])
def test_jagged_takes_slices(made, dataset, part):
    column = dataset.select("run == 1 && entry < 20")["Jet_pt"]
    assert column[part].tolist() == made[1].Jet_pt[:20].tolist()[part]
