import re

import pytest
from playwright.sync_api import expect

from browser.ui.steps import HOSTILE, button, press
from sample_files import pdf, pdf_writer, saved

FAILS_ONCE = """() => {
  let tries = 0;
  globalThis.Summarizer = class {
    static availability = async () => (tries > 1 ? "available" : "downloadable");
    static async create() {
      if (++tries === 1) throw new DOMException("No network.", "NetworkError");
      return { destroy() {} };
    }
  };
}"""


def test_write_shows_corrections_marks_an_outdated_result_and_detects_without_a_model(visit):
    text = f"Dear Tom,\n\nI recieved the {HOSTILE} today.\n\nBest regards,\nAnna"
    page = visit("#write", [f"Dear Tom, I received the {HOSTILE} today."]).page
    box, answer = page.locator("#write-text"), page.locator("#write-answer")
    outdated = page.get_by_text("The text has changed since this result.")
    press(page, "Proofread")
    box.fill(text)
    page.locator("#write-run").click()
    expect(answer.locator("del, ins")).to_have_text(["recieved", "received"])
    assert answer.text_content() == text.replace("recieved", "recievedreceived")
    expect(outdated).to_be_hidden()
    box.fill("Où est la gare, s'il vous plaît ?")
    expect(outdated).to_be_visible()
    box.fill(text)
    expect(outdated).to_be_hidden()

    press(page, "Detect language")
    box.fill("Où est la gare, s'il vous plaît ?")
    page.locator("#write-run").click()
    expect(answer).to_have_text("French (fr)")
    assert page.evaluate("scriptedModel.requests.length") == 1


def test_a_failed_download_is_forgotten_once_a_retry_succeeds(app):
    page = app("extract", "Unused")
    page.evaluate(FAILS_ONCE)
    page.get_by_role("link", name="Write").click()
    press(page, "Download it")
    expect(page.get_by_role("alert")).to_contain_text("The download failed")
    press(page, "Download it")
    expect(button(page, "Download it")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_what_was_not_read_of_each_dropped_file_is_shown(app):
    page = app("write")
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "a.pdf"));
            transfer.items.add(new File(["Second"], "b.txt"));
            return transfer;
        }""",
        [*pdf([["First"]], [])],
    )
    page.dispatch_event("#write", "drop", {"dataTransfer": dropped})
    expect(page.locator("#write-text")).to_have_value(re.compile(r"First\s+Second"))
    expect(page.locator("#write-notice")).to_contain_text("a.pdf: ")


@pytest.mark.slow
def test_a_locked_pdf_asks_for_its_password(app):
    writer = pdf_writer([["A sealed letter"]])
    writer.encrypt("1815")
    page = app("write")
    file = {"name": "a.pdf", "mimeType": "application/pdf", "buffer": saved(writer.write)}
    page.locator("#write input[type=file]").set_input_files(file)
    page.get_by_label("Password of a.pdf").fill("1815")
    page.keyboard.press("Enter")
    expect(page.locator("#write-text")).to_have_value(re.compile("A sealed letter"))
