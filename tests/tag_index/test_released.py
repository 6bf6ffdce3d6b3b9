"""What each release has stored still opens whole. A folder of tests/released never changes."""

import json
import shutil

import pytest
import uproot
from conftest import ROOT

RELEASES = sorted((ROOT / "tests/released").iterdir())
RECORDS = [{"run": 1, "event": number, "x": number / 4, "hits": [number, 2], "name": "é"} for number in (1, 2, 3)]


def releases_with(name):
    return [path.name for path in RELEASES if (path / name).exists()]


@pytest.fixture(params=releases_with("d.skx"), autouse=True)
def release(request, tmp_path):
    shutil.copytree(ROOT / "tests/released" / request.param, tmp_path, dirs_exist_ok=True)


def test_the_dataset_has_its_tags_ids_labels_and_versions(skimdex):
    skimdex("sample", "data", "--kind", "dst", "--events", 200, "--files", 2)
    events = [event for tree in uproot.iterate(f"{skimdex.folder}/data/*.root:Events") for event in tree.tolist()]
    names = ["run", "event", "nCharged", "visibleEnergy", "Track_p"]
    rows = skimdex.rows("select", "d.skx", "sample == 'psi' && twice >= 8", "--columns", ",".join(names))
    assert rows == [{name: event[name] for name in names} for event in events if event["nCharged"] >= 4]
    assert [row["entry"] for row in skimdex.rows("pick", "d.skx", "2:17")] == [16]
    assert skimdex.count("d.skx@1") == 100


def test_the_dataset_takes_new_files_and_is_compacted(skimdex):
    columns = ("--columns", "file,run,event,nCharged,Track_p,twice,sample")
    before = skimdex.rows("select", "d.skx", *columns)
    skimdex("sample", "data", "--kind", "dst", "--events", 50, "--files", 1, "--seed", 9)
    skimdex("index", "d.skx", "data")
    assert skimdex.rows("select", "d.skx@2", *columns) == before
    skimdex("compact", "d.skx", "--prune", "--keep", 1)
    after = skimdex.rows("select", "d.skx", *columns)
    assert after[:200] == before and len(after) == 250


@pytest.mark.parametrize("release", releases_with("joined.skx"), indirect=True)
def test_the_dataset_of_many_files_has_its_friend_join_definitions_and_sums(skimdex):
    jets = [[], [], [50], [30, 60, 90]]
    expected = [
        {"event": 1000 * i + run, "top": run % 2 == 0, "ml.dnn": (1000 * i + run) / 8 if i % 2 else None}
        | {"jets.pt": jets[i], "ht": sum(jets[i]), "xsec": 830, "sum_of_weights": 149 * 2.5}
        for run in range(1, 151)
        for i in range(4)
        if run != 7
    ]
    columns = ("--columns", ",".join(expected[0]))
    assert skimdex.rows("select", "joined.skx", *columns) == expected
    assert skimdex.rows("pick", "joined.skx", "150:3150", *columns) == expected[-1:]
    assert skimdex.rows("select", "joined.skx", "event == 3150", *columns) == expected[-1:]
    assert skimdex.count("joined.skx@1", "run == 7") == 4
    skimdex("compact", "joined.skx", "--prune", "--keep", 1)
    assert skimdex.rows("select", "joined.skx", *columns) == expected


@pytest.mark.parametrize("release", releases_with("live"), indirect=True)
def test_the_journal_has_the_events_that_its_run_left(skimdex, tmp_path):
    source = "{tcp: '127.0.0.1:0', state: live}"
    (tmp_path / "p.yaml").write_text(f"{{source: {source}, processors: [{{limit: 2}}, {{write: out.jsonl}}]}}")
    skimdex("run", "p.yaml")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == RECORDS[1:]


def test_the_pack_has_its_files_and_takes_more(skimdex, tmp_path):
    skimdex("pack", "check", "p.pack")
    skimdex("pack", "add", "p.pack", "events.skxs")
    assert [row["name"] for row in skimdex.rows("pack", "ls", "p.pack")] == ["events.skxs", "in/large", "in/é a"]
    assert skimdex("pack", "cat", "p.pack", "in/é a", "in/large").stdout == "second" + "x" * 6000


def test_the_stream_has_its_events(skimdex, tmp_path):
    (tmp_path / "p.yaml").write_text("{source: {stream: events.skxs}, processors: [{write: out.jsonl}]}")
    skimdex("run", "p.yaml")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == RECORDS


def test_the_rule_base_has_its_rules_firings_and_counts(serve):
    server = serve(".", "--rules", "rules.db")
    assert b"count: 2" in server.get("/api/v1/rules").body
    [stored] = server.get("/api/v1/rules/firings").json()["firings"]
    assert stored["message"] == "at 2"
    event = RECORDS[0] | {"event": 4, "time": stored["time"]}
    fired = server.get("/api/v1/events", method="POST", body=json.dumps(event)).json()["firings"]
    assert [firing["message"] for firing in fired] == ["at 4"]
