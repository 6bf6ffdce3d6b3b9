"""A served dataset gives what its folder gives."""

import re
import shutil
import subprocess

import numpy as np
import pytest
import uproot
from conftest import BIN, write_events, write_table
from ingest.test_friends import write_friend
from serving import content
from skim.test_skim import NANOAOD, PUBLIC

MASK = '{"1": [[1, 2]], "2": [[3, 3]]}'


@pytest.fixture
def served(skimdex, serve, tmp_path):
    """Two samples with lumi blocks, a side tree, a branch that one lacks, and a run that comes twice."""
    numbers = np.arange(40, dtype=np.int32)
    for name, run, more in (("a", 1, {}), ("b", 2, {"extra": numbers * 0.5}), ("c", 2, {})):
        ids = {"run": np.full_like(numbers, run), "luminosityBlock": numbers // 10, "event": numbers}
        wide = np.uint64(2**63) + numbers.astype(np.uint64)
        write_table(tmp_path / f"data/{name}.root", [run], **ids, met=numbers * 1.5 + len(more), wide=wide, **more)
    write_events(tmp_path / "arrays/a.root", 1)
    skimdex("index", "d.skx", "data/a.root", "--label", "sample=one", "--tags", "@default,!wide")
    skimdex("index", "d.skx", "data/b.root", "data/c.root", "--label", "sample=two")
    skimdex("index", "arrays.skx", "arrays")
    (tmp_path / "mask.json").write_text(MASK)
    return serve()


def both(skimdex, server, command, name, *args, **options):
    local = skimdex(*command.split(), name.replace("@", ".skx@") if "@" in name else f"{name}.skx", *args, **options)
    return local, skimdex(*command.split(), f"{server.url}/{name}", *args, **options)


def test_every_reading_command_prints_the_same(skimdex, served):
    for command, name, *args in (
        ("count", "d"),
        ("count", "d@1", "met > 30"),
        ("count", "d", "wide % 2 == 1 && met > 3", "--by", "sample"),
        ("count", "d", "--mask", "mask.json", "--shard", "1/2"),
        ("select", "d", "met > 50", "--columns", "file,extra,wide,sample,met > 55", "--format", "jsonl"),
        ("select", "d", "met < 0"),
        ("select", "d", "met > 25", "--format", "lumis"),
        ("select", "d", "met > 55", "--format", "ids"),
        ("select", "arrays", "Sum$(pt) > 4", "--columns", "pt,pt[1],pt[pt > 5]", "--format", "csv"),
        ("pick", "d", "2:1:15", "1:0:2-1:0:4"),
        ("duplicates", "d", "event < 3"),
        ("compare", "d", "d.skx@1", "event < 30", "--show", "first"),
        ("cutflow", "d", "met > 10", "wide % 2 == 0", "--weight", "met / 7", "--by", "sample"),
        ("overlap", "d", "met > 10", "event % 3 == 0"),
        ("hist", "d", "met", "event > 2", "--weight", "event", "--by", "sample"),
        ("explain", "d", "met > 10 && wide > 5"),
        ("info", "d"),
        ("info", "d", "--files"),
        ("info", "d", "--versions"),
        ("info", "d", "--samples"),
        ("check", "d"),
    ):
        local, remote = both(skimdex, served, command, name, *args)
        assert remote.stdout == local.stdout, (command, args)
        assert local.stdout or command == "check"


def test_notices_errors_and_exit_statuses_are_the_same(skimdex, served, tmp_path):
    local, remote = both(skimdex, served, "count", "d", "mett > 1", status=2)
    assert remote.stderr == local.stderr and "did you mean" in local.stderr
    local, remote = both(skimdex, served, "pick", "d", "2:0:1", "9:9:9", status=3)
    assert remote.stderr == local.stderr and "2 places" in local.stderr
    write_events(tmp_path / "data/b.root", 7)
    assert "changed or gone" in skimdex("count", f"{served.url}/d").stderr
    for args in (("skim", "event < 0"), ("pick", "2:0:1"), ("select", "--format", "entrylist")):
        error = skimdex(args[0], f"{served.url}/d", *args[1:], "-o", "out.root", status=1).stderr
        assert "b.root has changed" in error
    assert not list(tmp_path.glob("*out.root*"))


def test_wrong_addresses_name_their_fault(skimdex, served):
    assert "did you mean" in skimdex("count", f"{served.url}/arays", status=2).stderr
    assert "versions 1 to 2" in skimdex("count", f"{served.url}/d@3", status=2).stderr
    assert "names no dataset" in skimdex("count", f"{served.url}/", status=2).stderr
    assert "HOST/NAME" in skimdex("count", f"{served.url}/api/v1/datasets/d", status=2).stderr
    assert "local folder" in skimdex("compact", f"{served.url}/d", status=2).stderr
    assert skimdex.count(f"{served.url}/d.skx/") == 120
    served.stop()
    assert f"cannot use {served.url}" in skimdex("count", f"{served.url}/d", status=1).stderr


def test_every_kind_of_output_is_the_same(skimdex, served, tmp_path):
    for number, (command, output, *args) in enumerate(
        (
            ("skim", "o.root", "met > 30 && wide % 2 == 0"),
            ("skim", "o.root", "met < 0"),
            ("skim", "o.root", "event < 20", "--unique", "--branches", "event,ex*"),
            ("skim", "o.root", "--mask", "mask.json", "--shard", "1/2"),
            ("skim", "o", "event > 30", "--split", "file"),
            ("skim", "o", "event > 30", "--split", "sample"),
            ("skim", "o", "--cut", "low=event < 5", "--cut", "high=event > 35"),
            ("pick", "o.root", "2:1:15", "1:0:2", "--unique"),
            ("hist", "o.root", "met", "--by", "sample"),
        )
    ):
        found = []
        for side, dataset in (("local", "d.skx"), ("remote", f"{served.url}/d")):
            folder = tmp_path / f"{side}{number}"
            folder.mkdir()
            skimdex(command, dataset, *args, "-o", folder / output, env={"SKIMDEX_CACHE": f"{tmp_path}/cache-{side}"})
            found.append({path.name: content(path) for path in folder.rglob("*.root")})
            assert not list(folder.rglob("*.transfer"))
        assert found[0] and found[1] == found[0], (command, args)


def test_public_files_cross_unchanged(skimdex, serve, data, tmp_path):
    """Between them they have objects, folders, histograms, references and RNTuples."""
    server = serve()
    names = [
        NANOAOD,
        "test_full_mc_evt_1.dst",
        "uproot-issue-798.root",
        "uproot-issue-816.root",
        "uproot-issue513.root",
    ]
    names += ["uproot-nesteddirs.root", "uproot-sample-5.23.02-zlib.root", "uproot-hepdata-example.root"]
    names += ["ntpl001_staff_rntuple_v1-0-0-0.root", "test_extension_columns_rntuple_v1-0-0-0.root"]
    for number, name in enumerate(names):
        skimdex("index", f"{number}.skx", data / "root" / name, "--tree", PUBLIC[name][0], "--tags", "@none")
        results = []
        for dataset in (f"{number}.skx", f"{server.url}/{number}"):
            said = skimdex("skim", dataset, "Entry$ % 3 == 0", "-o", "out.root", "--force", "--no-cache").stderr
            results.append((content(tmp_path / "out.root"), re.sub(r"\(.*\); .*", "", said)))
        assert results[1] == results[0], name


def test_a_client_needs_neither_the_sources_nor_their_friends(skimdex, serve, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"hidden/data/{run}.root", run)
        write_friend(tmp_path / f"hidden/friends/{run}.root", run)
    skimdex("index", "d.skx", "hidden/data", "--friend", "Scores=hidden/friends/*.root")
    skimdex("skim", "d.skx", "int(score) % 2 == 1", "-o", "local.root")
    hide = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs none hidden && exec "$@"', "-"]
    if subprocess.run([*hide, "true"], cwd=tmp_path, capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are unavailable")
    command = [
        *hide,
        BIN / "skimdex",
        "skim",
        f"{serve().url}/d",
        "int(score) % 2 == 1",
        "-o",
        "remote.root",
        "--no-cache",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, env={"PATH": "/usr/bin:/bin"})
    assert content(tmp_path / "remote.root") == content(tmp_path / "local.root")
    assert uproot.open(tmp_path / "remote.root")["Scores"].num_entries == 10


def test_new_versions_and_datasets_show_without_a_restart(skimdex, served, tmp_path):
    assert served.get("arrays/count").json() == {"count": 10}
    write_events(tmp_path / "arrays/b.root", 2)
    skimdex("index", "arrays.skx", "arrays")
    assert served.get("arrays/count").json() == {"count": skimdex.count(f"{served.url}/arrays")} == {"count": 20}
    assert skimdex.count(f"{served.url}/arrays@1") == 10
    shutil.rmtree(tmp_path / "arrays.skx")
    for name in ("arrays.skx", "a name & 100%.skx"):
        skimdex("index", name, "data/a.root")
    assert served.get("arrays/count").json() == {"count": 40}
    assert skimdex.count(f"{served.url}/arrays@1") == skimdex.count(f"{served.url}/a name & 100%25") == 40
