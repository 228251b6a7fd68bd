"""Approvals and questions on the default model. docs/accuracy.md scores more of each."""

import pytest

from accuracy.conversation_cases import NOTES

pytestmark = pytest.mark.slow

AFTER_THREE_TURNS = """
def turn(number, asked, name, arguments, result, answer):
    return [
        pagelm.Message("user", [pagelm.Text(asked)]),
        pagelm.Message("assistant", [pagelm.ToolCall(f"c{number}", name, arguments)]),
        pagelm.Message("tool", [pagelm.ToolResult(f"c{number}", name, result)]),
        pagelm.Message("assistant", [pagelm.Text(answer)]),
    ]

history = []
for number, text in enumerate(["call the dentist", "buy milk", "water the plants"], 1):
    saved = f"Saved as note {number}.", "Your note has been saved."
    history += turn(number, f"Save a note: {text}", "add_note", {"text": text}, *saved)
chat = await model.conversation(system="Be brief.", tools=tools, messages=history)
await chat.prompt("Delete the dentist note")
chat.close()
[(call.name, call.arguments) for call in chat.pending]
"""
ASK = """
import pagelm
garden = "The tenant keeps the garden tidy, and cuts the hedge twice a year.\\n\\n" * 300
terms = "The deposit is 1,800 euros. The lease ends on 31 May 2027. No dogs may be kept."
lease = pagelm.Document(garden + terms, page_starts=(0, len(garden)))
answer = await model.ask(question, lease)
answer.text, [citation.page for citation in answer.citations[:1]]
"""


def test_a_deletion_reaches_its_approval_after_three_turns_with_tools(default_tab):
    pending = default_tab.run(f"import pagelm\n{NOTES['tools']}{AFTER_THREE_TURNS}")
    assert pending == [["delete_note", {"note_id": 1}]]


def test_a_question_is_answered_from_its_page_or_declined(default_tab):
    text, pages = default_tab.run(ASK, question="When does the lease end?")
    assert ("May" in text, "2027" in text, pages) == (True, True, [2])
    assert default_tab.run(ASK, question="Who won the World Cup in 1998?") == [None, []]
