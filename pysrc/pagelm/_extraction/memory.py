"""What a model remembers between extractions, so that one more example costs little."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeVar

from pagelm._core.schema import Schema
from pagelm._core.schema.values import Path
from pagelm._runtime.waiting import Pacer
from pagelm._values import Conventions

from .examples import WorkedExample, worked_examples
from .fields import Field, Kind
from .ranker.lesson import Lesson, Study
from .slots import measure_trust
from .sources.votes import Said

K = TypeVar("K")
V = TypeVar("V")

_LESSONS_KEPT, _TEXTS_KEPT = 4, 500


class Memory:
    def __init__(self, language: str) -> None:
        self._usual = Conventions(language)
        self._lessons: dict[tuple[Hashable, tuple[bytes, ...]], Lesson] = {}
        self._answers: dict[Hashable, dict[tuple[Path, Kind], Said]] = {}

    def clear(self) -> None:
        self._lessons.clear()
        self._answers.clear()

    async def lesson(
        self, schema: Schema, pairs: Sequence[tuple[str, Any]]
    ) -> tuple[list[WorkedExample], Lesson]:
        """The examples, checked and in their own order, and what they show."""
        pause, examples = Pacer(), []
        for example in worked_examples(pairs, schema):
            examples.append((example.digest, example))
            await pause()
        key = identity_of(schema), tuple(sorted(digest for digest, _ in examples))
        if not examples:
            return [], Lesson(schema, [], self._usual)
        if (lesson := self._lessons.get(key)) is None:
            alike = [each for (of, _), each in self._lessons.items() if of == key[0]]
            known = {study.example.digest: study for each in alike for study in each.studies}
            for index, (digest, example) in enumerate(examples):
                if digest not in known:
                    example.check(schema, index)
                    known[digest] = await Study.of(example, self._usual, pause)
            lesson = Lesson(schema, [known[digest] for digest in dict(examples)], self._usual)
            await lesson.learn(alike[-1] if alike else None, pause)
            await measure_trust(lesson, pause)
        _keep(self._lessons, key, lesson, _LESSONS_KEPT)
        return [example for _, example in examples], lesson

    def answers(self, key: Hashable, fields: Sequence[Field]) -> dict[Field, Said] | None:
        """What the decoder said of a text, if it has answered all of these fields."""
        known = self._answers.get(key, {})
        if all((field.path, field.kind) in known for field in fields):
            return {field: known[field.path, field.kind] for field in fields}
        return None

    def keep_answers(self, key: Hashable, answers: Mapping[Field, Said]) -> None:
        new = {(field.path, field.kind): said for field, said in answers.items()}
        _keep(self._answers, key, new | self._answers.get(key, {}), _TEXTS_KEPT)


def identity_of(schema: Schema) -> str:
    return repr(schema.json_schema)


def _keep(kept: dict[K, V], key: K, value: V, most: int) -> None:
    kept.pop(key, None)
    kept[key] = value
    if len(kept) > most:
        del kept[next(iter(kept))]
