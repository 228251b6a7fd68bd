"""Fits when a small model's answer is doubted: `python -m fitting.questions FOLDER OF PUBLIC SETS`.

It needs no model, and sees only the half of the questions that docs/accuracy.md does not score.
"""

import asyncio
import itertools
import json
import sys
from pathlib import Path

import pagelm
from pagelm._extraction import questions
from pagelm.testing import ScriptedModel


def halves(folder):
    """The questions to fit on, and those to score. Every fourth has no answer."""
    lines = (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    fitted, scored = [], []
    for number, line in enumerate(lines):
        (fitted if number % 8 in (0, 2, 3, 4) else scored).append(json.loads(line))
    return fitted, scored


async def fits(cases, text):
    """For each case, how well its best passage fits, and whether it has an answer."""
    asking, documents = (
        pagelm.get_model(backend=ScriptedModel())._questions,
        [pagelm.Document(text)],
    )
    for case in cases:
        hits = await asking.choose(case["question"], documents)
        read = [pagelm.Citation(documents[0], hit.span) for hit in hits]
        grounds = await asking.grounds(case["question"], "", read, documents)
        yield grounds.fit, case["expected"] is not None


def best_threshold(found):
    """The one that errs least, with either kind of question weighing the same."""
    kinds = [[fit for fit, answerable in found if answerable is kind] for kind in (False, True)]

    def errors(threshold):
        passed, doubted = (
            sum(f >= threshold for f in kinds[0]),
            sum(f < threshold for f in kinds[1]),
        )
        return passed / len(kinds[0]) + doubted / len(kinds[1])

    steps = sorted({fit for fit, _ in found})
    return min(((low + high) / 2 for low, high in itertools.pairwise(steps)), key=errors)


async def main(folder):
    text = (folder / "articles.txt").read_text(encoding="utf-8")
    found = [each async for each in fits(halves(folder)[0], text)]
    fitted = json.dumps({"least_fit": round(best_threshold(found), 2)})
    Path(questions.__file__).with_suffix(".json").write_text(fitted + "\n", encoding="utf-8")
    print(fitted)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
