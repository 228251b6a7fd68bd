"""What `pagelm extract` and `pagelm evaluate` settle before they start a browser."""

import json
import os
import sys
from pathlib import Path

import pytest

from browsers import running
from chat_server import ChatServer, Plain
from name_server import NAME, write_lines
from pagelm._site.cli import main
from pagelm._site.headless.cases import drawn, read_cases
from pagelm._site.headless.journal import Journal
from pagelm._site.headless.worker import Worker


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


@pytest.fixture
def asked(monkeypatch):
    """In place of the page: the texts that reach it. Each gives the model's name."""
    texts = []

    def ask(worker, method, source, many):
        texts.append(source["text"])
        return {"output": {"name": worker._model}}

    monkeypatch.setattr(Worker, "_ask", ask)
    return texts


def rows_of(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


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


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_table_as_excel_saves_it_needs_no_option(asked, capsys, encoding):
    Path("b.csv").write_text("text\nDear Zoë at the café\n", encoding=encoding)
    assert run("extract b.csv --fields f.json --out o.jsonl", capsys)[0] == 0
    assert asked == ["Dear Zoë at the café"]


def test_a_folder_s_links_are_shown_and_its_fields_and_cases_are_no_inputs(asked, capsys):
    for name in ("f.json", "cases.jsonl"):
        Path(name).rename(f"in/{name}")
    Path("elsewhere").mkdir()
    Path("in/linked").symlink_to("../elsewhere")
    Path("in/lost.pdf").symlink_to("../lost.pdf")
    command = "extract in --fields in/f.json --examples in/cases.jsonl --example-count 0"
    assert run(f"{command} --out o.jsonl", capsys)[0] == 1
    assert [(row["file"], row["error"]) for row in rows_of("o.jsonl")] == [
        ("in/a.csv", None),
        ("in/linked", "linked cannot be read: Is a directory."),
        ("in/lost.pdf", "lost.pdf cannot be read: No such file or directory."),
    ]


def test_the_answers_of_a_server_s_earlier_model_are_not_reused(asked, capsys):
    def model_in_output():
        assert run(f"extract in --fields f.json --out o.jsonl --server {url}", capsys)[0] == 0
        return rows_of("o.jsonl")[0]["name"]

    with running(ChatServer()) as server:
        url = server.url
        assert [model_in_output(), model_in_output(), len(asked)] == ["small", "small", 1]
        server.routes["/v1/models"] = Plain(200, {"data": [{"id": "other"}]})
        assert model_in_output() == "other"
    assert [model_in_output(), len(asked)] == ["other", 2]


def test_the_answers_of_a_model_s_earlier_file_are_not_reused(asked, capsys):
    Path("m.gguf").touch()
    for date in (1, 1, 2):
        os.utime("m.gguf", (date, date))
        run("extract in --fields f.json --out o.jsonl --model m.gguf", capsys)
    assert len(asked) == 2


def test_a_second_run_for_the_same_output_is_refused(monkeypatch, capsys):
    command, second = "extract in --fields f.json --out o.csv", []

    def ask(*_, **__):
        second.extend(run(command, capsys))
        return {"output": {"name": "Ann"}}

    monkeypatch.setattr(Worker, "_ask", ask)
    assert run(command, capsys)[0] == 0
    assert (second[0], "Another run is writing o.csv" in second[1]) == (2, True)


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
