"""The page in which a command's work is done. It is opened by the first call that needs it."""

import argparse
import asyncio
import base64
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pagelm._core.errors import InputError, PagelmError, UnavailableError
from pagelm._documents.readers.limits import check_size
from pagelm._site.cache import cache_dir, key_of
from pagelm._site.models import DEFAULT_EMBEDDING_MODEL, DEFAULT_MODEL, resolve, resolve_embedding
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble
from pagelm._site.wheel import package_files
from pagelm.backends import OpenAICompatible

from .chromium import BLANK, BLANK_PAGE, PythonError, Tab, launch, running, start_playwright
from .in_page import Json, Source
from .journal import Journal, digest

NO_MODEL = "none"
_LISTING_SECONDS = 10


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
    """Gives each answer from the journal if it is there, and else from the page."""

    def __init__(self, options: argparse.Namespace, journal: Journal) -> None:
        super().__init__()
        self._journal = journal
        self._server = _server_options(options.server) if options.server else None
        self._model: str | None = options.model or self._usual_model()
        usual_embedder = NO_MODEL if self._server else DEFAULT_EMBEDDING_MODEL
        self._embedder: str = options.embedding_model or usual_embedder
        self._languages: list[str] = options.language
        self._password: str | None = options.password
        self._tab: Tab | None = None
        self._setting: Json = {}
        self._is_prepared = False
        self._open_file: Source | None = None
        address = self._server and self._server["base_url"]
        models = (address, _version_of(self._model), _version_of(self._embedder))
        self._base = self._key = key_of(models, self._languages, sorted(package_files().items()))

    def prepare(self, schema: Any, examples: list[Any], documents: list[Source]) -> None:
        """For the answers that follow. `_key` then stands for all that they depend on."""
        self._setting = {"schema": schema, "examples": examples, "documents": documents}
        self._key, self._is_prepared = key_of(self._base, self._setting), False

    def answer(self, method: str, **arguments: Any) -> Json:
        """What a method of `in_page.Work` gives."""
        key = digest(self._key, method, arguments)
        return self._journal.answer(key, partial(self._ask, method, **arguments))

    def extract_parts(self, file: Source, *, many: bool) -> Iterator[tuple[str, Json]]:
        """The answer for each part of a file, with what follows the file's name in the part's."""
        key = digest(self._key, many, file)
        opened = self._journal.answer(key, partial(self._open, file))
        if "error" in opened:
            yield "", opened
        for number, name in enumerate(opened.get("parts", ())):
            extract = partial(self._extract_part, file, number, many)
            yield name, self._journal.answer(digest(key, number), extract)

    def _usual_model(self) -> str | None:
        """A server's may change between runs. While it is down, that of the last run is taken."""
        if not self._server:
            return DEFAULT_MODEL
        address = self._server["base_url"]
        with suppress(PagelmError, TimeoutError, ValueError, IndexError):  # The page will say why.
            listing = OpenAICompatible(**self._server).models()
            names = asyncio.run(asyncio.wait_for(listing, _LISTING_SECONDS))
            self._journal.keep(address, {"model": names[0]})
        return (self._journal.get(address) or {}).get("model")

    def _open(self, file: Source) -> Json:
        opened = self._ask("open", source=file)
        self._open_file = None if "error" in opened else file
        return opened

    def _extract_part(self, file: Source, number: int, many: bool) -> Json:
        if self._open_file is not file and "error" in (opened := self._open(file)):
            return opened
        return self._ask("extract_part", number=number, many=many)

    def _ask(self, method: str, **arguments: Any) -> Json:
        """If the page crashes over it, the next call has a new one."""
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
            self._tab, self._is_prepared, self._open_file = None, False, None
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
            report(f"Loading the model {self._model or ''}")
            self._tab = Tab(browser.new_page(), site.url)
            self._tab.page.goto(site.url + BLANK)
            self._tab.run(Path(__file__).with_name("in_page.py").read_text(encoding="utf-8"))
            start = {
                "server": self._server and self._server | {"model": self._model},
                "has_model": self._model != NO_MODEL,
                "has_embedder": bool(site.embedding),
                "password": self._password,
            }
            self._call("start", start)
        except (Error, PythonError) as error:
            raise UnavailableError(f"The page did not start. {error}") from None

    def _site(self) -> SiteServer:
        folder = cache_dir() / "models"
        model = embedding = None
        if self._model and self._model != NO_MODEL and not self._server:
            model = resolve(self._model, folder)
        if self._embedder != NO_MODEL:
            embedding = resolve_embedding(self._embedder, folder)
        for each in filter(None, (model, embedding)):
            each.prepare(report)
        files = assemble(report, languages=self._languages)
        server = SiteServer(0, model, report, embedding=embedding)
        server.site = files | {BLANK: BLANK_PAGE}
        return server


def _version_of(model: str | None) -> object:
    """A model's file may be replaced between runs."""
    return (model, os.path.getmtime(model)) if model and os.path.isfile(model) else model


def _server_options(address: str) -> Json:
    """For `OpenAICompatible`. No text leaves the machine, whichever model is named."""
    key = os.environ.get("PAGELM_API_KEY") or None
    return {"base_url": _local_address(address), "api_key": key, "local_only": True}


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
