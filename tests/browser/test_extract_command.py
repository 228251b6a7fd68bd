"""`pagelm extract` as users run it, with a server in place of the open model."""

import csv
import json
import signal

import openpyxl
import pytest

from browsers import running
from chat_server import Ollama
from name_server import NAME, NameServer, run_command, start_command
from pagelm._app.schema_editor.field_sets import FieldSet, exported
from sample_files import docx, mail, paragraph, pdf


@pytest.fixture
def names():
    with running(NameServer()) as server:
        yield server


@pytest.fixture
def extract(names, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "f.json").write_text(
        exported("Names", FieldSet(NAME, [("Hi Zoe", {"name": "Zoe"})]))
    )
    return ["extract", "in", "--fields", "f.json", "--server", names.url]


@pytest.mark.slow
def test_a_folder_becomes_a_table_and_no_file_is_done_twice(extract, names, tmp_path):
    files = {
        "a.pdf": pdf([["Dear Ann"]]),
        "b.docx": docx(paragraph("Dear Bob"))[:-40],
        "c.eml": bytes(mail("Dear Cy", attachments={"d.txt": b"Dear Di", "e.txt": b""})),
        "f.csv": b"Letters\nid;text\n007;Dear Flo\n",
    }
    for name, content in files.items():
        (tmp_path / "in" / name).write_bytes(content)
    status, _, progress = run_command(*extract, "--out", "in/out.xlsx", cwd=tmp_path)

    assert status == 1, progress
    header, *rows = openpyxl.load_workbook(tmp_path / "in/out.xlsx").active.values
    rows = [dict(zip(header, row, strict=True)) for row in rows]
    assert [(row["file"], row["id"], row["name"], bool(row["error"])) for row in rows] == [
        ("in/a.pdf", None, "Ann", False),
        ("in/b.docx", None, None, True),
        ("in/c.eml", None, "Cy", False),
        ("in/c.eml / d.txt", None, "Di", False),
        ("in/c.eml / e.txt", None, None, True),
        ("in/f.csv", "007", "Flo", False),
    ]
    assert "[2/4] in/b.docx: b.docx is a damaged Word file" in progress
    assert "Zoe" in json.dumps(names.requests[-1])

    for name in ("b.docx", "c.eml"):
        (tmp_path / "in" / name).unlink()
    status, _, progress = run_command(*extract, "--out", "in/out.xlsx", cwd=tmp_path)
    assert (status, names.asked) == (0, ["Ann", "Cy", "Di", "Flo"])
    assert "2 done, 0 failed" in progress


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "killed"])
def test_it_goes_on_after_an_interruption(extract, names, tmp_path, stop):
    for name in ("Ann", "Bob", "Cy"):
        (tmp_path / f"in/{name}.txt").write_text(f"Dear {name}")
    names.stalls_at = "Bob"
    with start_command(*extract, "--out", "out.csv", cwd=tmp_path) as process:
        assert names.stalled.wait(120)
        process.send_signal(stop)
    assert process.returncode == (130 if stop == signal.SIGINT else -stop)
    assert names.hung_up.wait(60), "The browser outlives the command."
    assert not (tmp_path / "out.csv").exists()

    names.stalls_at = None
    assert run_command(*extract, "--out", "out.csv", cwd=tmp_path)[0] == 0
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert [row["name"] for row in csv.DictReader(file)] == names.asked == ["Ann", "Bob", "Cy"]


@pytest.mark.slow
def test_all_gives_a_row_for_each_record(extract, tmp_path):
    (tmp_path / "in/a.txt").write_text("Dear Ann, thank you. We also wrote to Dear Bob.")
    status, _, progress = run_command(*extract, "--all", "--out", "out.jsonl", cwd=tmp_path)
    assert status == 0, progress
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(row["file"], row["name"]) for row in rows] == [("in/a.txt", n) for n in ("Ann", "Bob")]


@pytest.mark.slow
def test_no_text_goes_to_a_model_that_the_server_passes_on(extract, tmp_path):
    (tmp_path / "in/a.txt").write_text("Dear Ann")
    with running(Ollama({"far:latest": {"remote_host": "https://example.com"}})) as server:
        options = ["--server", server.url, "--model", "far", "--out", "out.csv"]
        status, _, progress = run_command(*extract, *options, cwd=tmp_path)
    assert (status, server.requests) == (2, [])
    assert "does not run far itself" in progress


@pytest.mark.slow
def test_without_its_server_it_stops_and_writes_nothing(extract, names, tmp_path):
    (tmp_path / "in/a.txt").write_text("Dear Ann")
    names.shutdown()
    names.server_close()
    status, _, progress = run_command(*extract, "--out", "out.csv", cwd=tmp_path)
    assert (status, (tmp_path / "out.csv").exists()) == (2, False)
    assert names.url in progress.splitlines()[-1]
