"""Fits the weights of a softmax over each slot's candidates, of which several may be right."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

# How hard a weight that all styles share is pulled to zero, and a style's own to the shared one.
SHARED_PENALTY, OWN_PENALTY = 3.0, 8.0
STEPS = 10
FEWEST_SLOTS = 5


class Trial(NamedTuple):
    style: str
    features: list[dict]
    right: list[bool]
    weight: float


def fit(trials, firmness=1):
    """`{style: {feature: weight}}`. `firmness` multiplies the penalties."""
    trials = [each._replace(weight=each.weight / firmness) for each in trials]
    uses = Counter(n for each in trials for n in {n for f in each.features for n in f if f[n]})
    names = sorted(name for name, count in uses.items() if count >= FEWEST_SLOTS)
    by_style = defaultdict(list)
    for trial in trials:
        by_style[trial.style].append(trial)
    problems = [_Problem(each, names) for each in by_style.values()]
    shared, own = np.zeros(len(names)), np.zeros((len(problems), len(names)))
    eye = np.eye(len(names))

    def loss(shared, own):
        penalty = SHARED_PENALTY * shared @ shared + OWN_PENALTY * (own * own).sum()
        return penalty / 2 + sum(p.loss(shared + o) for p, o in zip(problems, own, strict=True))

    for _ in range(STEPS):  # Newton's method, with each style's own weights eliminated first
        slopes = [p.slopes(shared + o) for p, o in zip(problems, own, strict=True)]
        gradient, curvature, parts = SHARED_PENALTY * shared, SHARED_PENALTY * eye, []
        for (g, h), o in zip(slopes, own, strict=True):
            inverse, rest = np.linalg.inv(h + OWN_PENALTY * eye), g + OWN_PENALTY * o
            gradient, curvature = gradient + g - h @ inverse @ rest, curvature + h - h @ inverse @ h
            parts.append((inverse, rest, h))
        step = np.linalg.solve(curvature, gradient)
        steps = np.array([inverse @ (rest - h @ step) for inverse, rest, h in parts])
        tried = [(shared - size * step, own - size * steps) for size in (1.5, 1, 0.5, 0.2, 0.05)]
        shared, own = min(tried, key=lambda each: loss(*each))

    def named(weights):
        return {
            n: round(float(w), 2) for n, w in zip(names, weights, strict=True) if abs(w) > 0.005
        }

    return {
        style: named((shared + o) * problem.is_used)
        for style, problem, o in zip(by_style, problems, own, strict=True)
    }


class _Problem:
    def __init__(self, trials, names):
        columns = {name: number for number, name in enumerate(names)}
        rows = [features for trial in trials for features in trial.features]
        table = np.zeros((len(rows), len(names)))
        for number, features in enumerate(rows):
            for name, value in features.items():
                if value and name in columns:
                    table[number, columns[name]] = value
        self.is_used = table.any(axis=0)
        self._table = table[:, self.is_used]
        sizes = [len(trial.features) for trial in trials]
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._slot = np.repeat(np.arange(len(trials)), sizes)
        self._right = np.concatenate([trial.right for trial in trials])
        self._weights = np.array([trial.weight for trial in trials])

    def loss(self, weights):
        right = np.add.reduceat(self._shares(weights) * self._right, self._starts)
        return -self._weights @ np.log(right + 1e-12)

    def slopes(self, weights):
        shares, table, weight = self._shares(weights), self._table, self._weights[self._slot]
        right = shares * self._right + 1e-30 * self._right
        right /= np.add.reduceat(right, self._starts)[self._slot]
        centred = table - np.add.reduceat(table * shares[:, None], self._starts)[self._slot]
        gradient, curvature = np.zeros(len(weights)), np.zeros((len(weights), len(weights)))
        gradient[self.is_used] = table.T @ (weight * (shares - right))
        curvature[np.ix_(self.is_used, self.is_used)] = centred.T * (weight * shares) @ centred
        return gradient, curvature

    def _shares(self, weights):
        scores = self._table @ weights[self.is_used]
        odds = np.exp(scores - np.maximum.reduceat(scores, self._starts)[self._slot])
        return odds / np.add.reduceat(odds, self._starts)[self._slot]
