"""Turns what a model sends into its text and its calls, the same for native and prompted tools."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pagelm._core.errors import OutputError, Problem
from pagelm._core.history.messages import ToolCall, separator
from pagelm._core.schema import read_json
from pagelm._core.schema.strict_json import strict_json

from .draft import MAX_CALLS, TOO_MANY_CALLS, Chunk, Retraction, Verbatim
from .reasoning_filter import ReasoningFilter

# How the first answer of Chromium's placeholder begins.
ECHO_HEADER = "On-device model is not available in Chromium"

_OPENING = re.compile(r'(?:```[a-z]*\s*)?(\[\s*)?(?=\{\s*"(?:text|tool|arguments|answer)"\s*:)')
_MAYBE_OPENING = re.compile(r'(?:`{1,3}[a-z]*\s*)?(?:\[\s*)?(?:\{\s*(?:"[a-z]*"?\s*)?)?\Z')
# A model that is not held to the constraint may use the word that it was trained on.
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_FILLER = re.compile(r"[\s,`]*")
# Whole characters only: an escape, or a surrogate pair, that is cut short waits for its end.
_STRING_BODY = re.compile(
    r'(?:[^"\\]++|\\[^u]|\\u(?![dD][89abAB]).{4}|\\u.{4}(?:\\u.{4}|(?=[^\\]|\\[^u])))*+', re.DOTALL
)
_PUNCTUATION = re.compile(r'[^"{}:,]+|.', re.DOTALL)


class Decoder:
    """Passes on all but the model's reasoning."""

    def __init__(self) -> None:
        self._stages: list[ReasoningFilter | _ProtocolReader] = [ReasoningFilter()]
        self._calls = 0

    def feed(self, chunk: Chunk) -> list[Chunk]:
        return self._through_stages([chunk], last=False)

    def finish(self) -> list[Chunk]:
        return self._through_stages([], last=True)

    def _through_stages(self, chunks: list[Chunk], *, last: bool) -> list[Chunk]:
        for stage in self._stages:
            chunks = [out for chunk in chunks for out in stage.feed(chunk)]
            if last:
                chunks += stage.finish()
        return [self._call(chunk) if isinstance(chunk, ToolCall) else chunk for chunk in chunks]

    def _call(self, call: ToolCall) -> ToolCall:
        """Models also write no arguments as null or "", and an object as a string of JSON."""
        self._calls += 1
        if self._calls > MAX_CALLS:
            raise _malformed(TOO_MANY_CALLS)
        arguments = call.arguments
        if isinstance(arguments, str):
            with suppress(ValueError):
                arguments = strict_json(arguments.strip() or "{}")
        if arguments is None or arguments == []:
            arguments = {}
        return replace(call, arguments=arguments) if isinstance(arguments, dict) else call


class PromptedDecoder(Decoder):
    """Reasoning may stand around the JSON or, under a constraint, inside its text."""

    def __init__(self) -> None:
        super().__init__()
        self._stages += [_ProtocolReader(), ReasoningFilter()]


