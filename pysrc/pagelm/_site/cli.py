"""The `pagelm` command."""

import argparse
import importlib
import os
import signal
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from pagelm._core.errors import InputError, PagelmError
from pagelm._site.build import build
from pagelm._site.cache import cache_dir
from pagelm._site.headless.options import add_commands
from pagelm._site.models import (
    DEFAULT_EMBEDDING_MODEL,
    DEFAULT_MODEL,
    LARGER_MODEL,
    ModelSource,
    resolve,
    resolve_embedding,
)
from pagelm._site.server import SiteServer
from pagelm._site.site import assemble

_MODEL = "REPO|FILE|URL"
_EMBEDDING_MODEL = "REPO|FILE"


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    if options.command in ("extract", "evaluate"):
        sys.exit(_run_headless(options))
    try:
        if options.distribution and not options.package:
            raise InputError("--distribution is where packages come from. Give --package too.")
        if options.command == "serve":
            _serve(options)
        else:
            _build(options)
    except (PagelmError, OSError) as error:
        sys.exit(f"pagelm: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def _run_headless(options: argparse.Namespace) -> int:
    """The exit status."""

    def stop(number: int, _: object) -> None:
        """Playwright hangs if it is interrupted. It closes its browser when this process ends."""
        with suppress(OSError):
            os.write(2, b"\nStopped. Run the same command to go on.\n")
        os._exit(128 + number)

    earlier = signal.signal(signal.SIGINT, stop)
    try:
        command = importlib.import_module(f"pagelm._site.headless.{options.command}")
        return 0 if command.run(options) else 1
    except (PagelmError, OSError) as error:
        _report(f"pagelm: {error}")
        return 2
    finally:
        signal.signal(signal.SIGINT, earlier)


def _serve(options: argparse.Namespace) -> None:
    larger = [LARGER_MODEL] if options.model == DEFAULT_MODEL else []
    model = _language_model(options.model)
    choices = [_language_model(spec) for spec in (*larger, *options.extra_model)]
    embedding = _embedding_model(options.embedding_model)
    with SiteServer(options.port, model, _report, choices=choices, embedding=embedding) as server:
        server.site = assemble(
            _report,
            packages=options.package,
            distribution=options.distribution,
            languages=options.language,
        )
        print(f"pagelm is ready at {server.url}", flush=True)
        if not options.no_open:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()


def _build(options: argparse.Namespace) -> None:
    if options.extra_model and options.model is None:
        raise InputError("--extra-model offers a model beside another. Give --model too.")
    model = None if options.model is None else _language_model(options.model)
    choices = [_language_model(spec) for spec in options.extra_model]
    embedding = None
    if options.embedding_model is not None:
        embedding = _embedding_model(options.embedding_model)
    elif model:
        embedding = _usual_embedding_model()
    build(
        options.folder,
        model,
        _report,
        choices=choices,
        embedding=embedding,
        packages=options.package,
        distribution=options.distribution,
        languages=options.language,
        isolate=options.isolate,
    )
    print(f"The site is in {options.folder}")


def _language_model(spec: str) -> ModelSource:
    return resolve(spec, cache_dir() / "models")


def _embedding_model(spec: str) -> ModelSource:
    return resolve_embedding(spec, cache_dir() / "models")


def _usual_embedding_model() -> ModelSource | None:
    """Nobody asked for it by name, so a build from a local file still works without the hub."""
    source = _embedding_model(DEFAULT_EMBEDDING_MODEL)
    try:
        source.prepare(_report)
    except PagelmError as error:
        _report(f"Building without an embedding model. {error}")
        return None
    return source


def _report(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 65535")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pagelm", description="Turn documents into checked data, on your own device."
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
    serve.add_argument(
        "--embedding-model",
        default=DEFAULT_EMBEDDING_MODEL,
        metavar=_EMBEDDING_MODEL,
        help=f"the model for classify() and embed() (default {DEFAULT_EMBEDDING_MODEL})",
    )

    static = commands.add_parser("build", help="write a site that any file server can host")
    static.add_argument("folder", type=Path, metavar="DIR", help="new, empty or an earlier build")
    static.add_argument(
        "--model",
        nargs="?",
        const=DEFAULT_MODEL,
        metavar=_MODEL,
        help=f"include an open model ({DEFAULT_MODEL} if none is named) and the embedding model",
    )
    static.add_argument(
        "--embedding-model",
        nargs="?",
        const=DEFAULT_EMBEDDING_MODEL,
        metavar=_EMBEDDING_MODEL,
        help=f"include an embedding model ({DEFAULT_EMBEDDING_MODEL} if none is named)",
    )
    static.add_argument(
        "--isolate",
        action="store_true",
        help="give your own pages threads in every browser; they can then embed no other origin",
    )
    for command in (serve, static):
        command.add_argument(
            "--package",
            action="append",
            default=[],
            metavar="NAME|PATH",
            help="add a package from PyPI, or a wheel, folder or module of yours; can be repeated",
        )
        command.add_argument(
            "--distribution",
            metavar="DIR|URL",
            help="Pyodide's own distribution, for packages with compiled code such as pandas",
        )
        command.add_argument(
            "--language",
            action="append",
            default=[],
            metavar="TAG",
            help="recognise this language in scans beside English, such as de; can be repeated",
        )
        command.add_argument(
            "--extra-model",
            action="append",
            default=[],
            metavar=_MODEL,
            help="another open model that visitors may choose; can be repeated",
        )
    add_commands(commands)
    return parser
