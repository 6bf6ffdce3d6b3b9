"""Equal requests share their work, HTTP caches can keep answers, and one address cannot take all connections."""

import http.client
import select
import shutil
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlencode

import pytest
from conftest import write_events
from serving import wait_for
from storage_servers import Web


@pytest.fixture
def held_source(skimdex):
    """d.skx lacks the tag met, and its source answers only once the event is set."""
    write_events(skimdex.folder / "data/a.root", 1)
    go_on = threading.Event()
    with Web(skimdex.folder / "data", None) as web:
        skimdex("index", "d.skx", f"{web.url}/a.root", "--tags", "run", "--no-cache")
        web.meddle = lambda _: go_on.wait() and None
        yield go_on
        go_on.set()


def test_equal_requests_share_one_evaluation(skimdex, serve, held_source):
    server = serve()
    cuts = 5 * ["met > 2"] + ["met > 3"]
    with ThreadPoolExecutor(len(cuts)) as pool:
        answers = [pool.submit(server.get, "d/count", cut=cut) for cut in cuts]
        commands = [skimdex.start("count", f"{server.url}/d", "met > 4") for _ in range(3)]
        wait_for(lambda: server.metric("shared_requests_total") == 4 + 2)
        assert server.metric("jobs") == 3
        held_source.set()
        assert [answer.result().json()["count"] for answer in answers] == [7, 7, 7, 7, 7, 6]
    assert [command.communicate(timeout=120)[0] for command in commands] == 3 * ["5\n"]


def test_shared_work_outlasts_the_client_that_started_it(serve, held_source):
    server = serve()
    first = http.client.HTTPConnection("127.0.0.1", server.port)
    first.request("GET", "/api/v1/datasets/d/count?" + urlencode({"cut": "met > 2"}))
    wait_for(lambda: server.metric("jobs") == 1)
    with ThreadPoolExecutor() as pool:
        second = pool.submit(server.get, "d/count", cut="met > 2")
        wait_for(lambda: server.metric("shared_requests_total") == 1)
        first.close()
        # Without the second client, the work would be cancelled by now.
        time.sleep(1.5)
        held_source.set()
        assert second.result().json() == {"count": 7}


def test_an_etag_holds_until_the_answer_may_differ(skimdex, serve):
    write_events(skimdex.folder / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    server = serve(".", "--public")

    def status(etag, **values):
        return server.request("d/count", headers={"If-None-Match": etag}, **{"cut": "met > 2"} | values).status

    latest, fixed = (server.get("d/count", cut="met > 2", **values) for values in ({}, {"version": 1}))
    assert fixed.headers["Cache-Control"] == "public, max-age=0, s-maxage=60"
    assert latest.headers["Cache-Control"] == "public, no-cache"
    latest, fixed = latest.headers["ETag"], fixed.headers["ETag"]
    assert (status(latest), status(fixed, version=1), status(latest, cut="met > 3")) == (304, 304, 200)
    write_events(skimdex.folder / "b.root", 2)
    skimdex("index", "d.skx", "b.root")
    assert (status(latest), status(fixed, version=1)) == (200, 304)
    shutil.rmtree(skimdex.folder / "d.skx")
    skimdex("index", "d.skx", "b.root")
    assert status(fixed, version=1) == 200
    assert "Cache-Control" not in server.request("d/count", cut="nonsense > 1", version=1, status=400).headers


def test_no_cache_may_answer_in_place_of_a_guarded_server(skimdex, serve):
    write_events(skimdex.folder / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    token = {"Authorization": "Bearer " + skimdex("token", "add", "tokens.txt", "alice").stdout.strip()}
    guarded, own = serve(".", "--tokens", "tokens.txt"), serve(name="own")
    answer = guarded.get("d/count", version=1, headers=token)
    assert answer.headers["Cache-Control"] == "public, no-cache"
    guarded.request("d/count", version=1, headers={"If-None-Match": answer.headers["ETag"]}, status=401)
    assert own.get("d/count", version=1).headers["Cache-Control"] == "private, no-cache"


def test_one_address_gets_only_its_share_of_connections(serve):
    server = serve(".", "--max-connections", 3)

    def status_for(address):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120, source_address=(address, 0))
        connection.request("GET", "/healthz")
        status = connection.getresponse().status
        connection.close()
        return status

    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", server.port))) for _ in range(4)]
        # The server may count them in any order. Once it has refused one, it has counted the other three.
        (refused,) = select.select(idle, [], [], 120)[0]
        assert refused.recv(100).startswith(b"HTTP/1.1 429")
        assert status_for("127.0.0.1") == 429
        assert status_for("127.0.0.2") == 200
    wait_for(lambda: status_for("127.0.0.1") == 200)


def test_a_site_does_not_wait_for_an_upstream_that_is_down(skimdex, serve):
    write_events(skimdex.folder / "a.root", 1)
    skimdex("index", "d.skx", "a.root")
    upstream = serve()
    # A site that waited as long as a user's client does would outlast the request's own timeout.
    site = serve("--upstream", upstream.url, name="site", env={"SKIMDEX_SERVER_TIMEOUT": "10000"})
    assert site.get("d/count").json() == {"count": 10}
    upstream.stop()
    answer = site.request("d/count", cut="met > 2")
    assert answer.status >= 500 and upstream.url in answer.json()["message"]
    assert upstream.url in skimdex("count", f"{site.url}/d", "met > 3", status=1).stderr
