import copy
import pickle

import pytest

import pagelm

ERRORS = [getattr(pagelm, name) for name in pagelm.__all__ if name.endswith("Error")]


@pytest.mark.parametrize("kind", ERRORS)
def test_an_error_and_its_copies_keep_cause_and_advice_apart(kind):
    error = kind("It broke.", advice="Mend it.")
    for each in (error, copy.copy(error), pickle.loads(pickle.dumps(error))):
        assert (each.cause, each.advice) == ("It broke.", "Mend it.")
        assert str(each) == "It broke. Mend it."
    assert str(kind("It broke.")) == "It broke."


def test_a_keyword_does_not_tell_two_problems_apart():
    assert pagelm.Problem("/a", "too small", "minimum") == pagelm.Problem("/a", "too small")
