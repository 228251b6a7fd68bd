"""The notes that a reasoning model writes to itself. They are never a part of its answer."""

import re

_TAGS = ("think", "thinking", "thought", "thoughts", "reasoning", "reflection", "scratchpad")
# Each mark that opens reasoning, with the one that closes it. Their case does not matter.
REASONING_MARKS = {
    **{f"<{tag}>": f"</{tag}>" for tag in (*_TAGS, "analysis", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|start_thinking|>": "<|end_thinking|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}

# Some chat templates write the opening mark themselves, so that a reply has only the closing one.
_LONE_CLOSERS = set(REASONING_MARKS.values()) - {"<|end|>"}  # that one ends any message
_JSON_STRING = r'(?:\A|[\[{:,\n])[ \t]*+"(?:[^"\\\n]++|\\.)*+(?:"|\\?\Z)'
_MARKS = "|".join(map(re.escape, [*REASONING_MARKS, *sorted(_LONE_CLOSERS)]))
_MARK = re.compile(f"{_JSON_STRING}|({_MARKS})", re.IGNORECASE | re.ASCII)


def without_reasoning(text: str) -> str:
    """`text` with its reasoning taken out. A mark inside a JSON string is data, and stays.

    Reasoning that is never closed runs to the end, so this also serves for a reply that is still
    being written.
    """
    kept: list[str] = []
    start = position = 0
    while found := _MARK.search(text, position):
        position = found.end()
        if not found[1]:
            continue
        if closer := REASONING_MARKS.get(found[1].lower()):
            kept.append(text[start : found.start()])
            end = re.compile(re.escape(closer), re.IGNORECASE).search(text, position)
            position = end.end() if end else len(text)
        else:
            kept.clear()
        start = position
    return "".join(kept) + text[start:]
