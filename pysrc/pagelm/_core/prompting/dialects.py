"""Three ways to put one history to a model: without tools, with native ones, with prompted ones."""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

from pagelm._core.history.messages import Message, Part, Text, ToolCall, ToolResult, said
from pagelm._core.schema import Schema
from pagelm._core.tools import AnyTool

from .decoder import Decoder, PromptedDecoder

# Without a bound, a small model can go on adding parts for ever.
_MAX_PARTS = 16
_MAX_EXAMPLES = 8

ANSWER_NOW = "Answer now with what you know. Do not call a tool."
PROMPTED_PROTOCOL = (
    'Reply with JSON. To speak to the user: {"text":"..."}. To call a tool: '
    '{"tool":"name","arguments":{...}}. Call a tool only when you need it.'
)
# A small model that is told this calls every tool that it has.
_SEVERAL_PARTS = "For several things at once, put them in an array."
# A small model that is not told this answers a result with another call.
_AFTER_RESULTS = "Tell me the answer in words."


class Dialect:
    """No tools. Calls and results that the history holds are told in words."""

    instructions = ""
    examples: tuple[tuple[str, str], ...] = ()

    def render(self, message: Message) -> Message:
        if not message.parts:
            return said(message.role, "…")
        if message.role == "tool":
            return said("user", "\n".join(_told(part) for part in message.parts))
        if message.calls:
            return said(message.role, "\n".join(_told(part) for part in message.parts))
        return message

    def shape_note(self, schema: Schema) -> str:
        return f"Reply with JSON only:\n{schema.outline}"

    def constraint(self, schema: Schema | None, *, answer_only: bool) -> Any:
        return schema.constraint if schema else None

    def decoder(self) -> Decoder:
        return Decoder()


class NativeDialect(Dialect):
    def render(self, message: Message) -> Message:
        return message if message.parts else super().render(message)

    def shape_note(self, schema: Schema) -> str:
        return f"When you have what you need, reply with JSON only:\n{schema.outline}"

    def constraint(self, schema: Schema | None, *, answer_only: bool) -> Any:
        # A constraint would leave the model no way to make a call.
        return schema.constraint if schema and answer_only else None


class PromptedDialect(Dialect):
    """Every reply is JSON, one part or an array of them, so that a constraint can enforce it."""

    def __init__(self, tools: Sequence[AnyTool], imitates: bool = False) -> None:
        self._tools = tools
        self._imitates = imitates
        protocol = PROMPTED_PROTOCOL if imitates else f"{PROMPTED_PROTOCOL} {_SEVERAL_PARTS}"
        self.instructions = "\n".join(["You have these tools:", *map(_described, tools), protocol])
        if imitates:
            greeting = ("Hi", _compact({"text": "Hello! How can I help?"}))
            self.examples = (greeting, *map(_example, tools[:_MAX_EXAMPLES]))

    def render(self, message: Message) -> Message:
        if message.role == "tool" and self._imitates:
            return said("user", f"{super().render(message).text}\n{_AFTER_RESULTS}")
        if message.role != "assistant" or not message.parts:
            return super().render(message)
        parts = [as_prompted_part(part) for part in message.parts]
        return said("assistant", _compact(parts if len(parts) > 1 else parts[0]))

    def shape_note(self, schema: Schema) -> str:
        return f'When you have what you need, reply {{"answer":...}} with:\n{schema.outline}'

    def constraint(self, schema: Schema | None, *, answer_only: bool) -> Any:
        definitions: dict[str, Any] = {}
        parts = [_record(text={"type": "string", "minLength": 1})]
        for index, defined in enumerate([] if answer_only else self._tools):
            arguments = _nested(defined.schema.constraint, f"tool{index}_", definitions)
            parts.append(
                _record(tool={"type": "string", "enum": [defined.name]}, arguments=arguments)
            )
        several = {
            "type": "array",
            "items": {"anyOf": parts},
            "minItems": 1,
            "maxItems": _MAX_PARTS,
        }
        replies = parts if answer_only else [*parts, several]
        if schema:
            answer = _record(answer=_nested(schema.constraint, "answer_", definitions))
            replies = [answer] if answer_only else [*replies, answer]
        reply = {"anyOf": replies} if len(replies) > 1 else replies[0]
        # Compact JSON costs fewer tokens, and leaves no room to loop on whitespace.
        compact = {"x-guidance": {"whitespace_flexible": False}}
        return {**reply, **({"$defs": definitions} if definitions else {}), **compact}

    def decoder(self) -> Decoder:
        return PromptedDecoder()


def as_prompted_part(part: Part) -> dict[str, Any]:
    if isinstance(part, ToolCall):
        return {"tool": part.name, "arguments": part.arguments}
    return {"text": _told(part)}


def result_text(result: ToolResult) -> str:
    return result.value if isinstance(result.value, str) else _compact(result.value)


def _told(part: Part) -> str:
    match part:
        case ToolCall(name=name, arguments=arguments):
            return f"(I called {name} with {_compact(arguments)}.)"
        case ToolResult(name=name, error=None, value=value):
            # Quoted, so that a result cannot pose as another result or as the user.
            return f"Result of {name}: {_compact(value)}"
        case ToolResult(name=name, error=error):
            return f"Error from {name}: {_compact(error)}"
    return part.text if isinstance(part, Text) else ""


def _described(defined: AnyTool) -> str:
    _, _, fields = defined.schema.outline.partition("\n")  # its first line says "JSON object"
    return f"- {defined.name}: {defined.description}\n{textwrap.indent(fields, '  ')}".rstrip()


def _example(defined: AnyTool) -> tuple[str, str]:
    schema: Any = defined.schema.json_schema
    # The values stand in the request too, or the model would copy them instead of the user's.
    arguments = {name: f"some {name}" for name in schema.get("required", ())}
    request = defined.description.splitlines()[0].rstrip(".")
    request += f": {', '.join(arguments.values())}" if arguments else ""
    return request, _compact({"tool": defined.name, "arguments": arguments})


def _record(**fields: Any) -> dict[str, Any]:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def _nested(constraint: Any, prefix: str, definitions: dict[str, Any]) -> Any:
    """`constraint` as a part of a larger one, to whose `definitions` its own have moved."""

    def renamed(node: Any) -> Any:
        if isinstance(node, list):
            return [renamed(item) for item in node]
        if not isinstance(node, dict):
            return node
        copy = {key: renamed(value) for key, value in node.items()}
        if isinstance(reference := node.get("$ref"), str):
            copy["$ref"] = reference.replace("#/$defs/", f"#/$defs/{prefix}", 1)
        return copy

    inner = renamed(constraint)
    definitions.update({prefix + name: value for name, value in inner.pop("$defs", {}).items()})
    return {key: value for key, value in inner.items() if key not in ("$schema", "x-guidance")}


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
