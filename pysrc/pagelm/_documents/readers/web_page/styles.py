"""The CSS that decides what a page shows and what stands apart, on a wide screen."""

import re
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

Style = dict[str, str]

_MATTERS = re.compile(
    r"display|visibility|opacity|float|position|vertical-align|white-space|overflow(-y)?"
    r"|text-decoration(-line)?|flex-(direction|flow)|grid-template-columns|font-size"
    r"|list-style(-type)?"
    r"|(max-)?height|(margin|padding)(-left|-right|-inline(-start|-end)?)?"
)
_OTHER_MEDIA = re.compile(r"print|speech|max-|dark|portrait|\bnot\b")
_IMPORTANT = "!"


def styles_of(page: Element) -> dict[Element, Style]:
    """What the page's own style sheets and attributes say of each element."""
    matcher = cssselect2.Matcher()
    for sheet in page.iter("style"):
        if _is_for_screen(sheet.get("media", "")):
            for selector, style in _rules(tinycss2.parse_stylesheet(sheet.text or "")):
                matcher.add_selector(selector, style)
    styles: dict[Element, Style] = {}
    if matcher.order:
        for each in cssselect2.ElementWrapper.from_html_root(page).iter_subtree():
            for *_, pseudo_element, style in matcher.match(each):
                if not pseudo_element:
                    styles.setdefault(each.etree_element, {}).update(style)
    parsed: dict[str, Style] = {}  # Mail repeats a few attributes thousands of times.
    for element in page.iter():
        if text := element.get("style"):
            if text not in parsed:
                parsed[text] = _declarations(text)
            styles.setdefault(element, {}).update(parsed[text])
    for style in styles.values():
        style |= {name[1:]: value for name, value in style.items() if name[0] == _IMPORTANT}
    return styles


def _rules(rules: Iterable[Any]) -> Iterator[tuple[Any, Style]]:
    for rule in rules:
        if rule.type == "qualified-rule" and (style := _declarations(rule.content)):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except cssselect2.SelectorError:  # A browser also skips what it does not know.
                continue
            yield from ((selector, style) for selector in selectors)
        elif rule.type == "at-rule" and rule.content:
            kind, condition = rule.lower_at_keyword, tinycss2.serialize(rule.prelude)
            if kind == "layer" or (kind == "media" and _is_for_screen(condition)):
                yield from _rules(tinycss2.parse_rule_list(rule.content))


def _declarations(source: Any) -> Style:
    return {
        _IMPORTANT * each.important + each.lower_name: _value(each)
        for each in tinycss2.parse_blocks_contents(source)
        if each.type == "declaration" and _MATTERS.fullmatch(each.lower_name)
    }


def _value(declaration: Any) -> str:
    tokens = (token for token in declaration.value if token.type != "comment")
    return str(tinycss2.serialize(tokens)).strip().lower()


def _is_for_screen(media: str) -> bool:
    return any(not _OTHER_MEDIA.search(query) for query in media.lower().split(","))
