"""Markdown from a model, rendered so that nothing in it runs or loads."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

from ._html import Html, tag

# Past this many characters, an unfinished list, table or paragraph is cut, and goes on in an
# element of its own. The finished text is sewn together again at these seams.
LONG_BLOCK = 1000
_ROW_SEAM = re.compile(
    r'</[uo]l>\n<[uo]l[^>]* class="continued">\n'
    r'|</tbody>\n</table>\n<table class="continued">.*?<tbody>\n',
    re.DOTALL,
)
_WORD_SEAM = '</p>\n<p class="continued">'
_BETWEEN_WORDS = re.compile(r"(?<=[\w.,]) (?=[^\W\d_])")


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
    """Renders a text as it grows. What can no longer change is not parsed again."""

    def __init__(self) -> None:
        self._text = ""
        self._open = ""  # the Markdown that `_blocks` do not stand for yet
        self._continued = False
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
        begun = [
            (index, starts[token.map[0]])
            for index, token in enumerate(tokens)
            if token.map and token.map[0] < sure_lines
        ]
        done: list[Token] = []
        if later := [(index, start) for index, start in begun if index and not tokens[index].level]:
            index, start = later[-1]
            done, tokens = tokens[:index], tokens[index:]
            self._open, self._continued = source[start:], False
        elif len(source) > LONG_BLOCK and (halves := _halves(source, tokens, begun)):
            done = self._parse(halves[0])
            self._open, self._continued = halves[1], True
            tokens = self._parse(self._open)
        if finished := _draw(done):
            self._blocks.append(finished)
        return finished, _draw(tokens)

    def finish(self, text: str) -> Html:
        """All of `text`, at the cost of what is new in it."""
        # A link's definition can change a block that came before it.
        if not self.extends(text) or re.search(r"^ {0,3}\[.+\]:", text, re.MULTILINE):
            return render(text)
        _, rest = self.advance(text)
        return Html(_ROW_SEAM.sub("", "".join(self._blocks) + rest).replace(_WORD_SEAM, " "))

    def _parse(self, source: str) -> list[Token]:
        tokens = _parser.parse(source)
        if self._continued and tokens:
            tokens[0].attrSet("class", "continued")
        return tokens


def _draw(tokens: list[Token]) -> Html:
    return Html(_parser.renderer.render(tokens, _parser.options, {}))


def _halves(
    source: str, tokens: list[Token], begun: list[tuple[int, int]]
) -> tuple[str, str] | None:
    """One long block as two that read the same, if it can be cut."""
    kind = tokens[0].tag if tokens else None
    if kind == "p":
        return _paragraph_halves(source)
    row = {"ul": ("li", 1), "ol": ("li", 1), "table": ("tr", 2)}.get(kind or "")
    rows = [start for index, start in begun if (tokens[index].tag, tokens[index].level) == row]
    if len(rows) < 4:
        return None
    # Two rows stay, because the gap between them tells whether a list is loose.
    header = source[: rows[1]] if kind == "table" else ""
    return source[: rows[-2]], header + source[rows[-2] :]


def _paragraph_halves(source: str) -> tuple[str, str] | None:
    """Cut at a space well before the end, unless emphasis, code or a link runs across it."""
    gap = _BETWEEN_WORDS.search(
        source, len(source) - LONG_BLOCK // 2, len(source) - LONG_BLOCK // 3
    )
    if not gap:
        return None
    first, second = source[: gap.start()], source[gap.end() :]
    same = (render(first) + render(second)).replace("</p>\n<p>", " ", 1) == render(source)
    return (first, second) if same else None
