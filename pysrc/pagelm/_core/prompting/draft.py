"""The model's answer while it is being written."""

from pagelm._core.errors import OutputError, Problem
from pagelm._core.history.messages import Part, Text, ToolCall, separator
from pagelm._core.schema import MAX_OUTPUT_BYTES, to_json

Chunk = str | ToolCall


class Retraction(str):
    """An empty chunk which says that all before it was reasoning."""


class Verbatim(str):
    """Text in which no call is looked for, since it may be reasoning that was never closed."""


MAX_CALLS = 64
TOO_MANY_CALLS = f"it makes more than {MAX_CALLS} tool calls at once"
# Longer than any indentation, and reached within seconds by a model that is looping.
MAX_BLANKS_IN_JSON = 300
MAX_BLANKS_IN_PROSE = 2000


class RunawayGuard:
    """Keeps the raw text of one answer, and raises OutputError when it will not end."""

    def __init__(self, *, structured: bool) -> None:
        self._max_blanks = MAX_BLANKS_IN_JSON if structured else MAX_BLANKS_IN_PROSE
        self._pieces: list[str] = []
        self._blanks = 0
        self._calls = 0
        self.size = 0

    @property
    def raw(self) -> str:
        return "".join(self._pieces)

    def watch(self, chunk: Chunk) -> None:
        if isinstance(chunk, ToolCall):
            self._calls += 1
            try:
                self.size += len(repr(to_json(chunk.arguments)))
            except ValueError as error:
                raise self.rejection(f"a call's arguments are not JSON, because {error}") from None
        else:
            self._pieces.append(chunk)
            self.size += len(chunk.encode(errors="replace"))
            trailing = len(chunk) - len(chunk.rstrip())
            self._blanks = trailing + (self._blanks if trailing == len(chunk) else 0)
        if self._blanks > self._max_blanks:
            raise self.rejection("it ran on with nothing but whitespace")
        if self.size > MAX_OUTPUT_BYTES:
            raise self.rejection("it is longer than the limit of 1 MB")
        if self._calls > MAX_CALLS:
            raise self.rejection(TOO_MANY_CALLS)

    def rejection(self, cause: str) -> OutputError:
        message = f"The model's answer was stopped: {cause}."
        return OutputError(message, raw=self.raw, problems=[Problem("", cause)])


class Draft:
    """The parts of one step, in order. `after` is what the user has already been shown."""

    def __init__(self, after: str = "") -> None:
        self._parts: list[list[str] | ToolCall] = []
        self._last_shown = after[-1:]
        self.length = 0
        self.retracted = False  # whether some of what was shown is no longer in `parts`

    @property
    def parts(self) -> list[Part]:
        parts = (p if isinstance(p, ToolCall) else Text("".join(p)) for p in self._parts)
        return [part for part in parts if part != Text("")]

    @property
    def latest_text(self) -> str:
        """The text since the last call."""
        last = self._parts[-1] if self._parts else None
        return "".join(last) if isinstance(last, list) else ""

    def add(self, chunk: Chunk) -> str:
        """Take in `chunk`, and return the text to show for it."""
        if isinstance(chunk, ToolCall):
            self._parts.append(chunk)
            return ""
        if isinstance(chunk, Retraction):
            self.retracted |= self.length > 0
            self._parts = []
        if not chunk:
            return ""
        shown = chunk
        if self._parts and isinstance(self._parts[-1], list):
            self._parts[-1].append(chunk)
        else:
            self._parts.append([chunk])
            shown = separator(self._last_shown, chunk) + chunk
        self._last_shown = chunk[-1]
        self.length += len(chunk)
        return shown
