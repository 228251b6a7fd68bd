"""The rows about the real open model. With caching off, it reads the whole prompt again."""

import statistics

from bench.harness import Line

_SYSTEM = "You answer every question in one short sentence."
_COUNTRIES = ("France", "Japan", "Egypt", "Peru", "Norway", "Kenya", "Canada", "Italy")
_NAMES = ("Ana", "Ben", "Chloe", "Dev", "Elif", "Femi", "Greta", "Hugo", "Ines", "Jun")
_CONTACT = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The writer's name"},
        "company": {"type": "string", "description": "Where they work"},
        "email": {"type": "string", "description": "Their e-mail address"},
    },
    "required": ["name", "company", "email"],
}


def _compare(bench, work, most, source, **names):
    with bench.tab() as tab:
        pairs = [tab.run(source, **names) for _ in range(min(bench.repeats, 3))]
    times = map(statistics.median, zip(*pairs, strict=True))
    return Line.ratio(f"First token of {work}, open model", *times, "caching off", most)


def open_chat(bench):
    questions = [f"What is the capital of {country}?" for country in _COUNTRIES]
    source = "await last_turn(questions, system)"
    yield _compare(bench, "turn 8", 0.3, source, questions=questions, system=_SYSTEM)


def open_extract(bench):
    texts = [
        f"I am {name} from Harbour Ltd. Write to {name.lower()}@example.org." for name in _NAMES
    ]
    source = "await last_extraction(texts, schema)"
    yield _compare(bench, "the 10th extraction", 0.6, source, texts=texts, schema=_CONTACT)
