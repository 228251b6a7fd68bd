"""A proofread text, with what changed in it."""

from pagelm import Reply
from pagelm.ui._base.html import Html, join, notice, plural, tag


def with_changes_marked(text: str, reply: Reply) -> Html:
    marks = [(span, tag("mark.doubtful", text[slice(*span)])) for span in reply.unused]
    for change in reply.changes:
        sides = (("del", text[slice(*change.span)]), ("ins", change.replacement))
        marks.append((change.span, join(tag(name, side) for name, side in sides if side)))
    pieces: list[object] = []
    position = 0
    for span, mark in sorted(marks, key=lambda each: each[0]):
        pieces += [text[position : span.start], mark]
        position = span.end
    return join(*pieces, text[position:])


def proofreading_note(reply: Reply) -> Html:
    made = plural(len(reply.changes), "correction") if reply.changes else "No corrections"
    if not reply.unused:
        return tag("p.hint", f"{made}.")
    left = plural(len(reply.unused), "marked line")
    return notice(f"{made}. The model did not check {left}.", tone="warn")
