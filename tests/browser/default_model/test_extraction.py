"""The app's samples, a photo and a long document, on the default model."""

import base64
import io

import pytest

from extraction.slips import SLIP, slips
from extraction.test_long_documents import lease
from pagelm._app.schema_editor.samples import SAMPLES
from sample_files import written

pytestmark = pytest.mark.slow

RIGHT = {
    "Receipt": ["THE COPPER KETTLE", "18 Mill Lane, Ashford TN24 8PL", "2026-03-14", 19.58],
    "Contact from an e-mail": [
        *("Priya Raman", "Head of Purchasing", "Harbour Hotels"),
        *("priya.raman@harbour.example", "+44 20 7946 0321"),
    ],
    "Invoice": ["INV-2041", "Northwind Joinery Ltd", "2026-04-02", 4224, "EUR"],
    "Support ticket": ["Marco Bellini", 58213, "Aero desk lamp", "billing", True],
}


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


def extract(tab, text, schema):
    return tab.run("await model.extract(text, schema)", text=text, schema=schema)


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_a_sample_is_right(default_tab, sample):
    assert list(extract(default_tab, sample.text, sample.schema).values()) == RIGHT[sample.title]


@pytest.mark.parametrize(("sign", "code"), [("€", "EUR"), ("Rs", "INR"), ("PLN", "PLN")])
def test_a_currency_is_the_text_s_in_any_order_of_the_options(default_tab, sign, code):
    text, options = f"Tea and cake\nTo pay: {sign} 1,007.50", ["USD", "EUR", "INR", "PLN"]
    for listed in (options, options[::-1]):
        schema = record(to_pay={"type": "number"}, currency={"enum": listed})
        assert extract(default_tab, text, schema) == {"to_pay": 1007.5, "currency": code}


def test_examples_teach_what_the_names_do_not_say_and_spare_the_model(default_tab):
    source = """
before = len(model.stats().timings)
report = await model.evaluate(cases, schema, examples=examples)
report.accuracy, len(model.stats().timings) - before
"""
    cases = slips(100, 8)
    accuracy, asked = default_tab.run(source, cases=cases, schema=SLIP, examples=slips(0, 20))
    assert accuracy == 1
    assert asked < len(cases) / 2


def test_a_long_document_gives_one_record(default_tab):
    text = lease("The tenant pays a deposit of EUR 950 as security.")
    schema = record(granted_by={"type": "string"}, deposit={"type": "number"})
    assert extract(default_tab, text, schema) == {"granted_by": "Ida Voss", "deposit": 950}


def test_a_photo_becomes_a_record_with_boxes(default_tab):
    photo = io.BytesIO()
    written(["Harbour Cafe", "Tea 3.20", "Cake 9.30", "Total 12.50"]).convert("RGB").save(
        photo, "JPEG"
    )
    source = """
import base64
document = await pagelm.read_document(base64.b64decode(photo), name="bill.jpg")
found = await model.extract_with_evidence(document, schema)
found.output, len(document.boxes_of(found.spans["/total"]))
"""
    schema = record(shop={"type": "string"}, total={"type": "number"})
    found = default_tab.run(
        source, photo=base64.b64encode(photo.getvalue()).decode(), schema=schema
    )
    assert found == [{"shop": "Harbour Cafe", "total": 12.5}, 1]


def test_each_moment_is_the_text_s_own_and_has_no_zone_made_up(default_tab):
    source = """
import dataclasses, datetime
Flight = dataclasses.make_dataclass("Flight", dict.fromkeys(names, datetime.datetime).items())
[each.isoformat() for each in vars(await model.extract(text, Flight)).values()]
"""
    text = "The ferry departs 12 May 2026 at 6:05 pm and arrives 13 May 2026 at 7:40 am."
    moments = default_tab.run(source, text=text, names=["departure", "arrival"])
    assert moments == ["2026-05-12T18:05:00", "2026-05-13T07:40:00"]
