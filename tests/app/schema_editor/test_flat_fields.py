import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelm import Schema, locate
from pagelm._app.schema_editor.flat_fields import (
    KINDS,
    FlatField,
    from_text,
    pretty,
    problem_of,
    to_python,
    to_schema,
    to_text,
)
from pagelm._app.schema_editor.samples import SAMPLES
from pagelm.testing import ScriptedModel

NAMES = ["a", "total", "date", "datetime", "class", "first name", "größe", "ﬁn", "__x", 'q"']
forms = st.lists(
    st.builds(
        FlatField,
        st.sampled_from(NAMES),
        st.sampled_from(list(KINDS)),
        st.sampled_from(["x", "a, b", 'say "hi" \\ é']),
        st.booleans(),
    ),
    min_size=1,
    max_size=4,
    unique_by=lambda field: field.name,
)
VALUES = ["x", "b", "2026-03-03", 1, 1.5, True, None, ["x"], [1]]


def schema_in(code):
    """What the code passes to extract()."""
    names = {}
    exec(code.partition("\nmodel = ")[0], names)
    call = ast.parse(code).body[-1].value.value
    return Schema(names[call.args[1].id])


@given(forms)
def test_the_form_survives_a_trip_through_json_schema(fields):
    assert to_text(fields) == pretty(to_schema(fields))
    assert to_schema(from_text(to_text(fields))) == to_schema(fields)


@given(forms)
def test_the_python_accepts_what_the_form_accepts(fields):
    schema = to_schema(fields)
    written, formed = schema_in(to_python(schema)), Schema(schema)
    for each in VALUES:
        value = {field.name: each for field in fields}
        assert {p.path for p in written.problems(value)} == {p.path for p in formed.problems(value)}


def test_plain_names_give_a_dataclass():
    code = to_python(to_schema([FlatField("due", "date", "When to pay", optional=True)]))
    assert '    due: Annotated[datetime.date | None, "When to pay"]\n' in code


@pytest.mark.parametrize(
    "schema",
    [
        True,
        {"type": "array"},
        {"type": "object", "properties": {"a": True}},
        {**to_schema([FlatField("a")]), "required": []},
        {**to_schema([FlatField("a")]), "properties": {"a": {"type": "string", "minLength": 2}}},
        {**to_schema([FlatField("a")]), "properties": {"a": {"type": "string", "enum": ["x, y"]}}},
        {**to_schema([FlatField("a")]), "properties": {"a": {"type": "integer", "enum": [1]}}},
    ],
)
def test_the_form_never_drops_part_of_a_schema(schema):
    assert from_text(pretty(schema)) is None
    assert schema_in(to_python(schema)).json_schema == schema


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([FlatField(" ")], "at least one"),
        ([FlatField("a"), FlatField("a ")], "Two fields are named 'a'"),
        ([FlatField("a", "choice", " , ")], "choices for 'a'"),
        ([FlatField("a", "choice", optional=True)], "choices for 'a'"),
        ([FlatField("a"), FlatField("", "date", "When to pay")], "no name"),
    ],
)
def test_unfinished_fields_say_what_is_wrong_and_outlast_their_text(fields, cause):
    assert cause in problem_of(fields)
    again = from_text(to_text(fields))
    assert cause in problem_of(again)
    assert [each.kind for each in again] == [each.kind for each in fields if each.name != " "]


def test_the_invoice_sample_holds_its_values():
    invoice = next(sample for sample in SAMPLES if sample.title == "Invoice")
    assert all(locate({"due_date": "2026-04-02", "total": 4224}, invoice.text).values())


@pytest.mark.parametrize("name", ["due", "due on"])
async def test_the_python_runs_with_its_examples(name):
    examples = [('By "1 May" 😀\n2026', {name: "2026-05-01"}), ("Soon", {name: None})]
    code = to_python(to_schema([FlatField(name, "date", optional=True)]), examples)
    scripted = ScriptedModel({name: None})
    code = code.replace("fallback=True", "backend=scripted")
    names = {"text": "Later", "scripted": scripted}
    await eval(compile(code, "shown", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
    assert names["examples"] == examples
    assert "examples=examples" in code
