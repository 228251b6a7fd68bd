"""What `pagelm extract` and `pagelm evaluate` settle before they start a browser."""

import json
import sys
from pathlib import Path

import pytest

from name_server import NAME, write_lines
from pagelm._site.cli import main
from pagelm._site.headless.cases import drawn, read_cases
from pagelm._site.headless.journal import Journal


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "playwright.sync_api", None)
    Path("in").mkdir()
    Path("in/a.csv").write_text("text\nDear Ann\n")
    Path("link.csv").symlink_to("in/a.csv")
    Path("f.json").write_text(json.dumps(NAME))
    Path("record.json").write_text('{"name": "Ann"}')
    write_lines(Path("cases.jsonl"), [{"text": "Dear Ann", "expected": {"name": "Ann"}}])
    write_lines(Path("lost.jsonl"), [{"file": "lost.pdf", "expected": {}, "schema": NAME}])


def run(command, capsys):
    with pytest.raises(SystemExit) as stopped:
        main(command.split())
    return stopped.value.code, capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("extract in/a.csv --fields f.json --out in/a.csv", "is one of the inputs"),
        ("extract in --fields f.json --out link.csv", "is one of the inputs"),
        ("extract in/*.csv --fields f.json --out in/../in/a.csv", "is one of the inputs"),
        ("extract in --fields f.json --examples cases.jsonl --out cases.jsonl", "of the inputs"),
        ("extract in --fields f.json --out o.xls", "--out must name a file that ends in"),
        ("extract *.pdf --fields f.json --out o.csv", "There are no files at *.pdf"),
        ("extract in --fields record.json --out o.csv", "neither a JSON Schema nor fields"),
        ("extract in --fields in/a.csv --out o.csv", "in/a.csv is not JSON"),
        ("extract in --fields f.json --out o.csv --server https://localhost", "on this machine"),
        ("extract in --fields f.json --out o.csv", "pip install playwright"),
        ("evaluate cases.jsonl", 'Line 1 of cases.jsonl has no "schema"'),
        ("evaluate f.json", 'Line 1 of f.json is not an object with the key "expected"'),
        ("evaluate lost.jsonl", "names lost.pdf, and there is no such file"),
        ("evaluate cases.jsonl --fields f.json --examples cases.jsonl", "No case is left"),
        ("evaluate cases.jsonl --fields f.json --answers in/a.csv", "is left as it is"),
    ],
)
def test_what_cannot_run_says_why_and_changes_no_file(command, cause, capsys):
    before = {file: file.read_bytes() for file in Path().rglob("*.*")}
    status, said = run(command, capsys)
    assert (status, cause in said.splitlines()[-1]) == (2, True), said
    assert {file: file.read_bytes() for file in Path().rglob("*.*")} == before


def test_a_table_in_doubt_is_a_failed_row_that_names_the_option(capsys):
    Path("b.csv").write_text(
        "Account,123,\nDate,Text,Amount\n2026-01-01,Rent,5\n2026-01-02,Tea,6\n"
    )
    assert run("extract b.csv --fields f.json --out o.jsonl", capsys)[0] == 1
    assert "Give --header 2 or --header 1" in json.loads(Path("o.jsonl").read_text())["error"]


def test_a_line_that_was_cut_short_loses_no_other_answer():
    path = Path("progress")
    for key in "ab":
        Journal(path).keep(key, {"output": key})
    path.write_bytes(path.read_bytes()[:-3])
    Journal(path).keep("c", {"output": "c"})
    assert [Journal(path).get(key) for key in "abc"] == [{"output": "a"}, None, {"output": "c"}]


def test_examples_are_of_the_same_schema_and_cover_each_label():
    cases = [{"id": n, "text": "x", "expected": label} for n, label in enumerate("aaabbc")]
    write_lines(Path("e.jsonl"), [{"text": "y", "expected": 1, "schema": {}}, *cases])
    assert [case.id for case in drawn(read_cases(Path("e.jsonl"), NAME), NAME, 4)] == [*"0351"]
