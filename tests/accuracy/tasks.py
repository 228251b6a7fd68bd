"""Scores the six tasks on a real model in the page: `python tests/accuracy/tasks.py`."""

import argparse
import collections
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check
from accuracy.model_page import model_page
from accuracy.task_cases import DEVELOPED_ON, HELD_OUT

_ASK = """
import pagelm
steady = pagelm.get_model(backend="fallback", fallback=True, sampling="most-predictable")
try:
    await steady.load()
    result = (await getattr(steady, task)(text, **options)).text
except pagelm.OutputError:
    result = None
finally:
    await steady.dispose()
result
"""


def result_of(tab, case):
    """None if the task raised."""
    return tab.run(_ASK, task=case.task, text=case.text, options=case.options)


def outcome(case, result):
    return "raised" if result is None else "right" if case.is_met_by(result) else "wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--developed-on", action="store_true", help="score those cases instead")
    parser.add_argument("--model", help="as for `pagelm serve`; its default if left out")
    options = parser.parse_args()
    check.enter_venv(__file__)
    counts = collections.defaultdict(collections.Counter)
    with model_page(options.model) as tab:
        for case in DEVELOPED_ON if options.developed_on else HELD_OUT:
            result = result_of(tab, case)
            counts[case.task][outcome(case, result)] += 1
            print(f"{outcome(case, result)}: {case.text!r} -> {result!r}", file=sys.stderr)
    for task, count in counts.items():
        print(task, dict(count))


if __name__ == "__main__":
    main()
