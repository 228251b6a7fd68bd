"""The row that is under review, and which of its values each box stands for."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

from pagelm import Document, Problem, Span
from pagelm._app.batch.row_result import Correction, Path, RowResult, corrected, pointer, with_field
from pagelm._app.batch.saved_batch import Batch
from pagelm._app.batch.shape import RecordList, Shape

from .corrections import FieldEditor, NotCorrectedError
from .shown_values import shown_value

RECORDS_SHOWN = 10
# A value that changed more lately than this did so after the user had decided to confirm.
_SECONDS_TO_NOTICE = 0.7


@dataclass(frozen=True)
class Box:
    """A list has one box for each column, which holds that of the list's open record."""

    editor: FieldEditor
    within: RecordList | None = None


def boxes_of(shape: Shape) -> list[Box]:
    fields = (FieldEditor(shape.schema, str(path[0]) if path else None) for path in shape.fields)
    return [
        *map(Box, fields),
        *(Box(FieldEditor(each.schema, n), each) for each in shape.lists for n in each.columns),
    ]


class UnfilledError(Exception):
    def __init__(self, path: Path, box: int, refusal: NotCorrectedError) -> None:
        self.path, self.box, self.refusal = path, box, refusal


@dataclass
class OpenRow:
    batch: Batch
    index: int
    document: Document
    result: RowResult
    boxes: list[Box]
    open_records: dict[Path, int] = field(default_factory=dict)  # by list
    updated: set[Path] = field(default_factory=set)  # by a run, while the row has been open
    _updated_at: float = -_SECONDS_TO_NOTICE

    def __post_init__(self) -> None:
        self.take(self.result)

    def take(self, result: RowResult) -> None:
        self.result = result
        for each in self.batch.shape.lists:
            records = result.records(each.path)
            if self.open_records.get(each.path) not in records:
                self.open_records.pop(each.path, None)
                if records:
                    self.open_records[each.path] = [*self.to_check(each), *records][0]

    def take_update(self, result: RowResult) -> None:
        """Take what a run or another tab has made of the row."""
        before, paths = self.result, self.batch.shape.paths
        self.take(result)
        if changed := {path for path in paths if before.value(path) != result.value(path)}:
            self._updated_at = time.monotonic()
            self.updated |= changed if before.has_output else set()

    @property
    def has_just_changed(self) -> bool:
        return bool(self.updated) and time.monotonic() - self._updated_at < _SECONDS_TO_NOTICE

    def to_check(self, records: RecordList) -> list[int]:
        own = f"{pointer(records.path)}/"
        inside = (each.removeprefix(own) for each in self.result.doubts() if each.startswith(own))
        return sorted({int(each.partition("/")[0]) for each in inside})

    def shown_records(self, records: RecordList) -> tuple[int, list[int]]:
        """The page of the list that has its open record: how many come before, and those on it."""
        numbers = [*self.result.records(records.path)]
        place = numbers.index(self.open_records[records.path]) if numbers else 0
        first = place - place % RECORDS_SHOWN
        return first, numbers[first : first + RECORDS_SHOWN]

    def path(self, box: int) -> Path | None:
        """None for a box of a list whose open record has been removed, or which has none."""
        if (record := self._record_of(box)) is None:
            return None
        return (*record, *self.boxes[box].editor.path)

    def text(self, box: int) -> str:
        """What the box holds until the user types in it."""
        editor = self.boxes[box].editor
        if (path := self.path(box)) is None or (value := self.result.value(path)) is None:
            return ""
        if editor.choices:
            return json.dumps(value)
        if editor.is_list_of_texts:
            return "\n".join(value)
        return shown_value(self.result, path, self.document)

    def read(self, box: int, text: str, span: Span | None = None) -> Correction:
        """What typed text asks for, or the text at `span`. Raises NotCorrectedError."""
        editor, record = self.boxes[box].editor, self._record_of(box) or ()
        if editor.choices and text and not span:
            return self.giving(box, json.loads(text))
        if span and editor.is_list_of_texts:  # The words are one more item.
            text = f"{self.text(box)}\n{' '.join(text.split())}"
        found = editor.read(text, self.result.value(record), selected=bool(span))
        found["path"] = [*record, *editor.path]
        if span:
            found["span"] = [*span]
        elif isinstance(found.get("value"), int | float):
            found["typed"] = text.strip()
        return found

    def giving(self, box: int, value: Any, span: list[int] | None = None) -> Correction:
        correction: Correction = {"path": [*(self.path(box) or ())], "value": value}
        return {**correction, "span": span} if span else correction

    def completed(self) -> Any:
        """The output to confirm. Raises UnfilledError.

        In a row or a record that the model did not fill, an empty box says that there is no value.
        That holds for the confirmation alone, so it never hides what a later run finds.
        """
        result, output = self.result, self.result.output
        if "output" not in result.outcome and self.batch.shape.fields:
            output = self._filled(output, None, ())
        for each in self.batch.shape.lists:
            if each.path in result.changed_lists or "output" not in result.outcome:
                kept = result.kept_records(each.path).items()
                records = [self._filled(record, each, (*each.path, n)) for n, record in kept]
                output = with_field(output, each.path, records)
        return output

    def problem(self, output: Any) -> Problem | None:
        """Of a list that may be long, only the changed records can have one."""
        shape, values = self.batch.shape, [output]
        if shape.each_record:
            changed = {each["path"][0] for each in self.result.corrections.values()}
            records = zip(self.result.kept_records(()), output, strict=True)
            values = [record for number, record in records if number in changed]
        return next((each for value in values for each in shape.schema.problems(value)), None)

    def _filled(self, record: Any, within: RecordList | None, at: Path) -> Any:
        if within and not self.result.is_added(at):
            return record
        for number, box in enumerate(self.boxes):
            path = (*at, *box.editor.path)
            if box.within is within and self.result.value(path) is None:
                try:
                    record = corrected(record, box.editor.name, box.editor.read("", record))
                except NotCorrectedError as refusal:
                    raise UnfilledError(path, number, refusal) from None
        return record

    def _record_of(self, box: int) -> Path | None:
        if not (within := self.boxes[box].within):
            return ()
        number = self.open_records.get(within.path)
        if number is None or self.result.is_removed((*within.path, number)):
            return None
        return (*within.path, number)
