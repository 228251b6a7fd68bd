"""Builds the manual and the API reference as a site: `python tests/manual_site.py [FOLDER]`."""

import shutil
import sys
from pathlib import Path

import check


def write_site(folder):
    """Gives Sphinx's exit status, which is 1 after any warning."""
    from sphinx.cmd.build import build_main

    options = ["--quiet", "--fail-on-warning", "--fresh-env"]
    status = build_main([*options, str(check.serve.ROOT / "docs"), str(folder)])
    shutil.copyfile(folder / "README.html", folder / "index.html")
    return status


if __name__ == "__main__":
    check.enter_venv(__file__)
    folder = Path(sys.argv[1]) if sys.argv[1:] else check.serve.ROOT / "build/manual"
    status = write_site(folder)
    print("The manual is at", (folder / "index.html").resolve().as_uri())
    sys.exit(status)
