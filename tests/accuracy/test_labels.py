"""The figures are only as good as the labels. No model runs here."""

import pytest

from accuracy.run import SETS, line_of
from pagelm import Schema
from pagelm._site.headless.cases import read_cases


@pytest.mark.parametrize("name", SETS)
def test_every_label_fits_its_schema(name, tmp_path):
    (tmp_path / "cases").write_text("".join(map(line_of, SETS[name])))
    cases = read_cases(tmp_path / "cases", None)
    assert len({case.id for case in cases}) == len(SETS[name])
    for case in cases:
        schema = Schema(case.schema)
        for label in (case.given["expected"], *case.given["also_right"]):
            assert schema.problems(label) == [], case.id
