from dataclasses import dataclass

from pagelm import ToolResult

PNG = b"\x89PNG\r\n\x1a\n pixels"
WAV = b"RIFF\0\0\0\0WAVE samples"


@dataclass
class Bill:
    total: float


async def events_of(stream):
    async with stream:
        return [event async for event in stream]


def only(kind, events):
    return [event for event in events if isinstance(event, kind)]


def results(messages):
    return [part for message in messages for part in message.parts if isinstance(part, ToolResult)]


def texts(messages):
    return [message.text for message in messages]


def weather(city: str) -> str:
    """The weather in a city."""
    return f"rain in {city}"
