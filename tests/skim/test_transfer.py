"""Transfers through a link that delays, cuts and corrupts, and through a site's cache."""

import random
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import write_events
from serving import content, wait_for

from bench.link import Link

CUT = "nCharged >= 3"
EVENT_BYTES = 'sent_bytes_total{route="events"}'
FETCHED = 'events_total{from="source"}'


@pytest.fixture
def expected(skimdex, dst_folder, tmp_path):
    skimdex("skim", dst_folder / "d.skx", CUT, "-o", "local.root", "--no-cache")
    return content(tmp_path / "local.root")


class Stall:
    """Swallows all that comes after some bytes of answers."""

    def __init__(self, after_bytes):
        self.left = after_bytes

    def __call__(self, piece, is_answer):
        self.left -= len(piece) * is_answer
        return piece if self.left > 0 else b""


def test_a_bad_link_changes_nothing(skimdex, serve, dst_folder, expected, tmp_path):
    chance, faults = random.Random(7), []

    def meddle(piece, is_answer):
        # Damage to an HTTP header looks like another request or answer, so it spares those.
        body = piece.find(b"\r\n\r\n") + 4 if b"HTTP/1.1" in piece else 0
        if body >= len(piece) or chance.random() > 0.015:
            return piece
        faults.append("cut" if len(faults) % 2 else "flip")
        place = chance.randrange(body, len(piece))
        return None if faults[-1] == "cut" else piece[:place] + bytes([piece[place] ^ 16]) + piece[place + 1 :]

    server = serve(dst_folder)
    rows = ("select", CUT, "--columns", "file,event,visibleEnergy", "--format", "csv")
    with Link(server.port, round_trip_s=0.02, stream_rate=20e6, meddle=meddle) as link:
        said = skimdex("skim", f"{link.url}/d", CUT, "-o", "out.root").stderr
        assert content(tmp_path / "out.root") == expected
        assert said.count("trying again") >= 1 and len(faults) >= 4 and link.connections > 8
        local = skimdex(rows[0], dst_folder / "d.skx", *rows[1:]).stdout
        for _ in range(3):
            assert skimdex(rows[0], f"{link.url}/d", *rows[1:]).stdout == local


def test_rows_and_matches_go_on_where_they_were_cut(skimdex, serve, tmp_path):
    skimdex("sample", "data", "--kind", "tags", "--events", "2e6", "--files", 2)
    skimdex("index", "d.skx", "data")
    passed = []

    def meddle(piece, is_answer):
        passed.append(len(piece))
        if sum(passed) < 300_000:
            return piece
        passed.clear()

    with Link(serve().port, meddle=meddle) as link:
        rows = ("met > 80", "--columns", "event,met")
        result = skimdex("select", f"{link.url}/d", *rows)
        assert result.stdout == skimdex("select", "d.skx", *rows).stdout and "trying again" in result.stderr
        # A single cut may pass with no notice, so the link tells that there was one.
        link.meddle = cut = CutOnce(150_000)
        rest = ("d.skx", "nch % 2 == 0")
        assert skimdex("compare", f"{link.url}/d", *rest).stdout == skimdex("compare", "d.skx", *rest).stdout
        assert cut.has_cut


class CutOnce:
    """Within an answer."""

    def __init__(self, after_bytes):
        self.left, self.has_cut = after_bytes, False

    def __call__(self, piece, is_answer):
        self.left -= len(piece)
        if self.has_cut or self.left > 0 or not is_answer or piece.startswith(b"HTTP/1.1"):
            return piece
        self.has_cut = True


def test_a_damaged_request_is_sent_again(skimdex, serve, dst_folder):
    damaged = []

    def meddle(piece, is_answer):
        if b"nCharged >= 3" not in piece or is_answer or damaged:
            return piece
        damaged.append(piece)
        return piece.replace(b">= 3", b">= 4")

    with Link(serve(dst_folder).port, meddle=meddle) as link:
        assert skimdex.count(f"{link.url}/d", CUT) == skimdex.count(dst_folder / "d.skx", CUT)
    assert damaged


