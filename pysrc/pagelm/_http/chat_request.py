"""The body of a request to /chat/completions."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pagelm._core.history.messages import Image, Message, ToolResult
from pagelm._core.prompting.dialects import result_text
from pagelm._core.prompting.fingerprint import SessionSpec

from .inlining import without_references

TEMPERATURES = {
    "most-predictable": 0,
    "predictable": 0.2,
    "slightly-predictable": 0.35,
    "balanced": 0.5,
    "slightly-creative": 0.65,
    "creative": 0.8,
    "most-creative": 1,
}


def chat_request(
    spec: SessionSpec, transcript: Sequence[Message], constraint: Any
) -> dict[str, Any]:
    body = {
        "messages": _messages(spec.system, transcript),
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if spec.native_tools:
        body["tools"] = [_declared(tool) for tool in spec.tools]
    if constraint is not None:
        schema = {key: value for key, value in constraint.items() if key != "x-guidance"}
        body["response_format"] = {
            "type": "json_schema",
            "json_schema": {"name": "answer", "schema": schema},
        }
        body["temperature"] = 0  # the servers' own default is meant for prose
        if not spec.native_tools:  # llama.cpp refuses the two together
            body["logprobs"] = True
    return body | _sampling(spec.options)


def _sampling(options: Mapping[str, Any]) -> dict[str, Any]:
    found = {
        "temperature": options.get(
            "temperature", TEMPERATURES.get(options.get("samplingMode", ""))
        ),
        "top_k": options.get("topK"),
    }
    return {name: value for name, value in found.items() if value is not None}


def _declared(tool: Mapping[str, Any]) -> dict[str, Any]:
    function = {"name": tool["name"], "description": tool["description"]}
    parameters = without_references(tool["inputSchema"])
    return {"type": "function", "function": function | {"parameters": parameters}}


def _messages(system: str, transcript: Sequence[Message]) -> list[dict[str, Any]]:
    written = [{"role": "system", "content": system}] if system else []
    return written + [each for message in _alternating(transcript) for each in _written(message)]


def _alternating(transcript: Sequence[Message]) -> list[Message]:
    """Gemma's and Mistral's templates reject two user messages in a row."""
    joined: list[Message] = []
    for message in transcript:
        if joined and joined[-1].role == message.role == "user":
            joined[-1] = Message("user", [*joined[-1].parts, *message.parts])
        else:
            joined.append(message)
    return joined


def _written(message: Message) -> Iterator[dict[str, Any]]:
    if message.role == "tool":
        for part in message.parts:
            if isinstance(part, ToolResult):
                content = result_text(part) if part.error is None else f"Error: {part.error}"
                yield {"role": "tool", "tool_call_id": part.call_id, "content": content}
        if message.text:  # a note to the model, after the results
            yield {"role": "user", "content": message.text}
        return
    written: dict[str, Any] = {"role": message.role, "content": message.text}
    if images := [_image(part) for part in message.parts if isinstance(part, Image)]:
        written["content"] = [{"type": "text", "text": message.text}, *images]
    for call in message.calls:
        # The servers parse a replayed call, and fail on one whose arguments are not an object.
        arguments = call.arguments if isinstance(call.arguments, dict) else {}
        function = {"name": call.name, "arguments": json.dumps(arguments, ensure_ascii=False)}
        calls = written.setdefault("tool_calls", [])
        calls.append({"id": call.id, "type": "function", "function": function})
    yield written


def _image(image: Image) -> dict[str, Any]:
    # The servers go by the bytes, and want only some image's type here.
    url = f"data:{image.media_type or 'image/png'};base64,{base64.b64encode(image.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
