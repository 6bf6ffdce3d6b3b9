"""Live runs lose no event and no action, with a real mosquitto and its default settings."""

import json
import random
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path
from threading import Event, Thread

import pytest
from conftest import FAULTY
from live import events_in, free_port, lines_of, write_pipeline
from serving import wait_for

EVENTS = 30_000


def write_rules(folder, *actions, **settings):
    (folder / "r.yaml").write_text(json.dumps({"rules": [{"name": "r", **settings, "do": actions}]}))
    return "r.yaml"


def publish_all(broker, numbers):
    """As fast as the broker takes them, each in a message of its own."""
    messages = lines_of({"n": n} for n in numbers)
    subprocess.run([*broker.command("mosquitto_pub", "daq"), "-l"], input=messages, text=True, check=True)


def numbers_in(path):
    """A kill may have cut a line short."""
    lines = path.read_text().splitlines() if path.exists() else []
    return [json.loads(line)["n"] for line in lines if line.endswith("}")]


def test_kills_at_random_moments_lose_no_event_no_action_and_no_result(live, broker, tmp_path):
    received = broker.record("alarms")
    rules = write_rules(tmp_path, {"mqtt": f"{broker.url}/alarms"}, **{"if": "n % 10 == 0"})
    steps = {"rules": rules}, {"write": "out.jsonl", "append": True}, {"tally": "n", "output": "tally.jsonl"}
    pipeline = write_pipeline(tmp_path / "p.yaml", {"mqtt": f"{broker.url}/daq"}, *steps)
    draw = random.Random(19)
    # mosquitto keeps 1,000 messages for a client that is away, so no more than that may come during one restart.
    run = live("run", pipeline)
    for first in range(0, EVENTS, 3000):
        publish_all(broker, range(first, first + 2200))
        wait_for(lambda first=first: first + 2199 in numbers_in(tmp_path / "out.jsonl")[-2500:])
        publisher = Thread(target=publish_all, args=(broker, range(first + 2200, first + 3000)))
        publisher.start()
        time.sleep(draw.uniform(0, 0.15))
        run.kill()
        publisher.join()
        run = live("run", pipeline)
    wait_for(lambda: len(set(numbers_in(tmp_path / "out.jsonl"))) == EVENTS)
    run.end(interrupt=True)
    assert [row["n"] for row in events_in(tmp_path / "tally.jsonl")] == list(range(EVENTS))
    wait_for(lambda: {firing["event"]["n"] for _, firing in received()} == set(range(0, EVENTS, 10)))


def test_a_stalled_processor_loses_none_of_a_flood(live, broker, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as display:
        display.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        pad = {"define": {"pad": f'"{"x" * 1000}"'}}
        show = {"write": f"tcp://127.0.0.1:{display.getsockname()[1]}", "format": "jsonl"}
        run = live("run", write_pipeline(tmp_path / "p.yaml", {"mqtt": f"{broker.url}/daq"}, pad, show))
        publish_all(broker, range(EVENTS))
        with display.accept()[0] as connection, connection.makefile() as lines:
            connection.settimeout(60)
            assert [json.loads(next(lines))["n"] for _ in range(EVENTS)] == list(range(EVENTS))
            run.end(interrupt=True)


def test_a_process_that_is_stopped_meanwhile_loses_none_either(live, broker, tmp_path):
    write = {"write": "out.jsonl", "append": True}
    run = live("run", write_pipeline(tmp_path / "p.yaml", {"mqtt": f"{broker.url}/daq"}, write))
    run.process.send_signal(signal.SIGSTOP)
    publish_all(broker, range(EVENTS))
    run.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(numbers_in(tmp_path / "out.jsonl")) >= EVENTS)
    run.end(interrupt=True)
    assert numbers_in(tmp_path / "out.jsonl") == list(range(EVENTS))


def test_actions_for_a_dead_receiver_wait_on_disk_and_hold_up_nothing(live, broker, webhook, tmp_path):
    webhook.status = 503
    rules = write_rules(tmp_path, {"log": "{n}"}, {"webhook": f"http://{webhook.host}/"})
    command = "rules", "run", rules, f"{broker.url}/daq"
    first = live(*command)
    # These are more than the courier holds in memory.
    publish_all(broker, range(12_000))
    wait_for(lambda: len(events_in(first.output)) == 12_000)
    assert "the next run tries 12000 actions again" in first.end(interrupt=True, status=3)
    webhook.status = 200
    second = live(*command)
    wait_for(lambda: len(webhook.taken) > 100)
    second.kill()
    assert "warning" not in live(*command).end(interrupt=True)
    delivered = {firing: body["event"]["n"] for _, firing, body in webhook.taken}
    assert list(delivered.values()) == list(range(12_000)) and len(webhook.taken) <= 12_001


