"""What `extract()` tells the model."""

from dataclasses import dataclass

from .schema import Schema


@dataclass(frozen=True)
class Briefing:
    """Instructions that are read once, into the warm session."""

    system: str
    examples: tuple[tuple[str, str], ...] = ()


def briefing(schema: Schema, system: str | None) -> Briefing:
    task = f"Extract data from the user's text. Reply with JSON only:\n{schema.outline}"
    return Briefing(f"{system}\n\n{task}" if system else task)


def request(text: str, schema: Schema) -> str:
    return text
