"""Cached events and selections spare the sources, and change no answer."""

import re
import signal
import struct

import pytest
import uproot
from conftest import FAULTY, NO_WORKER, ROOT, Program, write_events
from serving import wait_for

LOOSE, TIGHT = "nCharged >= 8", "nCharged >= 10"


def content(path, tree="Events"):
    with uproot.open(path) as file:
        arrays = file[tree].arrays()
    return {name: (str(arrays[name].type), arrays[name].tolist()) for name in arrays.fields}


def origins(result):
    """For each output: its events, those from the cache, and whether a source was read."""
    found = re.findall(r"(\d+) events?\b.*; (\d+) from the cache, (.*) read from", result.stderr)
    return [(int(events), int(hits), size != "0 bytes") for events, hits, size in found]


def stats(skimdex, **options):
    return skimdex.rows("cache", "stats", **options)[0]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("samples"))
    for form, options in (("ttree", []), ("rntuple", ["--rntuple"])):
        program("sample", form, "--kind", "dst", "--events", 6000, "--files", 3, *options)
        program("index", f"{form}.skx", form)
    return program.folder


@pytest.fixture(params=["ttree", "rntuple"])
def dataset(request, samples):
    return samples / f"{request.param}.skx"


def skim(skimdex, dataset, cut, *options, env=None):
    """Also checks the output against one made without the cache."""
    result = skimdex("skim", dataset, cut, "-o", "out.root", "--force", *options, env=env)
    cold = skimdex("skim", dataset, cut, "-o", "cold.root", "--force", "--no-cache", *options)
    assert content(skimdex.folder / "out.root") == content(skimdex.folder / "cold.root")
    assert origins(cold)[0][1:] == (0, True)
    return result


def test_overlapping_cuts_fetch_only_the_rest(skimdex, dataset):
    loose, tight, both = (skimdex.count(dataset, cut) for cut in (LOOSE, TIGHT, f"{LOOSE} && nNeutral > 9"))
    assert 0 < tight < loose and both > 0
    assert origins(skim(skimdex, dataset, LOOSE)) == [(loose, 0, True)]
    assert origins(skim(skimdex, dataset, TIGHT, "--branches", "Track_p,run")) == [(tight, tight, False)]
    other = skimdex.count(dataset, "nNeutral > 9")
    assert origins(skim(skimdex, dataset, "nNeutral > 9")) == [(other, both, True)]
    either = loose + other - both
    assert origins(skim(skimdex, dataset, f"{LOOSE} || nNeutral > 9")) == [(either, either, False)]
    assert stats(skimdex)["events"] == either


def test_a_refined_cut_on_arrays_is_served_without_the_sources(skimdex, dataset):
    loose = "Sum$(Track_p > 1) >= 2"
    skimdex("cache", "warm", dataset, loose)
    [(events, hits, has_read)] = origins(skim(skimdex, dataset, f"{loose} && Shower_energy[0] > 0.2"))
    assert (hits, has_read) == (events, False) and events > 10
    select = ("select", dataset, loose, "--columns", "entry,Track_pid,Shower_time")
    assert skimdex.rows(*select) == skimdex.rows(*select, "--no-cache")


def test_named_cuts_share_one_pass(skimdex, dataset):
    cuts = {"loose": LOOSE, "tight": TIGHT, "none": "run < 0", "soft": "Max$(Track_p) < 0.2"}
    options = [word for name, cut in cuts.items() for word in ("--cut", f"{name}={cut}")]
    result = skimdex("skim", dataset, *options, "-o", "all")
    assert [events for events, _, _ in origins(result)] == [skimdex.count(dataset, cut) for cut in cuts.values()]
    assert stats(skimdex)["misses"] == skimdex.count(dataset, f"{LOOSE} || {cuts['soft']}")
    for name, cut in cuts.items():
        skimdex("skim", dataset, cut, "-o", f"{name}.root", "--no-cache")
        assert content(skimdex.folder / f"all/{name}.root") == content(skimdex.folder / f"{name}.root")
    assert "--force" in skimdex("skim", dataset, *options, "-o", "all", status=2).stderr
    for wrong in ("../up=run > 0", "run == 1", "a=rnu > 0"):
        skimdex("skim", dataset, "--cut", wrong, "-o", "wrong", status=2)
    assert not (skimdex.folder / "wrong").exists()


