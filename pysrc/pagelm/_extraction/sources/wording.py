"""What each kind of model is told before it reads a text."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from pagelm._core.prompting.profiles import ModelProfile
from pagelm._core.prompting.request import Briefing
from pagelm._core.schema import Schema, field_list
from pagelm._core.schema.validation.string_formats import TIME_PATTERNS

from ..examples import WorkedExample

_TASK = (
    "Extract data from the text as JSON. Copy values exactly. "
    "Use null for what the text does not state."
)

# Between them these show a list, both booleans, nulls, an address to copy, a number with a comma
# in it and a choice that the text only implies. They come before anything that depends on the
# schema, so that the open model reads them once for all schemas.
_EXAMPLES = (
    (
        "Text: Hi, my puppy, a beagle, needs an operation. I have no insurance, so I will pay the "
        "$1,150.20 myself. Thanks, Ana Ruiz (a.ruiz81@ferry.example)\n\nFields: {name, "
        "email or null, animal, fee or null, insured, age or null, breed}",
        '{"name": "Ana Ruiz", "email": "a.ruiz81@ferry.example", "animal": "dog", '
        '"fee": 1150.20, "insured": false, "age": null, "breed": "beagle"}',
    ),
    (
        "Text: Elm Nursery sold two rakes and a spade to Bo Kim, 3 items in all. They arrived "
        "today.\n\nFields: {buyer, seller, items [{name, count}], delivered, gift, "
        "address or null}",
        '{"buyer": "Bo Kim", "seller": "Elm Nursery", "items": [{"name": "rakes", "count": 2}, '
        '{"name": "spade", "count": 1}], "delivered": true, "gift": false, "address": null}',
    ),
)

# Having seen only objects, it would close a list after one record.
_LIST_EXAMPLES = (
    (
        "Text: Lost property, week 12. Eva left a scarf. It rained. Raul left his keys, and Wen "
        "left a red umbrella. Tim left a phone.\n\nFields: [{person, thing}]",
        '[{"person": "Eva", "thing": "scarf"}, {"person": "Raul", "thing": "keys"}, '
        '{"person": "Wen", "thing": "red umbrella"}, {"person": "Tim", "thing": "phone"}]',
    ),
)

_FORMS = [
    *(("format", name) for name in ("date", "time", "date-time")),
    *(("pattern", pattern) for pattern in TIME_PATTERNS),
]
# A longer schema is shown as its outline, which has a limit.
_MOST_SCHEMA_CHARACTERS = 3000


def for_prompt(
    schema: Schema, system: str, examples: Sequence[WorkedExample], profile: ModelProfile
) -> tuple[Briefing, Callable[[str], str]]:
    """The briefing, and what dresses each text."""
    origin = [system, schema.json_schema, [(each.text, each.value) for each in examples]]
    if not profile.imitates:
        task = f"{_TASK} Reply with JSON only:\n{schema.outline}"
        pairs = tuple((each.text, _json(each.value)) for each in examples)
        return Briefing(_joined(system, task), pairs, origin), str

    # Names alone: shown types it copies them as values, and shown choices it takes the first.
    fields = field_list(schema) or schema.outline

    def wording(text: str) -> str:
        return f"Text: {text}\n\nFields: {fields}"

    ours = _EXAMPLES + _LIST_EXAMPLES if fields.startswith("[") else _EXAMPLES
    pairs = tuple((wording(each.text), _json(each.value)) for each in examples)
    return Briefing(_joined(_TASK, system), pairs or ours, origin), wording


def for_decoder(
    schema: Schema, system: str, examples: Sequence[WorkedExample], task: str | None
) -> Briefing:
    """`task` takes the place of the usual one, and of the schema."""
    if task is None:
        text = _json(_without_leads(schema.json_schema))
        is_short = len(text) <= _MOST_SCHEMA_CHARACTERS
        task = f"{_TASK}\n" + (f"<schema>\n{text}\n</schema>" if is_short else field_list(schema))
    return Briefing(_joined(system, task), tuple((e.text, _json(e.value)) for e in examples))


def _without_leads(node: Any) -> Any:
    """Told a date's format it converts it, often wrongly. Shown choices, it takes the first."""
    if isinstance(node, list):
        return [_without_leads(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: _without_leads(each)
        for key, each in node.items()
        if (key, each) not in _FORMS and not (key == "enum" and isinstance(each, list))
    }


def _joined(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
