"""The pages of the manual, and the code that they print."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = ["README.md", *sorted(f"docs/{file.name}" for file in ROOT.glob("docs/*.md"))]


def tokens(name):
    return MarkdownIt().enable("table").parse((ROOT / name).read_text(encoding="utf-8"))


def examples(name, language):
    return [each.content for each in tokens(name) if each.type == "fence" and each.info == language]
