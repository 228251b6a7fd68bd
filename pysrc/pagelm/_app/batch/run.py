"""Runs rows of a batch with the confirmed ones as examples, and tells how long that will take."""

import json
import re
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from contextlib import aclosing
from typing import Any

from pagelm import BatchResult, ContextOverflowError, Model, Schema, UnavailableError
from pagelm.ui._base.evidence import Evidence
from pagelm.ui._base.explain import explain
from pagelm.ui._base.html import plural

from .row_result import Outcome, RowState
from .saved_batch import CHUNK, Batch

_MOST_CONFIRMED = 200  # how many of the latest are looked at, for examples
_USUAL_WINDOW = 4096
_EXAMPLE_BYTES_PER_TOKEN = 1.5  # of the window, so they take about half of it
# The open model learns from examples that it has no room to read, so more are tried first.
_WINDOWS_TRIED = 8
_SPACES = re.compile(" {5,}")


async def examples_of(batch: Batch) -> list[tuple[str, Any]]:
    """Those that came with the fields, then the confirmed rows in the order of confirming."""
    latest = sorted(batch.confirmed, key=batch.confirmed.__getitem__)[-_MOST_CONFIRMED:]
    results = await batch.results(latest)
    confirmed = [
        (await batch.text(i), results[i].output) for i in latest if results[i].is_confirmed
    ]
    return [(text, value) for text, value in (*batch.header.examples, *confirmed) if text.strip()]


def fitting(
    examples: list[tuple[str, Any]], model: Model, windows: int = 1
) -> list[tuple[str, Any]]:
    """The latest that would leave room for the row, in so many `windows`."""
    if model.capabilities.availability != "available":  # the embedding model has no such limit
        return examples
    window = model.capabilities.context_window or _USUAL_WINDOW
    room, kept = windows * window * _EXAMPLE_BYTES_PER_TOKEN, []
    for text, value in reversed(examples):
        # The run of spaces between a PDF's columns is a token or two.
        written = _SPACES.sub("    ", text) + json.dumps(value, ensure_ascii=False)
        size = len(written.encode(errors="replace"))
        if size <= room:
            room -= size
            kept.append((text, value))
    return kept[::-1]


async def run_rows(
    batch: Batch, model: Model, indices: Iterable[int], on_examples: Callable[[int, int], None]
) -> AsyncGenerator[int, None]:
    """Yields each row's index once its outcome is stored. A confirmation counts from the next.

    `on_examples` is told how many examples the model is given, and how many there are.
    """
    queue = deque(indices)
    # A server whose window is not known may cut the prompt short, and never say so.
    windows = _WINDOWS_TRIED if model.capabilities.context_window else 1
    while queue:
        texts = {}
        for index in [queue.popleft() for _ in range(min(CHUNK, len(queue)))]:
            if batch.states[index] != RowState.WAITING:
                continue
            if (text := await batch.text(index)).strip():
                texts[index] = text
            else:
                cause = (await batch.origin(index) or {}).get("error")
                await batch.record(index, {"error": cause or "The row has no text in this column."})
                yield index
        if not texts:
            continue
        order, confirmed = list(texts), dict(batch.confirmed)
        examples = fitting(offered := await examples_of(batch), model, windows)
        on_examples(len(examples), len(offered))
        results = model.extract_many(texts.values(), batch.schema, examples=examples)
        async with aclosing(results):
            async for result in results:
                index, outcome = order[result.index], _outcome(result)
                if examples and isinstance(result.error, ContextOverflowError):
                    if windows > 1:
                        windows = 1
                        queue.extendleft(reversed(order[result.index :]))
                        break
                    outcome = await _without_examples(model, texts[index], batch.schema)
                await batch.record(index, outcome)
                yield index
                if batch.confirmed != confirmed:
                    queue.extendleft(reversed(order[result.index + 1 :]))
                    break


async def _without_examples(model: Model, text: str, schema: Schema) -> Outcome:
    [result] = [each async for each in model.extract_many([text], schema)]
    return _outcome(result)


def _outcome(result: BatchResult) -> Outcome:
    if isinstance(result.error, UnavailableError):  # not this row's fault, and the next would fail
        raise result.error
    if result.error:
        return {"error": explain(result.error)}
    found = Evidence.of(result.output, result.spans, result.confidence)
    return {
        "output": result.output,
        "spans": {path: span and [*span] for path, span in found.spans.items()},
        "confidence": {path: round(each, 4) for path, each in found.confidence.items()},
    }


class Pace:
    """The speed of the latest rows. The first one is left out: it also reads the instructions."""

    def __init__(self, rows: int = 0) -> None:
        self._rows_left = rows
        self._ends: deque[float] = deque(maxlen=50)

    def tick(self) -> None:
        self._rows_left -= 1
        self._ends.append(time.monotonic())

    def time_left(self) -> str:
        if len(self._ends) < 2:
            return "Estimating the time left…"
        seconds = self._rows_left * (self._ends[-1] - self._ends[0]) / (len(self._ends) - 1)
        units = (("day", 86_400), ("hour", 3600), ("minute", 60))
        unit, length = next((each for each in units if seconds >= 1.5 * each[1]), ("second", 1))
        return f"About {plural(max(1, round(seconds / length)), unit)} left"
