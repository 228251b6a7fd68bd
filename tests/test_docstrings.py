"""Every public name says what it takes, what it raises and how it is used.

tests/browser/test_manual.py runs the examples.
"""

import ast
import dataclasses
import doctest
import inspect
import re
import textwrap

import pytest
from docstring_parser import google

from manual_site import write_site
from public_names import MADE_BY_PAGELM, definitions, exported

DEFINITIONS = definitions()


def arguments_of(name, value):
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    if name in MADE_BY_PAGELM:
        return []
    if inspect.isclass(value):
        value = vars(value).get("__init__")
    return [each for each in inspect.signature(value).parameters if each != "self"] if value else []


def errors_raised_by(value):
    """Only its own `raise` statements, since no tool can follow all that it calls."""
    function = vars(value).get("__init__") if inspect.isclass(value) else value
    if dataclasses.is_dataclass(value) or not function:
        return []
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    raised = [node.exc for node in ast.walk(tree) if isinstance(node, ast.Raise) and node.exc]
    return [name for each in raised for name in re.findall(r"^\w+Error", ast.unparse(each))]


def gaps_in(name, value):
    text = inspect.cleandoc(value.__doc__ or "")
    if not text or text.startswith(f"{name.rpartition('.')[2]}("):  # a dataclass's default
        return ["a docstring"]
    if isinstance(value, property):
        return []
    parsed = google.parse(text)
    described = {each.arg_name.lstrip("*") for each in parsed.params}
    described |= {each.type_name for each in parsed.raises}
    wanted = dict.fromkeys([*arguments_of(name, value), *errors_raised_by(value)])
    gaps = [each for each in wanted if each not in described]
    return gaps if doctest.DocTestParser().get_examples(text) else [*gaps, "an example"]


def test_every_public_name_has_its_arguments_its_errors_and_an_example():
    gaps = {name: gaps_in(name, value) for name, value in DEFINITIONS.items()}
    assert {name: lacking for name, lacking in gaps.items() if lacking} == {}


def test_what_a_docstring_lacks_is_named():
    def halve(number, *, exact=False):
        """Halve a number.

        Args:
            number: Any integer.
        """
        if exact and number % 2:
            raise ValueError("It is odd.")

    @dataclasses.dataclass
    class Half:
        size: int

    assert gaps_in("halve", halve) == ["exact", "ValueError", "an example"]
    assert gaps_in("Half", Half) == ["a docstring"]


def test_a_type_alias_is_described_by_its_module():
    """It cannot have a docstring of its own."""
    silent = [
        name
        for module, name, _ in exported()
        if f"{module.__name__}.{name}" not in DEFINITIONS and f"    {name}: " not in module.__doc__
    ]
    assert silent == []


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # within Sphinx
def test_the_manual_s_site_has_every_public_name_and_can_be_searched(tmp_path):
    assert write_site(tmp_path) == 0
    entries = re.findall(r'id="([\w.]+)"', (tmp_path / "reference.html").read_text("utf-8"))
    assert sorted(DEFINITIONS.keys() - set(entries)) == []
    assert "fingerprint" in (tmp_path / "searchindex.js").read_text("utf-8")
