"""Sources at root://, from a real xrootd, and at https://."""

import itertools
import shutil
import signal
import socket
import time

import pytest
from conftest import write_events
from serving import content
from storage_servers import Web, Xrootd

CUT = "nCharged >= 6 && Sum$(Track_p) > 4"
IMPATIENT = {"SKIMDEX_STORAGE_TRIES": "2"}


@pytest.fixture
def small_files(skimdex):
    for run in range(1, 7):
        write_events(skimdex.folder / f"store/{run}.root", run)
    return skimdex.folder / "store"


def assert_skims_alike(skimdex, dst_folder, env):
    skimdex("skim", "d.skx", CUT, "-o", "remote.root", env=env)
    skimdex("skim", dst_folder / "d.skx", CUT, "-o", "local.root")
    assert content(skimdex.folder / "remote.root") == content(skimdex.folder / "local.root")


def assert_one_denial(result):
    assert result.stderr.count("\n") == 1 and "refuses the credentials, which may have expired" in result.stderr


def test_xrootd_gives_what_local_files_give(skimdex, dst_folder):
    with Xrootd() as server:
        shutil.copytree(dst_folder / "data", server.files / "a/b")
        skimdex("index", "d.skx", f"{server.url}//store")
        assert_skims_alike(skimdex, dst_folder, {})
        assert skimdex.count(f"{server.url}//store/*/b/*[12].root") == 40_000
        assert skimdex.count(f"{server.url}//store/a/[b]") == skimdex.count(f"{server.url}//store/*/") == 120_000
        one = skimdex.rows("select", "d.skx", "entry == 0")[0]["file"]
        assert one.startswith(f"{server.url}//store/a/b/") and "20,000 events" in skimdex("info", one).stdout.replace(
            "20000", "20,000"
        )
        assert "No such file" in skimdex("index", "d.skx", f"{server.url}//store/none.root", status=3).stderr


def test_an_unreachable_file_is_not_taken_for_removed(skimdex, small_files):
    with Xrootd() as server:
        shutil.copytree(small_files, server.files, dirs_exist_ok=True)
        skimdex("index", "d.skx", f"{server.url}//store/")
        server.stop()
        assert "cannot be reached, and stay" in skimdex("index", "d.skx", env=IMPATIENT).stderr
        assert "is indexed once" in skimdex("index", "d.skx", small_files / "1.root", env=IMPATIENT).stderr
        assert len(skimdex.rows("info", "d.skx", "--versions")) == 1 and skimdex.count("d.skx") == 60
        failure = skimdex("skim", "d.skx", "met > 3", "-o", "s.root", env=IMPATIENT, status=1).stderr
        assert f"{server.url} cannot be reached" in failure and not (skimdex.folder / "s.root").exists()

        waiting = skimdex.start("skim", "d.skx", "met > 3", "-o", "s.root", env={"SKIMDEX_STORAGE_TRIES": "20"})
        time.sleep(0.5)
        server.start()
        assert (waiting.communicate(timeout=300), waiting.returncode)[1] == 0
        assert skimdex.count("s.root") == 36


def test_a_redirector_finds_logical_names_and_can_be_replaced(skimdex, small_files, authority, trust):
    (skimdex.folder / "list").write_text("/store/1.root\n/store/2.root\n")
    with Xrootd() as first:
        shutil.copytree(small_files, first.files, dirs_exist_ok=True)
        skimdex("index", "d.skx", "@list", env={"SKIMDEX_REDIRECTOR": first.url + "/"})
    with Xrootd() as second, Web(skimdex.folder, authority) as web:
        shutil.copytree(small_files, second.files, dirs_exist_ok=True, copy_function=shutil.copy)
        for door in (second.url, web.url):
            env = trust | {"SKIMDEX_REDIRECTOR": door}
            assert skimdex("count", "d.skx", "Sum$(pt) > 16", "--no-cache", env=env).stdout == "2\n"
        shutil.copy(small_files / "3.root", small_files / "2.root")
        assert "has changed" in skimdex("count", "d.skx", "Sum$(pt) > 16", env=env, status=1).stderr


def test_xrootd_takes_a_proxy_and_an_expired_one_stops_the_run(skimdex, small_files, authority):
    with Xrootd(authority) as server:
        shutil.copytree(small_files, server.files, dirs_exist_ok=True)
        files = [f"{server.url}//store/{run}.root" for run in range(1, 7)]
        assert_one_denial(skimdex("index", "d.skx", *files, env=authority.env("expired"), status=1))
        assert not (skimdex.folder / "d.skx").exists()
        skimdex("index", "d.skx", *files, env=authority.env())
        for command in (["index", "d.skx"], ["skim", "d.skx", "met > 3", "-o", "s.root"]):
            assert_one_denial(skimdex(*command, env=authority.env("expired"), status=1))
        assert skimdex("count", "d.skx", "Sum$(pt) > 16", env=authority.env()).stdout == "6\n"


def test_https_gives_what_local_files_give_though_the_server_falters(skimdex, dst_folder, authority, trust):
    with Web(dst_folder / "data", authority) as web:
        requests = itertools.count(1)
        web.meddle = lambda _: 503 if next(requests) % 23 == 0 else None
        skimdex("index", "d.skx", *(f"{web.url}/{path.name}" for path in web.folder.iterdir()), env=trust)
        assert_skims_alike(skimdex, dst_folder, trust)
        assert next(requests) > 23


