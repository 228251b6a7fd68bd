"""The code that the README and the manual print."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]


def examples(name, language):
    tokens = MarkdownIt().parse((ROOT / name).read_text(encoding="utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]
