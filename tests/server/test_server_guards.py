"""Who is admitted, what is refused, and how a server bears clients and workers that fail."""

import os
import signal
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import write_events
from serving import wait_for

OPENSSL = Path(os.environ["CONDA_PREFIX"]) / "bin/openssl"
RUNNING, WAITING = (f'jobs{{kind="skim",state="{state}"}}' for state in ("running", "waiting"))


@pytest.fixture(autouse=True)
def dataset(skimdex, tmp_path):
    write_events(tmp_path / "a.root", 1)
    skimdex("index", "d.skx", "a.root")


def bearer(token):
    return {"headers": {"Authorization": f"Bearer {token}"}}


def start_request(server, target, token=""):
    connection = socket.create_connection(("127.0.0.1", server.port))
    head = f"GET /api/v1/datasets/{target} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\r\n"
    connection.sendall(head.encode())
    return connection


def freeze_workers(server):
    """Work that needs one then lasts as long as a test wants."""
    wait_for(server.workers)
    workers = server.workers()
    for pid in workers:
        os.kill(pid, signal.SIGSTOP)
    return workers


def test_an_open_address_needs_tokens_or_consent(skimdex, serve):
    assert "--tokens" in skimdex("serve", ".", "--host", "0.0.0.0", status=2).stderr
    assert "folder that holds it" in skimdex("serve", "d.skx", status=2).stderr
    assert "skimdex token add" in skimdex("serve", ".", "--tokens", "none", status=2).stderr
    server, foreign = serve(), {"Host": "rebound.example"}
    assert server.url.startswith("http://127.0.0.1:")
    assert "in use" in skimdex("serve", ".", "--port", server.port, status=1).stderr
    server.request("d/count", headers=foreign, status=403)
    serve(".", "--public", name="other").get("d/count", headers=foreign)


def status_for_user(uid, host, port, path):
    """Bash is the client, since another user may be unable to reach any program of the environment."""
    script = 'exec 3<>"/dev/tcp/$0/$1"; printf "GET $2 HTTP/1.0\\r\\n\\r\\n" >&3; head -c 12 <&3'
    become = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]
    command = [*become, "/bin/bash", "-c", script, host, str(port), path]
    return int(subprocess.check_output(command, cwd="/", env={"PATH": "/usr/bin:/bin"}).split()[1])


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can run a client as another user")
@pytest.mark.parametrize(("bound", "host"), [("127.0.0.1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1"), ("::1",) * 2])
def test_by_default_only_the_owner_is_admitted(serve, tmp_path, bound, host):
    if ":" in host and not Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    (tmp_path / "a.root").chmod(0o600)
    private, public = serve(".", "--host", bound), serve(".", "--host", bound, "--public", name="public")
    for path in ("/api/v1/datasets/d/files/0", "/api/v1/datasets/d/count", "/api/v1/datasets", "/metrics"):
        assert status_for_user(0, host, private.port, path) == 200
        assert status_for_user(12345, host, private.port, path) == 403
        assert status_for_user(12345, host, public.port, path) == 200


def test_a_request_whose_socket_is_closed_has_no_owner(serve):
    """The kernel shows such a socket as root's."""
    server = serve(".", "--rules", "rules.db")
    os.kill(server.process.pid, signal.SIGSTOP)
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(b"DELETE /api/v1/rules HTTP/1.1\r\nHost: localhost\r\n\r\n")
    os.kill(server.process.pid, signal.SIGCONT)
    wait_for(lambda: "DELETE" in server.log.read_text())
    assert " 403 " in server.log.read_text()


def test_tokens_admit_their_users_until_they_are_revoked(skimdex, serve, tmp_path):
    file = tmp_path / "tokens"
    first = skimdex("token", "add", file, "first").stdout.strip()
    assert first not in file.read_text() and file.stat().st_mode & 0o077 == 0
    server = serve(".", "--tokens", file)
    server.get("/healthz")
    for path in ("/metrics", "d/count", "d/files/0", "d/skim.root", "/unknown"):
        assert server.request(path, status=401).headers["WWW-Authenticate"] == "Bearer"
    server.request("d/count", status=401, **bearer(file.read_text().split()[1]))
    assert "SKIMDEX_TOKEN" in skimdex("count", f"{server.url}/d", status=1).stderr
    assert skimdex("count", f"{server.url}/d", env={"SKIMDEX_TOKEN": first + "\n"}).stdout == "10\n"
    serve("--upstream", server.url, name="site", env={"SKIMDEX_TOKEN": first}).get("d/count")

    file.write_bytes(b"\xef\xbb\xbf# saved on Windows\r\n" + file.read_bytes().replace(b"\n", b"\r\n"))
    second = skimdex("token", "add", file, "second").stdout.strip()
    assert skimdex("token", "ls", file).stdout == "first\nsecond\n"
    skimdex("token", "remove", file, "first")
    server.request("d/count", status=401, **bearer(first))
    server.get("d/count", **bearer(second))
    file.write_text(file.read_text() + "third\n")
    server.request("d/count", status=503, **bearer(second))
    log = server.log.read_text()
    assert " second " in log and "line 3" in log and "skx_" not in log


