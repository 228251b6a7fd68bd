import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelm import Text, ToolCall
from pagelm._core.prompting.decoder import Decoder, PromptedDecoder
from pagelm._core.prompting.draft import Draft
from pagelm._core.schema import REASONING_MARKS

CALL = '{"tool": "f", "arguments": {}}'
F = ToolCall("", "f", {})


def read(decoder, pieces):
    draft = Draft()
    for chunk in [*(out for piece in pieces for out in decoder.feed(piece)), *decoder.finish()]:
        draft.add(chunk)
    return draft.parts


def every_cut(text):
    return [list(text), *([text[:at], text[at:]] for at in range(len(text)))]


@pytest.mark.parametrize(("opener", "closer"), REASONING_MARKS.items())
def test_every_kind_of_reasoning_is_left_out_however_it_is_cut(opener, closer):
    for pieces in every_cut(f'\n{opener.upper()}"`{CALL}{closer}\n\nHi'):
        assert read(Decoder(), pieces) == read(PromptedDecoder(), pieces) == [Text("Hi")]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (f"<think>{CALL}", []),
        (f"<think>a</think>{CALL}<think>{CALL}</think>", [F]),
        (f"Maybe {CALL}?\n</think>\n\nNo.", [Text("No.")]),
        ("Sure. <think>\na</think>Done.", [Text("Sure. Done.")]),
        ("Sure. <think> secret </think> hi", [Text("Sure.  hi")]),
        (f"Sure!  <THINK> {CALL} </THINK>Hi", [Text("Sure!  Hi")]),
        ("Sure. <think>\nsecret", [Text("Sure. ")]),
        ("Sure.<think>secret", [Text("Sure.")]),
        (f"Sure. <think> {CALL}", [Text(f"Sure. <think> {CALL}")]),
        (f'[{{"text": "A. <think> is a tag"}}, {CALL}]', [Text("A. <think> is a tag"), F]),
        ("The template opened this. </think> Hi", [Text("Hi")]),
        ('{"text": "<think>a</think> Hi"}', [Text("Hi")]),
        (f'[{{"text": "<think>a"}}, {CALL}, {{"text": "</think>Hi"}}]', [Text("Hi")]),
        ('{"answer":"<think>a</think>"}', [Text('"<think>a</think>"')]),
        ('{"tool": "f", "arguments": {"a": "<think>"}}', [ToolCall("", "f", {"a": "<think>"})]),
    ],
)
def test_reasoning_is_neither_text_nor_a_call(text, parts):
    for pieces in every_cut(text):
        assert read(PromptedDecoder(), pieces) == parts


@pytest.mark.parametrize(
    "text",
    [
        "Models write `<think>a</think>` first.",
        "It stands between <think> and </think>.",
        "Some use a tag, e.g. <think> or <thinking>.",
        "Which tag? <think>, mostly.",
        "Done. <think> is an XML tag, which some models write before they give their answer.",
        "Done.\n<think> is an XML tag",
        "Done. </think> is an XML tag",
        'A <think>-tag, or "<think>" (<think>)',
        "标签<think>很常见",
        "```xml\n<think>a</think>\n```",
        '{"a": "\\" <think>b</think>", "c": ["</think>"]}',
        "<report>\n<analysis>Fine</analysis></report>",
        " 1 < 2 [th",
        "<thin",
    ],
)
def test_a_mark_that_is_spoken_of_stays(text):
    for pieces in every_cut(text):
        assert read(Decoder(), pieces) == [Text(text)]


@given(st.lists(st.sampled_from(["<think>", "</think>", "<thought>", "```", *'`"\\ \n:a<[.'])))
def test_the_cuts_change_nothing(pieces):
    text = "".join(pieces)
    assert read(Decoder(), text) == read(Decoder(), pieces) == read(Decoder(), [text])
