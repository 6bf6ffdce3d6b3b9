"""Packs of small files, judged by the originals, unzip, Python's zipfile and ROOT."""

import ctypes
import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import skimdex as sx
from conftest import FAULTY, write_events
from storage_servers import TOOLS

UNZIP = Path(sys.executable).with_name("unzip")
SMALL = ("--container-size", "20k")
ODD_NAMES = ["a b ", "é/ü 数据.txt", "-rf", "[x,y]", "q\"'\\*?", "two\nlines", ".hidden", "n" * 255]


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return files


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def drawn_files(top, count, seed=1):
    chance = random.Random(seed)
    return {f"{top}/{n % 7}/{n}.bin": chance.randbytes(chance.choice([0, 40, 900, 3000, 25_000])) for n in range(count)}


def extracted(skimdex, store="store", **options):
    shutil.rmtree(skimdex.folder / "out", ignore_errors=True)
    skimdex("pack", "extract", store, "out", **options)
    return files_in(skimdex.folder / "out")


def containers(folder):
    return sorted((folder / "store/containers").glob("*.zip"))


def flip(path, content):
    data = bytearray(path.read_bytes())
    data[data.index(content) + len(content) // 2] ^= 1
    path.write_bytes(data)


def test_files_come_back_exactly_and_containers_are_plain_zip(skimdex, tmp_path):
    files = write_files(tmp_path, drawn_files("in", 200) | {f"in/{name}": name.encode() for name in ODD_NAMES})
    (tmp_path / "in/-rf").chmod(0o700)
    os.utime(tmp_path / "in/-rf", (0, 1_000_000_001))
    skimdex("pack", "add", "store", "./in/", *SMALL)
    assert extracted(skimdex) == files
    status = (tmp_path / "out/in/-rf").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o700, 1_000_000_001)
    assert [(row["name"], row["bytes"]) for row in skimdex.rows("pack", "ls", "store")] == [
        (name, len(files[name])) for name in sorted(files)
    ]
    assert skimdex("pack", "cat", "store", *(f"in/{name}" for name in ODD_NAMES)).stdout == "".join(ODD_NAMES)

    members = {}
    for path in containers(tmp_path):
        assert path.stat().st_size <= 20_000
        subprocess.run([UNZIP, "-tqq", path], check=True)
        with zipfile.ZipFile(path) as archive:
            members |= {name: archive.read(name) for name in archive.namelist() if not name.startswith(".skimdex/")}
    assert members == {name: content for name, content in files.items() if len(content) <= 10_000}
    assert sorted(files_in(tmp_path / "store/large").values()) == sorted(set(files.values()) - set(members.values()))


def test_root_reads_a_member_among_more_than_plain_zip_can_count(skimdex, pyroot, tmp_path):
    write_events(tmp_path / "in/z.root", 1)
    write_files(tmp_path, {f"in/{n // 1000}/{n}": b"" for n in range(66_000)})
    skimdex("pack", "add", "store", "in")
    (container,) = containers(tmp_path)
    assert len(subprocess.check_output([UNZIP, "-Z1", container]).splitlines()) == 66_001
    script = tmp_path / "read.py"
    script.write_text(
        "import sys, ROOT\nfile = ROOT.TFile.Open(sys.argv[1])\nprint(file['Events'].GetEntries('met>3'))"
    )
    assert pyroot(script, f"{container}#in/z.root") == "6\n"
    assert sum(path.stat().st_size for path in (tmp_path / "store/lookup").iterdir()) < 40 * 66_001

    # A small addition leaves the large table as it is, and hides what it replaces.
    write_files(tmp_path, {"new/in/0/5": b"new"})
    skimdex("pack", "add", "store", "new/in")
    assert len(containers(tmp_path)) == 1
    assert skimdex("pack", "cat", "store", "in/0/5", "in/65/65999").stdout == "new"


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_any_history_gives_what_a_dictionary_does(skimdex, request, tmp_path, place):
    store, env = ("store", {}) if place == "folder" else ("s3://data/history", request.getfixturevalue("s3").env)
    chance, expected = random.Random(3), {}
    for step in range(40 if place == "folder" else 12):
        kind = chance.choice(["add", "add", "add", "rm", "rm", "compact", "rebuild"]) if expected else "add"
        if kind == "add":
            shutil.rmtree(tmp_path / "in", ignore_errors=True)
            some = chance.sample(sorted(drawn_files("in", 60, step).items()), chance.choice([1, 5, 40]))
            expected |= write_files(tmp_path, dict(some))
            skimdex("pack", "add", store, "in", *SMALL, env=env)
        elif kind == "rm":
            name = chance.choice(sorted(expected))
            pattern = chance.choice([name, name[:5], name[:6] + "*"])
            expected = {each: content for each, content in expected.items() if not each.startswith(pattern.strip("*"))}
            skimdex("pack", "rm", store, pattern, env=env)
        else:
            skimdex("pack", kind, store, env=env)
        assert extracted(skimdex, store, env=env) == expected, (step, kind)
        skimdex("pack", "check", store, env=env)


