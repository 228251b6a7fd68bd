"""What `extract()` tells the model. docs/choosing.md gives the reasons for the wording."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pagelm._core.schema import Schema, field_list

from .forms import Form
from .profiles import ModelProfile
from .request import TurnRequest
from .worked_examples import WorkedExample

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

# A longer schema is shown as its outline, which has a limit.
_MOST_SCHEMA_CHARACTERS = 3000


@dataclass(frozen=True)
class ExtractionPrompt:
    """`system` and `examples` are read once, into the warm session; `wording` dresses each text."""

    system: str
    examples: tuple[tuple[str, str], ...] = ()
    wording: Callable[[str], str] = str


def extraction_prompt(
    request: TurnRequest, profile: ModelProfile, form: Form | None
) -> ExtractionPrompt:
    schema, system, examples = request.schema, request.system, request.examples
    assert schema
    if form and profile.choosing:
        shown = _last_that_fit(examples, profile.choosing.example_characters)
        pairs = tuple((each.text, _json(form.spelled(each))) for each in shown)
        # Told to copy, and shown the labels a second time, it leans to one of them.
        task = "Reply with JSON." if request.classifying else f"{_TASK}\n{_shown(schema)}"
        return ExtractionPrompt(_joined(system, task), pairs)
    if not profile.imitates:
        task = f"{_TASK} Reply with JSON only:\n{schema.outline}"
        pairs = tuple((each.text, _json(each.value)) for each in examples)
        return ExtractionPrompt(_joined(system, task), pairs)

    # Names alone: shown types it copies them as values, and shown choices it takes the first.
    fields = field_list(schema) or schema.outline

    def wording(text: str) -> str:
        return f"Text: {text}\n\nFields: {fields}"

    ours = _EXAMPLES + _LIST_EXAMPLES if fields.startswith("[") else _EXAMPLES
    pairs = tuple((wording(each.text), _json(each.value)) for each in examples)
    return ExtractionPrompt(_joined(_TASK, system), pairs or ours, wording)


def _last_that_fit(examples: Sequence[WorkedExample], room: int) -> Sequence[WorkedExample]:
    """The others still guide the form, which takes no room in the window."""
    shown = []
    for example in reversed(examples):
        if (size := len(example.text) + len(_json(example.value))) <= room:
            shown.append(example)
            room -= size
    return shown[::-1]


def _shown(schema: Schema) -> str:
    # Told the format, the model converts a date itself, and often wrongly.
    text = _json(schema.json_schema).replace(', "format": "date"', "")
    return (
        f"<schema>\n{text}\n</schema>" if len(text) <= _MOST_SCHEMA_CHARACTERS else schema.outline
    )


def _joined(*sections: str) -> str:
    return "\n\n".join(filter(None, sections))


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
