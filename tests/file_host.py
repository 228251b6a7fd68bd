"""Somebody else's file server, on loopback, which fails in the ways that downloads do."""

import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

REVISION = "1" * 40


@dataclass
class Served:
    """Only `body[:cut_at]` is sent. The connection then closes, after `hold` if there is one."""

    body: bytes = field(repr=False)
    status: int = 200
    cut_at: int | None = None
    hold: threading.Event | None = None
    tells_length: bool = True
    headers: dict[str, str] = field(default_factory=dict)


class FileHost(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.files = {}
        self.downloads = []

    def publish(self, files, repository="acme/tiny", **more):
        """Answer as Hugging Face does for a repository with these files."""
        siblings = [{"rfilename": name} for name in files]
        info = {"id": repository, "sha": REVISION, "siblings": siblings, **more}
        self.files[f"api/models/{repository}"] = Served(json.dumps(info).encode())
        for name, body in files.items():
            self.files[f"{repository}/resolve/{REVISION}/{name}"] = Served(body)


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = unquote(self.path[1:].partition("?")[0])
        served = self.server.files.get(name, Served(b"No such file.", status=404))
        self.send_response(served.status)
        for header, value in ({"Content-Type": "text/plain"} | served.headers).items():
            self.send_header(header, value)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("ETag", f'"{hashlib.sha1(served.body[:10_000]).hexdigest()}"')
        self.send_header("X-Repo-Commit", REVISION)  # Hugging Face's client asks for it.
        if served.tells_length:
            self.send_header("Content-Length", len(served.body))
        self.end_headers()
        return name, served

    def do_GET(self):
        name, served = self.do_HEAD()
        if "Range" not in self.headers:
            self.server.downloads.append(name)
        with suppress(ConnectionError):
            self.wfile.write(memoryview(served.body)[: served.cut_at])
        if served.hold:
            served.hold.wait()

    def log_message(self, *args):
        pass