@pytest.mark.parametrize("is_killed", [False, True])
def test_rules_remember_across_a_restart(live, tmp_path, is_killed):
    rule = {"name": "lost", "on": "pay", "per": "card", "after": "lost", "do": [{"log": "{card}"}]}
    third = {"name": "third", "count": 3, "do": [{"log": "{type}"}]}
    (tmp_path / "r.yaml").write_text(json.dumps({"rules": [rule, third, {"name": "seen", "do": [{"log": "-"}]}]}))

    def messages_for(events, *options):
        run = live("rules", "run", "r.yaml", "tcp://127.0.0.1:0", *options)
        with run.connect() as sender:
            sender.sendall(lines_of({"type": kind, "card": "A17"} for kind in events).encode())
        wait_for(lambda: sum(row["rule"] == "seen" for row in events_in(run.output)) >= len(events))
        run.kill() if is_killed and events == ["lost"] else run.end(interrupt=True)
        return [row["message"] for row in events_in(run.output) if row["rule"] != "seen"]

    assert messages_for(["lost"]) == []
    assert messages_for(["pay"], "--dry-run") == messages_for(["pay"], "--lossy") == []
    assert messages_for(["pay"], "--state", "elsewhere") == []
    assert messages_for(["pay", "other", "other"])[:2] == ["A17", "other"]


def test_a_program_that_fails_is_not_run_again(live, tmp_path):
    rules = write_rules(tmp_path, {"run": ["sh", "-c", "echo >> ran; false"]})
    run = live("rules", "run", rules, "tcp://127.0.0.1:0")
    with run.connect() as sender:
        sender.sendall(b"{}\n")
    wait_for((tmp_path / "ran").exists)
    assert "1 action failed" in run.end(interrupt=True, status=3)
    live("rules", "run", rules, "tcp://127.0.0.1:0").end(interrupt=True)
    assert (tmp_path / "ran").read_text() == "\n"


def test_state_is_private_and_belongs_to_one_run_at_a_time(skimdex, live, tmp_path):
    command = "rules", "run", write_rules(tmp_path, {"log": "-"}), "tcp://127.0.0.1:0"
    for options in ([], ["--state", "own"]):
        live(*command, *options)
        assert "another run" in skimdex(*command, *options, status=1).stderr
    folders = [*Path(skimdex.own_folders["XDG_STATE_HOME"]).glob("skimdex/live/*"), tmp_path / "own"]
    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700] * 2


def test_a_full_journal_makes_senders_wait_and_loses_nothing(live, tmp_path):
    source = {"tcp": "127.0.0.1:0", "senders": 1, "journal_limit": "100k", "state": "state"}
    run = live("run", write_pipeline(tmp_path / "p.yaml", source, {"write": "out.jsonl"}))
    with run.connect() as sender:
        sender.sendall(lines_of({"n": n, "pad": "x" * 50} for n in range(EVENTS)).encode())
    assert "reached its limit" in run.end()
    assert numbers_in(tmp_path / "out.jsonl") == list(range(EVENTS))
    assert sum(path.stat().st_size for path in (tmp_path / "state").iterdir()) < 100_000


def test_a_failed_run_leaves_its_events_to_the_next(skimdex, broker, live, tmp_path):
    steps = {"limit": 2}, {"write": "out.jsonl"}
    pipeline = write_pipeline(tmp_path / "p.yaml", {"mqtt": f"{broker.url}/daq"}, *steps)
    live("run", pipeline).kill()
    publish_all(broker, range(2))
    assert "space" in skimdex("run", pipeline, env=FAULTY | {"FULL_AT": "draft.root"}, status=1).stderr
    skimdex("run", pipeline)
    assert numbers_in(tmp_path / "out.jsonl") == [0, 1]


