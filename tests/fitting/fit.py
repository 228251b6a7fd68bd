"""Makes the ranker's weights: `python tests/fitting/fit.py FOLDER OF PUBLIC SETS`."""

import argparse
import asyncio
import json
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args
from unittest.mock import patch

import pagelm
from fitting import regression
from fitting.native_model import NativeModel
from fitting.rounds import FOLDS, Round, rounds
from pagelm._core.prompting.likelihoods import Calibration
from pagelm._extraction import pipeline
from pagelm._extraction.candidates import UNKNOWN, Stage
from pagelm._extraction.evaluation import comparable
from pagelm._extraction.ranker import choosing
from pagelm._extraction.slots import measure_trust
from pagelm._extraction.sources.votes import Said
from pagelm._runtime.waiting import Pacer
from pagelm._site.cache import cache_dir

WEIGHTS = Path(choosing.__file__).with_name("weights.json")
# Confidences are lowered until, on cases that were left out, this share at the mark is right.
# Labels are arguable too, so they are lowered by 1.2 in log-odds at the most.
MARK, RIGHT_AT_THE_MARK = 0.8, 0.955


@dataclass
class Heard:
    """A round, with the pipeline's state once the model had answered."""

    round: Round
    run: pipeline._Run
    answers: dict
    slots: list = field(default_factory=list)


async def listen(backend, all_rounds):
    model, heard = pagelm.get_model(backend=backend), []

    async def keep(run, answers, stage, sure):
        heard.append(Heard(each, run, answers))
        raise pagelm.BackendError("That is all that is needed.")

    with (
        patch.object(pipeline._Run, "_chosen", keep),
        patch.object(pipeline, "FEWEST_TO_TRUST", 999),
    ):
        for number, each in enumerate(all_rounds, 1):
            try:
                await model.extract(each.case["text"], each.case["schema"], examples=each.examples)
            except pagelm.BackendError:
                print(f"\r{number} of {len(all_rounds)} rounds", end="", file=sys.stderr)
    return heard


async def gather(heard, stage):
    heard.slots = []
    for each, said in heard.answers.items():
        if stage == "examples and a vote":
            votes = [replace(vote, likelihood=None, forks=[]) for vote in said.votes]
            # A prompted model decides by itself what to leave empty.
            said = Said(None, []) if said.null_chance > 0.5 else Said(said.value, votes)
        elif stage in ("tallies", "examples"):
            said = None
        slots = await heard.run._gatherer.slots(each, stage, said)
        heard.slots += (s for s in slots if s.stage == stage and len(s.candidates) > 1)


def is_right(heard, slot, value):
    wanted = heard.round.case["expected"]
    for step in slot.field.path if slot.field.is_list else slot.path:
        try:
            wanted = wanted[step]
        except (LookupError, TypeError):
            wanted = None
    items = wanted if isinstance(wanted, list) else [wanted]
    spellings = [s for item in items for s in (item if isinstance(item, set) else [item])]
    return value is not UNKNOWN and comparable(value) in map(comparable, spellings)


def verdicts(heard, slot):
    right = [is_right(heard, slot, each.value) for each in slot.candidates]
    if not any(right):  # An item that is not in the list is to be left out.
        right[-2 if slot.field.is_list else -1] = True
    return right


def trials_of(all_heard, *, with_rivals):
    """Each with its fold. A large source weighs less, so that it does not decide alone."""
    sizes = Counter(each.round.source for each in all_heard for _ in each.slots)
    for each in filter(lambda each: each.slots, all_heard):
        run = each.run
        rivalry = with_rivals and choosing.rivalries(each.slots, run._scan, run._lesson.sharing)
        weight = min((sizes.total() / len(sizes) / sizes[each.round.source]) ** 0.5, 1.5)
        for slot in each.slots:
            features = [candidate.features for candidate in slot.candidates]
            features = list(map(dict.__or__, features, rivalry[slot])) if rivalry else features
            trial = regression.Trial(slot.style, features, verdicts(each, slot), weight)
            yield each.round.fold, trial


