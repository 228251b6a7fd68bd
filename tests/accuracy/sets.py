"""The sets of cases. The public ones are read from a folder of JSON Lines files."""

import json
from collections import defaultdict
from dataclasses import replace

from accuracy import held_out, tuning
from accuracy.case import Case

# How many of a schema's cases serve as its examples: the last ones, which are then not scored.
EXAMPLES = {"receipts": 3, "requests": 10}


def all_sets(folder, examples=None):
    sets = {}
    for name, count in EXAMPLES.items() if folder else ():
        cases = _read(folder / f"{name}.jsonl")
        sets[name] = cases
        sets[f"{name}+examples"] = _with_examples(cases, examples or count)
    if folder:
        sets["tools"] = _read(folder / "tools.jsonl")
    return sets | {"held-out": held_out.CASES, "tuning": tuning.CASES}


def _read(path):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    cases = [
        Case(row["id"], row.get("schema"), row["text"], row["expected"], tools=row.get("tools"))
        for row in rows
    ]
    # Cases of one schema follow each other, as in a batch.
    return sorted(cases, key=lambda case: json.dumps(case.schema))


def _with_examples(cases, count):
    groups = defaultdict(list)
    for case in cases:
        groups[json.dumps(case.schema)].append(case)
    return [
        replace(case, examples=[(each.text, each.expected) for each in group[-count:]])
        for group in groups.values()
        for case in group[:-count]
    ]
