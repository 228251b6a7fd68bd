from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagelm.ui._base.html import join, tag
from pagelm.ui._chat import markdown
from pagelm.ui._chat.markdown import GrowingMarkdown, render

BLOCKS = [
    "# Title",
    "Some *text* with `code`.",
    "two\nlines",
    "Underlined\n---",
    "- a\n- b\n  - nested",
    "1. one\n\n2. two",
    "```py\nx = 1\n\ny = 2\n```",
    "    indented\n\n    code",
    "> quoted\nlazily",
    "| a | b |\n|---|--:|\n| 1 | 2 |",
    "See [this][ref].",
    "[ref]: https://example.org",
    "***",
]


def elements(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.append((name, dict(attributes)))
    parser.feed(markup)
    return found


def streamed(text, size):
    growing = GrowingMarkdown()
    for end in range(size, len(text), size):
        growing.advance(text[:end])
    return growing.finish(text)


@given(
    st.lists(st.sampled_from(BLOCKS), max_size=6),
    st.sampled_from(["\n", "\n\n"]),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 12),
)
def test_a_streamed_text_ends_up_as_the_whole_would(blocks, gap, newline, size):
    text = gap.join(blocks).replace("\n", newline)
    assert streamed(text, size) == render(text)


@pytest.mark.parametrize(
    ("head", "unit"),
    [
        ("", "A **paragraph**.\n\n"),
        ("", "One paragraph **with bold words** and `some code in it`. "),
        ("", "Lines of *one* paragraph.\n"),
        ("", "- item **{}**\n"),
        ("", "- a loose item\n\n"),
        ("", "{}. item\n   - nested\n"),
        ("", "1. item\n"),
        ("| a | b |\n|---|--:|\n", "| *row* | {} |\n"),
        ("", "这是**很长的**一段话，没有空格。"),
        ("```py\n", "x = {} < 2\n\n"),
        ("> ", "One paragraph **with bold words** in a quote. "),
        ("", "> Lines of *one* quoted paragraph.\n"),
        ("", "> A quoted **paragraph**.\n>\n"),
        ("", "> > {}. quoted twice\n"),
        ("> ~~~\n", "> quoted code {}\n"),
    ],
)
def test_a_long_answer_comes_out_whole_though_only_its_end_is_parsed(head, unit, monkeypatch):
    text = "Before\n\n" + head + "".join(map(unit.format, range(1, 250))) + "\n\nAfter"
    whole, parsed, parse = render(text), [], markdown._parser.parse
    monkeypatch.setattr(
        markdown._parser, "parse", lambda t, *env: parsed.append(len(t)) or parse(t, *env)
    )
    assert streamed(text, 147) == whole
    assert max(parsed) < 2 * markdown.LONG_BLOCK


