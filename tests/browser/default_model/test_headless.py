"""The command and the fixture load the default model by themselves."""

import json

import pytest

from embedders_tests import run_manuals_test
from name_server import run_command
from sample_files import pdf

pytestmark = pytest.mark.slow


def test_the_command_extracts_with_it(tmp_path):
    schema = {"type": "object", "properties": {"total": {"type": "number"}}, "required": ["total"]}
    (tmp_path / "f.json").write_text(json.dumps(schema))
    (tmp_path / "a.pdf").write_bytes(pdf([["Tea", "3.00"], ["Cake", "9.50"], ["Total", "12.50"]]))
    command = ["extract", "a.pdf", "--fields", "f.json", "--out", "out.jsonl"]
    status, _, progress = run_command(*command, cwd=tmp_path)
    assert status == 0, progress
    assert json.loads((tmp_path / "out.jsonl").read_text())["total"] == 12.5


def test_the_fixture_gives_it_to_a_page(tmp_path):
    run_manuals_test(tmp_path, "test_the_real_cook_answers")