@pytest.mark.parametrize("ending", ["kill", "silence"])
def test_the_same_command_fetches_only_what_is_missing(skimdex, serve, dst_folder, expected, tmp_path, ending):
    whole = (tmp_path / "local.root").stat().st_size
    stall, journal = Stall(whole * 3 // 4), tmp_path / ".out.root.transfer"
    with Link(serve(dst_folder).port, meddle=stall) as link:
        command = ("skim", f"{link.url}/d", CUT, "-o", "out.root", "--no-cache")
        client = skimdex.start(
            *command, env={"SKIMDEX_STREAMS": "1", "SKIMDEX_SERVER_TIMEOUT": "1" if ending == "silence" else "60"}
        )
        wait_for(lambda: stall.left < 0 and journal.stat().st_size > whole // 4)
        if ending == "kill":
            client.kill()
        said = client.communicate(timeout=120)[1]
        assert client.returncode != 0 and not (tmp_path / "out.root").exists()
        assert ending == "kill" or "nothing came" in said
        kept = journal.stat().st_size
        with journal.open("ab") as torn:
            torn.write(b"\x20" + bytes(40))
        stall.left, link.received = 10 * whole, 0
        assert "resumed a transfer" in skimdex(*command).stderr
        rest, link.received = link.received, 0
        assert content(tmp_path / "out.root") == expected and not journal.exists()
        skimdex(*command, "--force")
        assert rest < link.received - 0.9 * kept


def test_a_transfer_keeps_its_version_across_a_restart_and_a_move(skimdex, serve, dst_folder, expected, tmp_path):
    skimdex("index", "d.skx", dst_folder / "data")
    first, other = serve(), serve(name="other")
    whole = (tmp_path / "local.root").stat().st_size
    stall = Stall(whole // 3)
    with Link(first.port, meddle=stall) as link:
        client = skimdex.start("skim", f"{link.url}/d", CUT, "-o", "out.root", env={"SKIMDEX_STREAMS": "1"})
        wait_for(lambda: stall.left < 0)
        skimdex("remove", "d.skx", sorted((dst_folder / "data").iterdir())[-1])
        first.process.kill()
        again = serve(".", "--port", first.port, name="again")
        link.meddle = stall = Stall(whole // 3)
        wait_for(lambda: stall.left < 0)
        link.port, link.meddle = other.port, lambda piece, is_answer: piece
        assert again.metric(FETCHED) > 0 and again.stop() == 0
        assert client.wait(timeout=120) == 0, client.stderr.read()
    assert content(tmp_path / "out.root") == expected
    assert 0 < other.metric(EVENT_BYTES) < whole


def test_a_dataset_that_is_made_again_is_not_mixed_in(skimdex, serve, tmp_path):
    for run, folder in enumerate(("one", "two")):
        write_events(tmp_path / folder / "a.root", run)
        skimdex("index", f"{folder}/d.skx", f"{folder}/a.root")
    one, two = serve("one"), serve("two", name="other")

    def move_after_opening(piece, is_answer):
        if b"met > 4" not in piece or link.port == two.port:
            return piece
        link.port = two.port

    with Link(one.port, meddle=move_after_opening) as link:
        assert "not the one that was opened" in skimdex("count", f"{link.url}/d", "met > 4", status=1).stderr


def test_only_the_events_and_branches_that_the_site_lacks_cross(skimdex, serve, dst_folder, tmp_path):
    server = serve(dst_folder)
    server.get("d/skim.root")

    def crossing(cut, *options):
        before = server.settled_metric(EVENT_BYTES)
        said = skimdex("skim", f"{server.url}/d", cut, "-o", "out.root", "--force", *options).stderr
        skimdex("skim", dst_folder / "d.skx", cut, "-o", "local.root", "--force", "--no-cache", *options)
        assert content(tmp_path / "out.root") == content(tmp_path / "local.root")
        return server.settled_metric(EVENT_BYTES) - before, int(re.search(r"(\d+) from the cache", said)[1])

    assert 0 < crossing("Entry$ % 100 == 1", "--branches", "event")[0] < 20_000
    some, cached = crossing("Entry$ % 100 == 0")
    assert cached == 0 and some < 1.5 * (tmp_path / "local.root").stat().st_size
    assert crossing("Entry$ % 200 == 0") == (0, 600)
    more, cached = crossing("Entry$ % 50 == 0")
    assert cached == 1200 and more == pytest.approx(some, rel=0.2)
    skimdex("cache", "warm", f"{server.url}/d", "Entry$ % 100 == 7")
    assert crossing("Entry$ % 100 == 7") == (0, 1200)


def test_a_site_fetches_each_event_and_block_once(skimdex, serve, dst_folder, expected, tmp_path):
    origin = serve(dst_folder)
    with Link(origin.port, round_trip_s=0.1) as link:
        site = serve("--upstream", link.url, name="site")
        assert site.get("/api/v1/datasets").json() == {"datasets": ["d"]}
        clients = [
            skimdex.start(
                "skim", f"{site.url}/d", CUT, "-o", f"{i}.root", env={"SKIMDEX_CACHE": f"{tmp_path}/cache{i}"}
            )
            for i in range(3)
        ]
        assert [client.wait(timeout=120) for client in clients] == [0, 0, 0]
        events = skimdex.count(f"{site.url}/d", CUT)
        assert events == site.metric(FETCHED) == origin.metric("events_total")
        assert site.metric('events_total{from="cache"}') == 2 * events
        (tmp_path / "3.root").write_bytes(site.get("d/skim.root", cut=CUT).body)
        assert events == origin.metric("events_total")
        assert all(content(tmp_path / f"{i}.root") == expected for i in range(4))

        original, link.received = sorted((dst_folder / "data").iterdir())[1].read_bytes(), 0
        with ThreadPoolExecutor() as pool:
            assert all(answer.body == original for answer in pool.map(site.get, ["d/files/1"] * 4))
        assert site.stop() == 0
        site = serve("--upstream", link.url, name="site")
        assert site.get("d/files/1").body == original
        assert link.received < 1.1 * len(original)
        assert site.request("e/count", status=404).json()["code"] == "not_found"
        assert site.get("d").json() == origin.get("d").json()


def test_an_interrupt_ends_a_transfer_at_once(skimdex, serve, dst_folder, tmp_path):
    stall = Stall(1_000_000)
    with Link(serve(dst_folder).port, meddle=stall) as link:
        client = skimdex.start("skim", f"{link.url}/d", "-o", "out.root", env={"SKIMDEX_SERVER_TIMEOUT": "1000"})
        wait_for(lambda: stall.left < 0)
        client.send_signal(signal.SIGTERM)
        assert client.wait(timeout=60) == -signal.SIGTERM
    assert {path.name for path in tmp_path.iterdir()} <= {".out.root.transfer"}
