from playwright.sync_api import expect

from browser.ui.steps import HOSTILE, press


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
