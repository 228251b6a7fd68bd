"""Markdown from a model, rendered so that nothing in it runs or loads."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from pagelm.ui._base.html import Html, tag

from .inline_rules import add_inline_rules
from .seams import LONG_BLOCK, cut, cut_anywhere, sew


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

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        tokens[idx].attrs["tabindex"] = "0"  # a wide one scrolls, also by keyboard
        return self.renderToken(tokens, idx, options, env)


class _SafeMarkdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


_parser = _SafeMarkdown("js-default", {"html": False, "breaks": True}, renderer_cls=_Renderer)
add_inline_rules(_parser)


def render(text: str) -> Html:
    return Html(_parser.render(text))


class GrowingMarkdown:
    """Renders a text as it grows. What can no longer change is not parsed again."""

    def __init__(self) -> None:
        self._text = ""
        self._open = ""  # the Markdown that `_blocks` do not stand for yet
        self._continued = 0
        self._exact = True
        self._blocks: list[str] = []

    def extends(self, text: str) -> bool:
        return text.startswith(self._text)

    def advance(self, text: str) -> tuple[Html, Html]:
        """The blocks that `text` newly finishes, and the unfinished rest."""
        source = self._open = self._open + text[len(self._text) :]
        self._text = text
        tokens = self._parse(source)
        starts = [0, *(match.end() for match in re.finditer(r"\r\n|\r(?=.)|\n", source))]
        # A line that has just begun does not count: "2" may become "2." and join the list above.
        sure_lines = len(starts) - (len(source) - starts[-1] < LONG_BLOCK // 2)
        begun = [token for token in tokens if token.map and token.map[0] < sure_lines]
        done: list[Token] = []
        last = next((token for token in reversed(begun[1:]) if not token.level), None)
        if last and last.map:
            index = tokens.index(last)
            done, tokens = tokens[:index], tokens[index:]
            self._open, self._continued = source[starts[last.map[0]] :], 0
        elif len(source) > LONG_BLOCK and (
            halves := cut(source, begun, [*starts, len(source)], _parser.renderInline)
            or cut_anywhere(source, tokens, starts)
        ):
            done = self._parse(halves.first)
            self._open, self._continued = halves.second, halves.continued
            self._exact &= halves.exact
            tokens = self._parse(self._open)
        if finished := _draw(done):
            self._blocks.append(finished)
        return finished, _draw(tokens)

    def finish(self, text: str) -> Html:
        """All of `text`, at the cost of what is new in it."""
        # A link's definition can change a block that came before it.
        defines = re.search(r"^[> ]*\[.+\]:", text, re.MULTILINE)
        if defines or not self._exact or not self.extends(text):
            return render(text)
        _, rest = self.advance(text)
        return Html(sew("".join(self._blocks) + rest)) if self._exact else render(text)

    def _parse(self, source: str) -> list[Token]:
        tokens = _parser.parse(source)
        for token in tokens[: self._continued]:
            token.attrSet("class", "continued")
        return tokens


def _draw(tokens: list[Token]) -> Html:
    return Html(_parser.renderer.render(tokens, _parser.options, {}))
