"""The cases that the weights are fitted on, each with the examples that it is given."""

import json
import random
import re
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
    "contracts": (35, [(0, 20), (8, 8), (25, 10)]),
}
FOLDS = 3
# No public set has laid-out texts with fields that may be empty, so rules label some.
SIDE_ROUNDS = [(0, 26), (3, 10), (4, 10), (9, 16), (10, 16), (29, 16), (30, 16)]
SIDE_FIELDS = {
    "telephone": (
        "string",
        r"\b(?:TEL|(?:TELE)?PHONE)\b[A-Z/ ]{0,6}[.: ]*((?:\+ ?)?\d[\d -]{6,}\d)",
    ),
    "cashier": ("string", r"\bCASHIER ?: ?(\w+(?: \w+)*?)(?=-?$| \w+(?: \w+)? ?:| \w+\()"),
    "gst_id": ("string", r"\bGST\b[A-Z.: ]{0,22}(\d{11,12})"),
    "cash": ("number", r"^CASH\b[A-Z:( )]{0,14}\n?(\d+\.\d\d)$"),
    "discount": ("number", r"\bDISC(?:OUNT)?[A-Z: ]{0,6}(\d+\.\d\d)$"),
}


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
    for number, case in enumerate(papers.CASES[: 2 * len(papers.INVOICES) : 2]):
        others = [
            (text, dict(zip(case["expected"], values, strict=True)))
            for text, values in papers.INVOICES
        ]
        others = [each for each in others if each[0] != case["text"]]
        for count in (3, len(others)):
            yield Round("own", number % FOLDS, case, random.Random(number).sample(others, count))
    receipts = list(enumerate(await read_cases(folder / "receipts-examples.jsonl")))
    asked = _drawn(receipts, 0, SIDE_ROUNDS[0][1], has_issuers=True)[1]
    for examples, count in SIDE_ROUNDS:
        cases = random.Random(examples).sample(asked, count)
        shown = random.Random(examples).sample([e for e in receipts if e not in cases], examples)
        pairs = [(case["text"], _side_case(case)["expected"]) for _, case in shown]
        for number, case in cases:
            yield Round("side", number % FOLDS, _side_case(case), pairs)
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


def _side_case(case):
    properties, expected = {}, {}
    for name, (kind, pattern) in SIDE_FIELDS.items():
        properties[name] = {"type": [kind, "null"]}
        found = re.search(pattern, case["text"], re.MULTILINE)
        expected[name] = found and (float(found[1]) if kind == "number" else found[1])
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"text": case["text"], "schema": schema, "expected": expected}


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
