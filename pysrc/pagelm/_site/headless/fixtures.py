"""pytest finds these fixtures wherever pagelm is installed. docs/testing.md describes them."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

_PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def _pagelm_files() -> Any:
    from pagelm._site.site import assemble

    return assemble(print)


@pytest.fixture
def pagelm_page(request: pytest.FixtureRequest, _pagelm_files: Any) -> Iterator[Callable[..., Any]]:
    """Opens your page in Chromium: `pagelm_page(file, *replies, model=None, root=None, **options)`.

    The replies and options are those of `language_model_script()`. `model` is True for the real
    default model, or names another. `root` is the folder to serve, if not the file's own.
    """
    # Here, since pytest imports this module in every project that has pagelm.
    from pagelm._site import models
    from pagelm._site.cache import cache_dir
    from pagelm._site.server import SiteServer
    from pagelm._site.wheel import files_under
    from pagelm.testing import language_model_script

    from .chromium import BLANK, BLANK_PAGE, FAST_LINK, Tab, launch, running, start_playwright

    def open_page(
        file: str | Path,
        *replies: Any,
        model: bool | str | None = None,
        root: str | Path | None = None,
        **options: Any,
    ) -> Any:
        if model and (replies or options):
            raise TypeError("A real model takes no script.")
        path = (request.config.rootpath / file).resolve(strict=True)
        folder = path.parent if root is None else (request.config.rootpath / root).resolve()
        server = stack.enter_context(running(SiteServer(0, None, print)))
        server.site = _pagelm_files | files_under(folder) | {f"pagelm-{BLANK}": BLANK_PAGE}
        page = browser.new_page()
        page.set_default_timeout(_PATIENCE_MS)
        page.add_init_script(FAST_LINK)
        if model:
            name = models.DEFAULT_MODEL if model is True else model
            server.model = models.resolve(name, cache_dir() / "models")
            embedding = models.DEFAULT_EMBEDDING_MODEL
            server.embedding = models.resolve_embedding(embedding, cache_dir() / "models")
            server.model.prepare(print)
            page.add_init_script("delete globalThis.LanguageModel")  # Chromium's only echoes.
            page.goto(f"{server.url}pagelm-{BLANK}")
            load = "import pagelm\nawait pagelm.get_model(backend='fallback').load()\nNone"
            Tab(page, server.url).run(load)  # The page then finds it downloaded.
        else:
            page.add_init_script(language_model_script(*replies, **options))
        page.goto(server.url + path.relative_to(folder).as_posix())
        return page

    with ExitStack() as stack:
        try:  # pytest-playwright's, since a thread can have only one
            playwright = request.getfixturevalue("playwright")
        except pytest.FixtureLookupError:
            playwright = stack.enter_context(start_playwright())
        browser = stack.enter_context(launch(playwright))
        yield open_page
