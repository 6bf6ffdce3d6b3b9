"""SeaweedFS, xrootd and a web server on loopback, and the certificates that they need."""

import http.server
import json
import os
import re
import shutil
import signal
import socket
import socketserver
import ssl
import struct
import subprocess
import sys
import tempfile
import threading
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from serving import wait_for

TOOLS = Path(os.environ["CONDA_PREFIX"])
JUDGES = Path(sys.executable).parent


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def silent_port():
    """A port that never completes a connection, since its listener's queue is full."""
    with socket.create_server(("127.0.0.1", 0), backlog=0) as listener, socket.socket() as filler:
        filler.connect(listener.getsockname())
        yield listener.getsockname()[1]


class S3:
    """The bucket `data` needs the keys in `env`, and the bucket `open` none."""

    def __init__(self, folder):
        self.folder = folder
        ports = free_ports(8)
        self.port = ports[0]
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"AWS_ENDPOINT_URL": self.url, "AWS_ACCESS_KEY_ID": "key", "AWS_SECRET_ACCESS_KEY": "se/cr+et"}
        names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        self.ports = [f"{name}={port}" for name, port in zip(names, ports, strict=True)]

    def __enter__(self):
        owner = {"name": "owner", "credentials": [{"accessKey": "key", "secretKey": "se/cr+et"}], "actions": ["Admin"]}
        anyone = {"name": "anonymous", "actions": ["Read:open", "Write:open", "List:open"]}
        (self.folder / "keys.json").write_text(json.dumps({"identities": [owner, anyone]}))
        options = (
            "-dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none "
            "-master.volumeSizeLimitMB=256 -volume.max=32 -s3 -s3.port.iceberg=0 -s3.config=keys.json"
        )
        with (self.folder / "log").open("w") as log:
            command = [JUDGES / "weed", "server", *options.split(), *self.ports]
            self.process = subprocess.Popen(command, cwd=self.folder, env={}, stdout=log, stderr=log)
        try:
            for bucket in ("data", "open"):
                wait_for(lambda bucket=bucket: self.has_made(bucket))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def has_made(self, bucket):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        self.curl(bucket, "-X", "PUT", check=False)
        return self.curl(f"{bucket}/ready", "-T", self.folder / "keys.json", check=False).returncode == 0

    def curl(self, path, *args, check=True):
        signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "key:se/cr+et"]
        command = [JUDGES / "curl", "--silent", "--fail", *signing, *args, f"{self.url}/{path}"]
        return subprocess.run(command, env={}, capture_output=True, check=check)

    def upload(self, folder, prefix):
        for path in sorted(folder.iterdir()):
            self.curl(prefix + "/", "--globoff", "-T", path)

    def sizes(self, prefix):
        listing = self.curl(f"data?list-type=2&prefix={prefix.replace('/', '%2F')}").stdout.decode()
        return {key: int(size) for key, size in re.findall(r"<Key>(.*?)</Key>.*?<Size>(\d+)</Size>", listing)}


class Authority:
    """A certificate authority, a host `localhost`, and a user with a valid and an expired proxy."""

    def __init__(self, folder):
        self.folder = folder
        self.trusted = folder / "certificates"
        self.trusted.mkdir(parents=True)
        self.issue("ca", "/CN=Test CA", None, "basicConstraints=critical,CA:true", "keyUsage=keyCertSign,cRLSign")
        plain = ("basicConstraints=critical,CA:false", "keyUsage=digitalSignature,keyEncipherment")
        self.issue("host", "/CN=localhost", "ca", *plain, "subjectAltName=DNS:localhost")
        self.issue("user", "/CN=user", "ca", *plain)
        proxy = (*plain, "proxyCertInfo=critical,language:id-ppl-inheritAll")
        for name, end in (("proxy", "20990101000000Z"), ("expired", "20200201000000Z")):
            self.issue(name, "/CN=user/CN=1", "user", *proxy, end=end)
            parts = [(folder / part).read_text() for part in (f"{name}.pem", f"{name}.key", "user.pem")]
            (folder / name).write_text("".join(parts))
            (folder / name).chmod(0o600)
        name = self.openssl("x509", "-in", "ca.pem", "-noout", "-subject_hash").strip()
        shutil.copy(folder / "ca.pem", self.trusted / f"{name}.0")

    def openssl(self, *args):
        command = [TOOLS / "bin/openssl", *args]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=True).stdout

    def issue(self, name, subject, issuer, *extensions, end="20990101000000Z"):
        self.openssl("genrsa", "-traditional", "-out", f"{name}.key", "2048")
        self.openssl(
            *("req", "-x509", "-config", "/dev/null", "-key", f"{name}.key", "-out", f"{name}.pem", "-subj", subject),
            *("-not_before", "20200101000000Z", "-not_after", end),
            *(("-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key") if issuer else ()),
            *(word for extension in extensions for word in ("-addext", extension)),
        )

    def env(self, proxy="proxy"):
        return {"X509_CERT_DIR": str(self.trusted), "X509_USER_PROXY": str(self.folder / proxy)}


