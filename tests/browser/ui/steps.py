"""What a visitor does, and what a page then holds."""

import base64
import json

from playwright.sync_api import expect

HOSTILE = (
    "<img src=x onerror=alert(1)><script>alert(1)</script> "
    "[link](javascript:alert(1)) ![a](https://example.invalid/a.png)"
)
PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def press(scope, name):
    button(scope, name).click()


def press_at_once(scope, *names):
    """All the clicks arrive before Python's tasks have their turn, as on a busy page."""
    buttons = [button(scope, name).element_handle() for name in names]
    buttons[0].evaluate("(_, buttons) => buttons.forEach((each) => each.click())", buttons)


def say(scope, text):
    expect(button(scope, "Send")).to_be_enabled()
    scope.get_by_label("Message", exact=True).fill(text)
    scope.get_by_label("Message", exact=True).press("Enter")


def define(page, schema):
    """Put the fields to extract into the app's editor."""
    press(page, "JSON Schema")
    page.get_by_label("JSON Schema").fill(json.dumps(schema))


def paste(box, text):
    box.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
    box.press("Control+V")


def heard(page, count):
    """The components' events, once there are `count` of them."""
    page.wait_for_function("count => heard.length >= count", arg=count)
    return page.evaluate("heard")


def requests(page):
    return page.evaluate("scriptedModel.requests")


def release(page):
    page.evaluate("scriptedModel.release()")


def upload(file_input, **files):
    """`upload(input, tickets_csv=b"...")` chooses tickets.csv."""
    file_input.set_input_files(
        [
            {"name": ".".join(name.rsplit("_", 1)), "mimeType": "", "buffer": content}
            for name, content in files.items()
        ]
    )


def downloaded(page, name):
    with page.expect_download() as download:
        press(page, name)
    return download.value.path().read_bytes()