def test_blocks_of_sources_are_cached(skimdex, dst_folder, authority, trust):
    with Web(dst_folder / "data", authority) as web:
        skimdex("index", "d.skx", f"{web.url}/{min(web.folder.iterdir()).name}", env=trust)
        sent = []
        for least in (5, 6):
            web.bytes_sent = 0
            skimdex("count", "d.skx", f"Sum$(Track_p) > {least}", env=trust)
            sent.append(web.bytes_sent)
    assert sent[1] < 100_000 < sent[0]


@pytest.mark.parametrize("status", [500, 401])
def test_a_failure_at_any_request_is_told_as_it_is(skimdex, small_files, authority, trust, status):
    """ROOT would call most of them damage."""
    with Web(small_files, authority) as web:
        for good in itertools.count():
            requests = itertools.count()
            web.meddle = lambda _, good=good, requests=requests: None if next(requests) < good else status
            env = trust | {"SKIMDEX_STORAGE_TRIES": "1"}
            result = skimdex("count", f"{web.url}/1.root", "Sum$(pt) > 16", "--no-cache", env=env, status=None)
            if result.returncode == 0:
                break
            assert f"status {status}" in result.stderr and "damaged" not in result.stderr
    assert good > 5 and result.stdout == "1\n"


def test_a_token_reaches_the_workers_and_its_end_stops_the_run(skimdex, small_files, authority, trust):
    (skimdex.folder / "token").write_text("secret\r\n")
    env = trust | {"BEARER_TOKEN_FILE": "token", "SKIMDEX_TOKEN_HOSTS": "example.org, LOCAL*"}
    with Web(small_files, authority) as web:
        files = [f"{web.url}/{run}.root" for run in range(1, 7)]
        web.meddle = lambda request: (
            401 if request.path == "/5.root" and "-16383" not in request.headers["Range"] else None
        )
        assert_one_denial(skimdex("index", "d.skx", *files, env=env, status=1))
        assert 0 < skimdex.count("d.skx") <= 40
        web.meddle = lambda request: None if request.headers["Authorization"] == "Bearer secret" else 401
        skimdex("index", "d.skx", *files, env=env)
        assert skimdex.count("d.skx") == 60
        refusal = skimdex("count", files[0], env=env | {"SKIMDEX_TOKEN_HOSTS": "example.org"}, status=1).stderr
        assert "SKIMDEX_TOKEN_HOSTS" in refusal and files[0] in refusal
        skimdex("count", files[0], env=env | {"SKIMDEX_TOKEN_HOSTS": "", "SKIMDEX_REDIRECTOR": web.url})


def test_relocate_and_redirectors_with_a_path(skimdex, small_files):
    with Xrootd() as first, Xrootd() as second:
        for server in (first, second):
            shutil.copytree(small_files, server.files / "site/store")
        (skimdex.folder / "list").write_text("/store/1.root\n/store/2.root\n")
        skimdex("index", "d.skx", "@list", env={"SKIMDEX_REDIRECTOR": f"{first.url}//store/site"})
        skimdex("relocate", "d.skx", first.url, second.url)
        first.stop()
        rows = skimdex.rows("select", "d.skx", "Sum$(pt) > 16")
        assert [row["file"] for row in rows] == [f"{second.url}//store/site/store/{run}.root" for run in (1, 2)]
        unlisted = ("index", "f.skx", small_files, "--friend", f"Events={first.url}//store/*.root")
        assert "cannot be reached" in skimdex(*unlisted, env=IMPATIENT, status=1).stderr


def test_https_takes_a_proxy(skimdex, small_files, authority):
    with Web(small_files, authority, wants_proxy=True) as web:
        assert skimdex("count", f"{web.url}/1.root", env=authority.env()).stdout == "10\n"
        assert_one_denial(skimdex("count", f"{web.url}/1.root", env=authority.env("expired"), status=1))


def test_open_files_are_limited(skimdex, small_files, authority, trust):
    under_way, most = set(), [0]

    def count_files(request):
        under_way.add(request.path)
        time.sleep(0.05)
        most[0] = max(most[0], len(under_way))
        under_way.discard(request.path)

    with Web(small_files, authority) as web:
        web.meddle = count_files
        files = [f"{web.url}/{run}.root" for run in range(1, 7)]
        env = trust | {"SKIMDEX_OPEN_FILES": "1"}
        skimdex("index", "d.skx", *files, "--threads", 3, env=env)
        skimdex("skim", "d.skx", "met > 3", "-o", "s.root", "--threads", 3, env=env)
        assert most == [1]
        skimdex("skim", "d.skx", "met > 2", "-o", "t.root", "--threads", 3, env=trust)
        assert most > [1]


def test_what_is_wrong_with_a_web_server_is_named(skimdex, dst_folder, authority, trust):
    with Web(dst_folder / "data", authority) as web:
        file = f"{web.url}/{min(web.folder.iterdir()).name}"
        assert "SKIMDEX_CA_FILE" in skimdex("count", file, status=1).stderr
        assert "cannot be listed" in skimdex("index", "d.skx", web.url + "/", env=trust, status=2).stderr
        web.meddle = lambda _: 200
        assert "does not send the parts" in skimdex("count", file, env=trust, status=1).stderr
    assert "s3://, https:// or root://" in skimdex("index", "d.skx", "ftp://localhost/a.root", status=2).stderr


@pytest.mark.parametrize("scheme", ["root", "https"])
def test_an_interrupt_ends_the_wait_for_a_silent_server(skimdex, scheme):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"{scheme}://127.0.0.1:{silent.getsockname()[1]}//store/a.root"
        process = skimdex.start("count", address, env={"SKIMDEX_STORAGE_TIMEOUT": "1000"})
        with silent.accept()[0]:
            process.send_signal(signal.SIGINT)
            assert "interrupted" in process.communicate(timeout=120)[1]