def test_compaction_frees_what_is_gone_and_old_orphans(skimdex, tmp_path):
    files = write_files(tmp_path, drawn_files("kept", 30) | drawn_files("gone", 90, 2))
    skimdex("pack", "add", "store", "kept", "gone", *SMALL)
    skimdex("pack", "rm", "store", "gone")
    write_files(tmp_path / "store/large", {"old": b"old", "young": b"young"})
    for path in (tmp_path / "store").rglob("*"):
        if path.name != "young":
            os.utime(path, (0, time.time() - 2 * 86400))
    skimdex("pack", "compact", "store")
    kept = {name: content for name, content in files.items() if name.startswith("kept")}
    assert extracted(skimdex) == kept
    large = [content for content in kept.values() if len(content) > 10_000]
    assert sorted(files_in(tmp_path / "store/large").values()) == sorted([b"young", *large])
    assert not any(b"gone/" in path.read_bytes() for path in containers(tmp_path))
    assert len(list((tmp_path / "store/commits").iterdir())) == 1


@pytest.mark.parametrize("lost", ["lookup", "commits"])
def test_the_containers_are_enough(skimdex, tmp_path, lost):
    files = write_files(tmp_path, drawn_files("in", 60))
    skimdex("pack", "add", "store", "in", *SMALL)
    skimdex("pack", "rm", "store", "in/0")
    files |= write_files(tmp_path / "new", {"in/1/1.bin": b"new"})
    skimdex("pack", "add", "store", "new/in")
    shutil.rmtree(tmp_path / "store" / lost)
    for command in (("cat", "store", "in/1/1.bin"), ("add", "store", "new/in")):
        assert "pack rebuild" in skimdex("pack", *command, status=1).stderr
    skimdex("pack", "rebuild", "store")
    assert extracted(skimdex) == {name: content for name, content in files.items() if not name.startswith("in/0/")}


def test_a_pack_may_have_more_containers_than_a_program_may_open(skimdex, tmp_path):
    files = write_files(tmp_path, {f"in/{n}": b"%03d\n" % n * 2000 for n in range(160)})
    skimdex("pack", "add", "store", "in", *SMALL)
    assert len(containers(tmp_path)) == 80
    process = skimdex.start(
        "pack", "cat", "store", *files, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
    )
    assert process.communicate() == (b"".join(files.values()).decode(), "")


def test_damage_is_named_and_costs_only_its_file(skimdex, tmp_path):
    files = write_files(tmp_path, {"in/a": b"first" * 9, "in/b": b"second" * 9, "in/c": b"large" * 4000, "d": b"later"})
    skimdex("pack", "add", "store", "in", *SMALL)
    flip(containers(tmp_path)[0], files["in/a"])
    flip(next((tmp_path / "store/large").iterdir()), files["in/c"])
    # Copying the open container must not give the damage a fresh checksum.
    skimdex("pack", "add", "store", "d")
    result = skimdex("pack", "cat", "store", "in/a", status=1)
    assert result.stdout == "" and "in/a: it is damaged" in result.stderr
    said = skimdex("pack", "check", "store", status=1).stderr
    assert [f"in/{name}: it is damaged" in said for name in "abc"] == [True, False, True]
    assert extracted(skimdex, status=3) == {name: files[name] for name in ("in/b", "d")}
    table = next((tmp_path / "store/lookup").iterdir())
    whole = table.read_bytes()
    flip(table, whole[:64])
    # That is another file's place, which costs this one nothing, and is still reported.
    assert skimdex("pack", "cat", "store", "in/b").stdout.encode() == files["in/b"]
    assert "pack rebuild" in skimdex("pack", "check", "store", status=1).stderr
    table.write_bytes(whole)
    for start in range(0, 32 * len(files), 32):
        flip(table, whole[start : start + 32])
    assert "pack rebuild" in skimdex("pack", "cat", "store", "in/b", status=1).stderr
    table.write_bytes(whole[:-8])
    assert "pack rebuild" in skimdex("pack", "cat", "store", "in/b", status=1).stderr


