"""A model's file at a URL."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urlsplit

from pagelm._core.errors import InputError, UnavailableError
from pagelm._site.models.model_files import MAGIC_LENGTH, SUFFIXES, check_download, suffix_for
from pagelm._site.models.source import CachedSource, Plan, Progress, downloading, versioned_name
from pagelm._site.network import open_url


class UrlSource(CachedSource):
    def __init__(self, url: str, cache_dir: Path) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname or parts.port == 0:
                raise ValueError("it names no server")
        except ValueError as error:
            raise InputError(f"The model's URL {url!r} is not valid: {error}.") from error
        if parts.username is not None:  # urllib would take it for a part of the host's name.
            raise InputError(
                "The model's URL may not hold a user name or a password. Download the file, "
                "and give --model its path."
            )
        path = PurePosixPath(unquote(parts.path))
        name = (path.stem if path.suffix in SUFFIXES else path.name) or parts.hostname
        super().__init__(name, url, cache_dir)
        self.remote_url = url
        # An address bar shows spaces and accents as they are, and people copy from there.
        self._request_url = quote(url, safe="%/:=&?~#+!$,;'@()*[]")
        # Errors reach the page, and a query often holds a signature.
        self._shown_url = parts._replace(query="", fragment="").geturl()

    def _look_up(self, scratch: Path) -> Plan:
        with self._get({"Range": f"bytes=0-{MAGIC_LENGTH - 1}"}) as response:
            size, headers = response.length, response.headers
            suffix = suffix_for(response.read(MAGIC_LENGTH), self._shown_url)
        if "Content-Range" in headers:
            total = headers["Content-Range"].rpartition("/")[2]
            size = int(total) if total.isdecimal() else None
        version = headers["ETag"] or headers["Last-Modified"]
        return Plan(versioned_name(self.name, self.remote_url, size, version) + suffix, size)

    def _fetch(self, plan: Plan, scratch: Path, on_progress: Progress) -> Path:
        on_progress(downloading(self._shown_url, plan.size))
        path = scratch / plan.file_name
        with path.open("wb") as file, self._get({}) as response:
            shutil.copyfileobj(response, file)
            if response.length:
                raise self._failure(f"the connection closed {response.length:,} bytes early")
        check_download(path, self._shown_url)
        return path

    @contextmanager
    def _get(self, headers: dict[str, str]) -> Iterator[HTTPResponse]:
        try:
            with open_url(self._request_url, headers) as response:
                yield response
        except (OSError, HTTPException) as error:
            raise self._failure(str(error)) from error

    def _failure(self, cause: str) -> UnavailableError:
        return UnavailableError(
            f"Could not download {self._shown_url}: {cause}. "
            "Check the address and the connection, then try again."
        )