def test_a_broker_hears_of_a_message_only_once_it_is_on_disk(skimdex, broker, live, tmp_path):
    pipeline = write_pipeline(tmp_path / "p.yaml", {"mqtt": f"{broker.url}/daq", "state": "state"}, {"write": "-"})
    live("run", pipeline).end(interrupt=True)
    process = skimdex.start("run", pipeline, env=FAULTY | {"NO_SYNC_IF": str(tmp_path / "broken")})
    assert "subscribed" in process.stderr.readline()
    (tmp_path / "broken").touch()
    broker.publish("daq", "1")
    assert "cannot sync" in process.communicate(timeout=120)[1] and process.returncode == 1
    assert "Received PUBACK from skimdex" not in broker.log.read_text()
    run = live("run", pipeline)
    wait_for(lambda: "Received PUBACK from skimdex" in broker.log.read_text())
    run.end(interrupt=True)
    assert {"value": 1, "topic": "daq"} in events_in(run.output)


def test_one_monstrous_event_does_not_stop_a_run(live, tmp_path):
    steps = {"write": "out.csv"}, {"write": "out.root"}
    run = live("run", write_pipeline(tmp_path / "p.yaml", {"tcp": "127.0.0.1:0", "senders": 1}, *steps))
    with run.connect() as sender:
        sender.sendall(lines_of([{"n": 1}, {f"f{n}": n for n in range(10_001)}, {"n": 2}]).encode())
    assert "more than 10000 columns" in run.end(status=3)
    assert (tmp_path / "out.csv").read_text() == "n\n1\n2\n"


def test_a_named_state_follows_rules_that_are_renamed(live, tmp_path):
    write_rules(tmp_path, {"log": "{n}"}, count=2)
    for n, name in enumerate(["a.yaml", "b.yaml"]):
        (tmp_path / name).write_text((tmp_path / "r.yaml").read_text())
        run = live("rules", "run", name, "tcp://127.0.0.1:0", "--state", "state")
        with run.connect() as sender:
            sender.sendall(lines_of([{"n": n}]).encode())
        run.end(interrupt=True)
    assert [row["message"] for row in events_in(run.output)] == ["1"]


def test_a_server_answers_only_once_rules_and_state_are_on_disk(serve, tmp_path):
    server = serve(".", "--rules", "rules.db", env=FAULTY | {"NO_SYNC_IF": str(tmp_path / "broken")})
    rules = json.dumps({"rules": [{"name": "r", "count": 5, "do": [{"log": "x"}]}]})
    for path, method, body in (("rules", "PUT", rules), ("events", "POST", "{}"), ("rules", "DELETE", "")):
        (tmp_path / "broken").touch()
        server.request(f"/api/v1/{path}", method, body, status=500)
        (tmp_path / "broken").unlink()
        server.request("/api/v1/rules", "PUT", rules, status=200)


def test_a_broker_that_knows_no_mqtt_5_serves_too(live, broker, tmp_path):
    has_refused = Event()

    def forward(source, target):
        while piece := source.recv(65536):
            target.sendall(piece)

    def refuse_then_relay(listener):
        with listener.accept()[0] as client:
            if b"MQTT\x05" in client.recv(1000):
                has_refused.set()
            client.sendall(b"\x20\x02\x00\x01")
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", broker.port)) as upstream:
            Thread(target=forward, args=(upstream, client), daemon=True).start()
            forward(client, upstream)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=refuse_then_relay, args=(listener,), daemon=True).start()
        source = {"mqtt": f"mqtt://127.0.0.1:{listener.getsockname()[1]}/daq"}
        run = live("run", write_pipeline(tmp_path / "p.yaml", source, {"limit": 1}, {"write": "-"}))
        broker.publish("daq", "7")
        run.end()
    assert has_refused.is_set() and events_in(run.output) == [{"value": 7, "topic": "daq"}]


@pytest.mark.parametrize("host", ["0.0.0.0", "[::]"])
def test_a_socket_beyond_loopback_must_be_asked_for(skimdex, tmp_path, host):
    address = f"{host}:{free_port()}"
    assert "`public: true`" in skimdex("run", write_pipeline(tmp_path / "p.yaml", {"tcp": address}), status=2).stderr
    assert (
        "--public" in skimdex("rules", "run", write_rules(tmp_path, {"log": "-"}), f"tcp://{address}", status=2).stderr
    )