def test_damage_to_the_look_up_never_gives_a_wrong_answer(tmp_path):
    pack = sx.Pack(tmp_path / "store", cache=False)
    # Older forms of a, b and c lie at the same offsets of other containers.
    for turn in range(3):
        files = write_files(tmp_path, {f"in/{name}": b"%d%s" % (turn, name.encode()) * 1500 for name in "abc"})
        pack.add([tmp_path / "in"], container_bytes=10_000)
        write_files(tmp_path, {f"filler{turn}": bytes(4000)})
        pack.add([tmp_path / f"filler{turn}"])
    files |= write_files(tmp_path, {"empty": b"", "large": b"large" * 2000})
    pack.add([tmp_path / "empty", tmp_path / "large"])
    pack.remove("in/c")
    files["in/c"] = "no such file"
    assert sum("in/a" in zipfile.ZipFile(path).namelist() for path in containers(tmp_path)) > 1

    def answers():
        damaged = sx.Pack(tmp_path / "store", cache=False)
        for name, content in files.items():
            try:
                yield damaged.read(name) == content
            except sx.Error as error:
                yield "refused" if "pack rebuild" in str(error) else isinstance(content, str) and content in str(error)

    assert set(answers()) == {True}
    [table] = (tmp_path / "store/lookup").iterdir()
    whole, seen = table.read_bytes(), set()
    with table.open("r+b", buffering=0) as file:
        for at, mask in itertools.product(range(len(whole)), [1, 2, 3, 4, 5, 6, 7, 8, 128, 255]):
            os.pwrite(file.fileno(), bytes([whole[at] ^ mask]), at)
            seen.update(answers())
            assert False not in seen, (at, mask)
            os.pwrite(file.fileno(), whole[at : at + 1], at)
    assert seen == {True, "refused"}


def test_a_block_of_an_earlier_look_up_brings_nothing_back(skimdex, tmp_path):
    write_files(tmp_path, {f"in/{name}": name.encode() * 3000 for name in "abcdefg"} | {"in/empty": b""})
    skimdex("pack", "add", "store", "in", "--container-size", "10k")
    places = next((tmp_path / "store/lookup").iterdir()).read_bytes()[: 8 * 32]
    write_files(tmp_path / "new", {"in/a": b"new", "in/empty": b"full"})
    skimdex("pack", "add", "store", "new/in")
    skimdex("pack", "rm", "store", "in/b")
    with next((tmp_path / "store/lookup").iterdir()).open("r+b") as table:
        table.write(places)
    for name in ("in/a", "in/b", "in/empty"):
        result = skimdex("pack", "cat", "store", name, status=1)
        assert result.stdout == "" and "pack rebuild" in result.stderr


def test_check_finds_a_header_that_other_programs_would_refuse(skimdex, tmp_path):
    files = write_files(tmp_path, {f"in/{name}": name.encode() * 8000 for name in "abc"})
    skimdex("pack", "add", "store", "in", *SMALL)
    flip(containers(tmp_path)[0], b"PK\x03\x04")
    assert subprocess.run([UNZIP, "-tqq", containers(tmp_path)[0]], capture_output=True).returncode != 0
    said = skimdex("pack", "check", "store", status=1).stderr
    assert "in/a: its header is damaged" in said and "in/b" not in said
    assert extracted(skimdex) == files
    skimdex("pack", "add", "store", "out/in")
    skimdex("pack", "compact", "store")
    skimdex("pack", "check", "store")