class _ProtocolReader:
    """Reads `{"text": …}`, `{"tool": …, "arguments": …}`, an array of those, or `{"answer": …}`.

    Text is passed on as it arrives, and a call when it is whole. A model that is not held to the
    constraint may put prose or a code fence around the JSON.
    """

    def __init__(self) -> None:
        self._start_over()

    def _start_over(self) -> None:
        self._unread = ""
        self._out: list[Chunk] = []
        self._beginning = ""
        self._last_said = ""
        self._new_paragraph = False
        self._in_array = False
        self._after_json = False
        self._part: _PartReader | None = None

    def feed(self, chunk: Chunk) -> list[Chunk]:
        if isinstance(chunk, Retraction):
            self._start_over()
        if isinstance(chunk, ToolCall | Retraction):
            return [chunk]
        if isinstance(chunk, Verbatim) and not self._part:
            self._say(self._unread + chunk)
            self._unread = ""
            return self._flush()
        self._beginning += chunk[: len(ECHO_HEADER) - len(self._beginning)]
        if self._beginning == ECHO_HEADER:
            return [chunk]  # it repeats the instructions, whose examples are not calls
        text, position = self._unread + chunk, 0
        while position < len(text):
            reading = self._part
            advanced = self._read(text, position)
            if advanced == position and self._part is reading:
                break
            position = advanced
        self._unread = text[position:]
        return self._flush()

    def finish(self) -> list[Chunk]:
        if self._part or self._in_array or '"' in self._unread:
            raise _malformed("its JSON is cut short")
        self._say(self._unread)
        return self._flush()

    def _read(self, text: str, position: int) -> int:
        if self._part:
            return self._read_part(self._part, text, position)
        if self._after_json:
            return self._read_between_parts(text, position)
        opening = _OPENING.search(text, position)
        held = opening or _MAYBE_OPENING.search(text, position)
        assert held  # the second pattern matches at the end of any text
        self._say(text[position : held.start()])
        if not opening:
            return held.start()
        self._in_array = bool(opening[1])
        self._begin_part()
        return opening.end()

    def _read_between_parts(self, text: str, position: int) -> int:
        filler = _FILLER.match(text, position)
        assert filler
        if filler.end() > position:
            return filler.end()
        if text[position] == "{":
            self._begin_part()
            return position
        if self._in_array and text[position] != "]":
            raise _malformed("its array holds something that is not a part")
        if self._in_array:
            self._in_array = False
            return position + 1
        self._after_json, self._new_paragraph = False, True
        return self._read(text, position)

    def _begin_part(self) -> None:
        self._part, self._after_json, self._new_paragraph = _PartReader(), True, True

    def _read_part(self, part: "_PartReader", text: str, position: int) -> int:
        position, said = part.read(text, position)
        self._say(said)
        if (value := part.value) is not None:
            self._part = None
            if isinstance(value.get("tool"), str):
                given = (value[key] for key in _ARGUMENT_KEYS if key in value)
                self._out.append(ToolCall("", value["tool"], next(given, {})))
                self._last_said = ""
            elif not isinstance(value.get("text"), str) and "answer" not in value:
                raise _malformed('a part has neither "text" nor "tool"')
        return position

    def _say(self, text: str) -> None:
        if not text:
            return
        if self._new_paragraph:
            text, self._new_paragraph = separator(self._last_said, text) + text, False
        self._last_said = text[-1]
        self._out.append(text)

    def _flush(self) -> list[Chunk]:
        out, self._out = self._out, []
        return out


class _PartReader:
    """Reads one JSON object, and passes on its "text" decoded or its "answer" as written."""

    def __init__(self) -> None:
        self.value: dict[str, Any] | None = None
        self._source: list[str] = []
        self._depth = 0
        self._in_string = False
        self._string = ""
        self._key = ""

    def read(self, text: str, position: int) -> tuple[int, str]:
        """Read one token; return where it ends and what it says."""
        body = _STRING_BODY.match(text, position) if self._in_string else None
        if body and body[0]:
            return body.end(), self._read_string(body[0])
        if self._in_string and text[position] != '"':
            return position, ""
        token = _PUNCTUATION.match(text, position)
        assert token
        return token.end(), self._read_punctuation(token[0])

    def _read_string(self, body: str) -> str:
        self._source.append(body)
        if not self._key:
            self._string = (self._string + body)[:16]
        if self._key == "text" and self._depth == 1:
            try:
                return str(json.loads(f'"{body}"', strict=False))
            except ValueError:
                raise _malformed("a string has a bad escape") from None
        return body if self._key == "answer" else ""

    def _read_punctuation(self, token: str) -> str:
        self._source.append(token)
        answering = self._key == "answer"
        self._depth += (token == "{") - (token == "}")
        if token == '"':
            self._in_string = not self._in_string
            self._string = "" if self._in_string else self._string
        elif self._depth == 0:
            self.value = read_json("".join(self._source))
            return ""
        elif self._depth == 1 and not answering and token in ":,":
            self._key = self._string if token == ":" else ""
        return token if answering else ""


def _malformed(cause: str) -> OutputError:
    return OutputError(f"The model's reply is malformed: {cause}.", problems=[Problem("", cause)])
