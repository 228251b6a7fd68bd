"""What a caller asks of a turn, and the session and wording that follow from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from . import extraction
from .dialects import Dialect, NativeDialect, PromptedDialect
from .fingerprint import SessionSpec
from .messages import Media, Message, Text, modality, said
from .results import LANGUAGE_MODEL
from .schema import NullMeansUnstated, Schema
from .tools import AnyTool, declaration


@dataclass(frozen=True)
class Brief:
    system: str = ""
    tools: Mapping[str, AnyTool] = field(default_factory=dict)
    schema: Schema | None = None
    # One-shot calls share a warm session, which reads about their schema once. A conversation's
    # schema changes from turn to turn, so it is described beside the prompt.
    one_shot: bool = True
    extracting: bool = False
    api: str = LANGUAGE_MODEL
    api_options: Mapping[str, Any] = field(default_factory=dict)


class Plan:
    """How a brief is put to a model. `base` has the languages, sampling and modalities.

    A small open model is `coached` with worked examples, because it imitates better than it obeys.
    """

    def __init__(
        self, brief: Brief, base: SessionSpec, *, native_tools: bool = False, coached: bool = False
    ) -> None:
        tools = list(brief.tools.values())
        if coached and brief.extracting and brief.schema:
            brief = replace(brief, schema=NullMeansUnstated(brief.schema))
        self.brief = brief
        self.base = base
        self.native = native_tools and bool(tools)
        self.coached = coached
        self.dialect = Dialect()
        if tools:
            self.dialect = NativeDialect() if self.native else PromptedDialect(tools, coached)
        shape = self.dialect.shape_note(brief.schema) if brief.schema else ""
        self.prompt_note = "" if brief.one_shot else shape
        self._wording: Callable[[str], str] | None = None
        if brief.api != LANGUAGE_MODEL:
            self.spec = replace(base, api=brief.api, options=brief.api_options)
            return
        shared_schema = brief.schema if brief.one_shot else None
        if brief.extracting and brief.schema:
            briefing = extraction.briefing(brief.schema, brief.system, coached=coached)
            self._wording = briefing.wording
        else:
            sections = (brief.system, self.dialect.instructions, shape if shared_schema else "")
            briefing = extraction.Briefing(
                "\n\n".join(filter(None, sections)), self.dialect.examples
            )
        self.spec = replace(
            base,
            system=briefing.system,
            examples=briefing.examples,
            written_from=[
                brief.system,
                shared_schema and shared_schema.json_schema,
                brief.extracting,
            ],
            tools=tuple(map(declaration, tools)),
            native_tools=self.native,
        )

    def without_native_tools(self) -> "Plan":
        """Native tools belong to the session, so taking them away takes another session."""
        if not self.native:
            return self
        return Plan(replace(self.brief, tools={}), self.base, coached=self.coached)

    def render(self, message: Message, *notes: str) -> Message:
        """`message` as the model reads it."""
        if self._wording and message.role == "user":
            parts = message.parts
            worded = [Text(self._wording(p.text)) if isinstance(p, Text) else p for p in parts]
            message = Message("user", worded)
        return _with_notes(self.dialect.render(self._readable(message)), notes)

    def render_for_measuring(self, message: Message) -> Message:
        # Chromium's figure for a native result does not depend on its size.
        return Dialect().render(self._readable(message)) if self.native else self.render(message)

    def _readable(self, message: Message) -> Message:
        """An earlier turn's attachment must not keep a text-only model from going on."""
        parts = [
            Text(f"[{modality(part)}]")
            if isinstance(part, Media) and modality(part) not in self.spec.modalities
            else part
            for part in message.parts
        ]
        return Message(message.role, parts)


def _with_notes(message: Message, notes: tuple[str, ...]) -> Message:
    note = "".join(f"\n\n{note}" for note in notes if note)
    if not note:
        return message
    if all(isinstance(part, Text) for part in message.parts):
        return said(message.role, message.text + note)
    return Message(message.role, [*message.parts, Text(note)])
