"""The session and the wording that follow from a request."""

from collections.abc import Callable
from dataclasses import replace

from pagelm._core.history.messages import Media, Message, Text, modality, said
from pagelm._core.results import LANGUAGE_MODEL
from pagelm._core.schema import NullMeansUnstated, NullOffered
from pagelm._core.tools import declaration

from . import extraction
from .dialects import Dialect, NativeDialect, PromptedDialect
from .fingerprint import SessionSpec
from .forms import Form
from .profiles import ModelProfile
from .request import TurnRequest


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
        self.form: Form | None = None
        if request.extracting and request.schema:
            is_small = profile.imitates or profile.choosing
            schema = (NullOffered if is_small else NullMeansUnstated)(request.schema)
            request = replace(request, schema=schema)
            if is_small:
                self.form = Form(schema, request.examples, base.languages)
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
        self._wording: Callable[[str], str] | None = None
        if request.api != LANGUAGE_MODEL:
            self.spec = replace(base, api=request.api, options=request.api_options)
            return
        shared_schema = request.schema if request.one_shot else None
        if request.extracting and request.schema:
            prompt = extraction.extraction_prompt(request, profile, self.form)
            self._wording = prompt.wording
        else:
            sections = (request.system, self.dialect.instructions, shape if shared_schema else "")
            prompt = extraction.ExtractionPrompt(
                "\n\n".join(filter(None, sections)), self.dialect.examples
            )
        self.spec = replace(
            base,
            system=prompt.system,
            examples=prompt.examples,
            written_from=[
                request.system,
                shared_schema and shared_schema.json_schema,
                request.extracting,
                [(each.text, each.value) for each in request.examples],
            ],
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
        if self._wording and message.role == "user":
            source = source_part(message)
            worded = [
                Text(self._wording(source.text)) if source and p is source else p
                for p in message.parts
            ]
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


def source_part(message: Message) -> Text | None:
    """What an extraction takes its values from. Any text before it is context."""
    return next((part for part in reversed(message.parts) if isinstance(part, Text)), None)


def _with_notes(message: Message, notes: tuple[str, ...]) -> Message:
    note = "".join(f"\n\n{note}" for note in notes if note)
    if not note:
        return message
    if all(isinstance(part, Text) for part in message.parts):
        return said(message.role, message.text + note)
    return Message(message.role, [*message.parts, Text(note)])
