"""Check validation and constraints against a corpus of schemas.

    python tests/check_schemas.py CORPUS.jsonl

Each line of the corpus is {"name", "schema", "tests": [{"valid", "data"}]}, as in MaskBench.
"""

import argparse
import collections
import json
import sys
from pathlib import Path

import jsonschema
import llguidance

sys.path.insert(0, str(Path(__file__).parent.parent / "pysrc"))

from pagelm._core.errors import SchemaError
from pagelm._core.schema import Schema

MIN_AGREEMENT = 0.995


class Bytes:
    """A vocabulary in which each byte is a token."""

    eos_token_id = 256
    bos_token_id = None
    special_token_ids = (256,)
    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")

    def __call__(self, text):
        return list(text if isinstance(text, bytes) else text.encode())


TOKENIZER = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))


class Engine:
    """A constraint as llguidance, the engine in Chrome, enforces it."""

    def __init__(self, constraint):
        grammar = json.dumps({"grammars": [{"json_schema": constraint}]})
        self.refusal = llguidance.LLMatcher.validate_grammar(grammar)
        self._matcher = llguidance.LLMatcher(TOKENIZER, grammar, log_level=0)

    def can_write_text(self, text):
        matcher = self._matcher.deep_copy()
        return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()

    def can_write(self, value):
        return self.can_write_text(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def check(case, counts):
    try:
        schema = Schema(case["schema"])
    except SchemaError as error:
        yield "refused schemas", error
        return
    engine = Engine(schema.constraint)
    if engine.refusal:
        yield "refused constraints", engine.refusal
    relaxed = jsonschema.Draft202012Validator(schema.constraint)
    for test in case["tests"]:
        value = test["data"]
        counts["valid instances" if test["valid"] else "invalid instances"] += 1
        if schema.is_valid(value) != test["valid"]:
            yield "disagreements", schema.problems(value) or "accepted"
        if not test["valid"]:
            counts["invalid instances that llguidance cannot write"] += not engine.can_write(value)
        elif not relaxed.is_valid(value):
            yield "excluded answers", json.dumps(value)
        elif not engine.can_write(value):
            yield "valid instances that llguidance spells otherwise", json.dumps(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    counts = collections.Counter()
    with parser.parse_args().corpus.open(encoding="utf-8") as lines:
        for case in map(json.loads, lines):
            counts["schemas"] += 1
            for kind, detail in check(case, counts):
                counts[kind] += 1
                print(f"{case['name']}: {kind}: {str(detail)[:200]}")
    faults = ("refused schemas", "refused constraints", "excluded answers")
    agreement = 1 - counts["disagreements"] / (
        counts["valid instances"] + counts["invalid instances"]
    )
    for kind in dict.fromkeys([*counts, *faults]):
        print(f"{counts[kind]:6} {kind}")
    print(f"is_valid agrees with {agreement:.2%} of the marks")
    return any(counts[kind] for kind in faults) or agreement < MIN_AGREEMENT


if __name__ == "__main__":
    sys.exit(main())
