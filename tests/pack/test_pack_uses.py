"""Packs that are indexed, served and read as records. The loose originals are the judge."""

import json
import re
import shutil
import xml.etree.ElementTree as ET
from urllib.parse import quote

import pytest
from conftest import write_events
from serving import content
from test_packs import ODD_NAMES, SMALL, containers, drawn_files, extracted, flip, write_files

from bench.link import Link

CUT = "nCharged >= 5 && Sum$(Track_p) > 3"


@pytest.mark.parametrize("form", [[], ["--rntuple"]])
@pytest.mark.parametrize("place", ["folder", "large", "s3"])
def test_packed_root_files_skim_like_loose_ones(skimdex, request, tmp_path, form, place):
    store, env = (f"s3://data/events{len(form)}", request.getfixturevalue("s3").env) if place == "s3" else ("store", {})
    skimdex("sample", "in", "--kind", "dst", "--events", 600, "--files", 3, *form)
    (tmp_path / "in/notes.txt").write_text("no events")
    skimdex("pack", "add", store, "in", *(SMALL if place == "large" else ()), env=env)
    skimdex("index", "packed.skx", store, env=env)
    skimdex("index", "loose.skx", "in")
    columns = ("--columns", "entry,event,Track_p")
    expected = skimdex.rows("select", "loose.skx", CUT, *columns)
    skimdex("skim", "loose.skx", CUT, "-o", "loose.root")
    shutil.rmtree(tmp_path / "in")
    # Compaction moves the files, but they are the same to the dataset.
    skimdex("pack", "rm", store, "in/notes.txt", env=env)
    skimdex("pack", "compact", store, env=env)
    assert expected and skimdex.rows("select", "packed.skx", CUT, *columns, env=env) == expected
    skimdex("skim", "packed.skx", CUT, "-o", "packed.root", "--no-cache", env=env)
    assert content(tmp_path / "packed.root") == content(tmp_path / "loose.root")
    skimdex("check", "packed.skx", env=env)


def test_a_dataset_notices_what_happens_to_its_pack(skimdex, tmp_path):
    for run in (1, 2):
        write_events(tmp_path / f"in/{run}.root", run)
    skimdex("pack", "add", "store", "in")
    assert skimdex.count("store/in/2.root", "Sum$(pt) > 0") == 6
    skimdex("index", "d.skx", "store")
    write_events(tmp_path / "in/2.root", 3, events=20)
    skimdex("pack", "add", "store", "in/../in")
    assert "2.root" in skimdex("skim", "d.skx", "run == 2", "-o", "out.root", status=1).stderr
    skimdex("index", "d.skx", "store")
    assert [skimdex.count("d.skx", f"run == {run}") for run in (1, 2, 3)] == [10, 0, 20]
    (tmp_path / "store").rename(tmp_path / "moved")
    skimdex("relocate", "d.skx", "store", "moved")
    assert skimdex.count("d.skx", "Sum$(pt) > 0") == 19
    (tmp_path / "moved").rename(tmp_path / "store")
    flip(containers(tmp_path)[0], (tmp_path / "in/2.root").read_bytes())
    assert "checksum" in skimdex("index", "e.skx", "store", status=3).stderr


def test_a_served_pack_reads_as_it_does_on_disk(skimdex, serve, tmp_path):
    files = write_files(tmp_path, drawn_files("in", 40) | {f"in/{name}": name.encode() for name in ODD_NAMES})
    skimdex("pack", "add", "jobs.pack", "in", *SMALL)
    origin = serve()
    for server in (origin, serve("--upstream", origin.url, name="site")):
        assert server.get("/api/v1/packs").json() == {"packs": ["jobs"]}
        assert extracted(skimdex, f"{server.url}/jobs") == files
        listed = server.get("/api/v1/packs/jobs", pattern="in/3").body.decode().splitlines()
        assert list(map(json.loads, listed)) == skimdex.rows("pack", "ls", "jobs.pack", "in/3")
        for name, known in files.items():
            assert server.get(f"/api/v1/packs/jobs/files/{quote(name)}").body == known
        name = max(files, key=lambda name: len(files[name]))
        part = server.request(f"/api/v1/packs/jobs/files/{name}", headers={"Range": "bytes=5-9"}, status=206)
        assert part.body == files[name][5:10]
        for path in ("jobs/files/none", "jobs/objects/../lock", "jobs/objects/lock", "%2e%2e/files/x", "in"):
            assert server.request(f"/api/v1/packs/{path}").status in (400, 404)
    url = f"{origin.url}/jobs"
    for command in (["pack", "add", url, "in"], ["pack", "rm", url, "in"], ["index", "d.skx", f"pack://{url}//in"]):
        assert skimdex(*command, status=2).stderr


