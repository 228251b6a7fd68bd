"""The page in which a command's work is done. It is opened by the first call that needs it."""

import argparse
import base64
import os
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from pagelm._core.errors import InputError, UnavailableError
from pagelm._documents.readers.limits import check_size
from pagelm._site.cache import cache_dir, key_of
from pagelm._site.models import DEFAULT_EMBEDDING_MODEL, DEFAULT_MODEL, resolve, resolve_embedding
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble
from pagelm._site.wheel import package_files

from .chromium import BLANK, BLANK_PAGE, PythonError, Tab, launch, running, start_playwright
from .in_page import Json, Source

NO_MODEL = "none"


def printable(text: str) -> str:
    """A file's name or text must not be able to steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def report(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def file_source(path: Path) -> Source:
    try:
        check_size(path.name, path.stat().st_size)
        return {"name": path.name, "data": base64.b64encode(path.read_bytes()).decode()}
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None


class Worker(ExitStack):
    def __init__(self, options: argparse.Namespace) -> None:
        super().__init__()
        self._server = options.server and _local_address(options.server)
        self._model: str = options.model or ("" if self._server else DEFAULT_MODEL)
        usual_embedder = NO_MODEL if self._server else DEFAULT_EMBEDDING_MODEL
        self._embedder: str = options.embedding_model or usual_embedder
        self._languages: list[str] = options.language
        self._password: str | None = options.password
        self._tab: Tab | None = None
        self._setting: Json = {}
        self._is_prepared = False
        models = (self._server, self._model, self._embedder, self._languages)
        self._base = self.key = key_of(models, sorted(package_files().items()))

    def __enter__(self) -> Self:
        return self

    @property
    def has_page(self) -> bool:
        return self._tab is not None

    def prepare(self, schema: Any, examples: list[Any], documents: list[Source]) -> None:
        """For the calls that follow. `key` then stands for all that their answers depend on."""
        self._setting = {"schema": schema, "examples": examples, "documents": documents}
        self.key, self._is_prepared = key_of(self._base, self._setting), False

    def call(self, method: str, **arguments: Any) -> Json:
        """A method of `in_page.Work`. If the page crashes over it, the next call has a new one."""
        if self._tab is None:
            self._start()
        from playwright.sync_api import Error

        try:
            if not self._is_prepared:
                self._call("prepare", self._setting)
                self._is_prepared = True
            return self._call(method, arguments)
        except (Error, PythonError) as error:
            cause = str(error).strip().splitlines()[-1 if isinstance(error, PythonError) else 0]
            with suppress(Error):
                self.close()
            self._tab, self._is_prepared = None, False
            return {"error": f"The page failed: {cause}"}

    def _call(self, method: str, arguments: Json) -> Json:
        assert self._tab
        source = "await work.call(method, arguments)"
        answer: Json = self._tab.run(source, method=method, arguments=arguments)
        if "stop" in answer:
            raise UnavailableError(answer["stop"])
        return answer

    def _start(self) -> None:
        # The page runs no code but pagelm's, so a model's server need not allow its origin.
        flags = ["--disable-web-security"] if self._server else []
        playwright = self.enter_context(start_playwright())
        from playwright.sync_api import Error

        try:
            browser = self.enter_context(launch(playwright, flags))
            site = self.enter_context(running(self._site()))
            report("Loading the model")
            self._tab = Tab(browser.new_page(), site.url)
            self._tab.page.goto(site.url + BLANK)
            self._tab.run(Path(__file__).with_name("in_page.py").read_text(encoding="utf-8"))
            key = os.environ.get("PAGELM_API_KEY") or None
            server = {"base_url": self._server, "model": self._model or None, "api_key": key}
            start = {
                "server": self._server and server,
                "has_model": self._model != NO_MODEL,
                "has_embedder": bool(site.embedding),
                "password": self._password,
            }
            self._call("start", start)
        except (Error, PythonError) as error:
            raise UnavailableError(f"The page did not start. {error}") from None

    def _site(self) -> SiteServer:
        folder = cache_dir() / "models"
        model = None if self._server or self._model == NO_MODEL else resolve(self._model, folder)
        embedding = (
            None if self._embedder == NO_MODEL else resolve_embedding(self._embedder, folder)
        )
        for each in filter(None, (model, embedding)):
            each.prepare(report)
        files = assemble(report, languages=self._languages)
        server = SiteServer(0, model, report, embedding=embedding)
        server.site = files | {BLANK: BLANK_PAGE}
        return server


def _local_address(given: str) -> str:
    """Without "http://" or "/v1" it means the same."""
    address = (given if "://" in given else f"http://{given}").rstrip("/")
    with suppress(ValueError):
        parts = urlsplit(address)
        is_local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1")
        if is_local and parts.port != 0 and "@" not in parts.netloc:
            return address if parts.path else f"{address}/v1"
    raise InputError(
        "--server takes only a server on this machine.",
        advice="Its address must begin with http://localhost or http://127.0.0.1.",
    )
