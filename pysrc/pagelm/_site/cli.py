"""The `pagelm` command."""

import argparse
import sys
import threading
import webbrowser
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from pagelm._core.errors import PagelmError
from pagelm._site.build import build
from pagelm._site.cache import cache_dir
from pagelm._site.models import DEFAULT_MODEL, ModelSource, resolve
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble

_MODEL = "REPO|FILE|URL"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        model = None if options.model is None else resolve(options.model, cache_dir() / "models")
        if options.command == "serve":
            _serve(options.port, model, open_browser=not options.no_open)
        else:
            build(options.folder, model, _report)
            print(f"The site is in {options.folder}")
    except (PagelmError, OSError) as error:
        sys.exit(f"pagelm: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _serve(port: int, model: ModelSource | None, *, open_browser: bool) -> None:
    with SiteServer(port, model, _report) as server:
        server.site = assemble(_report)
        print(f"pagelm is ready at {server.url}", flush=True)
        if open_browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pagelm", description="An on-device language model for Python in the browser."
    )
    parser.add_argument("--version", action="version", version=f"pagelm {version('pagelm')}")
    commands = parser.add_subparsers(dest="command", required=True)

    serve = commands.add_parser("serve", help="serve the app and pagelm.js on this machine")
    serve.add_argument(
        "--port", type=_port, default=8000, metavar="N", help="default 8000; 0 takes any free one"
    )
    serve.add_argument("--no-open", action="store_true", help="do not open a browser")
    serve.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        metavar=_MODEL,
        help=f"the open model, fetched when a visitor first asks for it (default {DEFAULT_MODEL})",
    )

    static = commands.add_parser("build", help="write a site that any file server can host")
    static.add_argument("folder", type=Path, metavar="DIR", help="new, empty or an earlier build")
    static.add_argument(
        "--model",
        nargs="?",
        const=DEFAULT_MODEL,
        metavar=_MODEL,
        help=f"include an open model ({DEFAULT_MODEL} if none is named)",
    )
    return parser
