"""The tasks on the default model. tests/accuracy/tasks.py scores more cases."""

import pytest

from accuracy.task_cases import DEVELOPED_ON
from accuracy.tasks import outcome, result_of

pytestmark = pytest.mark.slow
QUICK = ("Je voudrais", "Good morning", "hey send", "What is the capital", "The town")


@pytest.mark.parametrize(
    "case", [each for each in DEVELOPED_ON if each.text.startswith(QUICK)], ids=lambda c: c.task
)
def test_a_task_is_done(default_tab, case):
    result = result_of(default_tab, case)
    assert outcome(case, result) == "right", result
