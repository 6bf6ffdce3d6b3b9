"""Replays in the order of time, and rules that fire for silence."""

import json
import random

import numpy as np
import pytest
from conftest import write_table
from live import events_in, lines_of, write_pipeline
from serving import wait_for

START = 1_800_000_000
RULES = [
    {"name": "low", "on": "pay", "if": "x < 3", "per": "card", "cooldown": "2m"},
    {"name": "lost", "on": "pay", "per": "card", "after": "lost", "until": "found"},
    {"name": "often", "on": "pay", "per": "card", "count": 3, "within": "20s"},
    {"name": "stuck", "on": "pay", "if": "x > 2", "per": "card", "for": "30s"},
    {"name": "hourly", "on": "pay", "per": "card", "every": "10m"},
    {"name": "quiet", "per": "card", "silent": "45s"},
    {"name": "each", "if": "x == 9"},
]


def write_rules(folder, *rules):
    (folder / "r.yaml").write_text(json.dumps({"rules": [{"do": [{"log": "{card} {x}"}]} | each for each in rules]}))
    return "r.yaml"


def test_a_replay_does_not_depend_on_the_order_of_files_and_rows(skimdex, tmp_path):
    draw = random.Random(19)
    kinds = ["pay"] * 18 + ["lost", "found"]
    events = [
        {"time": START + draw.randrange(3000), "type": draw.choice(kinds), "card": n % 7, "x": draw.randrange(10)}
        for n in range(2000)
    ]
    rules = write_rules(tmp_path, *RULES)
    replays = []
    for threads in (1, 2, 4):
        draw.shuffle(events)
        (tmp_path / "a.jsonl").write_text(lines_of(events[:700]))
        (tmp_path / "b.json").write_text(json.dumps(events[700:1200]))
        rows = "".join(",".join(map(str, event.values())) + "\n" for event in events[1200:])
        (tmp_path / "c.csv").write_text("time,type,card,x\n" + rows)
        files = draw.sample(["a.jsonl", "b.json", "c.csv"], 3)
        replays.append(skimdex.rows("rules", "run", rules, *files, "--threads", threads))
    assert replays[0] == replays[1] == replays[2]
    assert {row["rule"] for row in replays[0]} == {rule["name"] for rule in RULES}

    # Where no two events have the same time, a sorted pipe is the judge.
    distinct = sorted({event["time"]: event for event in events}.values(), key=lambda event: event["time"])
    (tmp_path / "a.jsonl").write_text(lines_of(reversed(distinct)))
    piped = skimdex.rows("rules", "run", rules, "-", stdin=lines_of(distinct))
    assert skimdex.rows("rules", "run", rules, "a.jsonl") == piped
    assert "only files are sorted" in skimdex("rules", "run", rules, "-", stdin=lines_of(events)).stderr


def test_a_replay_too_large_for_memory_is_sorted_on_disk(skimdex, tmp_path):
    (tmp_path / "scratch").mkdir()
    (tmp_path / "a.jsonl").write_text(lines_of({"time": START - n, "card": n, "x": "x" * 50_000} for n in range(1500)))
    rules = write_rules(tmp_path, {"name": "r", "count": 500, "do": [{"log": "{card}"}, {"log": "{x.none}"}]})
    rows = skimdex.rows("rules", "run", rules, "a.jsonl", env={"TMPDIR": str(tmp_path / "scratch")})
    assert [row["message"].split(";")[0] for row in rows] == ["1000", "500", "0"]
    assert not list((tmp_path / "scratch").iterdir())
    assert "none" in skimdex("rules", "run", rules, "a.jsonl", env={"TMPDIR": "none"}, status=1).stderr


def test_events_without_times_are_refused_only_by_rules_that_need_them(skimdex, tmp_path):
    (tmp_path / "a.jsonl").write_text(lines_of([{"type": "lost", "card": 1}, {"type": "pay", "card": 1, "x": 1}]))
    (tmp_path / "b.jsonl").write_text(lines_of([{"time": START, "type": "pay", "card": 2, "x": 1}]))
    assert (
        "the rule low needs times" in skimdex("rules", "run", write_rules(tmp_path, *RULES), "a.jsonl", status=2).stderr
    )
    rules = write_rules(tmp_path, RULES[1])
    assert [row["message"] for row in skimdex.rows("rules", "run", rules, "a.jsonl")] == ["1 1"]
    assert "a.jsonl, line 1: it has no time" in skimdex("rules", "run", rules, "a.jsonl", "b.jsonl", status=3).stderr