def test_threads_read_one_pack_while_it_is_compacted(tmp_path):
    files = write_files(tmp_path, drawn_files("in", 300))
    writer = sx.Pack(tmp_path / "store", cache=False)
    writer.add([tmp_path / "in"], container_bytes=20_000)
    reader = sx.Pack(tmp_path / "store", cache=False)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(3):
            read = pool.map(reader.read, list(files) * 5)
            writer.add([tmp_path / "in"])
            assert writer.compact() > 0
            assert list(read) == list(files.values()) * 5


def test_extract_follows_no_link_and_replaces_nothing_unasked(skimdex, tmp_path):
    write_files(tmp_path, {"in/folder/a": b"a", "in/file": b"b", "elsewhere/file": b"own"})
    skimdex("pack", "add", "store", "in")
    (tmp_path / "out/in").mkdir(parents=True)
    (tmp_path / "out/in/folder").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "out/in/file").symlink_to(tmp_path / "elsewhere/file")
    assert "--force" in skimdex("pack", "extract", "store", "out", status=3).stderr
    assert "is a link" in skimdex("pack", "extract", "store", "out", "--force", status=3).stderr
    assert files_in(tmp_path / "elsewhere") == {"file": b"own"}
    assert (tmp_path / "out/in/file").read_bytes() == b"b"


def test_extract_refuses_the_names_of_a_container_that_lead_out(skimdex, tmp_path):
    absolute = str(tmp_path / "escaped")
    edits = {"in/aa/bb/x": "in/../../x", "in/".ljust(len(absolute), "y"): absolute}
    write_files(tmp_path, dict.fromkeys([*edits, "in/good"], b"text"))
    skimdex("pack", "add", "store", "in")
    [container] = containers(tmp_path)
    for name, edited in edits.items():
        container.write_bytes(container.read_bytes().replace(name.encode(), edited.encode()))
    with zipfile.ZipFile(container) as archive:
        whole = container.read_bytes()
        directory = whole[archive.start_dir : whole.rindex(b"PK\6\6")]
    xxh3 = ctypes.CDLL(TOOLS / "lib/libxxhash.so").XXH3_64bits
    xxh3.restype = ctypes.c_uint64
    container.write_bytes(whole[:-16] + b"%016x" % xxh3(directory, ctypes.c_size_t(len(directory))))
    skimdex("pack", "rebuild", "store")
    assert skimdex("pack", "extract", "store", "out", status=3).stderr.count("would lead out of the folder") == 2
    assert files_in(tmp_path / "out") == {"in/good": b"text"}
    assert not (tmp_path / "x").exists() and not (tmp_path / "escaped").exists()


def test_what_cannot_be_packed_is_named_and_stays(skimdex, tmp_path):
    files = write_files(tmp_path, drawn_files("in", 20))
    write_files(tmp_path, {os.fsdecode(b"in/caf\xe9"): b"", "other/in": b""})
    (tmp_path / "in/link").symlink_to("0/0.bin")
    os.mkfifo(tmp_path / "in/pipe")
    process = skimdex.start("pack", "add", "in/store", "in", "--remove-source", *SMALL, errors="replace")
    said = process.communicate()[1]
    assert process.returncode == 3 and all(word in said for word in ("not UTF-8", "in/link: ", "in/pipe: "))
    assert extracted(skimdex, "in/store") == files
    assert not any((tmp_path / name).exists() for name in files)
    assert (tmp_path / "in/link").is_symlink() and (tmp_path / os.fsdecode(b"in/caf\xe9")).exists()


def test_python_has_the_same_verbs(skimdex, tmp_path):
    files = write_files(tmp_path, drawn_files("in", 30) | {"in/é": b"old"})
    (tmp_path / "in/link").symlink_to("é")
    pack = sx.Pack(tmp_path / "store", cache=False)
    with pytest.warns(sx.SkimdexWarning, match="it is a link"):
        report = pack.add(tmp_path / "in", container_bytes=20_000)
    assert (report.files, report.bytes, len(report.faults)) == (31, sum(map(len, files.values())), 1)
    assert {name: pack.read(name) for name in pack.sizes()} == files == extracted(skimdex)
    write_files(tmp_path / "new", {"in/é": b"newer"})
    pack.add([tmp_path / "new/in"], remove_source=True)
    assert pack.read("in/é") == b"newer" and not files_in(tmp_path / "new")
    assert pack.remove("in/[0-9]*").files == 30 and pack.compact() > 0
    assert pack.sizes() == {"in/é": 5} and pack.check() == pack.extract(tmp_path / "copy") == sx.PackReport(1, 5, {})
    with pytest.raises(sx.BadRequest, match="in/0/0.bin: the pack has no such file"):
        pack.read("in/0/0.bin")