class Xrootd:
    """Serves `files` as /store. xrootd listens on every interface, so it gets a network of its own, behind a relay."""

    def __init__(self, authority=None, is_encrypted=False):
        self.folder = Path(tempfile.mkdtemp(prefix="xrootd-"))
        self.files = self.folder / "root/store"
        self.files.mkdir(parents=True)
        (self.port,) = free_ports(1)
        self.url = f"{'roots' if is_encrypted else 'root'}://localhost:{self.port}"
        lines = [
            f"xrd.port {self.port}",
            "all.export /store r/o",
            "oss.localroot root",
            "all.adminpath .",
            "all.pidpath .",
        ]
        if authority:
            shutil.copytree(authority.folder, self.folder / "grid")
            (self.folder / "grid/host.key").chmod(0o400)
        if is_encrypted:
            lines += ["xrd.tls ./grid/host.pem ./grid/host.key", "xrd.tlsca noverify"]
        elif authority:
            options = "-certdir:./grid/certificates -cert:./grid/host.pem -key:./grid/host.key -crl:0 -gmapopt:0"
            lines += ["xrootd.seclib libXrdSec.so", f"sec.protocol gsi {options}"]
        text = re.sub(r"(?<=[ :])\.(?=/|$)|(?<=localroot )", f"{self.folder}/", "\n".join(lines), flags=re.MULTILINE)
        (self.folder / "config").write_text(text + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        log = self.folder / "log"
        as_user = () if os.geteuid() == 0 else ("--user", "--map-current-user", "--keep-caps")
        relay = [sys.executable, Path(__file__).with_name("xrootd_relay.py"), self.folder, TOOLS]
        with socket.create_server(("127.0.0.1", self.port)) as door, log.open("w") as output:
            command = ["unshare", "--net", "--mount", *as_user, *relay]
            self.process = subprocess.Popen(command, stdin=door, stdout=output, stderr=output, start_new_session=True)
        wait_for(
            lambda: (
                self.process.poll() is not None
                or re.search(r"xrootd \S+ initialization", log.read_text().partition("started.")[2])
            )
        )
        assert re.search(r"xrootd \S+ initialization completed", log.read_text()), log.read_text()

    def stop(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


class XrootdDoor(socketserver.ThreadingTCPServer):
    """A redirector. `on_open(path)` gives one of the answers below, or None for silence."""

    daemon_threads = True

    def __init__(self, on_open):
        super().__init__(("127.0.0.1", 0), XrootdDoorHandler)
        self.on_open, self.url = on_open, f"root://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @staticmethod
    def redirect(port):
        return 4004, struct.pack(">i", port) + b"127.0.0.1"

    @staticmethod
    def wait(seconds):
        return 4005, struct.pack(">i", seconds)

    @staticmethod
    def not_found(message):
        return 4003, struct.pack(">i", 3011) + message.encode() + b"\0"


class XrootdDoorHandler(socketserver.StreamRequestHandler):
    PROTOCOL, LOGIN, OPEN = 3006, 3007, 3010
    VERSION, IS_MANAGER = 0x310, 2

    def answer(self, stream, status, body):
        self.wfile.write(struct.pack(">2sHi", stream, status, len(body)) + body)

    def handle(self):
        with suppress(OSError, struct.error):
            self.rfile.read(20)
            self.answer(b"", 0, struct.pack(">ii", self.VERSION, 0))
            bodies = {self.PROTOCOL: struct.pack(">ii", self.VERSION, self.IS_MANAGER), self.LOGIN: bytes(16)}
            while True:
                stream, request, size = struct.unpack(">2sH16xi", self.rfile.read(24))
                data = self.rfile.read(size)
                if request != self.OPEN:
                    self.answer(stream, 0, bodies.get(request, b""))
                elif answer := self.server.on_open(data.decode()):
                    self.answer(stream, *answer)


class Web(http.server.ThreadingHTTPServer):
    """Serves ranges of the files in a folder, over TLS if there is an authority. `meddle(handler)` may give a status
    to answer with instead, and may add to `handler.more_headers`."""

    def __init__(self, folder, authority, wants_proxy=False):
        super().__init__(("127.0.0.1", 0), RangeHandler)
        self.folder, self.url = folder, f"{'https' if authority else 'http'}://localhost:{self.server_port}"
        self.meddle = lambda handler: None
        self.bytes_sent = 0
        if authority:
            self.start_tls(authority, wants_proxy)
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def start_tls(self, authority, wants_proxy):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(authority.folder / "host.pem", authority.folder / "host.key")
        if wants_proxy:
            tls.load_verify_locations(authority.folder / "ca.pem")
            tls.verify_mode = ssl.CERT_REQUIRED
            tls.verify_flags |= ssl.VERIFY_ALLOW_PROXY_CERTS
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """Clients hang up, and fail their handshakes."""


class RangeHandler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = self.server.folder / self.path.partition("?")[0].lstrip("/")
        self.more_headers = {}
        status = self.server.meddle(self) or (206 if path.is_file() else 404)
        body = path.read_bytes() if status in (200, 206) else b""
        self.send_response(status)
        if status == 206:
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            self.send_header("Content-Range", f"bytes {first}-{min(last, len(body) - 1)}/{len(body)}")
            body = body[first : last + 1]
        for name, value in self.more_headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.server.bytes_sent += len(body)
        self.wfile.write(body)

    def log_message(self, *_):
        pass
