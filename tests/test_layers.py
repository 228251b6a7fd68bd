"""Imports run one way: _app -> ui -> {_api, _browser} -> _runtime -> _core, and so inside each."""

import ast
import importlib.util
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "pysrc"
PACKAGE = SOURCE / "pagelm"
PAGE = {"js", "pyodide", "pyodide_js", "pyscript"}
PURE = {"_core", "_values", "_documents", "_tasks"}
BELOW = {*PURE, "_runtime", "_extraction"}
MAY_IMPORT = {
    "_core": set(),
    "_values": {"_core"},
    "_documents": {"_core", "_values"},
    "_tasks": {"_core", "_values"},
    "_runtime": {*PURE, "asyncio"},
    "_extraction": {*PURE, "_runtime", "asyncio"},
    "_api": {*BELOW, "asyncio"},
    "_browser": {*BELOW, *PAGE, "asyncio"},
    "_get_model": {*BELOW, "_api", "_browser"},
    "_read_pages": {*BELOW, "_browser"},
    "_read_document": {*BELOW, "_browser", "_read_pages"},
    "__init__": {*BELOW, "_read_document", "_api", "_browser", "_get_model"},
    "notebook": {*BELOW, "_api", "_browser"},
    "_http": {*BELOW, *PAGE, "asyncio"},
    "backends": {*BELOW, "_http"},
    "testing": {*BELOW, "_browser", "asyncio"},
    "ui": {*BELOW, *PAGE, "backends", "_api", "_browser", "__init__", "asyncio"},
    "_app": {*BELOW, *PAGE, "__init__", "ui", "asyncio"},
    "_site": {*BELOW, "__init__", "backends", "testing", "ui", "_app", "asyncio"},
}
# A room is a folder of a layer. Each may import these other rooms of its layer.
ROOMS = {
    "_core": {
        "history": set(),
        "schema": set(),
        "prompting": {"history", "schema"},
    },
    "_browser": {"model": set(), "storage": set()},
    "ui": {
        "_base": set(),
        "_model": {"_base"},
        "_frame": {"_base", "_model"},
        "_viewer": {"_base"},
        "_chat": {"_base", "_model", "_frame", "_viewer"},
        "_extract": {"_base", "_model", "_frame", "_viewer"},
    },
    "_app": {
        "schema_editor": set(),
        "batch": {"schema_editor"},
        "extract": {"schema_editor"},
        "chat": set(),
        "inspect": set(),
        "write": set(),
    },
}


def layer_of(module):
    top, _, rest = module.partition(".")
    return (rest.partition(".")[0] or "__init__") if top == "pagelm" else top


def imports_in(part):
    """Yields each file's name with each module that it imports."""
    for file in part.rglob("*.py") if part.is_dir() else [part]:
        package = ".".join(file.relative_to(SOURCE).parent.parts)
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((file.name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                name = "." * node.level + (node.module or "")
                yield file.name, importlib.util.resolve_name(name, package)


def folders_in(folder):
    return sorted(file.parent for file in folder.glob("*/__init__.py"))


@pytest.mark.parametrize(
    "part", [*sorted(PACKAGE.glob("*.py")), *folders_in(PACKAGE)], ids=lambda part: part.stem
)
def test_a_layer_imports_only_what_is_below_it(part):
    forbidden = {*MAY_IMPORT, *PAGE, "asyncio"} - MAY_IMPORT[part.stem] - {part.stem}
    assert [(file, name) for file, name in imports_in(part) if layer_of(name) in forbidden] == []


@pytest.mark.parametrize(
    "room",
    [room for layer in ROOMS for room in folders_in(PACKAGE / layer)],
    ids=lambda room: f"{room.parent.name}/{room.name}",
)
def test_a_room_imports_only_the_rooms_that_it_is_built_on(room):
    layer = room.parent.name
    others = ROOMS[layer].keys() - ROOMS[layer][room.name] - {room.name}
    forbidden = tuple(f"pagelm.{layer}.{other}." for other in others)
    assert [each for each in imports_in(room) if f"{each[1]}.".startswith(forbidden)] == []


def test_the_app_uses_only_public_names_the_shared_widgets_and_the_rules_for_values():
    parts = {*PACKAGE.glob("_app/*.py"), *folders_in(PACKAGE / "_app")}
    ours = [each for part in parts for each in imports_in(part) if each[1].startswith("pagelm.")]
    allowed = ("pagelm._app.", "pagelm.ui._base.", "pagelm.ui._viewer.", "pagelm._values.")
    allowed += ("pagelm._extraction.doubt.", "pagelm._core.schema.fields.")
    private = [each for each in ours if "._" in each[1] and not f"{each[1]}.".startswith(allowed)]
    assert private == []


def test_every_folder_says_what_it_is_about():
    silent = [
        file
        for file in PACKAGE.rglob("__init__.py")
        if not ast.get_docstring(ast.parse(file.read_text(encoding="utf-8")))
    ]
    assert silent == []
