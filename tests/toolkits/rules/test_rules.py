"""Local rule files: the examples, each action, and mistakes."""

import json
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from conftest import ROOT, write_events
from live import events_in, free_port, lines_of, write_pipeline
from serving import wait_for

AWKWARD_TEXT = "x\"; $(touch owned) `id` {rule} &a=b#/+\r\nHost: é\x1b[2J'"


@pytest.fixture
def rules(tmp_path):
    def write(*actions, **settings):
        (tmp_path / "r.yaml").write_text(json.dumps({"rules": [{"name": "r", **settings, "do": actions}]}))
        return "r.yaml"

    return write


def firings_of(skimdex, example, events):
    folder = ROOT / "examples" / example
    return [tuple(row.values()) for row in skimdex.rows("rules", "run", folder / "rules.yaml", folder / events)]


def test_the_rate_alarm(skimdex):
    assert firings_of(skimdex, "rate_alarm", "scalers.csv") == [
        ("rate-spikes", "2026-03-02T14:06:00Z", "endcap has had 3 spikes in five minutes, the last of 2380 Hz"),
        ("rate-low", "2026-03-02T14:07:00Z", "barrel has been under 800 Hz for two minutes, and is at 610 Hz"),
    ]


def test_the_campus_cards(skimdex):
    assert firings_of(skimdex, "campus_cards", "events.jsonl") == [
        ("low-balance", "2026-03-02T12:10:00Z", "card A17 is down to 7.20"),
        ("lost-card-used", "2026-03-02T16:30:00Z", "card B42 was reported lost, and has been used at library"),
        ("daily-notice", "2026-03-03T00:00:00Z", "card A17: payments today 3, balance 6.90"),
        ("daily-notice", "2026-03-03T00:00:00Z", "card B42: payments today 1, balance 54.00"),
    ]
    assert skimdex("rules", "check", ROOT / "examples/campus_cards/rules.yaml").stdout == "3 valid rules\n"


def test_event_text_stays_text_in_each_action(skimdex, rules, broker, webhook, tmp_path):
    (tmp_path / "note.py").write_text(
        "import json, sys\njson.dump([sys.argv[1:], json.load(sys.stdin)], open('ran', 'w'))"
    )
    received = broker.record("alarms/#")
    path = rules(
        {"log": "{text}"},
        {"webhook": f"http://{webhook.host}/hook?text={{text}}"},
        {"mqtt": f"{broker.url}/alarms/{{text}}", "message": "own {n}"},
        {"run": [sys.executable, "note.py", "{text}", "{option}", "{n}"]},
    )
    event = {"text": AWKWARD_TEXT, "option": "--delete", "n": -1}
    shown = skimdex("rules", "run", path, "-", "--format", "table", stdin=lines_of([event])).stdout
    assert "\x1b" not in shown and len(shown.splitlines()) == 2
    [(url, firing, body)] = webhook.taken
    assert parse_qs(urlsplit(url).query) == {"text": [AWKWARD_TEXT]}
    assert (body["id"], body["message"], body["event"]) == (firing, AWKWARD_TEXT, event)
    wait_for(received)
    [(topic, message)] = received()
    assert topic.count("/") == 1 and message == body | {"message": "own -1"}
    assert json.loads((tmp_path / "ran").read_text()) == [[AWKWARD_TEXT, " --delete", "-1"], body]
    assert not (tmp_path / "owned").exists()
    assert (
        ",\"'=1+1" in skimdex("rules", "run", rules({"log": "{t}"}), "-", "--format=csv", stdin='{"t":"=1+1"}').stdout
    )


def test_a_replay_does_all_its_actions_though_no_one_reads(skimdex, rules, webhook, tmp_path):
    (tmp_path / "e.jsonl").write_text(lines_of({"time": 1_800_000_000, "n": n, "pad": "x" * 9000} for n in range(300)))
    assert skimdex.unread("rules", "run", rules({"log": "{n}"}, {"webhook": f"http://{webhook.host}/"}), "e.jsonl") == 0
    assert len(webhook.taken) == 300


def test_a_replay_gives_the_same_ids_and_a_dry_run_does_nothing(skimdex, rules, webhook):
    path = rules({"webhook": f"http://{webhook.host}/"})
    events = lines_of({"time": 1_800_000_000, "n": n} for n in range(50))
    for options in ([], ["--dry-run"], ["--threads", 1]):
        assert len(skimdex.rows("rules", "run", path, "-", *options, stdin=events)) == 50
    assert [body["event"]["n"] for _, _, body in webhook.taken] == 2 * list(range(50))
    assert webhook.taken[:50] == webhook.taken[50:]
    assert len({firing for _, firing, _ in webhook.taken}) == 50


