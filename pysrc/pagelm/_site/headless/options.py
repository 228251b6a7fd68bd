"""The arguments of `pagelm extract` and `pagelm evaluate`."""

import argparse
import codecs
from pathlib import Path
from typing import Any

from pagelm._site.models import DEFAULT_EMBEDDING_MODEL, DEFAULT_MODEL

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "none": ""}
_FIELDS = "fields and examples as the app exports them, or a JSON Schema"


def add_commands(commands: Any) -> None:
    extract = commands.add_parser(
        "extract",
        help="write a table of the records in files",
        epilog="It exits with 0 if every row is done, 1 if some failed, and 2 if it cannot run.",
    )
    add = extract.add_argument
    add("files", nargs="+", metavar="FILES", help="documents, pictures, tables or folders")
    add("--fields", type=Path, required=True, metavar="FILE", help=_FIELDS)
    add("--out", type=Path, required=True, metavar="FILE", help=".xlsx, .csv or .jsonl")
    add("--all", action="store_true", help="give a row for each record in a file")
    add = extract.add_argument_group("CSV, Excel and JSON files, whose rows are texts").add_argument
    add("--whole", action="store_true", help="read each as one document instead")
    add("--column", metavar="NAME", help="the one to read (default: that with the most text)")
    add("--sheet", metavar="NAME", help="default: the visible one with the most rows")
    add("--header", type=_count, metavar="LINE", help="counted from 1; 0 if there is none")
    add("--separator", type=_separator, metavar="|".join(_SEPARATORS))
    add("--quotes", choices=["enclose", "text"], help="whether they enclose cells")
    add("--encoding", type=_encoding, metavar="NAME", help="such as cp1251")

    evaluate = commands.add_parser(
        "evaluate",
        help="score the model on cases whose right answers you know",
        epilog="It exits with 0, with 1 below --fail-under, and with 2 if it cannot run.",
    )
    add = evaluate.add_argument
    add("cases", type=Path, metavar="CASES", help="a JSON Lines file")
    add("--fields", type=Path, metavar="FILE", help=f"for cases without a schema: {_FIELDS}")
    add("--documents", type=Path, nargs="+", default=[], metavar="FILE", help="for questions")
    add("--fail-under", type=_share, default=0, metavar="SHARE", help="such as 0.8 or 80%%")
    add("--first", type=_count, metavar="N", help="score only so many cases")
    add("--mistakes", action="store_true", help="list each wrong value")
    add("--answers", type=Path, metavar="FILE", help="keep the answers, to score them again")

    for add in (extract.add_argument, evaluate.add_argument):
        add("--examples", type=Path, metavar="CASES", help="cases to learn from")
        add("--example-count", type=_count, metavar="N", help="how many of them for each schema")
        add("--server", metavar="URL", help="ask a local server, such as http://localhost:11434")
        add("--model", help=f"an open model (default {DEFAULT_MODEL}), or one of the server's")
        add("--embedding-model", metavar="MODEL", help=f"default {DEFAULT_EMBEDDING_MODEL}")
        add("--language", action="append", default=[], metavar="TAG", help="of scans, such as de")
        add("--password", help="that of encrypted PDFs")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _share(text: str) -> float:
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise argparse.ArgumentTypeError(f"{text!r} is not a share such as 0.8 or 80%")
    return number / 100 if number > 1 or text.endswith("%") else number


def _separator(text: str) -> str:
    if text not in _SEPARATORS and len(text) != 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not one character or a name of one")
    return _SEPARATORS.get(text, text)


def _encoding(text: str) -> str:
    try:
        "".encode(text)
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no encoding {text!r}") from None
    return codecs.lookup(text).name
