"""Outputs on file systems that lack some calls, the permissions of replaced files, and what killed commands leave."""

import os
import signal
import struct
import time

import pytest
from conftest import FAULTY, Program, runs_in, write_events
from live import write_pipeline
from serving import wait_for

FILE_SYSTEMS = {
    "afs": {"LINKS": "folder", "RENAME_FLAGS": "none"},
    "fat": {"LINKS": "none"},
    "bare": {"LINKS": "none", "RENAME_FLAGS": "none"},
}
on_each_file_system = pytest.mark.parametrize(
    "env", [FAULTY | each for each in FILE_SYSTEMS.values()], ids=FILE_SYSTEMS
)


@pytest.fixture
def indexed(skimdex):
    for run in (1, 2):
        write_events(skimdex.folder / f"data/{run}.root", run)
    skimdex("index", "d.skx", "data")


def hidden_in(folder):
    return sorted(folder.glob(".*"))


def mode_of(path):
    return path.stat().st_mode & 0o777


def statuses_of(processes):
    return sorted((process.communicate(timeout=300), process.returncode)[1] for process in processes)


@on_each_file_system
def test_all_that_is_written_needs_no_hard_links(skimdex, tmp_path, env):
    for run in (1, 2):
        write_events(tmp_path / f"data/{run}.root", run)
        skimdex("index", "d.skx", f"data/{run}.root", env=env)
    skimdex("compact", "d.skx", "--prune", "--keep", 1, env=env)
    skimdex("skim", "d.skx", "met > 3", "-o", "s.root", env=env)
    cached = skimdex("skim", "d.skx", "met > 3", "-o", "parts", "--split", "file", env=env)
    skimdex("select", "d.skx", "met > 3", "-o", "rows.csv", env=env)
    skimdex("pack", "add", "store", "data", env=env)
    assert [skimdex.count(name) for name in ("d.skx", "s.root", "parts", "store")] == [20, 12, 12, 20]
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 13 and "warning" not in cached.stderr
    assert list(tmp_path.rglob(".*")) == [tmp_path / "parts/.skimdex"]


@on_each_file_system
def test_an_output_that_appears_meanwhile_is_not_replaced(skimdex, tmp_path, env):
    write_pipeline(tmp_path / "p.yaml", {"jsonl": "-"}, {"write": "out.jsonl"})
    running = skimdex.start("run", "p.yaml", env=env)
    wait_for(lambda: hidden_in(tmp_path) or running.poll() is not None)
    (tmp_path / "out.jsonl").write_text("mine")
    assert "out.jsonl exists" in running.communicate('{"x": 1}\n', timeout=300)[1]
    assert (tmp_path / "out.jsonl").read_text() == "mine" and not hidden_in(tmp_path)


@on_each_file_system
def test_one_of_the_writers_that_race_for_a_name_gets_it(skimdex, tmp_path, indexed, env):
    env = env | {"SLOW_RENAME": "1"}
    writers = [skimdex.start("select", "d.skx", "-o", "rows.csv", env=env) for _ in range(4)]
    assert statuses_of(writers) == [0, 2, 2, 2]
    writers = [skimdex.start("remove", "d.skx", f"data/{run}.root", env=env) for run in (1, 2)]
    assert statuses_of(writers) == [0, 0]
    assert [row["events"] for row in skimdex.rows("info", "d.skx", "--versions")] == [20, 10, 0]
    assert not list(tmp_path.rglob(".*"))


def test_a_writer_that_stops_while_it_claims_a_version_blocks_nobody_and_overwrites_nothing(skimdex, tmp_path, indexed):
    env = FAULTY | FILE_SYSTEMS["bare"]
    slow = skimdex.start("remove", "d.skx", "data/1.root", env=env | {"STOP_IN_CLAIM": "1"})
    assert os.WIFSTOPPED(os.waitpid(slow.pid, os.WUNTRACED)[1])
    try:
        skimdex("remove", "d.skx", "data/2.root", env=env)
    finally:
        slow.send_signal(signal.SIGCONT)
    assert statuses_of([slow]) == [1] and runs_in(skimdex) == [1] and not list(tmp_path.rglob(".*"))


@pytest.mark.parametrize(
    "command",
    ["skim d.skx met>3 -o out.root", "select d.skx -o out.csv", "hist d.skx met -o out.svg"],
)
def test_a_replaced_output_keeps_its_permissions(skimdex, tmp_path, indexed, command):
    output = tmp_path / command.split()[-1]
    output.touch()
    for mode in (0o600, 0o664):
        output.chmod(mode)
        skimdex(*command.split(), "--force")
        assert mode_of(output) == mode and output.stat().st_size > 0


