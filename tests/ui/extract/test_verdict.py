import re

import pytest

from pagelm import Span
from pagelm._extraction.doubt import Evidence
from pagelm.ui._extract.verdict import Coverage, verdict_on

TEXT = "Tea 2\nCake 3"
TEA, CAKE = Span(0, 5), Span(6, 12)


@pytest.mark.parametrize(
    ("confidence", "coverage", "said"),
    [
        ({"/a": 0.9}, Coverage((TEA, CAKE)), ["Model is sure"]),
        ({}, Coverage(), ["Not checked"]),
        ({"/a": 0.9}, Coverage((TEA,)), ["Read in part"]),
        ({"/a": 0.5}, Coverage((), (CAKE,)), ["1 value to check", "1 unused line"]),
        ({"/a": 0.9}, None, ["Stopped before the end"]),
    ],
)
def test_the_verdict_says_what_is_known_and_no_more(confidence, coverage, said):
    markup = verdict_on(Evidence({"/a": TEA}, confidence), TEXT, coverage)
    assert re.findall(">([^<]+)<", markup) == said
    assert "good" not in markup
