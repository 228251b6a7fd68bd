import csv
import io
import json

from playwright.sync_api import expect

from browser.ui.steps import HOSTILE, button, downloaded, press, requests, upload
from pagelm.testing import Fail, Stall

SCHEMA = {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]}
PEOPLE = '\ufeffid;note\r\n1;"Ada\r\nwrote"\r\n\r\n2;Bob wrote\r\n=3;Cy wrote\r\n'.encode()
REFUSAL = Fail("NotReadableError", "The execution yielded an unsafe response.")


def prepare(page, **files):
    press(page, "JSON Schema")
    page.get_by_label("JSON Schema").fill(json.dumps(SCHEMA))
    upload(page.locator("#batch [type=file]"), **files)
    return page


def texts_asked(page):
    return [request["text"] for request in requests(page)]


def statuses(page):
    return page.locator(".rows .badge")


def test_a_table_fills_failed_rows_are_retried_and_the_input_is_kept(app):
    page = app("batch", {"name": "Ada"}, REFUSAL, {"name": HOSTILE}, {"name": "Bob"})
    press(prepare(page, people_csv=PEOPLE), "Start")
    expect(statuses(page)).to_have_text(["Valid", "Failed", "1 not in the text"])
    expect(page.locator(".doubt")).to_have_text(HOSTILE)
    press(page, "Retry failed rows")
    expect(page.get_by_text("3 of 3 done")).to_be_visible()
    assert len(requests(page)) == 4
    rows = list(csv.reader(io.StringIO(downloaded(page, "Export CSV").decode("utf-8-sig"))))
    assert rows == [
        ["id", "note", "name", "error"],
        ["1", "Ada\nwrote", "Ada", ""],
        ["2", "Bob wrote", "Bob", ""],
        ["'=3", "Cy wrote", HOSTILE, ""],
    ]


def test_a_pause_and_a_reload_redo_no_row(app):
    first = app("batch", {"name": "Ada"}, Stall(), {"name": "Bob"}, Stall())
    press(prepare(first, people_csv=PEOPLE), "Start")
    first.wait_for_function("() => scriptedModel.requests.length === 2")
    press(first, "Pause")
    press(first, "Resume")
    first.wait_for_function("() => scriptedModel.requests.length === 4")

    second = app("batch", {"name": "Cy"}, context=first.context)
    expect(second.get_by_text("Another tab is working on it")).to_be_visible()
    press(second, "Resume")
    expect(second.get_by_role("alert")).to_contain_text("Another tab")
    first.close()
    second.wait_for_function("async () => !(await navigator.locks.query()).held.length")
    expect(second.get_by_text("Paused")).to_be_visible()
    second.get_by_role("link", name="Write").click()
    second.reload()
    second.wait_for_function("() => scriptedModel.requests.length")
    second.get_by_role("link", name="Batch").click()
    expect(statuses(second)).to_have_text(["Valid"] * 3)
    [asked] = texts_asked(second)
    assert "Cy wrote" in asked


def test_rows_span_chunks_and_pages_and_keep_their_own_keys(app):
    lines = [{"body": f"Ada, {n}", **({"n": n} if n % 2 else {})} for n in range(105)]
    page = app("batch", default={"name": "Ada"})
    press(prepare(page, many_jsonl="\n".join(map(json.dumps, lines)).encode()), "Start")
    expect(page.get_by_text("105 of 105 done")).to_be_visible()
    expect(page.get_by_text("Rows 101 to 105 of 105")).to_be_visible()
    press(page, "Previous")
    expect(page.get_by_role("cell", name="Ada, 80")).to_be_visible()
    exported = downloaded(page, "Export JSON Lines").splitlines()
    assert list(map(json.loads, exported)) == [{**x, "name": "Ada", "error": None} for x in lines]


def test_a_bad_file_says_why_and_a_batch_is_not_replaced_unasked(app):
    page = prepare(app("batch", default={"name": "Ada"}), old_csv=b"a\n\0")
    expect(page.get_by_role("alert")).to_contain_text("old.csv is not text")
    dropped = page.evaluate_handle("""() => {
        const transfer = new DataTransfer();
        for (const name of ["a.txt", "b.txt"]) transfer.items.add(new File(["Ada wrote"], name));
        return transfer;
    }""")
    page.dispatch_event("#batch", "drop", {"dataTransfer": dropped})
    page.get_by_label("Column to read").select_option("file")
    expect(page.get_by_role("cell", name="b.txt")).to_be_visible()
    page.dispatch_event("#batch", "drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_contain_text("There is a batch already")
    press(page, "Start")
    expect(page.get_by_text("2 of 2 done")).to_be_visible()
    press(page, "Start over")
    press(page, "Discard")
    expect(statuses(page)).to_have_text(["Waiting"] * 2)
    press(page, "Remove")
    press(page.locator("#batch-question"), "Remove")
    expect(button(page, "Choose files…")).to_be_focused()
    page.reload()
    expect(button(page, "Choose files…")).to_be_visible()


STORE_AS_DOCUMENTED = """
    import json
    from pagelm._browser.storage.indexeddb import IndexedDatabase, Put
    header = {
        "version": version, "id": "a", "name": "old.jsonl", "columns": ["id", "note"], "size": 3,
        "column": "note", "notes": [], "schema": schema, "running": True,
    }
    stored = [
        ("batches", "current", header),
        ("rows", ("current", 0), [[1, "Ada wrote"], {"note": "Bob wrote"}, [3, "Cy wrote"]]),
        ("results", ("0", 0), {"output": {"name": "Eve"}, "not_in_text": ["/name"]}),
        ("results", ("0", 1), {"error": "It went wrong."}),
    ]
    database = IndexedDatabase("pagelm-app", ["notes", "batches", "rows", "results"])
    await database.write([Put(table, key, json.dumps(value)) for table, key, value in stored])
"""


def test_version_1_opens_and_a_newer_version_is_refused(visit, app):
    seeder = visit("blank.html")
    seeder.run(STORE_AS_DOCUMENTED, version=2, schema=SCHEMA)
    page = app("batch", {"name": "Cy"}, context=seeder.page.context)
    expect(page.get_by_role("alert")).to_contain_text("A newer pagelm")
    seeder.run(STORE_AS_DOCUMENTED, version=1, schema=SCHEMA)
    page.reload()
    expect(statuses(page)).to_have_text(["1 not in the text", "Failed", "Valid"])
