"""The session and the wording that follow from a request."""

from dataclasses import replace

from pagelm._core.history.messages import Media, Message, Text, modality, said
from pagelm._core.results import LANGUAGE_MODEL
from pagelm._core.tools import declaration

from .dialects import Dialect, NativeDialect, PromptedDialect
from .fingerprint import SessionSpec
from .profiles import ModelProfile
from .request import Briefing, TurnRequest


class PromptPlan:
    """How a request is put to a model. `base` has the languages, sampling and modalities."""

    def __init__(
        self,
        request: TurnRequest,
        base: SessionSpec,
        *,
        native_tools: bool = False,
        profile: ModelProfile = ModelProfile(),  # noqa: B008
    ) -> None:
        tools = list(request.tools.values())
        self.request = request
        self.base = base
        self.native = native_tools and bool(tools)
        self.profile = profile
        self.dialect = Dialect()
        if tools:
            self.dialect = (
                NativeDialect() if self.native else PromptedDialect(tools, profile.imitates)
            )
        shape = self.dialect.shape_note(request.schema) if request.schema else ""
        self.prompt_note = "" if request.one_shot else shape
        if request.api != LANGUAGE_MODEL:
            self.spec = replace(base, api=request.api, options=request.api_options)
            return
        shared_schema = request.schema if request.one_shot else None
        sections = (request.system, self.dialect.instructions, shape if shared_schema else "")
        briefing = request.briefing or Briefing(
            "\n\n".join(filter(None, sections)),
            self.dialect.examples,
            [request.system, shared_schema and shared_schema.json_schema],
        )
        self.spec = replace(
            briefing.applied_to(base),
            tools=tuple(map(declaration, tools)),
            native_tools=self.native,
            options={**base.options, **(profile.tool_options if self.native else {})},
        )

    def without_native_tools(self) -> "PromptPlan":
        """Native tools belong to the session, so taking them away takes another session."""
        if not self.native:
            return self
        return PromptPlan(replace(self.request, tools={}), self.base, profile=self.profile)

    def render(self, message: Message, *notes: str) -> Message:
        """`message` as the model reads it."""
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
