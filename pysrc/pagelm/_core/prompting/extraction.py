"""What `extract()` tells the model. docs/accuracy.md has the measurements behind the wording."""

import collections
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

from pagelm._core.documents.evidence.dates import Date, dates_in
from pagelm._core.documents.evidence.spans import Span
from pagelm._core.schema import Schema, field_list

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

_RANGE_GAP = len(" through ")
_DATE_FORMAT = re.compile(r'"format": "date(-time)?"')
_FRACTIONAL = re.compile(r'"type": (\[[^]]*)?"number"')
# Two decimals, and no other comma or point to make it a list or a larger number.
_DECIMAL_COMMA = re.compile(r"(?<![\w.,])(\d+|\d{1,3}(?:\.\d{3})+),(\d\d)(?![.,]?\d|,\S)")


@dataclass(frozen=True)
class ExtractionPrompt:
    """`system` and `examples` are read once, into the warm session; `wording` dresses each text."""

    system: str
    examples: tuple[tuple[str, str], ...] = ()
    wording: Callable[[str], str] = str


def extraction_prompt(
    schema: Schema, system: str | None, *, coached: bool = False
) -> ExtractionPrompt:
    """A `coached` model is small, and is held to the schema by a constraint."""
    if not coached:
        task = f"{_TASK} Reply with JSON only:\n{schema.outline}"
        return ExtractionPrompt(f"{system}\n\n{task}" if system else task)

    # Names alone: shown types it copies them as values, and shown choices it takes the first.
    fields = field_list(schema) or schema.outline
    source = json.dumps(schema.json_schema)
    wants_dates, wants_fractions = _DATE_FORMAT.search(source), _FRACTIONAL.search(source)

    def wording(text: str) -> str:
        text = _with_iso_dates(text) if wants_dates else text
        text = _with_decimal_points(text) if wants_fractions else text
        return f"Text: {text}\n\nFields: {fields}"

    examples = _EXAMPLES + _LIST_EXAMPLES if fields.startswith("[") else _EXAMPLES
    return ExtractionPrompt(f"{_TASK}\n\n{system}" if system else _TASK, examples, wording)


def _with_decimal_points(text: str) -> str:
    """With no comma allowed in a number, a small model turns "39,90" into 3990."""
    return _DECIMAL_COMMA.sub(lambda found: f"{found[1].replace('.', '')}.{found[2]}", text)


def _with_iso_dates(text: str) -> str:
    """Made to begin with the year, a small model turns "9 June 2025" into 9602-05-25."""
    readings: dict[Span, set[Date]] = collections.defaultdict(set)
    for date, span in dates_in(text):
        readings[span].add(date)
    certain = sorted((span, dates.pop()) for span, dates in readings.items() if len(dates) == 1)
    pieces, done = [], 0
    for (span, (year, month, day)), after in zip_longest(certain, certain[1:]):
        # In "7 July to 18 July 2025" the year is that of both.
        if after and after[0].start - span.end <= _RANGE_GAP and (month, day) <= after[1][1:]:
            year = year or after[1][0]
        if year and span.start >= done:
            pieces += [text[done : span.start], f"{year:04}-{month:02}-{day:02}"]
            done = span.end
    return "".join(pieces) + text[done:]