def use(stage, styles, all_heard=()):
    choosing.weights()[stage] = {"styles": styles, "caution": {}}
    for slot in (slot for each in all_heard for slot in each.slots):
        slot.scores = [choosing.score(stage, slot.style, each.features) for each in slot.candidates]


def outcomes(all_heard):
    """For each value that counts: its source and length, whether it is right, and its chance."""
    for each in all_heard:
        for choice in choosing.choose(each.slots, each.run._scan, each.run._lesson.sharing):
            slot, value = choice.slot, choice.candidate.value
            right = is_right(each, slot, value)
            if value is not None or not (right or slot.field.is_list):
                chance = 0 if value is None else choice.chance
                examples = max(n for n in (0, 1, 9, 25) if n <= len(each.round.examples))
                yield (
                    f"{each.round.source} {examples}+",
                    choosing.length_class(each.run._scan),
                    right,
                    chance,
                )


def caution(results):
    for tenths in range(13):
        curve = Calibration(offset=-tenths / 10)
        sure = [right for right, chance in results if curve(chance) >= MARK]
        if sum(sure) >= RIGHT_AT_THE_MARK * len(sure):
            break
    return curve.offset


async def fit_stage(stage, all_heard, tallies_without):
    """Gives, for each fold, the weights that are fitted without it."""
    own = [each for each in all_heard if bool(each.round.examples) != (stage == "model")]
    # Fitted on the same cases, the tallies would seem surer than they are on new ones.
    for each in own:
        with patch.dict(choosing.weights(), tallies_without.get(each.round.fold, {})):
            await gather(each, stage)
    firmness = 1 / 3 if stage == "model" else 3  # Rounds with examples use each case many times.
    for turn in range(2):  # Rivalry depends on the weights, and they on it.
        trials = list(trials_of(own, with_rivals=turn > 0))
        use(stage, whole := regression.fit([trial for _, trial in trials], firmness), own)
    by_length, by_source, without = defaultdict(list), defaultdict(list), {}
    for fold in range(FOLDS):
        held = [each for each in own if each.round.fold == fold]
        use(
            stage,
            regression.fit([trial for other, trial in trials if other != fold], firmness),
            held,
        )
        without[fold] = {stage: choosing.weights()[stage]}
        for source, length, *result in outcomes(held):
            by_length[length].append(result)
            by_source[source].append(result)
    use(stage, whole)
    choosing.weights()[stage]["caution"] = {name: caution(each) for name, each in by_length.items()}
    print(f"\n{stage}, on cases that were left out:", choosing.weights()[stage]["caution"])
    for source, results in by_source.items():
        sure = [right for right, chance in results if chance >= MARK]
        right = pagelm.Score(sum(right for right, _ in results), len(results))
        print(f"  {source}: {right}; at {MARK} before caution {pagelm.Score(sum(sure), len(sure))}")
    return without


async def fit(all_heard, stages=None):
    tallies_without = {}
    for stage in stages or get_args(Stage):
        without = await fit_stage(stage, all_heard, tallies_without)
        if stage == "tallies":
            tallies_without = without
            for lesson in {each.run._lesson for each in all_heard}:
                await measure_trust(lesson, Pacer())
    return re.sub(r"\n {4}", " ", json.dumps(choosing.weights(), indent=1, sort_keys=True)) + "\n"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="docs/accuracy.md describes its files")
    parser.add_argument("--without", metavar="TITLE", help="leave out the schema of this title")
    parser.add_argument("--answers", type=Path, default=cache_dir() / "fitting")
    chosen = parser.parse_args()
    used = [
        each
        async for each in rounds(chosen.data)
        if each.case["schema"].get("title", "") != chosen.without
    ]
    with NativeModel(chosen.answers) as backend:
        all_heard = await listen(backend, used)
    WEIGHTS.write_text(await fit(all_heard), encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
