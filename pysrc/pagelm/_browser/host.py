"""The site that this interpreter came from, and its JavaScript modules."""

import sys
from importlib import metadata, resources
from typing import Any
from urllib.parse import quote, urljoin

from pagelm._core.errors import ForVisitors, UnavailableError

_NEED_A_SITE = (
    "embedding-model",
    "language-detector",
    "open-model",
    "readers/pdfium",
    "readers/tesseract",
)

_scripts: dict[str, Any] = {}


def _site() -> Any:
    """What web/site.js registered, or None in somebody's own Pyodide."""
    return sys.modules.get("_pagelm_site")


def is_in_worker() -> bool:
    """Not told by `document`, which PyScript lends to the workers of an isolated page."""
    import js

    return hasattr(js, "WorkerGlobalScope")


def is_on_site() -> bool:
    return _site() is not None


def site_url() -> str | None:
    """The site's root. Failing that, the folder that the wheel was installed from."""
    if site := _site():
        return str(site.url)
    for installed in metadata.distributions(name="pagelm"):
        # micropip records the first, and Pyodide's own loader the second.
        url = installed.read_text("PYODIDE_URL") or installed.read_text("PYODIDE_SOURCE") or ""
        if url.startswith(("http://", "https://")):
            return urljoin(url, ".")
    return None


def read_web_file(name: str) -> str:
    """The text of `web/<name>`, from the copy in the package."""
    return (resources.files("pagelm") / "_web" / name).read_text(encoding="utf-8")


async def import_script(name: str) -> Any:
    """The ES module `web/<name>.js`."""
    if name in _scripts:
        return _scripts[name]
    from pyodide.code import run_js
    from pyodide.ffi import JsException

    site = _site()
    # The others import nothing, so they need no address.
    if not site and name not in _NEED_A_SITE:
        url = f"data:text/javascript;charset=utf-8,{quote(read_web_file(f'{name}.js'))}"
    elif root := site_url():
        url = f"{root}{name}.js"
    else:
        raise UnavailableError(
            f"pagelm's {name}.js needs the files of a pagelm site.",
            advice="Start Python with boot() from pagelm.js, or install the wheel from "
            "a site that `pagelm build` wrote.",
        )
    try:
        _scripts[name] = await (site.importScript if site else run_js("(url) => import(url)"))(url)
    except JsException as error:
        raise UnavailableError(
            f"pagelm's {name}.js could not be loaded.",
            advice=ForVisitors(
                "Check the connection, and reload the page.",
                programmer="Check the connection, that the whole site was published, and the "
                "page's Content-Security-Policy; then reload the page.",
            ),
        ) from error
    return _scripts[name]
