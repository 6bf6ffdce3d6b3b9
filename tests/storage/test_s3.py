"""Datasets and sources in a real SeaweedFS, beside the same ones on the disk."""

import itertools
import re
import uuid

import pytest
from conftest import write_events
from serving import content
from storage_servers import free_ports

from bench.link import Link

CUT = "nCharged >= 6"


@pytest.fixture
def place():
    return f"data/{uuid.uuid4().hex}"


def through(link, s3):
    return s3.env | {"AWS_ENDPOINT_URL": link.url}


def without_files(rows):
    return [row | {"file": row["file"].rpartition("/")[2]} for row in rows]


def test_a_dataset_and_its_sources_there_give_what_local_ones_give(skimdex, s3, place, dst_folder):
    s3.upload(dst_folder / "data", f"{place}/a%20b%2B%C3%A9")
    remote, local = f"s3://{place}/d.skx", dst_folder / "d.skx"
    skimdex("index", remote, f"s3://{place}/a b+é", env=s3.env)
    for command in (["select", CUT], ["select", f"{CUT} && Sum$(Track_p) > 4"], ["pick", "1:17", "2:max-3:5"]):
        rows = [skimdex.rows(command[0], one, *command[1:], env=s3.env, status=None) for one in (remote, local)]
        assert without_files(rows[0]) == without_files(rows[1]) != []
    skimdex("skim", remote, CUT, "-o", "remote.root", env=s3.env)
    skimdex("skim", local, CUT, "-o", "local.root")
    assert content(skimdex.folder / "remote.root") == content(skimdex.folder / "local.root")
    skimdex("check", remote, env=s3.env)
    assert skimdex("count", f"s3://{place}/a b+é/*1.root", env=s3.env).stdout == "20000\n"


def test_an_rntuple_there_is_read_and_skimmed(skimdex, s3, place):
    skimdex("sample", "data", "--kind", "dst", "--events", 4000, "--files", 2, "--rntuple")
    s3.upload(skimdex.folder / "data", place)
    for name, inputs in (("remote", f"s3://{place}/"), ("local", "data")):
        skimdex("index", f"{name}.skx", inputs, env=s3.env)
        skimdex("skim", f"{name}.skx", CUT, "-o", f"{name}.root", env=s3.env)
    assert content(skimdex.folder / "remote.root") == content(skimdex.folder / "local.root")


def test_a_cut_on_one_run_reads_only_its_segment_and_then_only_the_cache(skimdex, s3, place):
    skimdex("sample", "data", "--kind", "tags", "--events", 3_000_000, "--files", 3)
    parts, asked = [], []
    with Link(s3.port, meddle=lambda piece, _: parts.extend(re.findall(rb"partNumber=\d+", piece)) or piece) as link:
        for file in (skimdex.folder / "data").iterdir():
            skimdex("index", f"s3://{place}", file, env=through(link, s3))
    segments = s3.sizes(place.removeprefix("data/") + "/segments/")
    assert len(segments) == 3 and parts.count(b"partNumber=2") == 3

    cut = "run == 2 && met > 20 && ht < 300"
    expected = skimdex("count", "data", cut).stdout
    with Link(s3.port, meddle=lambda piece, _: asked.extend(re.findall(rb"/segments/\w+", piece)) or piece) as link:
        assert skimdex("count", f"s3://{place}", cut, env=through(link, s3)).stdout == expected
        cold = link.received
        assert len(set(asked)) == 1 and 1_000_000 < cold < min(segments.values())
        assert skimdex("count", f"s3://{place}", cut, env=through(link, s3)).stdout == expected
        assert link.received - cold < 20_000


def test_upkeep_works_there(skimdex, s3, place):
    dataset = f"s3://{place}"
    for run in (1, 2, 3):
        write_events(skimdex.folder / f"old/{run}.root", run)
        skimdex("index", dataset, f"old/{run}.root", env=s3.env)
    s3.upload(skimdex.folder / "old", place + "-files")
    skimdex("relocate", dataset, "old", f"{dataset}-files", env=s3.env)
    skimdex("remove", dataset, f"{dataset}-files/2.root", env=s3.env)
    skimdex("compact", dataset, env=s3.env)
    assert skimdex("count", dataset + "@2", env=s3.env).stdout == "20\n"
    skimdex("compact", dataset, "--prune", "--keep", 1, env=s3.env)
    assert "has expired" in skimdex("count", dataset + "@2", env=s3.env, status=2).stderr
    rows = skimdex.rows("select", dataset, "Sum$(pt) > 16", env=s3.env)
    assert [(row["file"], row["entry"]) for row in rows] == [(f"{dataset}-files/{run}.root", 8) for run in (1, 3)]


def test_a_listing_of_several_pages_misses_nothing(skimdex, s3, place):
    write_events(skimdex.folder / "z.root", 1)
    (skimdex.folder / "note").write_text("x")
    s3.curl(f"{place}/note-[1-1100].txt", "-X", "PUT", "--data-binary", "x")
    s3.curl(f"{place}/z.root", "-T", skimdex.folder / "z.root")
    assert "skipped 1100 files" in skimdex("index", "d.skx", f"s3://{place}", env=s3.env).stderr
    assert skimdex.count("d.skx") == 10


