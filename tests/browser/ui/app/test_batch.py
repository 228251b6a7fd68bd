import csv
import io
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser.ui.steps import (
    HOSTILE,
    button,
    define,
    downloaded,
    press,
    release,
    requests,
    say,
    upload,
)
from pagelm._app.batch.saved_rows import BatchHeader
from pagelm.testing import Call, Fail, Stall

SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
PEOPLE = '\ufeffid;note\r\n1;"Ada\r\nwrote"\r\n\r\n2;Bob wrote\r\n=3;Cy wrote\r\n'.encode()
UNCHECKED = "Not checked"
REFUSAL = Fail("NotReadableError", "The execution yielded an unsafe response.")


def prepare(page, **files):
    define(page, SCHEMA)
    upload(page.locator("#batch-drop input"), **files)
    return page


def statuses(page):
    return page.locator(".results .badge")


@pytest.mark.slow
def test_failed_rows_are_retried_without_resuming_and_the_input_is_kept(app):
    page = app("batch", {"name": "Ada"}, REFUSAL, Stall(), {"name": "Bob"}, {"name": HOSTILE})
    press(prepare(page, people_csv=PEOPLE), "Start")
    page.wait_for_function("() => scriptedModel.requests.length === 3")
    press(page, "Pause")
    press(page, "Retry failed rows")
    expect(page.get_by_text("2 of 3 done")).to_be_visible()
    expect(page.get_by_text("Paused")).to_be_visible()
    assert len(requests(page)) == 4
    press(page, "Resume")
    expect(statuses(page)).to_have_text(["1 to check", UNCHECKED, UNCHECKED])
    expect(page.locator(".doubt")).to_have_text([HOSTILE])
    rows = list(csv.reader(io.StringIO(downloaded(page, "Export CSV").decode("utf-8-sig"))))
    assert rows == [
        ["id", "note", "name", "error"],
        ["1", "Ada\nwrote", "Ada", ""],
        ["2", "Bob wrote", "Bob", ""],
        ["'=3", "Cy wrote", HOSTILE, ""],
    ]


@pytest.mark.slow
def test_a_second_tab_follows_and_a_reload_redoes_no_row(app):
    first = app("batch", {"name": "Ada"}, [Stall(), '{"name": "Bob"}'], Stall())
    press(prepare(first, people_csv=PEOPLE), "Start")
    first.wait_for_function("() => scriptedModel.requests.length === 2")

    second = app("batch", {"name": "Cy"}, context=first.context)
    expect(second.get_by_text("Another tab is working on it")).to_be_visible()
    expect(statuses(second)).to_have_text([UNCHECKED, "Waiting", "Waiting"])
    release(first)
    expect(statuses(second)).to_have_text([UNCHECKED, UNCHECKED, "Waiting"])
    press(second, "Resume")
    expect(second.get_by_role("alert")).to_contain_text("Another tab")
    first.close()
    expect(second.get_by_text("Paused")).to_be_visible()
    second.get_by_role("link", name="Write").click()
    second.reload()
    second.wait_for_function("() => scriptedModel.requests.length")
    second.get_by_role("link", name="Batch").click()
    expect(statuses(second)).to_have_text([UNCHECKED] * 3)
    [asked] = requests(second)
    assert "Cy wrote" in asked["text"]


@pytest.mark.parametrize("action", ["add", pytest.param("remove", marks=pytest.mark.slow)])
def test_a_row_confirmed_during_a_run_holds_up_no_action(app, action):
    page = app("batch", {"name": "Ada"}, {"name": "Bob"}, default=Stall())
    press(prepare(page, people_csv=PEOPLE), "Start")
    expect(statuses(page)).to_have_text([UNCHECKED, UNCHECKED, "Waiting"])
    press(page, "Confirm row")
    expect(page.get_by_text("1 confirmed")).to_be_visible()
    if action == "add":
        upload(page.locator("#batch-drop input"), di_txt=b"Di wrote")
        expect(page.get_by_text("2 of 4 done")).to_be_visible()
    else:
        press(page, "Remove")
        press(page.locator("#batch-question"), "Remove")
        expect(button(page, "Choose files…")).to_be_visible()


