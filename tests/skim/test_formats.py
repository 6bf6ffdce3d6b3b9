"""Skims in the other format, with another compression, and of whole baskets and pages."""

import re
import shutil
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import uproot
from conftest import FAULTY, Program, run_python
from made_events import as_columns, assert_holds, columns_in, exact, write_dataset
from skim.test_skim import PUBLIC

NANOAOD = "root/nanoAOD_2015_CMS_Open_Data_ttbar.root"
READ_IN_ROOT = Path(__file__).parent.parent / "support/read_in_root.py"
FORMATS = ["ttree", "rntuple"]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The program, and the events of its files ttree.root and rntuple.root, which are large enough for long runs."""
    skimdex = Program(tmp_path_factory.mktemp("formats"))
    events = write_dataset(skimdex, runs=(1,), count=150_000)
    shutil.copy(skimdex.folder / "data/1.root", skimdex.folder / "ttree.root")
    skimdex("skim", "ttree.root", "", "--as", "rntuple", "-o", "rntuple.root")
    return skimdex, events


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.root"


def class_of(path, tree="Events"):
    with uproot.open(path) as file:
        return file.classname_of(tree)


def baskets_of(path, branch):
    """Returns the compressed bytes of each basket, without its key."""
    with uproot.open(path) as file:
        own, content = file["Events"][branch], path.read_bytes()
        keys = [own.basket_key(number) for number in range(own.num_baskets)]
        return [content[key.fSeekKey + key.fKeylen : key.fSeekKey + key.fNbytes] for key in keys]


def test_the_public_nanoaod_goes_to_rntuple_and_back(skimdex, data, pyroot):
    source, there, back = data / NANOAOD, skimdex.folder / "there.root", skimdex.folder / "back.root"
    skimdex("skim", source, "", "--as", "rntuple", "-o", there)
    skimdex("skim", there, "", "--as", "ttree", "-o", back)
    assert (class_of(there), class_of(back)) == ("ROOT::RNTuple", "TTree")
    expected = columns_in(source)
    assert len(expected) == 947
    for path in (there, back):
        assert_holds(path, expected)
        assert pyroot(READ_IN_ROOT, "columns", path, source).strip() == "[]"
    with uproot.open(source) as first, uproot.open(back) as last:
        assert last["Events"].typenames() == first["Events"].typenames()


@pytest.mark.parametrize(
    ("name", "tree", "target"),
    [
        ("tree_with_doubly_jagged.root", "t1", "rntuple"),
        ("uproot-HZZ.root", "events", "rntuple"),
        ("uproot-Zmumu.root", "events", "rntuple"),
        ("ntpl001_staff_rntuple_v1-0-0-0.root", "Staff", "ttree"),
        ("test_extension_columns_rntuple_v1-0-0-0.root", "ntuple", "ttree"),
    ],
)
def test_public_files_keep_their_values_both_ways(skimdex, data, out, name, tree, target):
    source, back = data / "root" / name, skimdex.folder / "back.root"
    skimdex("skim", source, "", "--as", target, "-o", out)
    skimdex("skim", out, "", "--as", FORMATS[1 - FORMATS.index(target)], "-o", back)
    for path in (out, back):
        assert_holds(path, columns_in(source, tree), tree)


def test_what_cannot_be_converted_is_refused_by_name(skimdex, data, out):
    source = data / "root/uproot-mc10events.root"
    said = skimdex("skim", source, "", "--as", "rntuple", "-o", out, status=1).stderr
    assert "Info.triggerBits cannot be converted" in said and "--branches '!Info.triggerBits'" in said
    assert not out.exists()


@pytest.mark.parametrize(
    "name", ["treemaker.root", "uproot-stl_containers.root", "uproot-small-evnt-tree-nosplit.root"]
)
def test_objects_and_containers_convert_to_their_columns(skimdex, data, out, name):
    source, tree = data / "root" / name, PUBLIC[name][0]
    skimdex("skim", source, "", "--tree", tree, "--as", "rntuple", "-o", out)

    def values_in(path):
        rows = skimdex.rows("select", path, "", "--tree", tree, "--columns", "*")
        return [{re.sub(r"\W", "_", column): value for column, value in row.items()} for row in rows]

    converted, expected = values_in(out), values_in(source)
    assert len(expected[0]) >= 40
    assert [{column: row[column] for column in expected[0]} for row in converted] == expected


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize(
    ("compression", "mark"), [("zstd:5", b"ZS"), ("lz4", b"L4"), ("lzma:1", b"XZ"), ("none", None)]
)
def test_another_compression_holds_for_every_basket(made, out, source, compression, mark):
    skimdex, events = made
    skimdex("skim", f"{source}.root", "entry < 20000", "--compression", compression, "-o", out)
    assert_holds(out, as_columns(events[:20000]))
    if source == "ttree" and mark:
        assert {basket[:2] for basket in baskets_of(out, "nJet")} == {mark}
    if not mark:
        assert out.stat().st_size > 4 * 4 * ak.sum(events.nJet[:20000])


@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("options", [[], ["--branches", "Jet_*"]], ids=["all", "jets"])
@pytest.mark.parametrize("cut", ["entry >= 0", "(entry != 70500) & (entry > 1234)", "(entry < 90000) | (met > 99)"])
def test_long_runs_of_events_read_back_equal(made, out, pyroot, source, cut, options):
    skimdex, events = made
    skimdex("skim", f"{source}.root", cut.replace("&", "&&").replace("|", "||"), "-o", out, *options)
    kept = events[eval(cut, {"entry": np.arange(len(events)), "met": events.met})]
    names = [name for name in events.fields if not options or "Jet" in name or name in ("run", "event")]
    found = columns_in(out)
    assert sorted(found) == sorted(names)
    assert all(ak.array_equal(found[name], kept[name], dtype_exact=False) for name in names)
    if not options:
        assert float(pyroot(READ_IN_ROOT, "total", out, "nJet")) == ak.sum(kept.nJet)


@pytest.mark.parametrize("compression", ["none", "zstd"])
@pytest.mark.parametrize("wanted", ["none", "zlib"])
def test_plain_and_split_pages_that_root_wrote_go_into_each_other(skimdex, out, compression, wanted):
    skimdex("sample", "data", "--kind=dst", "--events=3000", "--files=1", "--rntuple", f"--compression={compression}")
    (source,) = (skimdex.folder / "data").iterdir()
    skimdex("skim", source, "entry % 3 == 0", "--compression", wanted, "-o", out)
    assert_holds(out, {name: values[::3] for name, values in columns_in(source).items()})


def test_whole_baskets_are_copied_as_they_are(made, out):
    skimdex, _ = made
    skimdex("skim", "ttree.root", "", "-o", out)
    assert baskets_of(out, "met") == baskets_of(skimdex.folder / "ttree.root", "met")


@pytest.mark.parametrize("source", FORMATS)
def test_damage_is_not_copied_with_a_whole_basket(made, skimdex, out, source):
    content = bytearray((made[0].folder / f"{source}.root").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 4] = b"bad!"
    (skimdex.folder / "damaged.root").write_bytes(content)
    assert "damaged.root" in skimdex("skim", "damaged.root", "", "-o", out, status=1).stderr
    assert not out.exists()


def test_a_served_rntuple_sends_only_what_is_asked_for(made, skimdex, serve, out):
    owner, events = made
    skimdex("index", "d.skx", owner.folder / "rntuple.root")
    address = serve().url + "/d"
    script = f"import skimdex; print(skimdex.open('{address}').skim('met > 99', '{out}', branches='Muon_*').bytes_read)"
    received = int(run_python(skimdex, script))
    assert_holds(out, as_columns(events[events.met > 99], "run", "event", "nMuon", "Muon_pt", "Muon_jetIdx"))
    assert 0 < received < (owner.folder / "rntuple.root").stat().st_size / 150


@pytest.mark.parametrize("fault", ["FULL_STEP", "KILL_STEP"])
@pytest.mark.parametrize(
    "command",
    [
        ["skim", "-o", "out/o.root", "--as", "rntuple"],
        ["skim", "-o", "out/o.root", "--define", "half=met / 2", "--branches", "half,met"],
        ["select", "-o", "out/o.parquet", "--columns", "met,Jet"],
        ["select", "-o", "out/o.arrow", "--columns", "met,Jet"],
    ],
    ids=["rntuple", "computed", "parquet", "arrow"],
)
def test_a_kill_or_a_full_disk_leaves_no_half_written_output(skimdex, command, fault):
    write_dataset(skimdex, runs=(1,), count=500)
    folder, steps = skimdex.folder / "out", skimdex.folder / "steps"
    folder.mkdir()
    output = skimdex.folder / command[2]

    def attempt(**env):
        steps.write_bytes(b"")
        output.unlink(missing_ok=True)
        env |= FAULTY | {"STEP_FOLDER": str(folder), "STEP_FILE": str(steps)}
        process = skimdex.start(command[0], "d.skx", "flag", *command[1:], env=env, start_new_session=True)
        return process.communicate()[1], process.returncode

    def rows():
        if output.suffix == ".root":
            return exact(columns_in(output)["met"])
        return output.stat().st_size

    assert attempt()[1] == 0
    whole, count = rows(), steps.stat().st_size
    failures = 0
    for step in sorted(set(np.linspace(1, count, 5, dtype=int))):
        said, status = attempt(**{fault: str(step)})
        failures += status != 0
        assert rows() == whole if output.exists() else status != 0
        assert fault == "KILL_STEP" or status == 0 or "No space left" in said
    assert failures >= 2
    assert attempt()[1] == 0
    assert list(folder.iterdir()) == [output]
