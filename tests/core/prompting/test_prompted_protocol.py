import contextlib
import json
from dataclasses import dataclass

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from llguidance import LLMatcher

from pagelm import Message, OutputError, Schema, Text, ToolCall, tool
from pagelm._core.prompting.decoder import ECHO_HEADER, PromptedDecoder
from pagelm._core.prompting.dialects import PromptedDialect, as_prompted_part
from pagelm._core.prompting.draft import Draft

AWKWARD = st.text(st.sampled_from('ab "\\/{}[]:,`\n😀é\u2028'), min_size=1, max_size=12)
CALLS = st.builds(
    ToolCall,
    st.just(""),
    AWKWARD,
    st.dictionaries(st.sampled_from(["text", "tool", "answer"]) | AWKWARD, AWKWARD | st.just({})),
)
CALL = ToolCall("", "f", {"a": 1})
CALL_JSON = '{"tool": "f", "arguments": {"a": 1}}'


def decode(text, size):
    decoder, draft = PromptedDecoder(), Draft()
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    chunks = [chunk for piece in pieces for chunk in decoder.feed(piece)] + decoder.finish()
    shown = "".join(map(draft.add, chunks))
    assert shown == Message("assistant", draft.parts).text
    return draft.parts


@given(st.lists(st.builds(Text, AWKWARD) | CALLS, min_size=1), st.integers(1, 9), st.booleans())
@example([Text(" ")], 1, False)
def test_any_reply_is_read_back_however_it_is_cut(parts, size, pretty):
    layout = {"indent": 1, "ensure_ascii": True} if pretty else {"ensure_ascii": False}
    said = Message("assistant", parts)
    read = Message(
        "assistant", decode(json.dumps(list(map(as_prompted_part, parts)), **layout), size)
    )
    assert (read.text, read.calls) == (said.text, said.calls)


@given(
    st.lists(st.sampled_from(['{"text":', '{"answer":', CALL_JSON, *'[]{}",\\u `x'])),
    st.integers(1, 5),
)
def test_nonsense_is_text_or_an_output_error(pieces, size):
    with contextlib.suppress(OutputError):
        assert all(isinstance(part, Text | ToolCall) for part in decode("".join(pieces), size))


@pytest.mark.parametrize("key", ["parameters", "args", "input"])
def test_arguments_under_another_name_are_not_dropped(key):
    assert list(decode(CALL_JSON.replace("arguments", key), 3)) == [CALL]


def test_text_is_passed_on_as_it_comes():
    decoder = PromptedDecoder()
    fed = ['[{"te', 'xt": "Hel', "lo\\", 'n"}, {"tool": "f", "argu', 'ments": {"a": 1}}', "]"]
    assert list(map(decoder.feed, fed)) == [[], ["Hel"], ["lo"], ["\n"], [CALL], []]


@pytest.mark.parametrize("size", [1, 3, 1000])
@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (CALL_JSON, [CALL]),
        ('{"arguments": {"a": 1}, "tool": "f"}', [CALL]),
        ('[{"tool": "f"}]', [ToolCall("", "f", {})]),
        (
            f"Let me see.\n```json\n[{CALL_JSON}]\n```\nThere.",
            [Text("Let me see.\n"), CALL, Text("There.")],
        ),
        ('{"answer": {"text": "}", "b": [1]}}', [Text(' {"text": "}", "b": [1]}')]),
        ('{"answer":7}', [Text("7")]),
    ],
)
def test_a_model_that_is_not_constrained_is_still_understood(text, parts, size):
    assert decode(text, size) == parts


@pytest.mark.parametrize("size", [1, 1000])
@pytest.mark.parametrize(
    "prose",
    ["[1] is a note", "Use `x` or {", '```json\n{"total": 1}\n```', f"{ECHO_HEADER}: {CALL_JSON}"],
)
def test_prose_stays_as_it_is(prose, size):
    assert decode(prose, size) == [Text(prose)]


@pytest.mark.parametrize(
    "text",
    [
        '[{"te',
        '[{"text": "cut',
        '[{"text": "a"}',
        '[{"text": "a"}, 3]',
        '[{"text": "\\q"}]',
        '{"tool": 3}',
        '{"tool": "f", "arguments": {"a": NaN}}',
    ],
)
def test_a_broken_reply_is_refused(text):
    with pytest.raises(OutputError):
        decode(text, 2)


@dataclass
class Folder:
    folders: list["Folder"]


@dataclass
class Thread:
    text: str
    reply: "Thread | None"


@pytest.mark.parametrize("answer_only", [False, True])
def test_recursive_tools_and_answers_share_one_constraint(answer_only):
    def save(folder: Folder):
        """Save."""

    def post(thread: Thread):
        """Post."""

    dialect = PromptedDialect([tool(save), tool(post)])
    constraint = dialect.constraint(Schema(Thread), answer_only=answer_only)
    assert LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(constraint)) == ""
    allows = Schema(constraint).is_valid
    thread = {"text": "a", "reply": {"text": "b", "reply": None}}
    assert allows({"answer": thread})
    assert allows([{"tool": "post", "arguments": {"thread": thread}}]) != answer_only
    assert not allows([{"tool": "save", "arguments": {"folder": {"folders": [thread]}}}])
