"""Redirectors, and servers that are silent or busy."""

import itertools
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from conftest import runs_in, write_events
from serving import wait_for
from storage_servers import RangeHandler, Web, Xrootd, XrootdDoor, silent_port

IMPATIENT = {"SKIMDEX_STORAGE_TIMEOUT": "2", "SKIMDEX_STORAGE_TRIES": "1"}
RUNS = range(1, 7)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for run in RUNS:
        write_events(folder / f"{run}.root", run)
    return folder


@pytest.fixture
def door(files, authority):
    with Web(files, authority) as web:
        yield web


@pytest.fixture
def pool(files, authority):
    with Web(files, authority) as web:
        yield web


@pytest.fixture(scope="module")
def xrootd(files):
    with Xrootd() as server:
        shutil.copytree(files, server.files, dirs_exist_ok=True)
        yield server


def redirect(request, location):
    request.more_headers["Location"] = location
    return 307


def is_connecting_to(port):
    syn_sent = f":{port:04X} 02 "
    return any(syn_sent in table.read_text() for table in Path("/proc/net").glob("tcp*"))


ADDRESSES = [
    "https://127.0.0.1:{}/a.root",
    "http://127.0.0.1:{}/served",
    "s3://data/d.skx",
    "root://127.0.0.1:{}//a.root",
]


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_host_that_takes_no_connection_is_given_up_in_time(skimdex, address):
    with silent_port() as port:
        env = IMPATIENT | {"SKIMDEX_SERVER_TIMEOUT": "1", "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        process = skimdex.start("count", address.format(port), env=env)
        try:
            assert f"127.0.0.1:{port}" in process.communicate(timeout=60)[1] and process.returncode == 1
        finally:
            process.kill()


@pytest.mark.parametrize("address", ADDRESSES)
def test_a_signal_ends_the_wait_for_a_connection(skimdex, address):
    with silent_port() as port:
        env = {"SKIMDEX_STORAGE_TIMEOUT": "1000", "SKIMDEX_SERVER_TIMEOUT": "4000"}
        process = skimdex.start(
            "count", address.format(port), env=env | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        )
        try:
            wait_for(lambda: is_connecting_to(port))
            process.send_signal(signal.SIGTERM)
            assert "interrupted" in process.communicate(timeout=30)[1]
        finally:
            process.kill()


def assert_only_the_first_is_skipped(skimdex, folder_url, env):
    inputs = [f"{folder_url}/{run}.root" for run in RUNS]
    told = skimdex("index", "d.skx", *inputs, "--threads", 1, env=env | IMPATIENT, status=3).stderr
    assert runs_in(skimdex) == [2, 3, 4, 5, 6]
    return told


def test_a_silent_pool_costs_only_its_own_files(skimdex, door, pool, trust):
    with silent_port() as port:
        silent = f"https://127.0.0.1:{port}"
        door.meddle = lambda request: redirect(
            request, (silent if request.path == "/1.root" else pool.url) + request.path
        )
        assert f"{silent} cannot be reached" in assert_only_the_first_is_skipped(skimdex, door.url, trust)


def test_one_stuck_file_does_not_cost_the_others_of_its_server(skimdex, door, trust):
    ended = threading.Event()
    door.meddle = lambda request: ended.wait() and 503 if request.path == "/1.root" else None
    try:
        assert_only_the_first_is_skipped(skimdex, door.url, trust)
    finally:
        ended.set()


def test_a_silent_xrootd_pool_costs_only_its_own_files(skimdex, xrootd):
    def on_open(path):
        if "tried=" in path:
            return XrootdDoor.not_found("No servers are available to read the file.")
        return XrootdDoor.redirect(port if "/1.root" in path else xrootd.port)

    with silent_port() as port, XrootdDoor(on_open) as door:
        assert_only_the_first_is_skipped(skimdex, f"{door.url}//store", {})


def test_a_token_follows_a_redirect_to_listed_hosts_alone(skimdex, door, pool, authority, trust):
    """The hosts are told apart by SKIMDEX_REDIRECTOR, which names one port, since all are localhost."""
    seen = set()
    door.meddle = lambda request: redirect(request, pool.url + request.path)
    pool.meddle = lambda request: seen.add(request.headers["Authorization"])
    env = trust | {"BEARER_TOKEN": "secret"}
    for listing, expected in (
        ({"SKIMDEX_TOKEN_HOSTS": "localhost"}, "Bearer secret"),
        ({"SKIMDEX_REDIRECTOR": pool.url}, "Bearer secret"),
        ({"SKIMDEX_REDIRECTOR": door.url}, None),
        ({"SKIMDEX_TOKEN_HOSTS": "example.org"}, None),
    ):
        seen.clear()
        assert skimdex("count", f"{door.url}/1.root", env=env | listing).stdout == "10\n"
        assert seen == {expected}


def test_a_token_never_follows_a_redirect_to_plain_http(skimdex, door, files, trust):
    seen = set()
    with Web(files, None) as plain:
        door.meddle = lambda request: redirect(request, plain.url + request.path)
        plain.meddle = lambda request: seen.add(request.headers["Authorization"])
        env = trust | {"BEARER_TOKEN": "secret", "SKIMDEX_TOKEN_HOSTS": "*"}
        assert skimdex("count", f"{door.url}/1.root", env=env).stdout == "10\n" and seen == {None}


def test_blocks_come_from_the_pool_until_its_address_expires(skimdex, dst_folder, door, authority, trust):
    name = min((dst_folder / "data").iterdir()).name
    cut = "Sum$(Track_p) > 4"
    expected = skimdex("count", dst_folder / "data" / name, cut).stdout
    at_door, at_pool = [], []

    def sign(request):
        at_door.append(request.headers["Range"])
        return redirect(request, f"{pool.url}{request.path}?signature={len(at_door)}")

    with Web(dst_folder / "data", authority) as pool:
        door.meddle, pool.meddle = sign, lambda request: at_pool.append(request.path)
        assert skimdex("count", f"{door.url}/{name}", cut, "--no-cache", env=trust).stdout == expected
        assert set(at_door) == {"bytes=0-16383"} and len(at_pool) > len(at_door)

        pool.meddle = lambda request: at_pool.append(request.path) or (403 if at_pool.count(request.path) > 2 else None)
        assert skimdex("count", f"{door.url}/{name}", cut, "--no-cache", env=trust | IMPATIENT).stdout == expected
        assert len(set(at_door)) > 1


@pytest.mark.parametrize(("location", "cause"), [("/1.root", "more than 16"), ("file:///1.root", "no http(s) address")])
def test_a_wrong_redirect_is_named(skimdex, door, trust, location, cause):
    door.meddle = lambda request: redirect(request, location)
    assert cause in skimdex("count", f"{door.url}/1.root", env=trust, status=1).stderr


class PostHandler(RangeHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()


class BusyFor:
    """Refuses all requests for some seconds from the first on, and says so."""

    def __init__(self, seconds, status):
        self.seconds, self.status, self.end = seconds, status, None

    def __call__(self, request):
        self.end = self.end or time.monotonic() + self.seconds
        if time.monotonic() >= self.end:
            return None
        request.more_headers["Retry-After"] = str(self.seconds)
        return self.status


@pytest.mark.parametrize(("address", "status"), [("{}/files/1.root", 429), ("s3://files/1.root", 503)])
def test_retry_after_is_obeyed_up_to_a_limit(skimdex, tmp_path, authority, address, status):
    write_events(tmp_path / "files/1.root", 1)
    with Web(tmp_path, authority) as web:
        env = {"SKIMDEX_CA_FILE": str(authority.folder / "ca.pem"), "AWS_ENDPOINT_URL": web.url}
        env["SKIMDEX_STORAGE_TRIES"] = "2"
        skimdex("index", "d.skx", address.format(web.url), env=env)
        web.meddle = BusyFor(2, status)
        assert skimdex("count", "d.skx", "Sum$(pt) > 16", "--no-cache", env=env).stdout == "1\n"
        web.meddle = BusyFor(86400, status)
        assert "asks to wait" in skimdex("count", "d.skx", "Sum$(pt) > 16", "--no-cache", env=env, status=1).stderr


def test_a_webhook_is_not_asked_again_before_its_time(skimdex, tmp_path):
    requests, busy = [], BusyFor(2, 429)
    with Web(tmp_path, None) as web:
        web.RequestHandlerClass = PostHandler
        web.meddle = lambda request: requests.append(request.path) or busy(request) or 204
        (tmp_path / "r.yaml").write_text(f"rules: [{{name: r, do: [webhook: '{web.url}/hook']}}]")
        skimdex("rules", "run", "r.yaml", "-", stdin="{}")
    assert requests == ["/hook", "/hook"]


def test_xrootd_waits_when_it_is_asked_to(skimdex, xrootd):
    opens = itertools.count()
    with XrootdDoor(lambda _: XrootdDoor.redirect(xrootd.port) if next(opens) else XrootdDoor.wait(4)) as door:
        assert skimdex("count", f"{door.url}//store/1.root", env=IMPATIENT).stdout == "10\n"


def test_a_file_that_xrootd_puts_off_too_long_does_not_cost_the_others(skimdex, xrootd):
    with XrootdDoor(lambda path: door.wait(3600) if "/1.root" in path else door.redirect(xrootd.port)) as door:
        assert_only_the_first_is_skipped(skimdex, f"{door.url}//store", {})


def test_a_file_is_not_gone_while_no_servers_are_available(skimdex, xrootd):
    none_available = XrootdDoor.not_found("No servers are available to read the file.")
    opens = itertools.count()
    with XrootdDoor(lambda _: XrootdDoor.redirect(xrootd.port) if next(opens) % 2 else none_available) as door:
        skimdex("index", "d.skx", f"{door.url}//store/1.root")
        door.on_open = lambda _: none_available
        assert "cannot be reached, and stay" in skimdex("index", "d.skx", env=IMPATIENT).stderr
        assert skimdex.count("d.skx") == 10


@pytest.mark.parametrize("name", ["DAOD.123._000001.pool.root.1", "3f9a", "3f9a?signature=1"])
def test_a_file_on_the_web_may_have_any_name(skimdex, tmp_path, authority, trust, name):
    write_events(tmp_path / name.partition("?")[0], 1)
    with Web(tmp_path, authority) as web:
        assert skimdex("count", f"{web.url}/{name}", "met > 3", env=trust).stdout == "6\n"
        env = {"SKIMDEX_CA_FILE": str(authority.folder / "ca.pem")}
        assert skimdex("count", f"{web.url}/{name}", env=env).stdout == "10\n"
        assert "no answer of skimdex" in skimdex("count", f"{web.url}/none", env=env, status=1).stderr


def test_davs_is_read_as_https(skimdex, door, pool, trust):
    davs = door.url.replace("https:", "davs:")
    assert skimdex("count", f"{davs}/1.root", env=trust).stdout == "10\n"
    skimdex("index", "d.skx", f"{davs}/1.root", f"{door.url}/1.root", env=trust)
    skimdex("relocate", "d.skx", davs, pool.url.replace("https:", "davs:"), env=trust)
    assert [row["file"] for row in skimdex.rows("select", "d.skx", "entry == 0")] == [f"{pool.url}/1.root"]
    door.folder = skimdex.folder
    write_events(skimdex.folder / "store/1.root", 1)
    assert skimdex("count", "/store/1.root", env=trust | {"SKIMDEX_REDIRECTOR": davs}).stdout == "10\n"
