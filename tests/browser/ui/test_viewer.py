import base64

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, press
from sample_files import pdf, pdf_writer, saved

BILL = [["Oak and Sons", "Invoice 7"], ["Mill Lane", "Total 12.50"]]
VIEWER = """
    import base64, dataclasses, js, pagelm
    from pagelm.ui._base.dom import styled_root
    from pagelm.ui._viewer import DocumentViewer

    def place(words):
        return pagelm.Span(start := document.index(words), start + len(words))

    root = styled_root(js.document.querySelector("main"))
    root.innerHTML = "<div></div>"
    picks = []
    viewer = DocumentViewer(root.firstChild, on_pick=lambda span, text: picks.append(text))
    document = await pagelm.read_document(base64.b64decode(content), name="a.pdf", password="1815")
    document = dataclasses.replace(document, password=None)
    viewer.open(document)
"""


def viewing(embed, content, **options):
    tab = embed("", browser_options=options)
    tab.run(VIEWER, content=base64.b64encode(content).decode())
    return tab


def middle(page, tab, words):
    """Where the words are in the window."""
    box = tab.run("dataclasses.asdict(document.boxes_of(place(words))[0])", words=words)
    sheet = page.locator(".sheet").bounding_box()
    x, y = (box["left"] + box["right"]) / 2, (box["top"] + box["bottom"]) / 2
    return sheet["x"] + x * sheet["width"], sheet["y"] + y * sheet["height"]


def test_values_are_boxed_on_their_page_and_words_are_picked_by_mouse_and_keys(embed, axe_source):
    tab = viewing(embed, pdf([["Cover"]], BILL, [["Terms"]]))
    page = tab.page
    tab.run("""
        marks = {place("12.50"): "active", place("Cover"): "plain"}
        viewer.mark(marks, unused=[place("Terms")])
        viewer.reveal(place("12.50"))
    """)
    expect(page.get_by_alt_text("Page 2 of a.pdf")).to_be_visible()
    box, (x, y) = page.locator("rect").bounding_box(), middle(page, tab, "12.50")
    assert abs(box["x"] + box["width"] / 2 - x) + abs(box["y"] + box["height"] / 2 - y) < 2
    page.evaluate(axe_source)
    assert page.evaluate("axe.run('main', {preload: false})")["violations"] == []

    page.mouse.click(*middle(page, tab, "Invoice"))
    page.mouse.move(*middle(page, tab, "Oak"))
    page.mouse.down()
    page.mouse.move(*middle(page, tab, "Lane"), steps=3)
    page.mouse.up()
    for key in ("ArrowLeft", "Shift+ArrowLeft", "Enter", "+"):
        page.keyboard.press(key)
    assert tab.run("picks") == ["Invoice", "Oak and Sons\nMill Lane", "Total 12.50"]
    assert page.locator("rect").bounding_box()["width"] > 1.4 * box["width"]

    press(page, "Show the next unused line")
    expect(page.get_by_alt_text("Page 3 of a.pdf")).to_be_visible()
    expect(page.locator("rect")).to_have_class(["unused"])
    press(page, "Text")
    expect(page.locator(".marks mark")).to_have_text(["Cover", "12.50", "Terms"])
    page.get_by_label("Source").evaluate("box => box.setSelectionRange(0, 6)")
    press(page, "Use the selected text")
    assert tab.run("picks[-1]") == "Cover"

    tab.run("""
        document = "".join(f"Line {number}.\\n" for number in range(9000))
        viewer.cite(document, place("Line 8000."))
    """)
    expect(page.locator(".marks mark")).to_have_text("Line 8000.")
    expect(page.locator(".marks mark")).to_be_in_viewport()
    expect(button(page, "Page")).to_have_count(0)


@pytest.mark.slow
def test_on_a_phone_a_locked_page_asks_for_its_password_and_takes_a_finger(embed):
    writer = pdf_writer(BILL)
    writer.encrypt("1815")
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
    tab = viewing(embed, saved(writer.write), **phone)
    page = tab.page
    press(page, "Skip")
    press(page, "Try again")
    tab.run("viewer.cite(document, place('Oak'))")
    for password in ("1066", "1815"):
        page.get_by_label("Password of a.pdf").fill(password)
        page.keyboard.press("Enter")
        expect(page.get_by_text("That password does not open")).to_have_count(
            int(password == "1066")
        )
    expect(page.locator("rect")).to_be_in_viewport()
    assert page.locator("rect").bounding_box()["height"] > 9
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.touchscreen.tap(*middle(page, tab, "Mill"))
    devtools = page.context.new_cdp_session(page)
    steps = [("touchStart", "Oak", 0), ("touchMove", "and", 1), ("touchMove", "Sons", 1.1)]
    began = page.evaluate("Date.now() / 1000")
    for kind, words, seconds in [*steps, ("touchEnd", None, 1.2)]:
        points = [dict(zip("xy", middle(page, tab, words), strict=True))] if words else []
        touch = {"type": kind, "touchPoints": points, "timestamp": began + seconds}
        devtools.send("Input.dispatchTouchEvent", touch)
    assert tab.run("picks") == ["Mill", "Oak and Sons"]
