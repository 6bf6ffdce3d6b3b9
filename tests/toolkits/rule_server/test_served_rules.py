"""Rule bases on a server: one for each user, fed by POST, MQTT and new versions, and kept across a kill."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from conftest import write_events
from live import lines_of
from serving import wait_for

RULES = ("--rules", "rules.db")


class User:
    def __init__(self, server, token=None):
        self.server, self.headers = server, {"Authorization": f"Bearer {token}"} if token else {}

    def ask(self, route, method="GET", body=None, status=200, **values):
        return self.server.request("/api/v1/" + route, method, body, self.headers, status, **values)

    def put(self, *actions, status=200, **settings):
        return self.ask("rules", "PUT", json.dumps({"rules": [{"name": "r", **settings, "do": actions}]}), status)

    def post(self, *events):
        return [firing["message"] for firing in self.ask("events", "POST", lines_of(events)).json()["firings"]]

    def messages(self, **values):
        return [firing["message"] for firing in self.ask("rules/firings", **values).json()["firings"]]


@pytest.fixture
def two_users(skimdex, serve):
    def start(*options):
        tokens = [skimdex("token", "add", "tokens", name).stdout.strip() for name in ("alice", "bob")]
        server = serve(".", *RULES, "--tokens", "tokens", *options)
        return [User(server, token) for token in tokens]

    return start


def kill(server):
    server.process.kill()
    server.process.communicate()


def test_each_user_has_rules_state_and_firings_of_their_own(two_users):
    alice, bob = two_users()
    alice.put({"log": "alice {n}"}, cooldown="1h")
    bob.ask("rules", status=404)
    bob.ask("events", "POST", "{}", status=404)
    bob.put({"log": "bob {n}"}, cooldown="1h")
    assert alice.post({"n": 1}, {"n": 2}) == ["alice 1"]
    assert bob.post({"n": 3}) == ["bob 3"]
    assert (alice.messages(), bob.messages(), bob.messages(after=1)) == (["alice 1"], ["bob 3"], [])
    bob.ask("rules", "DELETE")
    assert b"alice {n}" in alice.ask("rules").body
    assert bob.messages() == []
    User(alice.server).ask("rules", status=401)


def test_a_post_names_its_malformed_lines_and_bad_rules_change_nothing(serve):
    user = User(serve(".", *RULES))
    user.put({"log": "{n}"})
    assert "line 1" in user.put({"log": "x"}, status=400, **{"if": "n >"}).json()["message"]
    answer = user.ask("events", "POST", '{"n": 1}\n{"n"\n{"n": 3}').json()
    assert (answer["events"], answer["malformed"], answer["faults"][0]["line"]) == (2, 1, 2)
    assert len(user.ask("events", "POST", json.dumps([{"n": 4}, {"n": 5}], indent=2)).json()["firings"]) == 2
    assert user.messages() == ["1", "3", "4", "5"]
    user.server.request("/api/v1/events", "POST", "{}", {"Origin": "https://elsewhere.example"}, 403)


def test_actions_reach_only_what_the_operator_allows(skimdex, serve, webhook):
    server = serve(".", *RULES, "--webhook-host", webhook.host)
    user = User(server)
    other = f"127.0.0.1:{server.port}"
    for url in (other, f"{webhook.host}@{other}", f"{other}#{webhook.host}", f"localhost:{webhook.server_port}"):
        user.put({"webhook": f"http://{url}/"}, status=400)
    assert "local" in user.put({"run": ["true"]}, status=400).json()["message"]
    assert "--mqtt" in user.put({"mqtt": "alarms"}, status=400).json()["message"]
    user.put({"webhook": f"http://{webhook.host}/"})
    assert server.stop() == 0

    user = User(serve(".", *RULES))
    user.post({})
    wait_for(lambda: "may not go" in str(user.ask("rules/firings").json()["trouble"]))
    assert webhook.taken == []
    assert "another server" in skimdex("serve", ".", "--port", 0, *RULES, status=1).stderr
    skimdex("serve", ".", "--public", *RULES, status=2)


def test_rules_state_and_undelivered_actions_survive_a_kill(serve, webhook):
    options = (".", *RULES, "--webhook-host", webhook.host)
    webhook.status = 503
    user = User(serve(*options))
    settings = {"per": "card", "count": 2, "within": "1h", "cooldown": "1h"}
    user.put({"webhook": f"http://{webhook.host}/", "message": "{card}"}, **settings)
    assert user.post({"card": "a"}, {"card": "a"}, {"card": "b"}) == ["a"]
    wait_for(lambda: webhook.refused)
    kill(user.server)

    webhook.status = 200
    user = User(serve(*options))
    wait_for(lambda: webhook.taken)
    assert webhook.taken[0] == webhook.refused[0]
    user.put({"webhook": f"http://{webhook.host}/", "message": "now {card}"}, **settings)
    assert user.post({"card": "a"}, {"card": "a"}, {"card": "b"}) == ["now b"]
    wait_for(lambda: user.ask("rules/firings").json()["undelivered"] == 0)
    kill(user.server)

    user = User(serve(*options))
    listed = user.ask("rules/firings").json()
    assert listed["undelivered"] == 0
    assert [firing["id"] for firing in listed["firings"]] == list(dict.fromkeys(id for _, id, _ in webhook.taken))


def test_a_topic_feeds_all_users_even_while_the_server_is_down(two_users, serve, broker):
    options = ("--mqtt", f"{broker.url}/#")
    alice, bob = two_users(*options)
    received = broker.record("skimdex/#")
    alice.put({"mqtt": "alarms/{n}"}, {"log": "{n}"})
    bob.put({"log": "{n}"})
    broker.publish("daq", '{"n": 1}')
    wait_for(received)
    assert received()[0][0] == "skimdex/alice/alarms/1"
    assert alice.server.stop() == 0
    broker.publish("daq", '{"n": 2}')
    alice.server = bob.server = serve(".", *RULES, "--tokens", "tokens", *options)
    wait_for(lambda: "2" in alice.messages() and "2" in bob.messages())
    assert set(bob.messages()) == {"1", "2"}


def test_a_new_version_is_an_event_and_periods_need_none(skimdex, serve, tmp_path):
    for run in (1, 2, 3):
        write_events(tmp_path / f"{run}.root", run)
    skimdex("index", "d.skx", "1.root")
    user = User(serve(".", *RULES))
    user.put({"log": "{dataset}@{version}: {events}"}, on="dataset")
    skimdex("index", "d.skx", "2.root")
    wait_for(user.messages)
    assert user.server.stop() == 0
    skimdex("index", "d.skx", "3.root")
    user = User(serve(".", *RULES))
    wait_for(lambda: len(user.messages()) > 1)
    assert user.messages() == ["d@2: 20", "d@3: 30"]
    user.put({"log": "tick"}, every="100ms")
    wait_for(lambda: user.messages().count("tick") >= 2)


def test_a_store_of_other_data_or_a_later_release_is_left_alone(skimdex, serve, tmp_path):
    assert serve(".", *RULES).stop() == 0
    for name, script, words in (
        ("rules.db", "PRAGMA user_version = 2", "later"),
        ("x.db", "CREATE TABLE t (a)", "other"),
    ):
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.executescript(script)
        before = (tmp_path / name).read_bytes()
        assert words in skimdex("serve", ".", "--port", 0, "--rules", name, status=None).stderr
        assert (tmp_path / name).read_bytes() == before


def test_a_removed_users_rules_are_suspended_and_kept(skimdex, two_users, serve, webhook, broker, tmp_path):
    options = ("--webhook-host", webhook.host, "--mqtt", f"{broker.url}/daq")
    alice, bob = two_users(*options)
    published = broker.record("skimdex/#")
    for name, user in (("alice", alice), ("bob", bob)):
        user.put({"webhook": f"http://{webhook.host}/{name}", "message": "{dataset}"}, {"mqtt": "seen"})

    def heard(name):
        return [body["message"] for path, _, body in webhook.taken if path == f"/{name}"]

    def index(name):
        skimdex("index", f"{name}.skx", "a.root")
        wait_for(lambda: name in heard("bob"))

    write_events(tmp_path / "a.root", 1)
    webhook.status = 503
    alice.post({"dataset": "early"})
    wait_for(lambda: webhook.refused and published())
    skimdex("token", "remove", "tokens", "alice")
    # An attempt that had begun is then over.
    time.sleep(0.3)
    webhook.status = 200
    index("first")
    broker.publish("daq", '{"dataset": "message"}')
    wait_for(lambda: "message" in heard("bob"))
    assert bob.server.stop() == 0
    bob.server = serve(".", *RULES, "--tokens", "tokens", *options)
    index("second")
    wait_for(lambda: len(published()) >= 4)
    assert heard("alice") == [] and [topic for topic, _ in published()].count("skimdex/alice/seen") == 1

    alice = User(bob.server, skimdex("token", "add", "tokens", "alice").stdout.strip())
    index("third")
    wait_for(lambda: "third" in heard("alice"))
    assert heard("alice") == ["early", "third"] and b"/alice" in alice.ask("rules").body


def test_a_wrong_line_among_the_tokens_holds_actions_back_and_loses_none(skimdex, two_users, webhook, tmp_path):
    users = dict(zip(("alice", "bob"), two_users("--webhook-host", webhook.host), strict=True))
    for name, user in users.items():
        user.put({"webhook": f"http://{webhook.host}/{name}"})
    file = tmp_path / "tokens"
    only_bob = file.read_text().splitlines()[1] + "\n"
    file.write_text(only_bob + "wrong\n")
    write_events(tmp_path / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    # The server looks for new datasets twice a second.
    time.sleep(1.5)
    assert webhook.taken == []
    file.write_text(only_bob)
    wait_for(lambda: webhook.taken and users["bob"].ask("rules/firings").json()["undelivered"] == 0)
    assert [path for path, _, _ in webhook.taken] == ["/bob"]


def test_rules_made_without_a_token_stop_when_the_server_needs_one(skimdex, serve, webhook):
    options = (".", *RULES, "--webhook-host", webhook.host)
    owner = User(serve(*options))
    owner.put({"webhook": f"http://{webhook.host}/owner"}, every="50ms")
    assert owner.server.stop() == 0
    token = skimdex("token", "add", "tokens", "bob").stdout.strip()
    bob = User(serve(*options, "--tokens", "tokens"), token)
    webhook.taken.clear()
    bob.put({"webhook": f"http://{webhook.host}/bob"}, every="50ms")
    wait_for(lambda: len(webhook.taken) > 5)
    assert {path for path, _, _ in webhook.taken} == {"/bob"}
