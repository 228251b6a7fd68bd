"""classify() and embed() on the real embedding model."""

import math

import pytest

from accuracy.label_cases import JUDGEMENT_LABELS, SUBJECT_LABELS, SUPPORT
from pagelm.testing import language_model_script

SORT = """
import pagelm

model, fractions = pagelm.get_model(), []
before = await model.probe(task="classify")
after = await model.load(task="classify", on_progress=fractions.append)
[before.availability, before.download_size, after.availability, fractions[-1]]
"""


def test_the_small_model_sorts_by_subject_and_leaves_judgements_to_the_large(open_page):
    tab = open_page(init_script=language_model_script(default={"label": "no"}))
    assert tab.run(SORT) == ["downloadable", pytest.approx(23.7e6, rel=0.01), "available", 1]

    texts = ["Why is this month's invoice higher?", "The app crashes", "Where is my parcel? \ud83d"]
    verdicts = tab.run(
        "[vars(await model.classify(text, labels)) for text in texts]",
        texts=texts,
        labels=list(SUPPORT),
    )
    assert [each["label"] for each in verdicts] == ["billing", "bug", "shipping"]
    assert all(each["confidence"] > 0.5 for each in verdicts)
    assert tab.page.evaluate("scriptedModel.requests") == []

    [vector] = tab.run("await model.embed(texts[:1])")
    assert (len(vector), math.hypot(*vector)) == (384, pytest.approx(1))

    asked = "(await model.classify('Yes, I would say so', ['yes', 'no'])).decided_by"
    assert tab.run(asked) == "language model"

    # A text that is a label's own name is related to it, so only the labels can send it on.
    judged = tab.run(
        """
        from pagelm.testing import ScriptedModel
        first = lambda request: {"label": request.constraint["properties"]["label"]["enum"][0]}
        model.switch(backend=ScriptedModel(default=first))
        verdicts = [await model.classify(labels[0], labels) for labels in sets]
        [labels for labels, each in zip(sets, verdicts) if each.decided_by == "language model"]
        """,
        sets=[*SUBJECT_LABELS[:6], *JUDGEMENT_LABELS[:6]],
    )
    assert judged == JUDGEMENT_LABELS[:6]
