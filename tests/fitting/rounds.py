"""The cases that the weights are fitted on, each with the examples that it is given."""

import json
import random
from collections import defaultdict
from typing import NamedTuple

import pagelm
from accuracy import tuning
from fitting import papers

MANY = (9, 10, 11, 12, 13, 14, 28, 29, 30, 31, 33, 58, 59, 61, 63)
# For each file: how many of its first cases may be used, and then rounds of (examples, cases) for
# each of its schemas. The other contracts are left for measuring.
PLAN = {
    "receipts-examples": (100, [(0, 60), (1, 10), (3, 20), (4, 15), *((n, 16) for n in MANY)]),
    "requests-examples": (147, [(0, 24), (3, 12), (10, 16), (11, 16), (28, 14), (29, 13)]),
    "tickets-examples": (200, [(0, 20), (10, 20), (60, 20)]),
    "contracts": (35, [(0, 24), (8, 8), (25, 10)]),
}
FOLDS = 3


class Round(NamedTuple):
    """Rounds of one `fold` are left out together. A set of several schemas has one in each."""

    source: str
    fold: int
    case: dict
    examples: list


async def rounds(folder):
    own = [*papers.CASES, *(vars(case) for case in tuning.CASES)]
    for number, case in enumerate(own):
        yield Round("own", number // 2 % FOLDS, case, [])
    for name, (usable, plan) in PLAN.items():
        by_schema = defaultdict(list)
        for number, case in enumerate((await read_cases(folder / f"{name}.jsonl"))[:usable]):
            by_schema[json.dumps(case["schema"])].append((number, case))
        for group, key in enumerate(sorted(by_schema)):
            for examples, count in plan:
                shown, cases = _drawn(by_schema[key], examples, count, name.startswith("receipts"))
                pairs = [(case["text"], case["expected"]) for _, case in shown]
                for number, case in cases:
                    yield Round(
                        name, (group if len(by_schema) > 1 else number) % FOLDS, case, pairs
                    )


def _drawn(cases, examples, count, has_issuers):
    """The examples and the cases of one round."""
    drawn = random.Random(examples).sample(cases, len(cases))
    if not has_issuers:
        return drawn[:examples], drawn[examples:][:count]

    def issuer(each):
        return next(iter(each[1]["expected"].values()))

    # A few issuers wrote most texts, and would teach that a text is mostly like an example.
    few = [each for each in drawn if each in [c for c in cases if issuer(c) == issuer(each)][:2]]
    chosen = few[:count]
    barred = set(map(issuer, chosen)) if examples % 2 else ()
    others = [each for each in drawn if each not in chosen and issuer(each) not in barred]
    return others[:examples], chosen


async def read_cases(file):
    cases = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
    for case in cases:
        if "file" in case:
            case["text"] = await pagelm.read_document(file.parent / case["file"])
    return cases