def test_rules_that_remember_refuse_dates_that_are_not_taken_for_the_time(skimdex, tmp_path):
    rows = ["2026-03-05,pay,2", "2026-03-05,pay,1", "2026-03-04,found,2", "2026-03-04,lost,2", "2026-03-04,lost,1"]
    (tmp_path / "a.csv").write_text("\n".join(["Booked,type,card", *rows]))
    command = "rules", "run", write_rules(tmp_path, RULES[1] | {"do": [{"log": "{card}"}]}), "a.csv"
    assert "--time Booked" in skimdex(*command, status=2).stderr
    assert [row["message"] for row in skimdex.rows(*command, "--time", "Booked")] == ["1"]


def test_silence_fires_once_for_each_key_and_again_after_it_has_spoken(skimdex, tmp_path):
    minutes = {"A": range(31), "B": [0, 1, 2, 3, 20, 21], "C": range(0, 31, 5)}
    events = [{"time": START + 60 * at, "card": key, "x": at} for key, times in minutes.items() for at in times]
    (tmp_path / "a.jsonl").write_text(lines_of(events))
    rules = write_rules(tmp_path, {"name": "r", "per": "card", "silent": "5m"})
    assert [(row["time"], row["message"]) for row in skimdex.rows("rules", "run", rules, "a.jsonl")] == [
        ("2027-01-15T08:08:00Z", "B 3"),
        ("2027-01-15T08:26:00Z", "B 21"),
    ]


def test_the_detector_that_stops(skimdex, data, tmp_path):
    rules = write_rules(tmp_path, {"name": "r", "per": "detector", "silent": "5m", "do": [{"log": "{detector}"}]})
    assert [row["message"] for row in skimdex.rows("rules", "run", rules, data / "records/silent.jsonl")] == ["B"]


def test_live_silence_goes_by_arrival_and_outlasts_a_kill(live, broker, tmp_path):
    rule = {"name": "r", "per": "topic", "silent": "2s", "do": [{"log": "{topic} {value}"}]}
    seen = {"name": "seen", "do": [{"log": "seen"}]}
    command = "rules", "run", write_rules(tmp_path, rule, seen), f"{broker.url}/daq/#"
    first = live(*command)
    broker.publish("daq/a", "12.5")
    broker.publish("daq/b", '{"time": "2099-01-01", "value": 7}')
    wait_for(lambda: len(events_in(first.output)) >= 2)
    first.kill()
    second = live(*command)

    def silences():
        return {row["message"] for run in (first, second) for row in events_in(run.output) if row["rule"] == "r"}

    wait_for(lambda: len(silences()) == 2)
    second.end(interrupt=True)
    assert silences() == {"daq/a 12.5", "daq/b 7"}


def test_a_server_fires_for_silence(serve):
    server = serve(".", "--rules", "rules.db")
    rules = [{"name": "r", "per": "card", "silent": "200ms", "do": [{"log": "{card}"}]}]
    server.request("/api/v1/rules", "PUT", json.dumps({"rules": rules}), status=200)
    server.request("/api/v1/events", "POST", '{"card": "A"}', status=200)
    wait_for(lambda: server.get("/api/v1/rules/firings").json()["firings"])
    assert [firing["key"] for firing in server.get("/api/v1/rules/firings").json()["firings"]] == ["A"]


def test_a_text_whose_field_no_event_has_gets_a_warning(skimdex, tmp_path):
    rules = write_rules(tmp_path, {"name": "r", "do": [{"log": "{card} {balnce} {pay.amount} {time} {count}"}]})
    said = skimdex("rules", "run", rules, "-", stdin='{"card": 1}\n{"pay": {"amount": 2}}').stderr
    assert said.count("warning") == 1 and "{balnce}" in said


@pytest.mark.parametrize("is_indexed", [False, True])
def test_unix_seconds_of_root_files_are_times_too(skimdex, tmp_path, is_indexed):
    write_table(tmp_path / "a.root", t=START + 1800 * np.arange(96))
    if is_indexed:
        skimdex("index", "d.skx", "a.root")
    source = "d.skx" if is_indexed else "a.root"
    cut = 'hour(t) == 9 && t >= "2027-01-16"'
    assert skimdex.count(source, cut) == 2
    pipeline = write_pipeline(tmp_path / "p.yaml", {"dataset": source}, {"cut": cut})
    assert skimdex.rows("run", pipeline)[0]["passed"] == 2
