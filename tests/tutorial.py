"""Does what docs/tutorial.md says. Its test and its pictures both go through here."""

import contextlib
import shlex
from pathlib import Path

from browser.ui.steps import press
from manual import examples
from pagelm._site import cli

PAGE = "docs/tutorial.md"


def build_site(folder, *model):
    """Steps 1 and 2. `model` is named in place of the default one. Gives the site's folder."""
    (command,) = (each for each in examples(PAGE, "sh") if each.startswith("pagelm "))
    with contextlib.chdir(folder):
        cli.main([*shlex.split(command)[1:], *model])
    site = Path(folder, "site")
    (site / "index.html").write_text(examples(PAGE, "html")[0], encoding="utf-8")
    (site / "main.py").write_text(examples(PAGE, "python")[0], encoding="utf-8")
    return site


def extract_receipt(page):
    page.get_by_label("Text", exact=True).fill(examples(PAGE, "text")[0].strip())
    press(page, "Extract")


def add_own_python(site):
    (site / "main.py").write_text("\n\n".join(examples(PAGE, "python")), encoding="utf-8")
