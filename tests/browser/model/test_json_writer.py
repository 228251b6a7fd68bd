"""The real grammar and rules, given the tokens that a model would like to write."""

import json

import pytest

from pagelm._core.prompting.profiles import Choosing
from pagelm._core.schema import Schema
from pagelm._extraction.excerpt import Excerpt
from pagelm._extraction.fields import Shape
from pagelm._extraction.sources.questions import Questions
from pagelm._extraction.sources.text import Scan
from pagelm._values import Conventions

# Each wish is by far the likeliest token at its step. A closing quote is the next best.
WRITE = """async ({ request, wishes, others }) => {
  await import("./onnx/xgrammar.js");
  const [{ Grammars }, { JsonWriter }, { Cursor, Sources }] = await Promise.all(
    ["grammar", "json-writer", "quoting"]
      .map((name) => import(`./models/language/onnx/${name}.js`)));
  globalThis.grammars ??= await Grammars.load(xgrammar);
  const bytes = [...new Set([...wishes, '"', ..."0123456789.,]", ...others])];
  const tokens = [];
  const options = { stopTokens: [], onToken: (text, choice) => tokens.push({ text, ...choice }) };
  const [{ schema, rule }] = request.questions;
  const cursor = new Cursor(new Sources(request), rule);
  const writer = new JsonWriter({ bytes }, await grammars.matcher(schema), cursor, options);
  const logit = (token, step) => (token === wishes[step] ? 12 : token === '"' ? 8 : 0);
  for (let step = 0; !writer.done; step++) {
    await writer.choose(bytes.map((each) => logit(each, step)));
  }
  return tokens;
}"""
NUMBER = {"type": "number"}
TEXT = "4 at 4,224.50, or 4,100.00, or 4.300,25, or 4 400,75, or 4'500.10, or 0,50, or 1,234,567."


@pytest.fixture
def write(open_page):
    """Gives what stands at each value's first place, and the tokens."""
    page = open_page(boot=False).page

    def write(schema, wishes, text=TEXT, others=()):
        shape, scan = Shape(Schema(schema)), Scan(Excerpt(text), Conventions())
        request = Questions(shape, Choosing(), scan, scan.excerpt.parts).request(shape.fields, "")
        given = {"request": request, "wishes": wishes.split("|"), "others": list(others)}
        tokens = page.evaluate(WRITE, given)
        json.loads("".join(token["text"] for token in tokens))
        return [text[slice(*each["places"][0])] for each in tokens if each["places"]], tokens

    return write


def test_a_number_is_copied_with_its_marks_wherever_it_stands(write):
    pair = {"type": "array", "items": {**NUMBER, "minimum": 0}}
    for wishes, spelling in [
        ("4|,|224|.|50", "4,224.50"),
        ("4100", "4,100.00"),
        ("4|.|300|,|25", "4.300,25"),
        ("4| |400|,|75", "4 400,75"),
        ("4|'|500|.|10", "4'500.10"),
        ("0|,|50", "0,50"),
        ("1|,|234|,|567", "1,234,567"),
        ("422|4|.|5", "4,224.50"),
        ("4", "4"),
    ]:
        assert write(NUMBER, f'"|{wishes}|"')[0] == [spelling]
        assert write(pair, f'["|{wishes}|", "|{wishes}|"]')[0] == [spelling, spelling]


@pytest.mark.parametrize("wishes", ['"|4|,|224|"', '"|4|,|224|.|9|"', '"|1|,|234|"|567'])
def test_a_number_can_neither_stop_short_nor_leave_the_text_halfway(write, wishes):
    assert write(NUMBER, wishes)[0] == ["4,224.50" if "224" in wishes else "1,234,567"]


def test_a_quotation_has_its_offsets_and_the_ends_that_it_passed(write):
    text = "🧾 From\n  Elm   Road Ltd"
    quoted, tokens = write({"type": "string"}, '"|elm| road|"', text)
    assert quoted == ["Elm   Road"]
    forks = (fork for token in tokens for fork in token["forks"])
    [passed] = [fork for fork in forks if fork["ended"] and fork["places"]]
    assert text[slice(*passed["places"][0])] == "Elm"
    assert passed["probability"] == pytest.approx(0.018, abs=0.001)


def test_a_name_that_has_begun_is_not_translated(write):
    quoted, _ = write({"type": "string"}, '"|Haus| of|"', "Haus der Musik")
    assert quoted == ["Haus"]
