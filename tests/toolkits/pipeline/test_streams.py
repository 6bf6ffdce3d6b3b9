"""Streams in files, on sockets and on topics. Python's protobuf and docs/streams.md are the judges."""

import importlib.util
import json
import shutil
import socket
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from conftest import BIN, ROOT
from live import events_in, lines_of, write_pipeline
from serving import wait_for
from storage_servers import Authority

MAGIC = b"\x89SKXS1\r\n"
EXAMPLE = ROOT / "examples/calorimeter"


def compiled(proto, folder):
    protoc = Path(sys.executable).with_name("protoc")
    subprocess.run([protoc, f"-I{proto.parent}", f"--python_out={folder}", proto], check=True)
    spec = importlib.util.spec_from_file_location(proto.stem, folder / f"{proto.stem}_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def envelope(tmp_path_factory):
    return compiled(ROOT / "proto/skimdex/envelope.proto", tmp_path_factory.mktemp("proto")).Envelope


def frame(message):
    body = message.SerializeToString()
    size = struct.pack("<I", len(body))
    return size + struct.pack("<I", zlib.crc32(size + body)) + body


def envelopes_in(stream, envelope):
    assert stream.startswith(MAGIC)
    found, at = [], len(MAGIC)
    while at < len(stream):
        size, checksum = struct.unpack_from("<II", stream, at)
        body = stream[at + 8 : at + 8 + size]
        assert zlib.crc32(stream[at : at + 4] + body) == checksum
        found.append(envelope.FromString(body))
        at += 8 + size
    return found


def integers(**values):
    return [{"name": name, "value": {"integer": value}} for name, value in values.items()]


def spill(envelope, number, events=100):
    return b"".join(frame(envelope(id=integers(run=7, spill=number, event=event))) for event in range(events))


def read(skimdex, source, status=0):
    result = skimdex("run", write_pipeline(skimdex.folder / "read.yaml", source, {"write": "-"}), status=status)
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


def test_an_envelope_passes_unchanged(skimdex, envelope, tmp_path):
    values = {"a": {"real": 0.1}, "b": {"text": "é"}, "c": {"large_integer": 2**64 - 1}, "d": {}}
    values |= {"e": {"list": {"values": [{"flag": True}, {}]}}, "f": {"json": '{"g":1}'}, "h": {"other_text": b"\xff"}}
    original = envelope(
        id=integers(run=7, event=-1),
        time={"seconds": 1772438700, "nanos": 5},
        origin="RAW",
        raw=b"\0\xff",
        fields=[{"name": name, "value": value} for name, value in values.items()],
        payloads=[{"type_url": "type.googleapis.com/unknown.Kind", "value": b"not even protobuf"}],
        summary="for a display",
    )
    (tmp_path / "in.skxs").write_bytes(MAGIC + frame(original) + frame(envelope()))
    cut = {"cut": 'origin == "raw" && f.g == 1'}
    skimdex("run", write_pipeline(tmp_path / "p.yaml", {"stream": "in.skxs"}, cut, {"write": "out.skxs"}))
    assert envelopes_in((tmp_path / "out.skxs").read_bytes(), envelope) == [original]


def test_a_stream_that_is_cut_off_gives_its_whole_events_and_can_be_added_to(skimdex, envelope, tmp_path):
    (tmp_path / "a.skxs").write_bytes((MAGIC + spill(envelope, 1))[:-3])
    events, said = read(skimdex, {"stream": "a.skxs"}, status=3)
    assert [event["event"] for event in events] == list(range(99))
    assert "all before it are whole" in said
    add = write_pipeline(tmp_path / "p.yaml", {"jsonl": "-"}, {"write": "a.skxs", "append": True})
    assert ".torn" in skimdex("run", add, stdin='{"event": 500}').stderr
    assert [event["event"] for event in read(skimdex, {"stream": "a.skxs"})[0]] == [*range(99), 500]


def test_picks_use_stored_offsets_that_follow_the_files(skimdex, envelope, tmp_path):
    def picked(*ids, status=0):
        events, _ = read(skimdex, {"stream": "*.skxs", "pick": ids}, status)
        return [(event["spill"], event["event"]) for event in events]

    first, second = tmp_path / "1.skxs", tmp_path / "2.skxs"
    first.write_bytes(MAGIC + spill(envelope, 1) + spill(envelope, 2))
    second.write_bytes(MAGIC + spill(envelope, 3) + spill(envelope, 4)[:20])
    assert picked("7:1:5", "7:2:98-7:3:1", status=3) == [(1, 5), (2, 98), (2, 99), (3, 0), (3, 1)]
    with second.open("ab") as file:
        file.write(spill(envelope, 4)[20:])
    assert picked("7:4:min-7:4:max") == [(4, event) for event in range(100)]
    assert picked("7:9:1", status=3) == []

    # The new content is longer, and agrees with the old at both ends of that.
    first.write_bytes(MAGIC + b"".join(spill(envelope, number) for number in (1, 2, 5, 6, 7)))
    assert picked("7:5:5") == [(5, 5)]
    with first.open("r+b") as file:
        file.write(MAGIC + b"".join(spill(envelope, number) for number in (1, 2, 8, 6, 7, 5)))
    assert picked("7:5:5", "7:8:5") == [(8, 5), (5, 5)]

    first.write_bytes(MAGIC + b"".join(spill(envelope, number) for number in (6, 5, 2, 1)))
    assert picked("7:1:5", "7:6:5") == [(6, 5), (1, 5)]
    (tmp_path / "1.skxs.ids").write_bytes(b"rubbish" * 1000)
    assert picked("7:2:0") == [(2, 0)]


def test_the_example_plugin_and_program(skimdex, envelope, tmp_path):
    shutil.copy(EXAMPLE / "pipeline.yaml", tmp_path)
    (tmp_path / "build").symlink_to(BIN.parent / "lib")
    skimdex("run", "pipeline.yaml")
    showers = {n: [1.5 * (n % 11 + cell) for cell in range(n % 5)] for n in range(1000)}
    showers = {n: energies for n, energies in showers.items() if sum(energies) > 20}
    hits, found = compiled(EXAMPLE / "hits.proto", tmp_path).Hits(), {}
    for event in envelopes_in((tmp_path / "showers.skxs").read_bytes(), envelope):
        assert event.origin == envelope.SIMULATED and event.payloads[0].Unpack(hits)
        found[100 * event.id[1].value.integer + event.id[2].value.integer] = list(hits.energies)
    assert list(found.items()) == list(showers.items())
    early = [energies for n, energies in showers.items() if n < 500]
    assert subprocess.check_output([BIN / "calorimeter_program"], cwd=tmp_path, text=True) == (
        f"7:2:14 has {sum(showers[214]):g} GeV\n{len(early)} showers have {sum(map(len, early))} hits\n"
    )


def test_one_pipeline_feeds_another_through_a_socket(skimdex, live, tmp_path):
    events = [{"n": n, "x": [n / 3], "text": f"é{n}"} for n in range(30_000)]
    (tmp_path / "in.jsonl").write_text(lines_of(events))
    source = {"tcp": "127.0.0.1:0", "senders": 1, "queue": 10}
    receiver = live("run", write_pipeline(tmp_path / "receive.yaml", source, {"write": "out.jsonl"}))
    send = {"write": f"tcp://127.0.0.1:{receiver.port}"}
    skimdex("run", write_pipeline(tmp_path / "send.yaml", {"jsonl": "in.jsonl"}, send))
    receiver.end()
    assert events_in(tmp_path / "out.jsonl") == events
    assert str(receiver.port) in skimdex("run", "send.yaml", status=1).stderr


def test_senders_may_mix_and_break_off_and_an_interrupt_keeps_the_results(live, envelope, tmp_path):
    steps = {"write": "seen.jsonl", "append": True}, {"tally": "spill", "output": "tally.jsonl"}
    run = live("run", write_pipeline(tmp_path / "p.yaml", {"tcp": "127.0.0.1:0"}, *steps))
    with run.connect() as slow, run.connect() as broken:
        slow.sendall(b'{"spill"')
        broken.sendall(MAGIC + spill(envelope, 1)[:-1])
        broken.close()
        wait_for(lambda: len(events_in(tmp_path / "seen.jsonl")) == 99)
        slow.sendall(b": 2}\n")
        wait_for(lambda: len(events_in(tmp_path / "seen.jsonl")) == 100)
        assert "all before it are whole" in run.end(interrupt=True, status=3)
    assert events_in(tmp_path / "tally.jsonl") == [{"spill": 1, "events": 99}, {"spill": 2, "events": 1}]


def test_a_source_may_connect_to_its_sender(skimdex, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = {"tcp": f"127.0.0.1:{listener.getsockname()[1]}", "connect": True}
        process = skimdex.start("run", write_pipeline(tmp_path / "p.yaml", source, {"write": "-"}))
        listener.settimeout(120)
        with listener.accept()[0] as connection:
            connection.sendall(b'{"n":1}\n')
    assert process.communicate(timeout=120)[0] == '{"n":1}\n'


def test_a_lossy_source_never_holds_up_its_sender_and_counts_what_it_drops(live, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as display:
        source = {"tcp": "127.0.0.1:0", "lossy": True, "queue": 100, "senders": 1}
        show = {"write": f"tcp://127.0.0.1:{display.getsockname()[1]}", "format": "jsonl"}
        run = live("run", write_pipeline(tmp_path / "p.yaml", source, show))
        # Far more than sockets hold, while nobody reads the display.
        with run.connect() as sender:
            sender.sendall(lines_of({"n": n, "padding": "x" * 1000} for n in range(100_000)).encode())
        with display.accept()[0] as connection, connection.makefile() as lines:
            shown = [json.loads(line)["n"] for line in lines]
    assert f"dropped {100_000 - len(shown)} events" in run.end()
    assert shown == sorted(set(shown)) and shown[-1] == 99_999


def test_a_topic_is_a_source_that_outlasts_its_broker(live, broker, tmp_path):
    output = tmp_path / "out.jsonl"
    source = {"mqtt": f"{broker.url}/daq/#"}
    run = live("run", write_pipeline(tmp_path / "p.yaml", source, {"write": output.name, "append": True}))
    for topic, message in (("daq/a", '{"n": 1}'), ("other", '{"n": 0}'), ("daq/b", "{"), ("daq/b", '[{"n": 2}]')):
        broker.publish(topic, message)
    wait_for(lambda: len(events_in(output)) == 2)
    broker.stop()
    broker.start()
    broker.wait_for_subscriber("daq/#")
    broker.publish("daq/a", '{"n": 3}\n{"n": 4}')
    wait_for(lambda: len(events_in(output)) == 4)
    assert "on daq/b" in run.end(interrupt=True, status=3)
    assert events_in(output) == [{"n": n, "topic": "daq/b" if n == 2 else "daq/a"} for n in (1, 2, 3, 4)]


def test_a_named_session_gets_what_came_between_two_runs(skimdex, live, broker, tmp_path):
    source = {"mqtt": f"{broker.url}/daq", "session": "monitor"}
    pipeline = write_pipeline(tmp_path / "p.yaml", source, {"limit": 1}, {"write": "-", "fields": ["n"]})
    live("run", pipeline).end(interrupt=True)
    broker.publish("daq", '{"n": 1}')
    assert skimdex("run", pipeline).stdout == '{"n":1}\n'
    broker.stop()
    assert str(broker.port) in skimdex("run", pipeline, status=1).stderr


def test_a_session_gets_a_retained_message_once_and_keeps_what_a_limit_left(skimdex, broker, tmp_path):
    subprocess.run([*broker.command("mosquitto_pub", "daq"), "--retain", "-m", '{"n": 0}'], check=True)
    source = {"mqtt": f"{broker.url}/daq", "session": "monitor"}
    pipeline = write_pipeline(tmp_path / "p.yaml", source, {"limit": 1}, {"write": "-", "fields": ["n"]})
    assert skimdex("run", pipeline).stdout == '{"n":0}\n'
    broker.publish("daq", lines_of({"n": n} for n in range(1, 5)))
    runs = [skimdex("run", pipeline) for _ in range(4)]
    assert [json.loads(run.stdout)["n"] for run in runs] == [1, 2, 3, 4]
    assert "the next run starts with 3 events" in runs[0].stderr


def test_a_private_broker_needs_its_authority_and_a_password(skimdex, broker, tmp_path):
    keys = tmp_path / "keys"
    Authority(keys).issue("broker", "/CN=broker", "ca", "subjectAltName=IP:127.0.0.1")
    port = broker.add_private_listener(keys / "broker.pem", keys / "broker.key", "shift", "night owl")
    subprocess.run([*broker.command("mosquitto_pub", "daq"), "--retain", "-m", '{"n": 1}'], check=True)
    source = {"mqtt": f"mqtts://127.0.0.1:{port}/daq"}
    pipeline = write_pipeline(tmp_path / "p.yaml", source, {"limit": 1}, {"write": "-", "fields": ["n"]})
    env = {"SKIMDEX_CA_FILE": str(keys / "ca.pem"), "SKIMDEX_MQTT_USER": "shift", "SKIMDEX_MQTT_PASSWORD": "night owl"}
    assert skimdex("run", pipeline, env=env).stdout == '{"n":1}\n'
    for name, wrong in (("SKIMDEX_MQTT_PASSWORD", "lark"), ("SKIMDEX_CA_FILE", "")):
        assert name in skimdex("run", pipeline, env=env | {name: wrong}, status=1).stderr
