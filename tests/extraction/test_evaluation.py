import math

import pytest

import pagelm
from pagelm._extraction.evaluation import marks_of

NOTE = {"type": "object", "properties": {"who": {"type": "string"}, "sum": {"type": "number"}}}


@pytest.mark.parametrize(
    ("expected", "got", "verdicts"),
    [
        ({"a": "Acme, Ltd."}, {"a": "ACME LTD"}, [("a", True)]),
        ({"a": None, "b": 1}, {"a": None, "b": 1.0}, [("b", True)]),
        ({"a": None, "b": True}, {"a": "x", "b": 1}, [("a", False), ("b", False)]),
        ({"a": {"b": 0}}, {"a": None}, [("a.b", False)]),
        ({"a": ["x", "y"]}, {"a": ["y", "z", "x"]}, [("a", True), ("a", True), ("a", False)]),
        ({"a": ["x", "y"]}, {"a": ["z"]}, [("a", False), ("a", False)]),
        ([{"a": 1, "b": 2}] * 2, [{"a": 1, "b": 2}, {"a": 1}], [("rows", True), ("rows", False)]),
        ({"a": 1, "b": None}, None, [("a", False)]),
    ],
)
def test_what_counts_and_what_is_right(expected, got, verdicts):
    assert [(mark.field, mark.is_right) for mark in marks_of(0, expected, got, {})] == verdicts


def test_a_confidence_is_scored_on_the_values_that_were_given():
    sure = {"/a": 0.9, "/b": 0.85, "/c": 0.5, "/d": 0.99}
    got = {"a": 1, "b": 0, "c": 1, "d": None}
    report = pagelm.Report(tuple(marks_of(0, dict.fromkeys("abcd", 1), got, sure)))
    assert (report.above(0.8), report.above(0.9)) == (pagelm.Score(1, 2), pagelm.Score(1, 1))
    assert math.isnan(report.above(0.95).accuracy)


async def test_a_report_has_each_field_the_mistakes_and_the_failures(scripted):
    replies = {"who": "Ada", "sum": 2}, {"who": "<b>", "sum": 3}, "no"
    model, _ = scripted(*replies, options={"max_repairs": 0})
    cases = [(f"{who} {n}", {"who": who, "sum": n}) for n, who in enumerate(["Ada", "Bo", "Cy"], 2)]
    shares = []
    report = await model.evaluate(cases, NOTE, on_progress=shares.append)
    assert (report.accuracy, report.fields["sum"].accuracy, shares[-1]) == (0.5, 2 / 3, 1)
    assert [(m.case, m.field, m.got, bool(m.error)) for m in report.mistakes] == [
        (1, "who", "<b>", False),
        (2, "who", None, True),
        (2, "sum", None, True),
    ]
    assert "All    3 of 6 (50%)" in str(report)
    assert "&lt;b&gt;" in report._repr_html_()


async def test_a_case_is_not_given_itself_as_an_example(scripted):
    cases = [("Ada 2", {"who": "Ada"}), ("Bo 3", {"who": "Bo"})]
    model, script = scripted(default={"who": "Cy"})
    await model.evaluate(cases, NOTE, examples=cases)
    assert [[text for text, _ in each.examples] for each in script.requests] == [
        ["Bo 3"],
        ["Ada 2"],
    ]


async def test_without_cases_there_is_nothing_to_report(scripted):
    with pytest.raises(pagelm.InputError, match="no cases"):
        await scripted()[0].evaluate([], NOTE)
