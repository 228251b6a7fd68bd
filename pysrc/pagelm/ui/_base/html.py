"""Markup in which text stays text: only what `tag` built is left unescaped.

Views build strings and not nodes, because one `innerHTML` is one crossing into JavaScript.
"""

import functools
import json
from collections.abc import Iterable
from html import escape
from typing import Any

_VOID = {"input", "br"}


class Html(str):
    """Text that is already markup."""


def join(*children: object) -> Html:
    """Markup for `children`, with iterables flattened, and None and False left out."""
    return Html("".join(map(_markup, children)))


def _markup(child: object) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Html) else escape(child, quote=False)
    if child is None or child is False:
        return ""
    return "".join(map(_markup, child)) if isinstance(child, Iterable) else _markup(str(child))


def tag(selector: str, /, *children: object, **attributes: object) -> Html:
    """An element: `tag("p.hint", "Hi", aria_label="x", hidden=True)`."""
    name, opening = _opening(selector)
    for key, value in attributes.items():
        if value is not None and value is not False:
            text = "" if value is True else escape(str(value))
            opening += f' {key.strip("_").replace("_", "-")}="{text}"'
    if name in _VOID:
        return Html(f"<{opening}>")
    return Html(f"<{opening}>{''.join(map(_markup, children))}</{name}>")


@functools.cache
def _opening(selector: str) -> tuple[str, str]:
    name, *classes = filter(None, selector.split("."))
    return name, f'{name} class="{" ".join(classes)}"' if classes else name


def button(label: str, action: str, style: str = "", key: object = None, **more: object) -> Html:
    """A button that calls the view's `on_<action>`, which can read `key`.

    A double click presses it once. With `data_repeats=True`, as for Next, every click counts.
    """
    return tag(f"button.{style}", label, type="button", data_click=action, data_key=key, **more)


def switches(action: str, options: Iterable[tuple[object, str]], chosen: object) -> Html:
    """A button for each key and label, of which the `chosen` one is pressed."""
    return join(
        button(label, action, key=key, aria_pressed=str(key == chosen).lower())
        for key, label in options
    )


def file_input(id: str, action: str, **more: object) -> Html:
    """A button opens it with the action "browse". Never redraw it, or an open dialog is lost."""
    return tag("input", id=id, type="file", hidden=True, data_change=action, **more)


def chip(name: str, remove: str, key: object) -> Html:
    """Something attached, with a button for the action that removes it."""
    cross = button("×", remove, "quiet", key, aria_label=f"Remove {name}")
    return tag("span.chip", shorten(name, 28), cross)


def select(options: Iterable[tuple[object, str]], chosen: object, **attributes: object) -> Html:
    choices = (tag("option", label, value=key, selected=key == chosen) for key, label in options)
    return tag("select", choices, **attributes)


def table(
    label: str, headings: Iterable[object], rows: Iterable[Iterable[object]], *, style: str = ""
) -> Html:
    """A table in a box that scrolls sideways, also by keyboard. A row may be a ready `<tr>`."""
    head = tag("thead", tag("tr", (tag("th", heading) for heading in headings)))
    body = tag("tbody", map(_row, rows))
    return tag(
        f"div.table.{style}", tag("table", head, body), role="group", aria_label=label, tabindex=0
    )


def _row(cells: Iterable[object]) -> Html:
    return cells if isinstance(cells, Html) else tag("tr", map(_cell, cells))


def _cell(content: object) -> Html:
    ready_made = isinstance(content, Html) and content.startswith("<td")
    return join(content) if ready_made else tag("td", content)


def notice(message: object, *actions: object, tone: str = "") -> Html:
    return tag(
        f"div.notice.{tone}",
        tag("span", message),
        actions,
        role="alert" if tone == "error" else None,
    )


def working(message: str, *, tone: str = "") -> Html:
    return tag(f"div.working.{tone}", tag("span.dot.busy"), message)


def badge(label: str, tone: str = "") -> Html:
    return tag(f"span.badge.{tone}", label)


def as_text(value: Any, *, indent: int | None = None) -> str:
    """A JSON value as a person reads it: a string has no quotes."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=indent)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def file_size(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{max(size / 1e3, 1):.0f} KB"
