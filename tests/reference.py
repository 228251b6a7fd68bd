"""Writes the API reference from the docstrings: `python tests/reference.py [FOLDER]`."""

import sys
from pathlib import Path

import check
from public_names import MADE_BY_PAGELM, MODULES


def write_reference(folder):
    import pdoc

    for module in map(pdoc.doc.Module.from_name, MODULES):
        for cls in module.classes:
            if cls.fullname in MADE_BY_PAGELM:
                cls.members["__init__"].docstring = "@private"
            # pdoc leaves out what a private base class gives, such as Chat.mount().
            for (home, base), members in cls.inherited_members.items():
                if home.startswith("pagelm.") and base.startswith("_"):
                    cls.own_members += [each for each in members if each not in cls.own_members]
    pdoc.render.configure(docformat="google", show_source=False)
    pdoc.pdoc(*MODULES, output_directory=folder)


if __name__ == "__main__":
    check.enter_venv(__file__)
    folder = Path(sys.argv[1]) if sys.argv[1:] else check.serve.ROOT / "build/reference"
    write_reference(folder)
    print("The reference is at", (folder / "index.html").resolve().as_uri())
