"""Offers a folder through the two requests by which skimdex reads S3, and counts what it sends."""

import re
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape


class CountingBucket(ThreadingHTTPServer):
    """Every bucket name stands for `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.variables = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.server_port}"}
        # The bytes that were sent of the objects in each subfolder, and of its listings.
        self.sent: Counter[str] = Counter()
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: CountingBucket

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        path = self.server.folder / unquote(url.path).split("/", 2)[2]
        if "list-type" in url.query:
            self.list_objects(parse_qs(url.query)["prefix"][0])
        elif path.is_file():
            self.send_range(path)
        else:
            self.answer(404, "", b"<Error><Code>NoSuchKey</Code></Error>", {})

    def list_objects(self, prefix: str) -> None:
        folder = self.server.folder / prefix
        objects = "".join(
            f"<Contents><Key>{escape(prefix + path.name)}</Key><Size>{path.stat().st_size}</Size></Contents>"
            for path in sorted(folder.glob("*"))
        )
        self.answer(200, folder.name, f"<ListBucketResult>{objects}</ListBucketResult>".encode(), {})

    def send_range(self, path: Path) -> None:
        first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
        with path.open("rb") as file:
            file.seek(first)
            body = file.read(last + 1 - first)
        place = f"bytes {first}-{first + len(body) - 1}/{path.stat().st_size}"
        self.answer(206, path.parent.name, body, {"Content-Range": place, "ETag": '"1"'})

    def answer(self, status: int, subfolder: str, body: bytes, headers: dict[str, str]) -> None:
        with self.server.lock:
            self.server.sent[subfolder] += len(body)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