def test_mistakes_change_nothing(skimdex, tmp_path):
    write_files(tmp_path, {"a/x": b"1", "b/x": b"2", "[x]": b"3", "x": b"4"})
    skimdex("pack", "add", "store", "[x]", "x", "a", "a")
    before = files_in(tmp_path)
    for command, words in {
        "add store a/x b/x": "both be named x",
        "add a b": "is no pack",
        "add x a": "name the store first",
        "add store b none": "none",
        "add store store/containers --remove-source": "part of the store",
        "rm store x y": "matches 'y'",
        "cat store a": "no such file",
        "ls none": "no pack",
        "rebuild none": "no pack",
    }.items():
        assert words in skimdex("pack", *command.split(), status=2).stderr
    assert files_in(tmp_path) == before
    skimdex("pack", "rm", "store", "[x]")
    assert extracted(skimdex) == {"a/x": b"1", "x": b"4"}


@pytest.mark.parametrize("place", ["folder", "s3"])
def test_writers_and_readers_at_once_lose_nothing(skimdex, request, tmp_path, place):
    store, env = ("store", {}) if place == "folder" else ("s3://data/crowd", request.getfixturevalue("s3").env)
    files = write_files(tmp_path, {"first": b"first"})
    skimdex("pack", "add", store, "first", *SMALL, env=env)
    for job in range(6):
        files |= write_files(tmp_path, drawn_files(f"job{job}", 12, job))
    commands = [
        each for job in range(6) for each in (("add", store, f"job{job}"), ("cat", store, "first"), ("compact", store))
    ]
    with ThreadPoolExecutor(4) as pool:
        printed = list(pool.map(lambda command: skimdex("pack", *command, env=env).stdout, commands))
    assert printed == ["", "first", ""] * 6
    assert extracted(skimdex, store, env=env) == files


@pytest.mark.parametrize("command", ["add work/store work/in --remove-source", "compact work/store"])
def test_a_kill_or_a_full_disk_at_any_step_loses_nothing(skimdex, tmp_path, command):
    old = write_files(tmp_path, {"in/a": b"a" * 9000, "in/b": b"b" * 9000, "in/c": b"c" * 9000, "in/d": b"d" * 12_000})
    for path in ("in", "in/"):
        skimdex("pack", "add", "start/store", path, *SMALL)
    new = write_files(tmp_path / "start", {f"in/{name}": name.upper().encode() * 9900 for name in "aefg"})
    new |= write_files(tmp_path / "start", {"in/d": b"D" * 12_000})
    after = old | new if command.startswith("add") else old
    work, counter = tmp_path / "work", tmp_path / "steps"

    def run_afresh(**fault):
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(tmp_path / "start", work)
        counter.unlink(missing_ok=True)
        env = FAULTY | {"STEP_FOLDER": str(work), "STEP_FILE": str(counter)} | fault
        process = skimdex.start("pack", *command.split(), env=env, start_new_session=True)
        return process.communicate(timeout=600)[1], process.returncode

    assert run_afresh()[1] == 0
    steps = counter.stat().st_size
    assert steps > 5
    for step in range(1, steps + 1):
        for fault in ("FULL_STEP", "KILL_STEP"):
            error, status = run_afresh(**{fault: str(step)})
            assert status == -signal.SIGKILL if fault == "KILL_STEP" else status == 0 or "No space" in error, error
            state = extracted(skimdex, "work/store")
            has_originals = all((work / name).exists() for name in new)
            assert state == after or (state == old and status != 0 and has_originals), (fault, step)
            skimdex("pack", *command.split())
            assert extracted(skimdex, "work/store") == after