def test_tls_needs_a_trusted_certificate(skimdex, serve, tmp_path):
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    subprocess.run(
        [OPENSSL, *command.split(), "-addext", "subjectAltName=IP:127.0.0.1"],
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    assert "not a certificate" in skimdex("serve", ".", "--tls-cert", "a.root", "--tls-key", "key.pem", status=2).stderr
    server = serve(".", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--threads", 1)
    url = server.url
    assert url.startswith("https://") and "SKIMDEX_CA_FILE" in skimdex("count", f"{url}/d", status=1).stderr
    assert "10 events" in skimdex("skim", f"{url}/d", "-o", "out.root", env={"SKIMDEX_CA_FILE": "cert.pem"}).stderr

    freeze_workers(server)
    context = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    with context.wrap_socket(socket.create_connection(("127.0.0.1", server.port)), server_hostname="127.0.0.1") as link:
        link.sendall(b"GET /api/v1/datasets/d/skim.root HTTP/1.1\r\n\r\n")
        link.settimeout(0.5)
        with pytest.raises(TimeoutError):
            link.unwrap()
    wait_for(lambda: " 499 " in server.log.read_text())


def test_large_bodies_and_answers_are_refused(skimdex, serve, dst_folder):
    server = serve(dst_folder, "--max-body", "1k", "--max-scratch", "3M")
    server.request("d/count", "POST", headers={"Content-Length": str(10**12)}, status=413)
    server.request("d/count", "POST", iter([b"cut=" + b" " * 600] * 2), status=413)
    assert "limit is 1000" in skimdex("count", f"{server.url}/d", "run > 0" + " " * 1000, status=1).stderr
    for path, values in (("skim.root", {}), ("skim.root", {"branches": "*"}), ("select", {})):
        assert "scratch disk" in server.request(f"d/{path}", status=413, **values).json()["message"]
    for number in range(8):
        assert len(server.get("d/skim.root", cut=f"Entry$ % 40 == {number}").body) > 400_000
    assert 0 < server.metric("scratch_bytes") <= 3e6
    assert sum(path.stat().st_size for path in server.scratch.rglob("*") if path.is_file()) <= 3e6


def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(skimdex, serve):
    tokens = [skimdex("token", "add", "tokens", user).stdout.strip() for user in ("a", "b", "c")]
    server = serve(".", "--tokens", "tokens", "--max-skims", 1, "--max-queue", 1, "--threads", 1)
    frozen = freeze_workers(server)
    running = start_request(server, "d/skim.root?cut=met>1", tokens[0])
    wait_for(lambda: server.metric(RUNNING, **bearer(tokens[2])) == 1)
    assert server.request("d/skim.root", status=429, **bearer(tokens[0])).headers["Retry-After"] == "1"
    waiting = start_request(server, "d/skim.root?cut=met>2", tokens[1])
    wait_for(lambda: server.metric(WAITING, **bearer(tokens[2])) == 1)
    assert server.request("d/skim.root", status=503, **bearer(tokens[2])).headers["Retry-After"] == "1"
    assert server.get("d/count", **bearer(tokens[2])).json() == {"count": 10}

    patient = skimdex.start("count", f"{server.url}/d", "Sum$(pt) > 5", env={"SKIMDEX_TOKEN": tokens[2]})
    assert "trying again" in patient.stderr.readline()
    running.close()
    wait_for(lambda: " 499 " in server.log.read_text())
    for pid in set(frozen) & set(server.workers()):
        os.kill(pid, signal.SIGCONT)
    assert waiting.recv(12) == b"HTTP/1.1 200"
    assert patient.communicate(timeout=120)[0] == "3\n"
    waiting.close()


def test_slow_clients_do_not_starve_the_rest(serve, dst_folder):
    server = serve(dst_folder, "--max-skims", 1)
    slow = [start_request(server, target) for target in ["d/select", "d/skim.root", "d/files/0"] * 12]
    for connection in slow:
        assert connection.recv(12) == b"HTTP/1.1 200"
    for _ in range(200):
        slow.append(socket.create_connection(("127.0.0.1", server.port)))
        slow[-1].sendall(b"GET /healthz HT")
    assert server.metric("jobs") == 0 and server.metric("open_requests") > 12
    assert len(server.get("d/skim.root", cut="Entry$ < 5").body) > 1000
    with ThreadPoolExecutor(100) as pool:
        assert {answer.json()["count"] for answer in pool.map(server.get, ["d/count"] * 300)} == {120_000}
    assert server.stop() == 0 and not list(server.scratch.iterdir())
    for connection in slow:
        connection.close()


def test_workers_stay_warm_and_a_crash_fails_one_request(skimdex, serve, data):
    server = serve(".", "--threads", 1)
    wait_for(server.workers)
    warm = server.workers()
    for cut in ("met > 1", "met > 2"):
        server.get("d/skim.root", cut=cut)
    assert server.workers() == warm and len(warm) == 1
    with ThreadPoolExecutor() as pool:
        freeze_workers(server)
        doomed = pool.submit(server.request, "d/count", cut="Sum$(pt) > 5")
        wait_for(lambda: server.metric(RUNNING) == 1)
        while not doomed.done():
            for pid in server.workers():
                subprocess.run(["kill", "-KILL", str(pid)], capture_output=True)
    assert doomed.result().status == 500 and "crashed" in doomed.result().json()["message"]
    assert server.get("d/count", cut="Sum$(pt) > 5").json() == {"count": 3}


def test_sigterm_lets_requests_end_and_leaves_nothing(serve):
    server = serve(".", "--threads", 1)
    (worker,) = freeze_workers(server)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(server.get, "d/count", cut="Sum$(pt) > 5")
        wait_for(lambda: server.metric(RUNNING) == 1)
        server.process.terminate()
        wait_for(lambda: server.request("/healthz").status == 503)
        os.kill(worker, signal.SIGCONT)
        assert running.result().json() == {"count": 3}
    assert server.process.wait(timeout=60) == 0
    assert not list(server.scratch.iterdir()) and not Path(f"/proc/{worker}").exists()
