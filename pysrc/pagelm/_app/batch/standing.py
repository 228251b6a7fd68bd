"""Where each row of a batch stands, in a few bytes a row."""

import heapq
import zlib
from array import array
from collections import Counter
from functools import cached_property

from .row_result import AWAITING_REVIEW, RowResult, RowState

MOST_EXAMPLES = 200
_ROWS_IN_A_GAIN = 10
_NEVER_UPDATED = -1
_UNTRIED = RowResult({}, {})


class Standing:
    def __init__(self) -> None:
        self.states = bytearray()
        self.in_bulk: dict[int, float] = {}  # by row, when it was confirmed
        self._confirmed: dict[int, tuple[float, bool]] = {}  # when, and whether it needed a change
        self._ranks = array("d")
        self._lessons = array("q")  # the one that each row was run with
        self._rows_by_lesson = Counter[int]()

    def resize(self, size: int) -> None:
        for index in range(size, len(self.states)):
            self.note(index, _UNTRIED)
        del self.states[size:], self._ranks[size:], self._lessons[size:]
        if more := size - len(self.states):
            self.states += bytes(more)
            self._ranks += array("d", [_UNTRIED.rank]) * more
            self._lessons += array("q", [_NEVER_UPDATED]) * more
        vars(self).pop("least_sure_first", None)

    def note(self, index: int, result: RowResult) -> None:
        state = self.states[index] = result.state
        if (rank := result.rank) != self._ranks[index]:
            self._ranks[index] = rank
            vars(self).pop("least_sure_first", None)
        is_open = state in AWAITING_REVIEW and "pinned" not in result.review
        self._rows_by_lesson[self._lessons[index]] -= 1
        self._lessons[index] = result.outcome.get("lesson", 0) if is_open else _NEVER_UPDATED
        self._rows_by_lesson[self._lessons[index]] += 1
        self.in_bulk.pop(index, None)
        if self._confirmed.pop(index, None) or state == RowState.CONFIRMED:
            vars(self).pop("teaching", None)
        if state == RowState.CONFIRMED:
            self._confirmed[index] = result.review["confirmed"]["time"], result.needed_change
        elif state == RowState.CONFIRMED_IN_BULK:
            self.in_bulk[index] = result.review["confirmed"]["time"]

    def count(self, *states: RowState) -> int:
        return sum(map(self.states.count, states))

    def where(self, *states: RowState) -> list[int]:
        return [index for index, state in enumerate(self.states) if state in states]

    @cached_property
    def least_sure_first(self) -> list[int]:
        return sorted(range(len(self.states)), key=self._ranks.__getitem__)

    @cached_property
    def teaching(self) -> dict[int, float]:
        """The rows that serve as examples, with their times, in the order of confirming.

        Nobody has checked a row that was confirmed in bulk. It would only teach the model its own
        answer, mistakes included, and make it surer of that.
        """
        latest = heapq.nlargest(MOST_EXAMPLES, self._confirmed, key=self._confirmed.__getitem__)
        return {index: self._confirmed[index][0] for index in reversed(latest)}

    @property
    def gain(self) -> tuple[int, int]:
        """How many rows the user has confirmed lately, and how many of those needed no change."""
        latest = [*self.teaching][-_ROWS_IN_A_GAIN:]
        return len(latest), sum(not self._confirmed[index][1] for index in latest)

    def lesson(self, reruns: int) -> int:
        """A digest of what a run would go by now. It is 0 before any row is confirmed."""
        return zlib.crc32(array("d", self.teaching.values()).tobytes(), reruns)

    def is_outdated(self, index: int, lesson: int) -> bool:
        return self._lessons[index] not in (lesson, _NEVER_UPDATED)

    def count_outdated(self, lesson: int) -> int:
        counts = self._rows_by_lesson.items()
        return sum(rows for each, rows in counts if each not in (lesson, _NEVER_UPDATED))
