"""An extraction as a notebook shows it: the text with its values marked, and a table of them."""

import itertools
import json
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from typing import Any

from .schema import to_json
from .schema.values import pointer, walk
from .spans import Span, is_read_in_part

# Of a longer stretch without evidence, this much is shown at each end.
_CONTEXT = 400
_LEFT = 'style="text-align: left"'


def evidence_html(
    output: Any,
    text: str,
    spans: Mapping[str, Span | None],
    confidence: Mapping[str, float | None],
    read: Sequence[Span],
    unused: Sequence[Span],
) -> str:
    try:
        values = {pointer(path): value for path, value in walk(to_json(output))}
    except ValueError:  # the schema's own type has made something else of it
        values = {"": repr(output)}
    rows = [
        [path, json.dumps(value, ensure_ascii=False), _verdict(path, spans, confidence)]
        for path, value in values.items()
        if not (value and isinstance(value, dict | list))
    ]
    # Outside <code> and <pre>, Jupyter sets what stands between two dollar signs as a formula.
    cells = (
        "".join(f"<td {_LEFT}><code>{escape(cell)}</code></td>" for cell in row) for row in rows
    )
    head = "".join(f"<th {_LEFT}>{name}</th>" for name in ("Field", "Value", "Evidence"))
    return (
        f'<div><pre style="white-space: pre-wrap">{"".join(_marked(text, spans))}</pre>'
        f"<table><tr>{head}</tr>{''.join(f'<tr>{row}</tr>' for row in cells)}</table>"
        f"{''.join(_reservations(text, read, unused))}</div>"
    )


def _reservations(text: str, read: Sequence[Span], unused: Sequence[Span]) -> Iterator[str]:
    if is_read_in_part(text, read):
        count = sum(end - start for start, end in read)
        yield f"<p>Only {count:,} of the text's {len(text):,} characters were read.</p>"
    if unused:
        lines = escape("\n".join(text[start:end] for start, end in unused))
        yield f"<p>These lines look like records, and gave none:</p><pre>{lines}</pre>"


def _verdict(
    path: str, spans: Mapping[str, Span | None], confidence: Mapping[str, float | None]
) -> str:
    found = "" if path not in spans else "in the text" if spans[path] else "not in the text"
    sure = confidence.get(path)
    return ", ".join(filter(None, (found, "" if sure is None else f"{sure:.0%} sure")))


def _marked(text: str, spans: Mapping[str, Span | None]) -> Iterator[str]:
    """Spans may overlap, so the text is cut wherever one begins or ends."""
    edges: dict[int, list[str]] = {0: [], len(text): []}
    for path, span in spans.items():
        for edge in span or ():
            edges.setdefault(edge, []).append(path)
    covering: set[str] = set()
    for start, end in itertools.pairwise(sorted(edges)):
        for path in edges[start]:
            covering ^= {path}
        if covering:
            title = escape(", ".join(sorted(covering)))
            yield f'<mark title="{title}">{escape(text[start:end])}</mark>'
        elif (left_out := end - start - 2 * _CONTEXT) > _CONTEXT:
            before, after = text[start : start + _CONTEXT], text[end - _CONTEXT : end]
            yield f"{escape(before)}<em>\n[{left_out:,} more characters]\n</em>{escape(after)}"
        else:
            yield escape(text[start:end])