def test_writers_that_race_lose_nothing(skimdex, s3, place):
    for run in range(4):
        write_events(skimdex.folder / f"{run}.root", run)
    writers = [skimdex.start("index", f"s3://{place}", f"{run}.root", env=s3.env) for run in range(4)]
    for writer in writers:
        assert (writer.communicate(timeout=300), writer.returncode)[1] == 0
    rows = skimdex.rows("select", f"s3://{place}", "entry == 0", env=s3.env)
    assert sorted(row["run"] for row in rows) == [0, 1, 2, 3]


def test_lost_answers_are_tried_again_and_commit_once(skimdex, s3, place, dst_folder):
    s3.upload(dst_folder / "data", place)
    pieces, commits = itertools.count(1), []

    def meddle(piece, is_answer):
        if not is_answer and re.match(rb"PUT \S+/versions/1 ", piece):
            commits.append("sent")
        elif is_answer and commits == ["sent"]:
            commits.append("answer lost")
            return None
        return None if is_answer and next(pieces) % 97 == 0 else piece

    with Link(s3.port, meddle=meddle) as link:
        skimdex("index", f"s3://{place}/d.skx", f"s3://{place}/*.root", env=through(link, s3))
        skimdex("skim", f"s3://{place}/d.skx", CUT, "-o", "remote.root", env=through(link, s3))
    assert commits == ["sent", "answer lost", "sent"]
    assert len(skimdex.rows("info", f"s3://{place}/d.skx", "--versions", env=s3.env)) == 1
    skimdex("skim", dst_folder / "d.skx", CUT, "-o", "local.root")
    assert content(skimdex.folder / "remote.root") == content(skimdex.folder / "local.root")


def test_a_store_that_ignores_the_condition_is_refused_but_can_be_read(skimdex, s3):
    write_events(skimdex.folder / "a.root", 1)
    with Link(s3.port, meddle=lambda piece, _: piece.replace(b"If-None-Match", b"X-Not-Heeded-")) as link:
        careless = {"AWS_ENDPOINT_URL": link.url}
        assert "ignores the condition" in skimdex("index", "s3://open/d", "a.root", env=careless, status=1).stderr
        assert b"<Key>" not in s3.curl("open?list-type=2&prefix=d%2F").stdout
        skimdex("index", "s3://open/d", "a.root", env={"AWS_ENDPOINT_URL": s3.url})
        assert skimdex("count", "s3://open/d", env=careless).stdout == "10\n"


def test_a_replaced_source_is_noticed_whatever_the_cache_holds(skimdex, s3, place):
    for run in (1, 2):
        write_events(skimdex.folder / f"{run}.root", run)
    s3.curl(f"{place}/a.root", "-T", skimdex.folder / "1.root")
    skimdex("index", "d.skx", f"s3://{place}/a.root", env=s3.env)
    skimdex("skim", "d.skx", "met > 3", "-o", "first.root", env=s3.env)
    s3.curl(f"{place}/a.root", "-T", skimdex.folder / "2.root")
    assert "has changed" in skimdex("skim", "d.skx", "met > 3", "-o", "second.root", env=s3.env, status=1).stderr
    skimdex("index", "d.skx", env=s3.env)
    skimdex("skim", "d.skx", "met > 3", "-o", "second.root", env=s3.env)
    assert {row["run"] for row in skimdex.rows("select", "second.root")} == {2}


@pytest.mark.parametrize(
    ("address", "changes", "status", "cause"),
    [
        ("s3://data/none.skx", {}, 2, "there is no dataset"),
        ("s3://nobucket/d.skx", {}, 2, "has no bucket nobucket"),
        ("s3:///d.skx", {}, 2, "is no name of a bucket"),
        ("s3://data/d.skx", {"AWS_SECRET_ACCESS_KEY": "wrong"}, 1, "refuses the credentials"),
        ("s3://data/d.skx", {"AWS_SECRET_ACCESS_KEY": ""}, 2, "set both"),
        ("s3://data/d.skx", {"AWS_SESSION_TOKEN": "a\r\nX: b"}, 2, "AWS_SESSION_TOKEN holds"),
        ("s3://data/d.skx", {"AWS_ENDPOINT_URL": "127.0.0.1"}, 2, "must start with"),
    ],
)
def test_what_is_wrong_is_named(skimdex, s3, address, changes, status, cause):
    message = skimdex("count", address, env=s3.env | changes, status=status).stderr
    assert cause in message and message.count("\n") == 1


def test_a_glob_takes_the_folders_that_it_matches(skimdex, s3, place):
    for run, name in enumerate(("RunA.root", "RunB/deep/b.root", "RunB/.hidden/c.root", "Other/d.root")):
        write_events(skimdex.folder / "a.root", run)
        s3.curl(f"{place}/{name}", "-T", skimdex.folder / "a.root")
    assert [row["run"] for row in skimdex.rows("select", f"s3://{place}/Run*", "entry == 0", env=s3.env)] == [0, 1]


@pytest.mark.parametrize(
    "command",
    ["skim a.root -o", "skim a.root --cut x=run -o", "select a.root -o", "sample"],
)
def test_an_output_there_is_refused(skimdex, command):
    write_events(skimdex.folder / "a.root", 1)
    assert "must be local" in skimdex(*command.split(), "s3://data/out", status=2).stderr
    assert [path.name for path in skimdex.folder.iterdir()] == ["a.root"]


def test_a_store_that_is_down_is_no_empty_dataset(skimdex, s3):
    down = s3.env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_ports(1)[0]}", "SKIMDEX_STORAGE_TRIES": "2"}
    assert "cannot be reached" in skimdex("count", "s3://data/d.skx", env=down, status=1).stderr
