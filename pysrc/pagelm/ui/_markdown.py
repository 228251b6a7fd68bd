"""Markdown from a model, rendered so that nothing in it runs or loads."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from ._html import Html, tag

# Past this many characters, an unfinished list is cut between its items.
LONG_LIST = 1000
_SEAM = re.compile(r'</[uo]l>\n<[uo]l[^>]* class="continued">\n')


class _Renderer(RendererHTML):
    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Only its description: fetching an image would tell a server what the model wrote."""
        description = self.renderInlineAsText(tokens[idx].children, options, env)
        return tag("em", f"[Image: {description}]" if description else "[Image]")

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tokens[idx].attrs.update(target="_blank", rel="noopener noreferrer")
        return self.renderToken(tokens, idx, options, env)

    def td_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Align by class, since a strict Content-Security-Policy refuses `style`."""
        if style := tokens[idx].attrs.pop("style", None):
            tokens[idx].attrs["class"] = str(style).removeprefix("text-align:")
        return self.renderToken(tokens, idx, options, env)

    th_open = td_open


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


_parser = _Parser("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer)


def render(text: str) -> Html:
    return Html(_parser.render(text))


class GrowingMarkdown:
    """Renders a text as it grows, and parses each finished block for the last time only once."""

    def __init__(self) -> None:
        self._text = ""
        self._settled = 0  # how much of the text `_blocks` stand for
        self._blocks: list[str] = []
        self._rest = ""
        self._in_list = False

    def extends(self, text: str) -> bool:
        return text.startswith(self._text)

    def advance(self, text: str) -> tuple[Html, Html]:
        """The blocks that `text` newly finishes, and the unfinished rest."""
        self._text = text
        tail = text[self._settled :]
        tokens = _parser.parse(tail)
        if self._in_list and tokens:
            tokens[0].attrSet("class", "continued")
        line_ends = [match.end() for match in re.finditer(r"\r\n|\r(?=.)|\n", tail)]
        finished = ""
        if cut := _last_cut(tokens, len(line_ends), len(tail) > LONG_LIST):
            first = tokens[cut]
            assert first.map
            self._settled += line_ends[first.map[0] - 1]
            self._in_list = first.level > 0
            done, tokens = _split_list(tokens, cut) if first.level else (tokens[:cut], tokens[cut:])
            finished = _draw(done)
            self._blocks.append(finished)
        self._rest = _draw(tokens)
        return Html(finished), Html(self._rest)

    def finish(self, text: str) -> Html:
        """All of `text`, at the cost of what is new in it."""
        # A link's definition can change a block that came before it.
        if not self.extends(text) or re.search(r"^ {0,3}\[.+\]:", text, re.MULTILINE):
            return render(text)
        self.advance(text)
        return Html(_SEAM.sub("", "".join(self._blocks) + self._rest))


def _draw(tokens: list[Token]) -> str:
    return str(_parser.renderer.render(tokens, _parser.options, {}))


def _last_cut(tokens: list[Token], whole_lines: int, between_items: bool) -> int:
    """The last token before which nothing can change any more, or 0."""
    for index in range(len(tokens) - 1, 0, -1):
        token = tokens[index]
        # Until its line is whole, "2" may yet become "2." and belong to the block above.
        if token.map and token.map[0] < whole_lines:
            later_item = token.level == 1 and tokens[index - 1].type == "list_item_close"
            if token.level == 0 or (between_items and later_item):
                return index
    return 0


def _split_list(tokens: list[Token], cut: int) -> tuple[list[Token], list[Token]]:
    """`tokens` as two runs, with the list that holds item `cut` closed and opened again."""
    opening = next(token for token in reversed(tokens[:cut]) if token.level == 0)
    closing = next(token for token in tokens[cut:] if token.level == 0)
    start = {"start": int(tokens[cut].info)} if opening.tag == "ol" else {}
    reopening = opening.copy(attrs={**start, "class": "continued"})
    return [*tokens[:cut], closing], [reopening, *tokens[cut:]]
