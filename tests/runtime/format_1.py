"""What `tests/fixtures/format-1` holds. Every release must read those files, so never edit them."""

from pagelm._core.history.messages import Audio, Image, Message, Text, ToolCall, ToolResult, said
from pagelm._core.history.records import (
    Answered,
    Approved,
    Asked,
    Finished,
    Prompted,
    Rewound,
    Started,
)
from pagelm._core.results import ConversationInfo

PIXEL = bytes.fromhex("47494638396101000100800000000000ffffff2c00000000010001000002024401003b")
SILENCE = bytes.fromhex(
    "524946462800000057415645666d74201000000001000100401f0000401f000001000800"
    "646174610400000080808080"
)
INFO = ConversationInfo("fixture", "Blåbær 🫐", 1798200000.0, 1798200060.5)
PENDING = ToolCall("call_4", "delete_note", {"note_id": 5})
RECORDS = [
    Prompted(
        Message(
            "user",
            [Text("Tidy these\nnotes"), Image(PIXEL, "image/gif"), Audio(SILENCE, "audio/wav")],
        )
    ),
    Answered(
        Message(
            "assistant",
            [
                Text("Looking."),
                ToolCall("call_1", "find_notes", {"query": "old", "before": None}),
                ToolCall("call_2", "delete_note", {"note_id": 3}),
                ToolCall("call_3", "delete_note", {"note_id": 4}),
            ],
        )
    ),
    Asked(("call_2", "call_3")),
    Started("call_1"),
    Finished(ToolResult("call_1", "find_notes", [{"id": 3, "score": 0.5, "tag": None}])),
    Approved("call_2"),
    Finished(ToolResult("call_3", "delete_note", error="Denied: I need that one")),
    Started("call_2"),
    Finished(ToolResult("call_2", "delete_note", "deleted")),
    Answered(said("assistant", "Note 3 is gone."), at_limit=True),
    Prompted(said("user", "How many are left?"), {"type": "integer"}),
    Answered(said("assistant", "2")),
    Prompted(said("user", "Delete note 6")),
    Rewound(6),
    Prompted(said("user", "Delete note 5")),
    Answered(Message("assistant", [PENDING])),
    Asked(("call_4",)),
]
