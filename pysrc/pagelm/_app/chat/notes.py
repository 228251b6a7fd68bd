"""The saved notes, beside the chat. They show what a tool did, whatever the model says it did."""

from pagelm.ui._base.html import Html, join, tag

from .chat_tools import list_notes


async def notes_markup() -> Html:
    notes = [tag("li", note["text"], value=note["id"], dir="auto") for note in await list_notes()]
    return join(tag("h2", "Notes"), tag("ol", notes) if notes else tag("p.hint", "None saved."))
