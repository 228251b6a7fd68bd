"""The real grammar and rules, given the tokens that a model would like to write."""

import json

import pytest

from pagelm._core.prompting.forms.mentions import offered_numbers

# Each wish is by far the likeliest token at its step. A closing brace is the next best.
WRITE = """async ({ schema, rule, lists, wishes }) => {
  await import("./onnx/xgrammar.js");
  const [{ Grammars }, { JsonWriter }, { Cursor, Sources }] = await Promise.all(
    ["grammar", "json-writer", "quoting"]
      .map((name) => import(`./models/language/onnx/${name}.js`)));
  globalThis.grammars ??= await Grammars.load(xgrammar);
  const bytes = [...new Set([...wishes, "}", ..."0123456789."])];
  let text = "";
  const options = { stopTokens: [], onToken: (more) => (text += more) };
  const cursor = new Cursor(new Sources({ lists }), rule);
  const writer = new JsonWriter({ bytes }, await grammars.matcher(schema), cursor, options);
  for (let step = 0; !writer.done; step++) {
    await writer.choose(bytes.map((each) => (each === wishes[step] ? 12 : Number(each === "}"))));
  }
  return text;
}"""
NUMBER = {"type": "number"}
RULE = {"among": "numbers", "leave": 0.02}
TEXT = "4 at 4,224.50, or 4,100.00, or 4.300,25, or 4 400,75, or 4'500.10, or 0,50, or 1,234,567."


@pytest.fixture
def write(open_page):
    lists = {"numbers": [(a, b, 0) for a, b, _ in offered_numbers(TEXT, whole=False)]}
    page = open_page(boot=False).page

    def write(schema, rule, wishes):
        given = {"schema": schema, "rule": rule, "lists": lists, "wishes": wishes.split("|")}
        return json.loads(page.evaluate(WRITE, given))

    return write


@pytest.mark.parametrize(
    ("wishes", "value"),
    [
        ("4|,|224|.|50", 4224.5),
        ("4|,|100", 4100),
        ("4|.|300|,|25", 4300.25),
        ("4| |400|,|75", 4400.75),
        ("4|'|500|.|10", 4500.1),
        ("0|,|50", 0.5),
        ("1|,|234|,|567", 1234567),
        ("422|4|.|5", 4224.5),
        ("4", 4),
    ],
)
def test_a_number_is_copied_with_its_marks_wherever_it_stands(write, wishes, value):
    assert write(NUMBER, RULE, f'{wishes}|,| "') == value
    pair = {"type": "array", "items": {**NUMBER, "minimum": 0}}
    assert write(pair, {"items": RULE}, f"[|{wishes}|,| |{wishes}|]") == [value, value]
    record = {"type": "object", "properties": {"n": NUMBER}, "required": ["n"]}
    assert write(record, {"fields": {"n": RULE}}, f'{{"n": |{wishes}|}}') == {"n": value}


@pytest.mark.parametrize("wishes", ["4|,|224|}", "4|,|224|.|9|}"])
def test_after_a_mark_a_number_can_neither_stop_short_nor_leave_the_text(write, wishes):
    assert write(NUMBER, RULE, wishes) == 4224.5