def test_a_replaced_output_keeps_its_acl(skimdex, tmp_path, indexed):
    """The mode reads 0640, but it is the user 12345 who may read, and not the group."""
    entries = [(0x01, 6, -1), (0x02, 4, 12345), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (tmp_path / "out.csv").touch()
    try:
        os.setxattr(tmp_path / "out.csv", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    skimdex("select", "d.skx", "-o", "out.csv", "--force")
    assert os.getxattr(tmp_path / "out.csv", "system.posix_acl_access") == acl


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_output_keeps_its_group_and_takes_no_permissions_from_a_stranger(skimdex, tmp_path, indexed):
    output = tmp_path / "out.csv"
    skimdex("select", "d.skx", "-o", output)
    usual = mode_of(output)
    for owner, mode, expected in ((0, 0o640, 0o640), (12345, 0o777, usual)):
        os.chown(output, owner, 12345)
        output.chmod(mode)
        skimdex("select", "d.skx", "-o", output, "--force")
        assert (mode_of(output), output.stat().st_gid) == (expected, 12345)


def test_new_parts_keep_the_permissions_of_the_old_even_after_a_failure(skimdex, tmp_path, indexed):
    def modes():
        return [mode_of(part) for part in tmp_path.glob("parts/*.root")]

    command = ("skim", "d.skx", "-o", "parts", "--force")
    skimdex(*command, "met > 3", "--split", "1M")
    (tmp_path / "parts/part000000.root").chmod(0o600)
    skimdex(*command, "met > 4", "--split", "file", env=FAULTY | {"FULL_AT": ".root"}, status=1)
    assert modes() == []
    skimdex(*command, "met > 4", "--split", "file")
    assert modes() == [0o600, 0o600]
    for part in tmp_path.glob("parts/*.root"):
        part.chmod(0o640)
    skimdex(*command, "met > 5", "--split", "file")
    assert modes() == [0o640, 0o640]


def test_a_file_extracted_over_a_private_one_stays_private(skimdex, tmp_path):
    (tmp_path / "note").write_text("text")
    (tmp_path / "note").chmod(0o644)
    skimdex("pack", "add", "store", "note")
    skimdex("pack", "extract", "store", "out")
    (tmp_path / "out/note").chmod(0o600)
    skimdex("pack", "extract", "store", "out", "--force")
    assert mode_of(tmp_path / "out/note") == 0o600


class StuckSkim:
    """A skim of a plain file that hangs while it writes, with a scratch folder in out/."""

    def __init__(self, skimdex: Program):
        self.skimdex, self.place = skimdex, skimdex.folder / "out"
        self.place.mkdir()
        write_events(skimdex.folder / "a.root", 1)
        env = FAULTY | {"STUCK_AT": ".root"}
        self.process = skimdex.start("skim", "a.root", "met > 3", "-o", "out/s.root", env=env, start_new_session=True)

    def folders(self):
        return hidden_in(self.place)

    def kill(self):
        if self.process.poll() is None:
            # Stopped first, so that no worker outlives the command and cleans up after it.
            for number in (signal.SIGSTOP, signal.SIGKILL):
                os.killpg(self.process.pid, number)
            self.process.communicate()

    def folders_after_another_skim(self):
        self.skimdex("skim", "a.root", "met > 3", "-o", "out/other.root", "--force")
        return self.folders()


@pytest.fixture
def stuck(skimdex):
    skim = StuckSkim(skimdex)
    try:
        wait_for(lambda: list(skimdex.folder.glob("out/.*/*.hanging")))
        yield skim
    finally:
        skim.kill()


def make_old(folder):
    for path in (folder, *folder.rglob("*")):
        os.utime(path, (time.time() - 8 * 86400,) * 2)


def test_scratch_folders_are_reclaimed_once_their_command_is_killed(stuck):
    folders = stuck.folders()
    assert {folder.parent for folder in folders} == {stuck.place}
    for folder in folders:
        make_old(folder)
    assert stuck.folders_after_another_skim() == folders
    stuck.kill()
    assert stuck.folders() == folders and stuck.folders_after_another_skim() == []


def test_a_folder_of_another_machine_is_reclaimed_only_if_it_is_unlocked_and_long_idle(stuck):
    (own,) = hidden_in(stuck.place)
    # No process has this id, but on another machine that says nothing.
    foreign = own.rename(own.with_name(f".skimdex-{'0' * 12}-{2**22 + 1}-{'0' * 12}"))
    make_old(foreign)
    assert foreign in stuck.folders_after_another_skim()
    stuck.kill()
    next(foreign.glob("*.root")).touch()
    assert stuck.folders_after_another_skim() == [foreign]
    make_old(foreign)
    assert stuck.folders_after_another_skim() == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_leftovers_of_another_user_stay(stuck):
    stuck.kill()
    (folder,) = hidden_in(stuck.place)
    os.chown(folder, 12345, 12345)
    assert stuck.folders_after_another_skim() == [folder]
