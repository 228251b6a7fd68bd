"""Serves a site on loopback. Only listed URLs exist, so no request can name another file."""

import errno
import gzip
import hashlib
import re
import shutil
import sys
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePosixPath
from socketserver import TCPServer
from typing import Any
from urllib.parse import parse_qs, unquote

from pagelm._core.errors import PagelmError
from pagelm._site.cache import Progress, SiteError
from pagelm._site.catalogue import Catalogue
from pagelm._site.models import ModelSource
from pagelm._site.parts import LIST_SUFFIX, list_of_parts, model_name_in, split
from pagelm._site.site import IMMUTABLE, MODEL_INFO, MODELS, Site, content_of, model_json

_LOOPBACK = r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?"
_LOCAL_PAGES_ONLY = (
    "`pagelm serve` gives its models only to pages at localhost or 127.0.0.1. Open this page "
    "there, or publish the models with `pagelm build --model`."
)

_HEADERS = {
    # These two give the page threads, which make the open model twice as fast.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    # No other origin, but for a model's server on this machine. A page may add stricter rules.
    "Content-Security-Policy": (
        "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
        "connect-src 'self' blob: data: http://localhost:* http://127.0.0.1:*; "
        "form-action 'self'; base-uri 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
}

# Not `mimetypes`: it follows the system's settings, which on Windows can make scripts plain text.
_TEXT = "text/plain; charset=utf-8"
_BINARY = "application/octet-stream"
_COMPRESSIBLE = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".json": "application/json",
    ".mjs": "text/javascript; charset=utf-8",
    ".py": _TEXT,
    ".svg": "image/svg+xml",
    ".toml": _TEXT,
    ".wasm": "application/wasm",
}
_TYPES = _COMPRESSIBLE | {".png": "image/png", ".whl": "application/zip", ".zip": "application/zip"}