@pytest.mark.parametrize("place", ["served", "s3"])
def test_a_remote_file_takes_one_range_of_its_container(skimdex, serve, s3, tmp_path, place):
    files = write_files(tmp_path, {f"in/{n:03}": b"%05d" % n * 6400 for n in range(300)})
    skimdex("pack", "add", "jobs.pack" if place == "served" else "s3://data/ranges", "in", env=s3.env)
    asked = bytearray()

    def note(piece, is_answer):
        asked.extend(b"" if is_answer else piece)
        return piece

    with Link(serve().port if place == "served" else s3.port, meddle=note) as link:
        store = f"{link.url}/jobs" if place == "served" else "s3://data/ranges"
        found = skimdex("pack", "cat", store, "in/200", "--no-cache", env=s3.env | {"AWS_ENDPOINT_URL": link.url})
    assert found.stdout.encode() == files["in/200"]
    ranges = re.findall(rb"(?is)GET \S+\.zip .*?range: bytes=(\d+)-(\d+)", asked)
    # Opening a container may ask for its first bytes, which tells its size.
    assert len([first for first, _ in ranges if int(first) > 0]) == 1
    assert link.received < sum(map(len, files.values())) / 10


RECORDS = {
    "in/a.csv": b'\xef\xbb\xbfn;note\r\n1;"<b> & ""q"""\r\n2;\xc3\xa9\r\n',
    "in/b.json": b'[\n {"n": 3, "hits": [1.5, null], "at": {"ok": true}},\n {"n": 4, "a<\\"b": "bell\\u0007\\r"}\n]',
    "in/c.jsonl": b'{"n": 5}\n',
    "in/d.log": b"no record",
}
ROWS = [
    {"n": 1, "note": '<b> & "q"'},
    {"n": 2, "note": "é"},
    {"n": 3, "hits": [1.5, None], "at": {"ok": True}},
    {"n": 4, 'a<"b': "bell\a\r"},
    {"n": 5},
]


def from_xml(element):
    kind = element.tag.removeprefix("{http://www.w3.org/2005/xpath-functions}")
    if kind in ("map", "array"):
        return {each.get("key"): from_xml(each) for each in element} if kind == "map" else list(map(from_xml, element))
    if kind == "string":
        return json.loads(f'"{element.text}"') if element.get("escaped") else element.text
    return json.loads(element.text or kind)


def test_csv_and_json_files_come_out_as_one_document(skimdex, tmp_path):
    write_files(tmp_path, RECORDS)
    skimdex("pack", "add", "store", "in")
    result = skimdex("pack", "cat", "store", "in", "--as", "jsonl")
    assert list(map(json.loads, result.stdout.splitlines())) == ROWS and "d.log" in result.stderr
    assert from_xml(ET.fromstring(skimdex("pack", "cat", "store", "*", "--as", "xml").stdout)) == ROWS
    named = skimdex("pack", "cat", "store", "*.jsonl", "--as", "jsonl", "--file-field", "from")
    assert json.loads(named.stdout) == {"from": "in/c.jsonl", "n": 5}
    assert ".csv" in skimdex("pack", "cat", "store", "in/d.log", "--as", "xml", status=2).stderr
    assert extracted(skimdex) == RECORDS


@pytest.mark.parametrize(
    "text, words, whole",
    [
        (b'{\n"loss":NaN,\n"hits":[\n{"a":1},\n{"a":2}\n]\n}\n', "NaN", []),
        (b'{"run":7,\r\n"hits":[\r\n{"a":2}\r\n]', "end with }", []),
        (b'[\n{"a":1},\n{"a":2}\n', "end with ]", [{"a": 1}, {"a": 2}]),
        (b'[\n{"a":123456789012345678901},\n{"a":2}\n]', "64 bits", [{"a": 2}]),
    ],
)
def test_a_faulty_json_document_gives_its_cause_and_no_fragments(skimdex, tmp_path, text, words, whole):
    write_files(tmp_path, {"in/a.json": text, "in/lines.json": b'{"n": 1}\n{"n": 2}\n'})
    skimdex("pack", "add", "store", "in")
    result = skimdex("pack", "cat", "store", "in", "--as", "jsonl", status=3)
    assert list(map(json.loads, result.stdout.splitlines())) == [*whole, {"n": 1}, {"n": 2}]
    [message] = result.stderr.splitlines()
    assert "in/a.json" in message and words in message


def test_a_pack_feeds_a_pipeline_and_what_is_wrong_in_it_is_named(skimdex, tmp_path):
    write_files(tmp_path, RECORDS | {"in/e.jsonl": b'{"n": 6}\n{"n": \n', "in/f.csv": b"n\n777777777\n"})
    skimdex("pack", "add", "store", "in")
    flip(containers(tmp_path)[0], b"777777777")
    (tmp_path / "p.yaml").write_text(
        "source: {pack: store, files: in}\nprocessors: [{cut: n > 3}, {write: out.jsonl}]\n"
    )
    told = skimdex("run", "p.yaml", status=3).stderr
    assert "in/e.jsonl" in told and "in/f.csv: it is damaged" in told
    assert [json.loads(line)["n"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == [4, 5, 6]


def test_the_logs_of_two_packs_are_told_apart(skimdex, tmp_path):
    write_files(tmp_path, {"job/out.log": b"x\n"})
    for store in "AB":
        skimdex("pack", "add", store, "job")
    names = [row["file"] for row in skimdex.rows("logs", "count", "A", "B", "job", "--by", "file")]
    assert sorted(names) == [str(tmp_path / "A/job/out.log"), str(tmp_path / "B/job/out.log"), "job/out.log"]