def test_actions_that_fail_are_told_and_hold_up_no_other(skimdex, rules, webhook):
    webhook.status = 302
    actions = (
        {"webhook": f"http://127.0.0.1:{free_port()}/"},
        {"webhook": f"http://{webhook.host}/"},
        {"run": ["false"]},
    )
    result = skimdex("rules", "run", rules(*actions, {"log": "still logged"}), "-", stdin="{}", status=3)
    assert "still logged" in result.stdout
    assert all(words in result.stderr for words in ("3 actions failed", "redirects", "status 1"))
    assert {url for url, _, _ in webhook.refused} == {"/"}


def test_a_live_run_acts_at_once_and_tries_again(live, rules, webhook):
    webhook.status = 503
    run = live("rules", "run", rules({"webhook": f"http://{webhook.host}/"}, **{"if": "x > 1"}), "tcp://127.0.0.1:0")
    with run.connect() as sender:
        sender.sendall(b'{"x": 1}\n{"x": 2}\n')
        wait_for(lambda: webhook.refused and events_in(run.output))
        webhook.status = 200
        wait_for(lambda: webhook.taken)
    run.end(interrupt=True)
    assert webhook.taken == webhook.refused[:1]


def test_a_periodic_rule_needs_no_events_when_live(live, rules, broker):
    run = live("rules", "run", rules({"log": "{count}"}, every="100ms"), f"{broker.url}/daq")
    wait_for(lambda: len(events_in(run.output)) >= 2)
    run.end(interrupt=True)
    assert {row["message"] for row in events_in(run.output)} == {"0"}


def test_rules_see_the_events_of_root_files_and_pass_them_on(skimdex, rules, tmp_path):
    write_events(tmp_path / "a.root", 3)
    path = rules({"log": "{run}:{event} has {pt}"}, **{"if": "Sum$(pt) > 12"})
    assert [row["message"] for row in skimdex.rows("rules", "run", path, "a.root")] == ["3:8 has [8.0,9.0]"]
    result = skimdex("run", write_pipeline(tmp_path / "p.yaml", {"root": "a.root"}, {"rules": path}), "--format=jsonl")
    assert "r: 3:8 has" in result.stderr and json.loads(result.stdout)["passed"] == 10


def test_events_that_a_rule_cannot_use_are_named(skimdex, rules):
    path = rules({"log": "{card}"}, on="payment", per="card", cooldown="1h", **{"if": "balance < 10"})
    events = [{"time": "noon"}, {"balance": "low"}, {"card": None}, {}]
    lines = lines_of({"type": "payment", "card": 1, "balance": 1} | event for event in events)
    result = skimdex("rules", "run", path, "-", "--format", "jsonl", stdin=lines, status=3)
    assert len(result.stdout.splitlines()) == 1
    assert [f"line {line}: " in result.stderr for line in (1, 2, 3, 4)] == [True, True, True, False]
    assert "'balance'" in skimdex("rules", "run", path, "-", stdin='{"type": "payment", "balanse": 1}').stderr


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("if: x <, do: [log: a]", "line 2"),
        ("if: x = 1, do: [log: a]", "=="),
        ("cooldwon: 1h, do: [log: a]", "cooldown"),
        ("cooldown: 60, do: [log: a]", "60"),
        ("within: 1h, do: [log: a]", "`count`"),
        ("for: 1h, do: [log: a]", "`if`"),
        ("on: a", "no actions"),
        ("do: [log: 'a {b']", "braces"),
        ("do: [webhook: 'http://{host}/a']", "after the ?"),
        ("do: [webhook: 'file:///a']", "http://"),
        ("do: [run: 'echo {a}']", "no shell"),
        ("do: [run: ['{a}']]", "no field"),
        ("do: [run: [sh, -c, 'echo {a}']]", "as code"),
        ("do: [log: a]}\n- {name: r, do: [log: b]", "two rules"),
    ],
)
def test_mistakes_are_named(skimdex, tmp_path, rule, words):
    (tmp_path / "r.yaml").write_text(f"rules:\n- {{name: r, {rule}}}\n")
    assert words in skimdex("rules", "check", "r.yaml", status=2).stderr


@pytest.mark.parametrize("text", [",J!", '{"rules": []},', "rules: []\n---\n,"])
def test_a_stray_comma_is_named(skimdex, tmp_path, text):
    (tmp_path / "r.yaml").write_text(text)
    assert "out of place" in skimdex("rules", "check", "r.yaml", status=2).stderr
