"""Lists what programs can depend on, one fact a line, for test_public_surface.py.

That is what the API reference shows, and the commands, scripts and events that the manual names.

To hold a new release, run this with that release's `pysrc` on PYTHONPATH:

    python tests/public_surface.py > tests/fixtures/public-surface.json
"""

import ast
import dataclasses
import importlib
import inspect
import json
import re
import sys
import textwrap
import typing
from pathlib import Path

import pagelm
from pagelm._site.cli import _parser
from pagelm._site.wheel import WEB
from public_names import MADE_BY_PAGELM, MODULES

ROOT = WEB.parent
SCRIPTS = ("pagelm.js", "interpreter.js", "pyodide/pyodide.js", "pyodide/pyodide.mjs")
PROTOCOLS = {
    *("__aenter__", "__aexit__", "__aiter__", "__anext__", "__await__", "__call__"),
    *("__enter__", "__exit__", "__iter__", "__len__", "__getitem__", "__add__"),
}


class Surface:
    """`offers` may only grow. `requires` has each callable's required arguments, and may shrink."""

    def __init__(self):
        self.offers, self.requires = set(), {}
        pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *WEB.glob("examples/*.html")]
        self._manual = "".join(map(_text, pages))
        for module in map(importlib.import_module, MODULES):
            for name in module.__all__:
                self._value(f"{module.__name__}.{name}", getattr(module, name))
        self._command("pagelm", _parser())
        self._scripts()
        self._elements()

    def _is_shown(self, word):
        return bool(re.search(rf"{re.escape(word)}\b", self._manual))

    def _offer_shown(self, words, fact):
        self.offers |= {fact.format(word) for word in words if self._is_shown(word)}

    def _value(self, name, value):
        self.offers.add(name)
        if members := typing.get_args(value):
            self.offers |= {f"{name} includes {getattr(m, '__name__', m)}" for m in members}
        elif inspect.isclass(value):
            self._class(name, value)
        elif inspect.isfunction(value):
            self._callable(name, value)

    def _class(self, name, cls):
        ours = [base for base in cls.__mro__ if base.__module__.startswith("pagelm")]
        for base in cls.__mro__[1:-1]:
            if base.__module__ == "builtins" or base.__name__ in pagelm.__all__:
                self.offers.add(f"{name} is a {base.__name__}")
        if inspect.isfunction(cls.__init__) and name not in MADE_BY_PAGELM:
            self._callable(name, cls.__init__)
        if dataclasses.is_dataclass(cls):
            for index, field in enumerate(dataclasses.fields(cls)):
                self.offers |= {f"{name}.{field.name}", f"{name}.{field.name} is field {index}"}
        for member in {member for base in ours for member in _members(base)}:
            if member.startswith("_") and member not in PROTOCOLS:
                continue
            value = getattr(cls, member, None)
            is_code = callable(value) or isinstance(value, property)
            described = "".join(base.__doc__ or "" for base in ours)
            if not (is_code or f" {member}: " in described or self._is_shown(f".{member}")):
                continue
            self.offers.add(f"{name}.{member}")
            if inspect.isfunction(value) or inspect.ismethod(value):
                self._callable(f"{name}.{member}", value)
            elif isinstance(value, property) and value.fset:
                self.offers.add(f"{name}.{member} can be set")

    def _callable(self, name, function):
        kind = "async" if inspect.iscoroutinefunction(function) else "not async"
        self.offers.add(f"{name}() is {kind}")
        required = self.requires[name] = []
        parameters = [
            p for p in inspect.signature(function).parameters.values() if p.name != "self"
        ]
        for index, each in enumerate(parameters):
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                self.offers.add(f"{name}({'*' if each.kind is each.VAR_POSITIONAL else '**'})")
                continue
            if each.kind is not each.POSITIONAL_ONLY:
                self.offers.add(f"{name}({each.name}=)")
            if each.kind is not each.KEYWORD_ONLY:
                self.offers.add(f"{name}({each.name}) is argument {index}")
            if each.default is each.empty:
                required.append(each.name)
            elif isinstance(each.default, str | int | float | tuple | None):
                self.offers.add(f"{name}({each.name}) defaults to {each.default!r}")

    def _command(self, name, parser):
        self.requires[f"$ {name}"] = [each.dest for each in parser._actions if each.required]
        for action in parser._actions:
            flags = [flag for flag in action.option_strings if flag not in ("-h", "--help")]
            self._offer_shown(flags, f"$ {name} {{}} takes {action.nargs}")
            if isinstance(action.choices, dict):
                for command, child in action.choices.items():
                    self._command(f"{name} {command}", child)

    def _scripts(self):
        for script in SCRIPTS:
            exports = r"^export (?:async )?(?:const|function|class)? ?(\{.*?\}|\w+)"
            for names in re.findall(exports, _text(WEB / script), re.MULTILINE):
                for name in re.findall(r"(\w+)\s*(?:[,}]|$)", names):
                    if f"{name}(" in self._manual:
                        self.offers.add(f"{script} exports {name}")

    def _elements(self):
        """Read from the source, to need no browser. tests/browser/ui checks what these do."""
        script = _text(WEB / "elements.js")
        for pattern, what in [
            (r"observedAttributes = (\[.*?\])", "the elements observe"),
            (r"const kind of (\[.*?\])", "there is an element for"),
        ]:
            listed = re.search(pattern, script, re.DOTALL)[1]
            self._offer_shown(re.findall(r'"([\w-]+)"', listed), f"{what} {{}}")
        self._offer_shown(re.findall(r"\bset (\w+)\(", script), "the elements have .{}")
        python = "".join(map(_text, Path(pagelm.__file__).parent.glob("ui/**/*.py")))
        self._offer_shown(re.findall(r'emit\(\s*"([\w-]+)"', python), "the elements emit {}")


def _members(cls):
    """What the class's body defines, and what its methods set on `self`."""
    yield from vars(cls)
    for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(cls)))):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Store()):
                yield node.attr


def _text(file):
    return file.read_text(encoding="utf-8")


if __name__ == "__main__":
    surface = Surface()
    recorded = {"offers": sorted(surface.offers), "requires": surface.requires}
    json.dump(recorded, sys.stdout, indent=1, sort_keys=True)
    print()
