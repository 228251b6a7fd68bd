"""Imports run one way: ui -> {_api, _browser} -> _runtime -> _core."""

import ast
import importlib.util
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "pysrc"
PAGE = {"js", "pyodide", "pyodide_js", "pyscript"}
BELOW = {"_core", "_runtime"}
MAY_IMPORT = {
    "_core": set(),
    "_runtime": {"_core", "asyncio"},
    "_api": {*BELOW, "asyncio"},
    "_browser": {*BELOW, *PAGE, "asyncio"},
    "_get_model": {*BELOW, "_api", "_browser"},
    "__init__": {*BELOW, "_api", "_browser", "_get_model"},
    "testing": {*BELOW, "_browser", "asyncio"},
    "ui": {*BELOW, *PAGE, "_api", "_browser", "__init__", "asyncio"},
    "_site": {"_core", "__init__"},
    "__main__": {"_site"},
}


def layer_of(module):
    top, _, rest = module.partition(".")
    return (rest.partition(".")[0] or "__init__") if top == "pagelm" else top


def imported_by(file):
    package = ".".join(file.relative_to(SOURCE).parent.parts)
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield importlib.util.resolve_name("." * node.level + (node.module or ""), package)


@pytest.mark.parametrize(
    "part",
    sorted(p for p in SOURCE.glob("pagelm/*") if p.suffix == ".py" or (p / "__init__.py").exists()),
    ids=lambda p: p.stem,
)
def test_a_layer_imports_only_what_is_below_it(part):
    forbidden = {*MAY_IMPORT, *PAGE, "asyncio"} - MAY_IMPORT[part.stem] - {part.stem}
    files = part.rglob("*.py") if part.is_dir() else [part]
    found = [
        (f.name, name) for f in files for name in imported_by(f) if layer_of(name) in forbidden
    ]
    assert found == []
