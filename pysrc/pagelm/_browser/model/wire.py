"""Specs and messages in the Prompt API's own terms. They cross to JavaScript as JSON text."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from pagelm._core.history.messages import Message, Part, Text, ToolCall, ToolResult, modality, said
from pagelm._core.prompting.dialects import result_text
from pagelm._core.prompting.fingerprint import SessionSpec


def options(spec: SessionSpec) -> str:
    """For `availability()` and `create()` alike, or the one says nothing about the other."""
    if spec.stateless:
        return json.dumps(spec.options)
    text = {"type": "text", "languages": spec.languages}
    inputs = [text, *({"type": kind} for kind in sorted(spec.modalities))]
    outputs, declared = [text], {}
    if spec.native_tools:
        # Without "tool-call" among the inputs, a history that holds calls cannot be replayed.
        inputs += [{"type": "tool-response"}, {"type": "tool-call"}]
        outputs += [{"type": "tool-call"}]
        declared = {"tools": _without_nulls(list(spec.tools))}
    expected = {"expectedInputs": inputs, "expectedOutputs": outputs}
    return json.dumps({**spec.options, **expected, **declared})


def initial_prompts(spec: SessionSpec, history: Sequence[Message]) -> tuple[str, Any]:
    examples = [
        message
        for question, answer in spec.examples
        for message in (said("user", question), said("assistant", answer))
    ]
    return prompts([*examples, *history], {}, system=spec.system)


def prompts(
    messages: Sequence[Message], call_ids: Mapping[str, str], system: str = ""
) -> tuple[str, Any]:
    """The messages, and the bytes of their attachments. `call_ids` has the browser's own ids."""
    attachments: list[bytes] = []
    written: list[Any] = [{"role": "system", "content": system}] if system else []
    for message in messages:
        content: Any = [_content(part, call_ids, attachments) for part in message.parts]
        if len(content) == 1 and content[0]["type"] == "text":
            content = content[0]["value"]
        role = "assistant" if message.role == "assistant" else "user"
        written.append({"role": role, "content": content})
    if not attachments:
        return json.dumps(written), None
    from pyodide.ffi import to_js

    return json.dumps(written), to_js(attachments)


def _content(part: Part, call_ids: Mapping[str, str], attachments: list[bytes]) -> dict[str, Any]:
    match part:
        case Text(text):
            return {"type": "text", "value": text}
        case ToolCall(call_id, name, arguments):
            fields = _without_nulls(arguments) if isinstance(arguments, dict) else {}
            call = {"callID": call_id, "name": name, "arguments": fields}
            return {"type": "tool-call", "value": call}
        case ToolResult(call_id, name, _, error):
            success = {"result": [{"type": "text", "value": result_text(part)}]}
            outcome = success if error is None else {"errorMessage": error}
            response = {"callID": call_ids.get(call_id, call_id), "name": name, **outcome}
            return {"type": "tool-response", "value": response}
    attachments.append(part.data)
    source = {"index": len(attachments) - 1, "type": part.media_type}
    return {"type": modality(part), "value": source}


def _without_nulls(value: Any) -> Any:
    """Chromium refuses a null anywhere in a tool's schema or in a replayed call's arguments."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value
