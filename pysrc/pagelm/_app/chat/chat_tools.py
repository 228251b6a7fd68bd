"""The tools of the Chat view. Descriptions are short, because a small model reads slowly."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from pagelm import ToolCall, tool
from pagelm._app.saved_state import NOTES, database, stamped, unstamped

from .arithmetic import calculate

_KEY = "all"


def _notebook(stored: str | None) -> dict[str, Any]:
    return {"last_id": 0, "notes": []} if stored is None else unstamped(stored, "the notes")


async def _change_notebook(change: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """Change the notes in one transaction, so that two tabs cannot undo each other."""
    notebook: dict[str, Any] = {}

    def apply(stored: str | None) -> str:
        notebook.update(_notebook(stored))
        change(notebook)
        return stamped(notebook)

    await database().update(NOTES, _KEY, apply)
    return notebook


async def add_note(text: str) -> str:
    """Save a note."""

    def add(notebook: dict[str, Any]) -> None:
        notebook["last_id"] += 1
        notebook["notes"].append({"id": notebook["last_id"], "text": text})

    return f"Saved as note {(await _change_notebook(add))['last_id']}."


@tool(idempotent=True)
async def list_notes() -> list[dict[str, Any]]:
    """List the saved notes."""
    return list(_notebook(await database().get(NOTES, _KEY))["notes"])


@tool(requires_approval=True)
async def delete_note(note_id: int) -> str:
    """Delete a note."""
    if all(note["id"] != note_id for note in await list_notes()):
        raise ValueError(f"There is no note {note_id}.")

    def delete(notebook: dict[str, Any]) -> None:
        notebook["notes"] = [note for note in notebook["notes"] if note["id"] != note_id]

    await _change_notebook(delete)
    return f"Deleted note {note_id}."


@tool(idempotent=True)
def current_date() -> str:
    """Get today's date and the time."""
    return datetime.now().strftime("%A %d %B %Y, %H:%M")


async def preview(call: ToolCall) -> str | None:
    """What the visitor needs to know to approve `call`."""
    if call.name != delete_note.name:
        return None
    wanted = call.arguments.get("note_id") if isinstance(call.arguments, dict) else None
    texts = (
        f"The note says: {note['text']}" for note in await list_notes() if note["id"] == wanted
    )
    return next(texts, "There is no such note.")


TOOLS: list[Callable[..., Any]] = [
    add_note,
    list_notes,
    delete_note,
    current_date,
    tool(calculate, idempotent=True),
]
