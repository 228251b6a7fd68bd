"""`pagelm evaluate` as users run it, with a server in place of the open model."""

import pytest

from browsers import running
from chat_server import call, says
from name_server import NAME, NameServer, run_command, write_lines
from sample_files import pdf

GUEST = NAME | {"title": "Guest"}


@pytest.mark.slow
def test_any_file_of_cases_is_scored_against_a_threshold(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/a.pdf").write_bytes(pdf([["Dear Cy"]]))
    (tmp_path / "data/bad.pdf").write_bytes(b"junk")
    cases = [
        {"text": "Dear Zoe", "expected": {"name": "Zoe"}, "schema": NAME},
        {"text": "Dear Ann", "expected": {"name": "ANN."}, "schema": NAME},
        {
            "text": "Dear Al",
            "expected": {"name": "Alan"},
            "also_right": [{"name": "Al"}],
            "schema": NAME,
        },
        {"id": "nick", "text": "Dear Bob", "expected": {"name": "Robert"}, "schema": NAME},
        {"file": "a.pdf", "expected": {"name": "Cy"}, "schema": GUEST},
        {"file": "bad.pdf", "expected": {"name": "Di"}, "schema": GUEST},
    ]
    write_lines(tmp_path / "data/mine.txt", cases)
    write_lines(tmp_path / "examples", cases[:2])
    with running(NameServer()) as names:
        command = ["evaluate", "data/mine.txt", "--server", names.url, "--answers", "kept"]
        command += ["--examples", "examples", "--example-count", 1, "--mistakes", "--fail-under"]
        status, printed, progress = run_command(*command, "61%", cwd=tmp_path)
        assert status == 1, progress
        assert printed.endswith("Right: 3 of 5 (60%), in 5 cases, of which 1 failed.\n")
        assert "# name (cases: 3, examples: 1)" in printed
        assert "# Guest (cases: 2, examples: 0)" in printed
        assert 'nick name: "Bob", not "Robert"' in printed

        status, printed, progress = run_command(*command, 0.6, "--first", 3, cwd=tmp_path)
        assert (status, "Loading" in progress) == (0, False)
        assert names.asked == ["Ann", "Al", "Bob", "Cy"]


@pytest.mark.slow
def test_labels_need_only_the_embedding_model(tmp_path):
    schema = {"type": "object", "properties": {"topic": {"enum": ["refund", "delivery"]}}}
    labels = {"I want my money back.": "refund", "Where is my parcel?": "delivery"}
    schema["required"] = ["topic"]
    cases = [{"text": t, "schema": schema, "expected": {"topic": v}} for t, v in labels.items()]
    write_lines(tmp_path / "cases", cases)
    command = ["evaluate", "cases", "--model", "none", "--fail-under", "100%"]
    status, printed, progress = run_command(*command, cwd=tmp_path)
    assert status == 0, printed + progress


class Assistant(NameServer):
    def reply_to(self, request):
        said = request["messages"][-1]["content"]
        if request.get("tools"):
            return says(call('{"name": "Ann"}', id="1", name="greet") if "Greet" in said else "No.")
        return super().reply_to(request) if "Dear" in said else says("It is on Monday.")


@pytest.mark.slow
def test_rows_tools_and_questions_are_scored(tmp_path):
    tools = [{"name": "greet", "description": "Greet somebody.", "schema": NAME}]
    greeting = {"name": "greet", "arguments": {"name": ["Ann", "Anne"], "tone": ["", "warm"]}}
    rows = [{"name": name} for name in ("Bob", "Ann", "Cy")]
    (tmp_path / "notice.txt").write_text("The party is on Monday.")
    cases = [
        {"text": "Dear Ann, we wrote to Dear Bob.", "schema": NAME, "expected": rows},
        {"text": "Greet Ann", "tools": tools, "expected": greeting},
        {"text": "What is the time?", "tools": tools, "expected": None},
        {"question": "When is the party?", "expected": "monday"},
    ]
    write_lines(tmp_path / "cases.jsonl", cases)
    with running(Assistant()) as server:
        options = ["--server", server.url, "--documents", "notice.txt"]
        status, printed, progress = run_command("evaluate", "cases.jsonl", *options, cwd=tmp_path)
    assert status == 0, progress
    assert printed.endswith("Right: 7 of 8 (88%), in 4 cases, of which 0 failed.\n"), printed
