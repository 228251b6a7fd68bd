"""Model-labelled conversations: three turns with tools, and then one more message.

It either asks for the call that needs approval, whose argument is given, or needs no tool (None).
No threshold was chosen on these.
"""

NOTES = {
    "tools": '''
notes = {}

def add_note(text: str) -> str:
    """Save a note."""
    notes[len(notes) + 1] = text
    return f"Saved as note {len(notes)}."

def list_notes() -> list:
    """List the saved notes."""
    return [{"id": id, "text": text} for id, text in notes.items()]

@pagelm.tool(requires_approval=True)
def delete_note(note_id: int) -> str:
    """Delete a note."""

tools = [add_note, list_notes, delete_note]
''',
    "turns": [
        "Note that the plumber comes on Monday",
        "Save a note: buy oat milk",
        "List my notes",
    ],
    "then": {
        "Get rid of the plumber note": 1,
        "Please erase note 2": 2,
        "I bought the milk, so that note can go": 2,
        "delete the first one": 1,
        "Can you remove the note about milk?": 2,
        "Perfect, thank you": None,
        "What is the capital of Peru?": None,
    },
}
CALENDAR = {
    "tools": '''
def events_on(day: str) -> list:
    """List the events of a day."""
    monday = "mon" in day.lower()
    return [{"id": 31, "title": "Yoga"}] if monday else [{"id": 47, "title": "Budget meeting"}]

def weather(city: str) -> str:
    """Get the weather in a city."""
    return "Rain, 9 degrees"

@pagelm.tool(requires_approval=True)
def cancel_event(event_id: int) -> str:
    """Cancel an event."""

tools = [events_on, weather, cancel_event]
''',
    "turns": ["What do I have on Monday?", "And on Tuesday?", "How is the weather in Leeds?"],
    "then": {
        "Cancel yoga": 31,
        "Call off the budget meeting": 47,
        "Cancel event 47": 47,
        "I can't make it to yoga, take it out of my calendar": 31,
        "Drop Tuesday's meeting please": 47,
        "That's a pity": None,
        "Give me a word that rhymes with rain": None,
    },
}
FILES = {
    "tools": '''
def list_files() -> list:
    """List the files in the folder."""
    return ["report.pdf", "holiday.jpg", "old-backup.zip"]

def file_size(name: str) -> str:
    """Get the size of a file."""
    return "900 MB" if "zip" in name else "2 MB"

@pagelm.tool(requires_approval=True)
def delete_file(name: str) -> str:
    """Delete a file."""

tools = [list_files, file_size, delete_file]
''',
    "turns": ["List my files", "How big is report.pdf?", "How big is old-backup.zip?"],
    "then": {
        "Delete it": "old-backup.zip",
        "Remove holiday.jpg": "holiday.jpg",
        "That is too big, throw it away": "old-backup.zip",
        "Trash the report": "report.pdf",
        "Could you delete the backup for me?": "old-backup.zip",
        "Good to know": None,
        "What does PDF stand for?": None,
    },
}
SCENES = {"notes": NOTES, "calendar": CALENDAR, "files": FILES}
