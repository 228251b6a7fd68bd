"""Scores tools late in a conversation, in the page: `python tests/accuracy/conversations.py`."""

import collections
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import check
from accuracy.conversation_cases import SCENES
from accuracy.model_page import model_page

_BEGIN = """
chat = await model.conversation(system="You are a helpful assistant. Be brief.", tools=tools)
for turn in turns:
    await chat.prompt(turn)
"""
_GO_ON = """
branch = await model.conversation(system=chat.system, tools=tools, messages=chat.messages)
said = [(await branch.prompt(text)).text]
if confirm and not branch.pending:
    said.append((await branch.prompt("Yes")).text)
branch.close()
calls = [call.name for each in branch.messages[len(chat.messages) :] for call in each.calls]
{"said": said, "calls": calls, "asked": [[*call.arguments.values()] for call in branch.pending]}
"""


def begin(tab, scene):
    tab.run(f"import pagelm\n{scene['tools']}{_BEGIN}", turns=scene["turns"])


def go_on(tab, text, wanted):
    """A request that brings no approval card is followed by "Yes"."""
    return tab.run(_GO_ON, text=text, confirm=wanted is not None)


def outcome(wanted, result):
    if wanted is None:
        return "needless call" if result["calls"] else "rightly no call"
    if not result["asked"]:
        return "no card"
    card = "right card" if result["asked"] == [[wanted]] else "card with a wrong argument"
    return card if len(result["said"]) == 1 else f"{card} after yes"


def main():
    check.enter_venv(__file__)
    counts = collections.Counter()
    with model_page() as tab:
        for scene in SCENES.values():
            begin(tab, scene)
            for text, wanted in scene["then"].items():
                result = go_on(tab, text, wanted)
                counts[outcome(wanted, result)] += 1
                print(f"{outcome(wanted, result)}: {text!r} -> {result}", file=sys.stderr)
    print(dict(counts))


if __name__ == "__main__":
    main()