def test_a_remembered_cut_reads_only_new_files(skimdex, tmp_path):
    """The tags leave too few events for their columns to be kept."""
    cut = "event < 10 && Sum$(pt) > 6"
    write_events(tmp_path / "a-crash.root", 1, events=10_000)
    skimdex("index", "d.skx", "*.root")
    assert skimdex.count("d.skx", cut) == 3
    write_events(tmp_path / "b.root", 2, events=10_000)
    skimdex("index", "d.skx", "*.root")
    # A worker that opened the first file again would crash.
    assert skimdex("count", "d.skx", "event<10 && (Sum$( pt )>6)", env=FAULTY).stdout == "6\n"
    assert skimdex("count", "d.skx", cut, env=NO_WORKER).stdout == "6\n"
    assert stats(skimdex)["columns"] == 0
    for arguments in (["event < 10 && Sum$(pt) > 7"], [cut, "--no-cache"]):
        assert "crashed" in skimdex("count", "d.skx", *arguments, env=FAULTY, status=1).stderr


def test_a_definition_that_changes_is_not_taken_for_the_old_one(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    for threshold, count in ((3, 4), (7, 1)):
        skimdex("index", "d.skx", "a.root", "--define", f"hard=pt > {threshold}")
        assert skimdex.count("d.skx", "Any(hard)") == count


def test_side_trees_and_picks_come_from_the_cache_too(skimdex, data, tmp_path):
    skimdex("index", "d.skx", data / "faults/weights-a.root", data / "faults/weights-b.root")
    skimdex("cache", "warm", "d.skx")
    assert origins(skim(skimdex, "d.skx", "nMuon >= 2")) == [(1, 1, False)]
    assert sum(content(tmp_path / "out.root", "Runs")["genEventSumw"][1]) == 30
    first = skimdex.rows("select", "d.skx")[0]
    picked = skimdex("pick", "d.skx", ":".join(str(value) for value in list(first.values())[2:]), "-o", "one.root")
    assert origins(picked)[0][1:] == (origins(picked)[0][0], False)


def test_a_changed_source_never_yields_old_events(skimdex, tmp_path):
    """The change is in the middle of the file, where its identity does not look."""
    skimdex("sample", "data", "--kind", "tags", "--events", 50_000, "--compression", "none")
    source = tmp_path / "data/tags_0000.root"
    skimdex("index", "d.skx", source, "--tags", "@none")
    old = content(source)["met"][1][25_000]
    cut = f"met == {old}"
    assert origins(skim(skimdex, "d.skx", cut)) == [(1, 0, True)]
    stored = source.read_bytes()
    place = stored.index(struct.pack(">f", old))
    assert 70_000 < place < len(stored) - 70_000
    source.write_bytes(stored[:place] + struct.pack(">f", -1) + stored[place + 4 :])
    for command in (["count", "d.skx", cut], ["skim", "d.skx", cut, "-o", "new.root"]):
        assert "has changed" in skimdex(*command, status=1).stderr
    skimdex("index", "d.skx")
    assert skimdex.count("d.skx", cut) == 0
    skim(skimdex, "d.skx", "entry == 25000")
    assert content(tmp_path / "out.root")["met"][1] == [-1]


@pytest.mark.parametrize("name", ["1.pack", "catalog.sqlite"])
@pytest.mark.parametrize("fault", ["flipped bit", "cut off"])
def test_a_damaged_cache_costs_a_refetch_and_a_notice(skimdex, samples, name, fault):
    dataset = samples / "ttree.skx"
    skimdex("cache", "warm", dataset, LOOSE)
    path = skimdex.cache / "v1" / name
    stored = bytearray(path.read_bytes())
    stored[len(stored) // 2 if name == "1.pack" else 3] ^= 4 * (fault == "flipped bit")
    path.write_bytes(stored[: len(stored) // 2] if fault == "cut off" else stored)
    result = skim(skimdex, dataset, LOOSE)
    [(events, hits, has_read)] = origins(result)
    assert "damaged" in result.stderr and hits < events and has_read
    result = skimdex("skim", dataset, LOOSE, "-o", "again.root")
    assert "damaged" not in result.stderr and origins(result) == [(events, events, False)]


def test_a_full_disk_costs_a_notice(skimdex, samples):
    dataset = samples / "ttree.skx"
    for full in (".pack", "catalog.sqlite"):
        result = skim(skimdex, dataset, LOOSE, env=FAULTY | {"FULL_AT": full})
        assert "going on without the cache" in result.stderr
    assert origins(skim(skimdex, dataset, LOOSE))[0][1] == 0
    assert origins(skim(skimdex, dataset, TIGHT))[0][2] is False


@pytest.mark.parametrize("stuck", [".pack", "catalog.sqlite"])
def test_a_kill_in_mid_write_loses_nothing_older(skimdex, samples, stuck):
    dataset = samples / "ttree.skx"
    skimdex("cache", "warm", dataset, TIGHT)
    process = skimdex.start("cache", "warm", dataset, LOOSE, env=FAULTY | {"STUCK_AT": stuck})
    wait_for(lambda: any(skimdex.cache.rglob("*.hanging")))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert origins(skim(skimdex, dataset, LOOSE))[0][1] == skimdex.count(dataset, TIGHT)
    assert origins(skim(skimdex, dataset, LOOSE))[0][2] is False


def test_limits_pins_and_clearing(skimdex, samples):
    dataset = samples / "ttree.skx"
    small = {"SKIMDEX_CACHE_SIZE": "600 kB"}
    skimdex("cache", "warm", dataset, TIGHT, "--pin", env=small)
    assert "did not take them all" in skimdex("cache", "warm", dataset, env=small, status=3).stderr
    shown = stats(skimdex, env=small)
    assert shown["pinned"] == skimdex.count(dataset, TIGHT) < shown["events"]
    assert shown["bytes"] == sum(path.stat().st_size for path in skimdex.cache.rglob("*.*")) < shown["limit"] == 600_000
    assert origins(skim(skimdex, dataset, TIGHT, env=small))[0][2] is False
    skimdex("cache", "clear")
    assert stats(skimdex)["events"] == 0
    assert not list(skimdex.cache.rglob("*.pack"))
    assert "such as 500M" in skimdex("cache", "stats", env={"SKIMDEX_CACHE_SIZE": "5 lots"}, status=2).stderr


def test_it_lives_in_the_xdg_folder_unless_turned_off(skimdex, samples, tmp_path):
    command = ("skim", samples / "ttree.skx", TIGHT, "-o", "out.root", "--force")
    home = {"SKIMDEX_CACHE": "", "XDG_CACHE_HOME": str(tmp_path / "xdg")}
    skimdex(*command, "--no-cache", env=home)
    assert not (tmp_path / "xdg").exists()
    skimdex(*command, env=home)
    assert (tmp_path / "xdg/skimdex/v1/1.pack").exists()
    assert "going on without the cache" in skimdex(*command, env={"SKIMDEX_CACHE": "out.root/below"}).stderr


def test_workers_load_dictionaries(skimdex, pyroot, tmp_path):
    pyroot(ROOT / "tests/skim/streamer_field.py", "write", tmp_path)
    command = ("skim", "streamed.root", "n > 2", "-o", "out.root", "--force")
    assert "branch note" in skimdex(*command, status=1).stderr
    for hits in (0, 2):
        assert origins(skimdex(*command, "--load", "libNote.so"))[0][:2] == (2, hits)
        assert pyroot(ROOT / "tests/skim/streamer_field.py", "read", tmp_path).split() == ["note3", "note4"]
    assert "cannot load nowhere.so" in skimdex(*command, "--load", "nowhere.so", status=2).stderr