@pytest.mark.slow
def test_rows_span_chunks_and_pages_and_keep_their_own_keys(app):
    lines = [{"body": f"Ada, {n}", **({"n": n} if n % 2 else {})} for n in range(105)]
    page = app("batch", default={"name": "Ada"})
    press(prepare(page, many_json=json.dumps(lines).encode()), "Start")
    expect(page.get_by_text("105 of 105 done")).to_be_visible()
    press(page, "Previous row")
    expect(page.get_by_text("101 to 105 of 105 rows")).to_be_visible()
    press(page, "Previous page")
    expect(page.get_by_role("cell", name="Ada, 90")).to_be_visible()
    exported = downloaded(page, "Export JSON Lines").splitlines()
    assert list(map(json.loads, exported)) == [{**x, "name": "Ada", "error": None} for x in lines]


@pytest.mark.slow
def test_the_preview_is_overruled_and_nothing_is_replaced_or_lost_unasked(app):
    page = prepare(app("batch", default={"name": "Ada"}), old_csv=b"a\n\0")
    expect(page.get_by_role("alert")).to_contain_text("old.csv is not text")
    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        transfer.items.add(new File(["March\\nAda wrote;a;1\\nAda too;b;2\\n"], "a.csv"));
        return transfer;
    }""")
    page.dispatch_event("#batch", "drop", {"dataTransfer": dropped})
    press(page, "Use line 2 as the header")
    expect(page.locator(".left-out pre")).to_have_text("March")
    expect(page.locator("#preview th")).to_have_text(["Row", "Ada wrote", "a", "1"])
    page.get_by_label("Header").select_option("None: every row is data")
    expect(page.locator("td.chosen")).to_have_count(3)
    page.get_by_label("Separator").select_option("Semicolon")
    expect(page.locator("td.chosen")).to_have_text(["March", "Ada wrote", "Ada too"])
    press(page, "Start")
    expect(page.get_by_text("3 of 3 done")).to_be_visible()

    page.get_by_role("link", name="Extract").click()
    press(page, "Invoice")
    page.get_by_role("link", name="Batch").click()
    press(page, "Start over")
    press(page, "Discard")
    expect(button(page, "Start")).to_be_focused()
    assert json.loads(page.get_by_label("JSON Schema").input_value()) == SCHEMA
    press(page, "Remove")
    press(page.locator("#batch-question"), "Remove")
    expect(button(page, "Choose files…")).to_be_focused()
    page.reload()
    expect(button(page, "Choose files…")).to_be_visible()


FIXTURES = Path(__file__).parents[3] / "fixtures"
# What released apps had stored. The first was closed in the middle of its fourth row. The second
# was paused as it ran the rest again, and has what it exported.
RELEASED, VERSION_2 = (
    json.loads((FIXTURES / f"batch-{n}.json").read_text("utf-8")) for n in (1, 2)
)
STORE = """async ({ version, tables, localStorage: settings }) => {
  Object.assign(localStorage, settings);
  const opening = indexedDB.open("pagelm-app", version);
  opening.onupgradeneeded = () => {
    for (const name in tables) opening.result.createObjectStore(name);
  };
  await new Promise((resolve) => (opening.onsuccess = resolve));
  const writing = opening.result.transaction(Object.keys(tables), "readwrite");
  for (const [name, entries] of Object.entries(tables)) {
    for (const [key, value] of entries) writing.objectStore(name).put(value, key);
  }
  await new Promise((resolve) => (writing.oncomplete = resolve));
  opening.result.close();
}"""


def test_a_batch_of_the_release_opens_whole_and_a_newer_one_is_refused(visit, app):
    seeder = visit("blank.html").page
    newer = json.dumps(RELEASED).replace('\\"version\\": 1', '\\"version\\": 4')
    seeder.evaluate(STORE, json.loads(newer))
    page = app("batch", {"name": "Di"}, default=Stall(), context=seeder.context)
    expect(page.get_by_role("alert")).to_contain_text("A newer pagelm")
    seeder.evaluate(STORE, RELEASED)
    page.reload()
    expect(statuses(page)).to_have_text(["1 to check", "Failed", UNCHECKED, UNCHECKED])
    expect(page.get_by_text("empty.txt: It is empty, and was left out.")).to_be_visible()
    page.get_by_label("name", exact=True).fill("Ada")
    press(page, "Confirm row")
    press(page, "Review row 3")
    expect(page.locator("#review mark")).to_have_text(["Cy"])
    assert list(map(json.loads, downloaded(page, "Export JSON Lines").splitlines())) == [
        {"id": 1, "note": "Ada wrote", "name": "Ada", "error": None},
        {"note": "Bob wrote", "error": json.loads(RELEASED["tables"]["results"][1][1])["error"]},
        {"id": 3, "note": "Cy wrote", "name": "Cy", "error": None},
        {"id": 4, "note": "Di wrote", "name": "Di", "error": None},
    ]


@pytest.mark.slow
def test_a_batch_of_version_2_opens_whole_and_goes_on(visit, app):
    seeder = visit("blank.html").page
    seeder.evaluate(STORE, VERSION_2)
    page = app("batch", default={"name": "Cy", "total": 3, "items": []}, context=seeder.context)

    def exported():
        return [*map(json.loads, downloaded(page, "Export JSON Lines").splitlines())]

    expect(statuses(page)).to_have_text(["Confirmed", "1 to check", "Failed", "Corrected"])
    assert (exported(), requests(page)) == (VERSION_2["exported"], [])
    press(page, "Review row 1")
    total = page.get_by_label("total", exact=True)
    expect(total).to_have_value("120.00")
    expect(total).to_have_accessible_description("Page 2 Corrected Undo the correction of total")
    press(page, "Review row 3")
    press(page, "Open record 2")
    page.get_by_label("what", exact=True).fill("Eggs")
    press(page, "Resume")
    expect(page.get_by_text("Finished")).to_be_visible()
    *_, bob, cy = exported()
    assert (bob["items"], cy["items"]) == ([{"what": "Jam"}, {"what": "Eggs"}], [])


@pytest.mark.slow
def test_files_join_a_batch_before_and_after_it_starts(app):
    page = prepare(app("batch", default={"name": "Ada"}), one_txt=b"Ada one")
    files = page.locator("#batch-drop input")
    expect(button(page, "Start")).to_be_focused()
    upload(files, two_csv=b"id,note\n1,Ada two\n", empty_txt=b"")
    expect(page.locator("#batch-file")).to_contain_text("3 files3 rows")
    press(page, "Start")
    expect(page.get_by_text("Finished")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        press(page, "Add files…")
    upload(chooser.value.element, three_txt=b"Ada three")
    expect(page.get_by_text("3 of 4 done")).to_be_visible()

    # A table waits until the user has seen how it is read.
    upload(files, four_csv=b"who;remark\nAda four;This is the longest text\n")
    page.get_by_label("Column to read").select_option("who")
    expect(page.locator("td.chosen")).to_have_text(["Ada four"])
    press(page, "Resume")
    expect(page.get_by_text("4 of 5 done")).to_be_visible()
    expect(page.get_by_text("Finished")).to_be_visible()
    asked = [each["text"] for each in requests(page)]
    assert all(map(str.__contains__, asked, ["Ada one", "Ada two", "Ada three", "Ada four"]))
    page.reload()
    rows = [*map(json.loads, downloaded(page, "Export JSON Lines").splitlines())]
    assert rows.pop(2)["error"].startswith("empty.txt")
    found = {"name": "Ada", "error": None}
    assert rows == [
        {"file": "one.txt", "text": "Ada one", **found},
        {"id": "1", "note": "Ada two", **found},
        {"file": "three.txt", "text": "Ada three", **found},
        {"who": "Ada four", "remark": "This is the longest text", **found},
    ]


@pytest.mark.slow
def test_sure_rows_are_confirmed_at_once_but_none_with_unused_lines(visit, app, axe_source):
    """A scripted model has no confidence, so the outcomes are put into the store."""
    header = BatchHeader("3 files", 3, 3, 3, ["file", "text"], schema=SCHEMA, each_record=True)
    sure = {"output": [{"name": "Ada"}], "spans": {"/0/name": [4, 7]}, "confidence": {"/0/name": 1}}
    outcomes = [{**sure, "unused": [[0, 3], [8, 10]]}, sure, sure]
    tables = {
        "notes": [],
        "batches": [("current", header.stored())],
        "rows": [
            (("current", 0), json.dumps([[f"{n}.txt", "Bob\nAda\nCy"] for n in "abc"])),
            (("origins", 0), json.dumps({index: {} for index in range(3)})),
        ],
        "results": [(("0", index), json.dumps(each)) for index, each in enumerate(outcomes)],
    }
    seeder = visit("blank.html").page
    seeder.evaluate(STORE, json.loads(json.dumps({"version": 1, "tables": tables})))
    page = app("batch", default=Stall(), context=seeder.context)
    press(page, "Confirm 2 sure rows")
    expect(statuses(page)).to_have_text(["2 unused lines", *["Confirmed in bulk"] * 2])
    page.evaluate(axe_source)
    assert page.evaluate("axe.run({preload: false})")["violations"] == []
    page.reload()
    press(page, "Undo confirming in bulk")
    expect(statuses(page)).to_have_text(["2 unused lines", *["Model is sure"] * 2])

    press(page, "Confirm row")
    expect(page.get_by_role("alert")).to_contain_text("First add the unused lines")
    button(page, "Add as a record").first.click()
    expect(page.get_by_label("name", exact=True)).to_be_focused()
    page.keyboard.type("Bob")
    press(page, "Not a record")
    expect(statuses(page).first).to_have_text("Corrected")
    rows = csv.reader(io.StringIO(downloaded(page, "Export CSV").decode("utf-8-sig")))
    assert [",".join(row) for row in rows] == [
        "file,name,error",
        *("a.txt,Bob,", "a.txt,Ada,", "b.txt,Ada,", "c.txt,Ada,"),
    ]


@pytest.mark.slow
def test_a_batch_of_choices_needs_only_the_small_model(app):
    page = app("batch", availability="unavailable")
    topic = {"type": "string", "enum": ["billing", "delivery"]}
    define(page, {"type": "object", "properties": {"topic": topic}, "required": ["topic"]})
    texts = b"text\nMy parcel has not been delivered\nThe bill charges me twice\n"
    upload(page.locator("#batch-drop input"), tickets_csv=texts)
    page.get_by_role("button", name="Classify with a small, fast model (2").click()
    expect(page.get_by_text("2 of 2 done")).to_be_visible()
    rows = map(json.loads, downloaded(page, "Export JSON Lines").splitlines())
    assert [row["topic"] for row in rows] == ["delivery", "billing"]
    expect(button(page, "Change model")).to_have_count(0)


@pytest.mark.slow
def test_the_notes_and_settings_of_the_release_are_kept(visit, app):
    seeder = visit("blank.html").page
    seeder.evaluate(STORE, RELEASED)
    page = app("chat", {"name": "Di"}, Call("list_notes"), "That is all.", context=seeder.context)
    expect(page.get_by_label("Tools")).not_to_be_checked()
    page.get_by_role("link", name="Batch").click()
    expect(page.get_by_text("Finished")).to_be_visible()
    page.get_by_role("link", name="Extract").click()
    press(page, "JSON Schema")
    assert json.loads(page.get_by_label("JSON Schema").input_value()) == SCHEMA
    page.get_by_role("link", name="Chat").click()
    page.get_by_label("Tools").check()
    say(page, "List my notes")
    expect(page.locator(".call")).to_contain_text("Milch für Ida")