class SiteServer(ThreadingHTTPServer):
    """Holds its port from the start, so that a busy one is reported before any set-up."""

    request_queue_size = 64
    allow_reuse_address = sys.platform != "win32"  # There it would share a port that is in use.

    def __init__(
        self,
        port: int,
        model: ModelSource | None,
        on_progress: Progress,
        *,
        choices: Sequence[ModelSource] = (),
        embedding: ModelSource | None = None,
    ) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            problem = "is in use" if error.errno == errno.EADDRINUSE else "cannot be opened"
            raise SiteError(f"Port {port} {problem}. Choose another with --port.") from error
        self.site: Site = {}
        self.model = model
        self.choices = choices
        self.embedding = embedding
        self.on_progress = on_progress
        self._catalogue = Catalogue(on_progress)
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def server_bind(self) -> None:
        # HTTPServer's own asks DNS for this machine's name, which on macOS can take half a minute.
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def describe_models(self, role: str) -> bytes:
        """The content of model.json, once the models of `role` have been looked up."""
        roles: dict[str, Sequence[ModelSource | None]] = {
            "model": [self.model],
            "embedding": [self.embedding],
            "choices": self.choices,
        }
        found = self._catalogue.describe(self._sources(), roles.get(role, ()))
        model, embedding = (found[each] if each else None for each in (self.model, self.embedding))
        return model_json(model, map(found.get, self.choices), embedding)

    def find_model(self, file_name: str) -> ModelSource | None:
        return self._catalogue.find(self._sources(), file_name)

    def _sources(self) -> list[ModelSource]:
        return [each for each in (self.model, *self.choices, self.embedding) if each]

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # The visitor left; that is no fault.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: SiteServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        name = unquote(self.path.partition("?")[0]).removeprefix("/")
        if not name or name.endswith("/"):
            name += "index.html"
        # Another site can point a name of its own at 127.0.0.1, and would then be our origin.
        if not re.fullmatch(_LOOPBACK, self.headers.get("Host", ""), re.IGNORECASE):
            self._refuse(HTTPStatus.FORBIDDEN, f"This site is served at {self.server.url} only.")
        elif name in self.server.site:  # The scripts that run the models are under MODELS too.
            self._send_file(name, self.server.site[name])
        elif name == MODEL_INFO or name.startswith(MODELS):
            self._answer_about_model(name)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "The site has no such file.")

    do_HEAD = do_GET

    def log_message(self, format: str, *args: Any) -> None:
        """The browser's network panel does this better."""

    def _send_file(self, name: str, file: bytes | Path) -> None:
        suffix = PurePosixPath(name).suffix
        headers = {
            "Content-Type": _TYPES.get(suffix, _BINARY),
            "Access-Control-Allow-Origin": "*",  # Any page may embed the components.
            "Vary": "Accept-Encoding",
        }
        try:
            if suffix in _COMPRESSIBLE and "gzip" in self.headers.get("Accept-Encoding", ""):
                headers["Content-Encoding"] = "gzip"
                body = _gzipped(file)
            else:
                body = content_of(file)
        except FileNotFoundError:
            self._refuse(HTTPStatus.NOT_FOUND, "The file has been removed. Restart the server.")
            return
        if name.startswith(IMMUTABLE):
            headers["Cache-Control"] = "max-age=31536000, immutable"
        else:
            headers["Cache-Control"] = "no-cache"
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:16]}"'
            if self.headers.get("If-None-Match") == headers["ETag"]:
                self._start(HTTPStatus.NOT_MODIFIED, headers, len(body))
                return
        self._send(HTTPStatus.OK, headers, body)

    def _answer_about_model(self, name: str) -> None:
        """The model may be private and costs a download, so only local pages may ask for it."""
        origin = self.headers.get("Origin")
        headers = {"Cache-Control": "no-store"}  # The page keeps its own copy.
        if origin and re.fullmatch(f"https?://{_LOOPBACK}", origin):
            headers["Access-Control-Allow-Origin"] = origin
        elif origin or self.headers.get("Sec-Fetch-Site") == "cross-site":
            # Readable from anywhere, or a hosted notebook would report only a failed connection.
            headers["Access-Control-Allow-Origin"] = "*"
            self._refuse(HTTPStatus.FORBIDDEN, _LOCAL_PAGES_ONLY, headers)
            return
        if name == MODEL_INFO:
            headers["Content-Type"] = _TYPES[".json"]
            role = parse_qs(self.path.partition("?")[2]).get("for", ["model"])[0]
            self._send(HTTPStatus.OK, headers, self.server.describe_models(role))
            return
        name = name.removeprefix(MODELS)
        file_name = model_name_in(name)
        if not (model := self.server.find_model(file_name)):
            self._refuse(HTTPStatus.NOT_FOUND, "The site has no such model.", headers)
            return
        try:
            file = model.prepare(self.server.on_progress)
        except PagelmError as error:
            self.server.on_progress(str(error))
            self._refuse(HTTPStatus.BAD_GATEWAY, str(error), headers)
            return
        binary = headers | {"Content-Type": _BINARY}
        if name == file_name + LIST_SUFFIX:
            headers["Content-Type"] = _TYPES[".json"]
            self._send(HTTPStatus.OK, headers, list_of_parts(file, file_name))
        elif part := split(file, file_name).get(name):
            self._send(HTTPStatus.OK, binary, part.read_bytes())
        elif name == file_name:
            with file.open("rb") as weights:
                self._start(HTTPStatus.OK, binary, file.stat().st_size)
                if self.command == "GET":
                    shutil.copyfileobj(weights, self.wfile)
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "The model has no such part.", headers)

    def _refuse(self, status: HTTPStatus, why: str, headers: dict[str, str] | None = None) -> None:
        self._send(status, {**(headers or {}), "Content-Type": _TEXT}, why.encode())

    def _send(self, status: HTTPStatus, headers: dict[str, str], body: bytes) -> None:
        self._start(status, headers, len(body))
        if self.command == "GET":
            self.wfile.write(body)

    def _start(self, status: HTTPStatus, headers: dict[str, str], length: int) -> None:
        self.send_response(status)
        for name, value in (_HEADERS | headers | {"Content-Length": str(length)}).items():
            self.send_header(name, value)
        self.end_headers()


def _gzipped(file: bytes | Path) -> bytes:
    # The large files were compressed when they were fetched.
    if isinstance(file, Path) and (ready := Path(f"{file}.gz")).exists():
        return ready.read_bytes()
    return gzip.compress(content_of(file), 6, mtime=0)
