"""The converted models' arithmetic, against what Transformers computes in 32 bits."""

import json
import statistics

import pytest

from browsers import report
from pagelm._site.cache import cache_dir
from pagelm._site.models import DEFAULT_MODEL, resolve
from record_logits import FIXTURE

RECORDED = json.loads(FIXTURE.read_bytes())
SLOW = pytest.mark.slow

RUN = """async ({ messages, best }) => {
  const from = (path) => import(`./${path}`);
  const [{ readBundle }, { loadRuntime }, { Memories }, { Network }, { Vocabulary }] =
    await Promise.all(["shared/bundle", "shared/runtime",
      ...["memory", "network", "vocabulary"].map((name) => `language/onnx/${name}`),
    ].map((name) => from(`models/${name}.js`)));
  const members = await readBundle(document.querySelector("input").files[0]);
  const json = async (name) => JSON.parse(await members.get(name).text());
  const libraries = { ...await from("onnx/tokenizers.js"), ...await from("onnx/jinja.js") };
  const files = [await json("tokenizer.json"), await json("tokenizer_config.json")];
  const tokens = new Vocabulary(libraries, ...files).encodeChat({ messages }, { open: true });
  const settings = await json("pagelm-model.json");
  const network = await Network.load(await loadRuntime(1), settings, members);
  const read = (memory, rows) => network.read(memory, rows, () => {});
  const rows = tokens.map((token, position) => ({ token, position, branch: 0 }));
  const [head, tail] = [rows.slice(0, -best.length), rows.slice(-best.length)];

  // The beginning is read by one family, and the rest by another, beside a branch of noise.
  const memories = new Memories(settings);
  await read(memories.recall("first", tokens), head);
  const memory = memories.recall("second", tokens);
  const reused = memory.rows.length;
  const noise = tail.slice(0, 3).map(({ position }) => ({ token: 999, position, branch: 1 }));
  const wanted = tail.map((row) => ({ ...row, branch: 2, wanted: true }));
  const states = await read(memory, [...noise, ...wanted.slice(0, 8)]);
  memory.keep(({ branch }) => branch !== 1);
  states.push(...(await read(memory, wanted.slice(8))));
  const logits = await network.logits(states);
  return { tokens, reused, logits: best.map((row, at) => row.map((token) => logits[at][token])) };
}"""


@pytest.mark.parametrize(
    "name",
    [each if each == DEFAULT_MODEL else pytest.param(each, marks=SLOW) for each in RECORDED],
)
def test_tokens_and_logits_are_those_of_transformers(open_page, name):
    expected, page = RECORDED[name], open_page(boot=False).page
    page.evaluate("document.body.innerHTML = '<input type=file>'")
    page.set_input_files("input", resolve(name, cache_dir() / "models").prepare(report))
    found = page.evaluate(RUN, expected)
    assert found["tokens"] == expected["tokens"]
    assert found["reused"] == len(expected["tokens"]) - len(expected["best"])
    # Only the differences between a position's logits matter.
    errors = [
        abs((ours - row[0]) - (theirs - reference[0]))
        for row, reference in zip(found["logits"], expected["logits"], strict=True)
        for ours, theirs in zip(row[1:], reference[1:], strict=True)
    ]
    # Rounding to 8 bits costs the default model about 0.18 on average, and 1.0 at most.
    assert statistics.mean(errors) < 0.25
    assert max(errors) < 1.5
