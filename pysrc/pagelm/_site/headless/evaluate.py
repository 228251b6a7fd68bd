"""`pagelm evaluate`: how often the model is right on cases whose answers are known."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pagelm import InputError, Mark, Report
from pagelm._app.schema_editor.field_sets import FieldSet
from pagelm._extraction.evaluation import comparable, marks_of
from pagelm._site.cache import cache_dir

from .cases import Case, drawn, example_pairs, read_cases, read_fields
from .in_page import Json
from .journal import Journal, digest
from .worker import Worker, file_source, printable, report


class _Group(NamedTuple):
    """The cases of one schema, and the examples that they are shown."""

    cases: list[Case]
    examples: list[Any]


def run(options: argparse.Namespace) -> bool:
    """Whether the score reaches the threshold."""
    fields = read_fields(options.fields) if options.fields else FieldSet(None)
    cases = read_cases(options.cases, fields.schema)
    offered = read_cases(options.examples, fields.schema) if options.examples else []
    documents = [file_source(path) for path in options.documents]
    if not documents and any(case.kind == "question" and not case.source for case in cases):
        raise InputError("A question has no text to be answered from.", advice="Give --documents.")
    groups = _groups(cases, offered, fields, options)
    if skipped := len(cases) - sum(len(group.cases) for group in groups):
        report(f"{skipped:,} of the cases are examples, and are not scored.")
    groups = _first_cases(groups, options.first)
    kept = options.answers or cache_dir() / "runs" / digest(str(options.cases.resolve()))
    kept.parent.mkdir(parents=True, exist_ok=True)
    total = sum(len(group.cases) for group in groups)

    reports, done, failed = [], 0, 0
    with Worker(options, Journal(kept)) as worker:
        for group, examples in groups:
            worker.prepare(group[0].schema, examples, documents)
            marks: list[Mark] = []
            for case in group:
                answer = _answer(case, worker)
                marks += _marks(case, answer)
                done, failed = done + 1, failed + ("error" in answer)
                report(f"[{done}/{total}] {case.id}: {answer.get('error', 'done')}")
            reports.append((_title(group, len(examples)), Report(tuple(marks))))
    if not options.answers:
        kept.unlink(missing_ok=True)

    whole = Report(tuple(mark for _, each in reports for mark in each.marks))
    lines = [line for title, each in reports for line in (title, "", *str(each).split("\n"), "")]
    if options.mistakes:
        lines += [*_mistakes(whole, cases), ""]
    lines.append(f"Right: {whole.score}, in {total} cases, of which {failed} failed.")
    print("\n".join(map(printable, lines)))
    if options.fail_under and not whole.accuracy >= options.fail_under:
        report(f"That is under {options.fail_under:.1%}.")
        return False
    return True


def _groups(
    cases: list[Case], offered: list[Case], fields: FieldSet, options: argparse.Namespace
) -> list[_Group]:
    """What is an example is never scored."""
    by_schema = defaultdict(list)
    for case in cases:
        by_schema[case.kind, json.dumps(case.schema)].append(case)
    groups, shown = [], 0
    for (kind, _), group in by_schema.items():
        schema, examples = group[0].schema, []
        if kind in ("record", "rows"):
            own = fields.examples if schema == fields.schema else []
            chosen = drawn(offered, schema, options.example_count)
            examples = example_pairs(own, chosen, many=kind == "rows")
            shown += len(chosen)
        seen = {_content(source) for source, _ in examples}
        unseen = [case for case in group if not seen or _content(case.source) not in seen]
        groups.append(_Group(unseen, examples))
    if offered and not shown and options.example_count != 0:
        raise InputError(f"No case of {options.examples} has a schema of {options.cases}.")
    return groups


def _first_cases(groups: list[_Group], count: int | None) -> list[_Group]:
    lines = sorted(case.line for group in groups for case in group.cases)[:count]
    if not lines:
        raise InputError("No case is left to score.", advice="See --first and --example-count.")
    return [
        _Group(first, examples)
        for cases, examples in groups
        if (first := [case for case in cases if case.line <= lines[-1]])
    ]


def _content(source: Any) -> str:
    """The same for the same text or file, under any name."""
    return digest(source.get("text"), source.get("data"))


def _answer(case: Case, worker: Worker) -> Json:
    try:
        source = case.source
    except InputError as error:
        return {"error": str(error)}
    if case.kind == "question":
        return worker.answer("ask", source=source, question=case.given["question"])
    if case.kind == "tools":
        return worker.answer("call_a_tool", source=source, tools=case.given["tools"])
    return worker.answer("extract", source=source, many=case.kind == "rows")


def _marks(case: Case, answer: Json) -> list[Mark]:
    """A mark's case is its line."""
    expected, got, error = case.given["expected"], answer.get("output"), answer.get("error")

    def mark(field: str, wanted: Any, given: Any, is_right: bool) -> Mark:
        return Mark(case.line, field, wanted, given, None, is_right and not error, error)

    if case.kind == "question" and expected is None:
        return [mark("no answer", None, got, got is None)]
    if case.kind == "question":
        cited = answer.get("citations", [])
        return [
            mark("answer", expected, got, _holds(got or "", expected)),
            mark("citation", expected, cited, any(_holds(each, expected) for each in cited)),
        ]
    if case.kind == "tools" and expected is None:
        return [mark("no call", None, got and got["name"], got is None)]
    if case.kind == "tools":
        name, arguments = (got["name"], got["arguments"]) if got else (None, {})
        marks = [mark("tool", expected["name"], name, name == expected["name"])]
        if accepted := expected.get("arguments"):
            fits = all(_is_among(arguments.get(key), each) for key, each in accepted.items())
            marks.append(mark("arguments", accepted, arguments, fits and marks[0].is_right))
        return marks
    values = [expected, *case.given.get("also_right", ())]
    scored = (marks_of(case.line, v, got, answer.get("confidence", {}), error) for v in values)
    return min(scored, key=lambda marks: sum(not each.is_right for each in marks))


def _holds(text: str, label: Any) -> bool:
    return str(comparable(str(label))) in str(comparable(text))


def _is_among(value: Any, accepted: Any) -> bool:
    """An argument that may be left out has "" among its values."""
    values = accepted if isinstance(accepted, list) else [accepted]
    return comparable("" if value is None else value) in map(comparable, values)


def _title(group: list[Case], examples: int) -> str:
    schema = group[0].schema if isinstance(group[0].schema, dict) else {}
    name = schema.get("title") or ", ".join(schema.get("properties", ())) or group[0].kind
    return f"# {name:.60} (cases: {len(group)}, examples: {examples})"


def _mistakes(whole: Report, cases: list[Case]) -> Iterator[str]:
    ids = {case.line: case.id for case in cases}
    for mark in whole.mistakes:
        expected, got = (json.dumps(v, ensure_ascii=False) for v in (mark.expected, mark.got))
        yield f"{ids[mark.case]} {mark.field}: {mark.error or got}, not {expected}"