@pytest.mark.parametrize(
    ("head", "unit"),
    [("- Top\n", "  - nested {}\n"), ("1. Run\n   ```\n", "   x = {}\n"), ("- ", "Word {} and ")],
)
def test_a_long_list_item_is_parsed_whole_only_once_it_is_finished(head, unit):
    text = head + "".join(map(unit.format, range(1000)))
    growing = GrowingMarkdown()
    drawn = [growing.advance(text[:end]) for end in range(0, len(text) + 147, 147)]
    assert max(len(rest) for _, rest in drawn) < 4 * markdown.LONG_BLOCK
    shown = "".join(finished for finished, _ in drawn) + drawn[-1][1]
    assert shown.count("<li>") == render(text).count("<li>")
    assert growing.finish(text) == render(text)


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src=x onerror="alert(1)">',
        "![logo](https://example.org/a.png)",
        "![<b>](https://example.org/a.png)",
        "[click](javascript:alert(1))",
        "[click]( JaVaScRiPt&#58;alert(1))",
        "[click](data:text/html,x)",
        "[click](//example.org)",
        "<javascript:alert(1)>",
        '```"><script>\nx\n```',
    ],
)
def test_nothing_runs_or_loads(text):
    assert {name for name, _ in elements(render(text))} <= {"p", "em", "pre", "code"}


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        *[(same, same) for same in ["2*3*4", "a*b + c*d", "x**2 + 2**n + y**2", "(1+2)*3*(4+5)"]],
        ("2*π*r in __init__.py is __bold__.", "2*π*r in __init__.py is <b>bold</b>."),
        ("**2*3*4** is *24*, un**believ**ably", "<b>2*3*4</b> is <em>24</em>, un<b>believ</b>ably"),
        ("*So 2*3 is 6*, the **1**st", "<em>So 2*3 is 6</em>, the <b>1</b>st"),
        (
            "**注意：**这是**「重点」**和**“引文”**吧",
            "<b>注意：</b>这是<b>「重点」</b>和<b>“引文”</b>吧",
        ),
        ("**好。**OK，**二**、**三**", "<b>好。</b>OK，<b>二</b>、<b>三</b>"),
        ("**강조(A)**는 ~~旧。~~新", "<b>강조(A)</b>는 <s>旧。</s>新"),
        ("a<br>b<BR />c `<br>` <br x>", "a<br>\nb<br>\nc <code>&lt;br&gt;</code> &lt;br x&gt;"),
    ],
)
def test_marks_mean_what_a_model_means_by_them(text, markup):
    markup = markup.replace("b>", "strong>")
    assert render(text) == f"<p>{markup}</p>\n"
    assert f"<td>{markup}</td>" in render(f"| a |\n|---|\n| {text} |")


@pytest.mark.parametrize(
    ("head", "unit"),
    [
        ("[", '{{"id":{},"tags":["a_b"]}},'),
        ("[\n", '  {{\n    "id": {}\n  }},\n'),
        ("```json\n", '{{"id":{}}},'),
        ("", "    indented code {}\n"),
        ("# ", "word {} "),
        ("- ", "QUJD{}RUZH"),
        ("**", "never closed {} "),
        ("| a |\n|---|\n| ", "cell {} "),
    ],
)
def test_a_block_with_no_place_to_cut_is_not_parsed_again_and_again(head, unit):
    text = head + "".join(map(unit.format, range(1000, 1700)))
    growing, shown = GrowingMarkdown(), ""
    for end in range(0, len(text) + 147, 147):
        finished, rest = growing.advance(text[:end])
        shown += finished
        assert len(growing._open) < 4 * markdown.LONG_BLOCK
    assert "1699" in shown + rest
    assert growing.finish(text) == render(text)


def test_a_link_opens_apart_and_a_table_needs_no_inline_style():
    found = elements(render("[a](https://example.org)\n\n| n |\n|--:|\n| 1 |"))
    link = {"href": "https://example.org", "target": "_blank", "rel": "noopener noreferrer"}
    assert ("a", link) in found
    assert ("td", {"class": "right"}) in found


@given(st.text(alphabet="<>&\"'a =/;"))
def test_text_stays_text_in_content_and_attributes(text):
    markup = join(tag("p", text, [text], title=text))
    assert elements(markup) == [("p", {"title": text})]


@pytest.mark.parametrize("unit", ["[", "![", "[a ", "[[a]"])
@pytest.mark.parametrize("end", ["", "]" * 500])
def test_brackets_that_begin_no_link_cost_no_search_each(monkeypatch, unit, end):
    looks, look = [], markdown._parser.inline.skipToken
    monkeypatch.setattr(
        markdown._parser.inline, "skipToken", lambda state: looks.append(look(state))
    )
    text = unit * 500 + end
    assert render(text) == f"<p>{text.strip()}</p>\n"
    assert len(looks) < 2 * len(text)


def test_a_links_text_may_have_brackets():
    markup = render("[[[see [1] `]`](https://example.org)")
    assert markup.startswith('<p>[[<a href="https://example.org"')
    assert "see [1] <code>]</code></a>" in markup
