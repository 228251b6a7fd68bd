import json

import pytest
from playwright.sync_api import expect

from browser.ui.steps import HOSTILE, PIXEL, button, heard, press, release, requests, upload
from pagelm.testing import Stall
from sample_files import pdf, saved, written

SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "age": {"type": "integer", "minimum": 0},
        "mood": {"enum": ["calm", "cross"]},
    },
    "required": ["name", "age", "mood"],
}
ADA = {"name": "Ada", "age": 36, "mood": "calm"}


def element(more=""):
    return f"<pagelm-extract schema='{json.dumps(SCHEMA)}' {more}></pagelm-extract>"


def extract(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    press(page, "Extract")


def field(page, path):
    return page.locator(f'[data-path="{path}"]')


def test_fields_fill_in_live_and_then_show_their_evidence(embed):
    reply = ['{"name": "Ad', Stall(), 'a", "age": 99, "mood": "calm"}']
    page = embed(element('system="Be exact"'), reply).page
    extract(page, "😀 I met Ada today.")
    expect(field(page, "/name")).to_contain_text("Ad")
    expect(page.locator("#verdict .badge")).to_have_count(0)
    release(page)
    assert heard(page, 1)[0]["output"] == {**ADA, "age": 99}
    expect(page.locator("#verdict")).to_have_text("1 value to check")
    expect(page.locator("mark")).to_have_text(["Ada"])
    expect(page.get_by_text("Not in the text")).to_have_count(1)
    expect(field(page, "/age")).to_contain_text("Not in the text")
    press(page, "Show name in the text")
    box = page.get_by_label("Text", exact=True)
    assert box.evaluate("b => b.value.slice(b.selectionStart, b.selectionEnd)") == "Ada"
    box.press("x")
    expect(page.locator("mark")).to_have_count(0)
    expect(page.locator("#verdict")).to_have_text("The text has changed")
    assert "Be exact" in requests(page)[0]["system"]


def test_problems_show_beside_their_fields_with_the_raw_text(embed):
    wrong = {"name": HOSTILE, "age": -1}
    page = embed(element(), default=wrong).page
    extract(page, HOSTILE)
    [event] = heard(page, 1)
    assert (event["name"], event["raw"]) == ("OutputError", json.dumps(wrong))
    expect(field(page, "/age")).to_contain_text("less than the minimum")
    expect(field(page, "/mood")).to_contain_text("required")
    expect(field(page, "/name")).to_contain_text(HOSTILE)
    expect(page.locator("pre")).to_have_text(json.dumps(wrong))
    expect(page.locator("pagelm-extract :is(img, script, a)")).to_have_count(0)


@pytest.mark.slow
def test_a_stopped_record_says_so(embed):
    page = embed(element(), ['{"name": "Ada"', Stall()]).page
    extract(page, "Ada")
    expect(field(page, "/name")).to_contain_text("Ada")
    press(page, "Stop")
    expect(page.get_by_text("Stopped, not checked")).to_be_visible()
    assert page.evaluate("[scriptedModel.aborted, heard.length]") == [1, 0]


@pytest.mark.slow
@pytest.mark.parametrize("schema", ["{oops", '{"type": "thing"}', "[" * 20_000], ids=len)
def test_a_bad_schema_says_so_and_a_good_one_can_follow(embed, schema):
    page = embed(f"<pagelm-extract schema='{schema}'></pagelm-extract>", ADA).page
    assert heard(page, 1)[0]["name"] == "SchemaError"
    expect(page.get_by_role("alert")).to_contain_text("schema")
    page.locator("pagelm-extract").evaluate(
        "(e, s) => e.setAttribute('schema', s)", json.dumps(SCHEMA)
    )
    extract(page, "Ada, 36")
    assert heard(page, 2)[1]["output"] == ADA


@pytest.mark.slow
def test_a_dataclass_is_a_schema(embed):
    tab = embed("", {"due": "2026-04-02", "lines": [{"price": 5}]})
    tab.run("""
        import dataclasses, datetime
        from pagelm.ui import Extract
        Line = dataclasses.make_dataclass("Line", [("price", float)])
        Bill = dataclasses.make_dataclass("Bill", [("due", datetime.date), ("lines", list[Line])])
        form = Extract(Bill).mount("main")
    """)
    extract(tab.page, "Pay 5.00 by 2 April 2026")
    assert heard(tab.page, 1)[0]["output"] == {"due": "2026-04-02", "lines": [{"price": 5}]}
    expect(tab.page.locator("mark")).to_have_text(["5.00", "2 April 2026"])


def test_multiple_finds_every_record_in_a_text_longer_than_the_window(embed):
    bob = {**ADA, "name": "Bob"}
    page = embed(
        element("multiple"), json.dumps([ADA]), json.dumps([bob]), default="[]", window=600
    ).page
    extract(page, "Ada is 36. " + "Nothing happened. " * 300 + "Bob is 36.")
    assert heard(page, 1)[0]["output"] == [ADA, bob]
    expect(field(page, "/1/name")).to_contain_text("Bob")


@pytest.mark.slow
def test_every_record_is_counted_and_reachable_and_stop_keeps_them(embed):
    page = embed(element("multiple"), json.dumps([ADA] * 201), Stall(), window=30_000).page
    extract(page, "Ada is 36. " * 8000)
    expect(page.locator("#verdict")).to_contain_text("201 records")
    press(page, "Stop")
    expect(page.locator("#verdict")).to_have_text("201 recordsStopped before the end")
    press(page, "Show 1 more")
    expect(field(page, "/200/name")).to_contain_text("Ada")
    expect(button(page, "Copy JSON")).to_be_visible()


def test_a_dropped_pdf_is_read_and_its_values_lead_to_their_pages(embed):
    page = embed(element(), ADA).page
    expect(button(page, "Extract")).to_be_enabled()
    upload(page.locator("#attachments input"), ada_pdf=pdf([["Ada"]], [], [["Age", "36"]]))
    press(page, "Extract")  # while the file is being read
    expect(page.get_by_text("ada.pdf: These pages are blank")).to_be_visible()
    assert heard(page, 1)[0]["spans"]["/name"] == [0, 3]
    expect(field(page, "/age")).to_contain_text("Page 3")
    expect(page.get_by_alt_text("Page 1 of ada.pdf")).to_be_visible()
    button(page, "Show age in the text, on page 3").focus()
    expect(page.get_by_alt_text("Page 3 of ada.pdf")).to_be_visible()
    expect(page.locator("rect")).to_have_class(["active"])
    press(page, "Text")
    # The box closes the gap between the columns, which the model still sees.
    assert page.get_by_label("Text", exact=True).input_value().endswith("Age   36")
    expect(page.locator("mark")).to_have_text(["Ada", "36"])
    assert "Age    " in page.evaluate("scriptedModel.requests[0].text")


@pytest.mark.slow
def test_an_image_goes_with_the_text_if_the_model_takes_images(embed):
    page = embed(element(), ADA, modalities=["image"]).page
    expect(page.locator("#picker[accept$='image/*']")).to_be_attached()
    picker = page.locator("#attachments input")
    picker.set_input_files({"name": "a.wav", "mimeType": "audio/wav", "buffer": b"RIFF"})
    expect(page.get_by_role("alert")).to_contain_text("a.wav cannot be attached")
    picker.set_input_files({"name": "card.png", "mimeType": "image/png", "buffer": PIXEL})
    upload(picker, note_txt="À bientôt".encode("cp1252"))
    expect(page.get_by_label("Text", exact=True)).to_have_value("À bientôt")
    press(page, "Extract")
    assert heard(page, 2)[1]["output"] == ADA
    assert "image" in [part["type"] for part in requests(page)[0]["messages"][0]["content"]]
    expect(page.get_by_text("Not in the text")).to_have_count(0)


@pytest.mark.slow
def test_a_file_dialog_outlasts_a_redraw_and_a_refused_file_stops_no_other(embed):
    page = embed(element(), ADA, modalities=["image"]).page
    expect(page.locator("#picker[accept$='image/*']")).to_be_attached()
    card = {"name": "card.png", "mimeType": "image/png", "buffer": PIXEL}
    with page.expect_file_chooser() as dialog:
        press(page, "Add a file…")
    page.locator("#attachments input").set_input_files(card)
    expect(page.locator(".chip")).to_have_count(1)
    dialog.value.set_files([{"name": "a.wav", "mimeType": "audio/wav", "buffer": b"RIFF"}, card])
    expect(page.locator(".chip")).to_have_count(2)
    expect(page.get_by_role("alert")).to_contain_text("a.wav cannot be attached")


@pytest.mark.slow
def test_a_photo_is_read_and_a_long_text_says_that_it_was_read_in_part(embed):
    page = embed(element(), default=ADA, window=2000, browser_options={"has_touch": True}).page
    photo = saved(lambda file: written(["Ada is 36 and calm"]).save(file, "JPEG"))
    upload(page.get_by_label("Take a photo"), ada_jpg=photo)
    press(page, "Extract")
    expect(page.locator(".sheet rect")).to_have_count(2)
    expect(page.locator("#verdict")).to_have_text("Not checked")

    press(page, "Text")
    extract(page, "Nothing happened here.\n" * 2000 + "Her name is Ada, her age 36.")
    expect(page.locator("#verdict")).to_have_text("Read in part")
    expect(page.locator("#marks .read").last).to_be_attached()
    start, end = heard(page, 2)[1]["read"][-1]
    assert 0 < start <= heard(page, 2)[1]["spans"]["/name"][0] < end
