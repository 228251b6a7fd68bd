import json

import pytest
from playwright.sync_api import expect

from browser.ui.steps import (
    HOSTILE,
    button,
    define,
    downloaded,
    paste,
    press,
    press_at_once,
    release,
    requests,
    say,
    upload,
)
from pagelm.testing import Call, Stall

RECEIPT = {"shop": "The Copper Kettle", "address": "18 Mill Lane", "date": "2026-03-14", "total": 5}
NO_API = "delete globalThis.LanguageModel;"
# The model's threads wait for each other by spinning, and all but stop on a busy machine.
ONE_THREAD = "delete globalThis.SharedArrayBuffer;"


def go(page, view):
    page.get_by_role("link", name=view, exact=True).click()
    return page.locator(f"section#{view.lower()}")


@pytest.mark.slow
def test_the_page_takes_typing_while_python_starts(new_context, site_url):
    page, held = new_context().new_page(), []
    page.route("**/*.wasm", lambda route: held.append(route))
    with page.expect_request("**/*.wasm"):
        page.goto(site_url, wait_until="commit")
    box = page.get_by_label("Text", exact=True)
    box.fill("typed early")
    expect(page.locator("main > #status")).to_contain_text("Starting Python")
    page.unroute_all()
    page.wait_for_selector("html[data-ready]")
    expect(box).to_have_value("typed early")
    expect(box).to_be_focused()


def test_a_failed_start_says_so_in_every_view(new_context, site_url):
    page = new_context().new_page()
    page.route("**/*.wasm", lambda route: route.fulfill(status=404))
    page.goto(site_url)
    for view in ("Extract", "Inspect"):
        go(page, view)
        expect(page.get_by_role("alert")).to_contain_text("Python could not start")
        expect(page.get_by_text("Starting Python").locator("visible=true")).to_have_count(0)


def test_a_script_that_never_comes_ends_the_wait_too(new_context, site_url):
    page = new_context().new_page()
    page.route("**/*.js", lambda route: route.abort())
    page.goto(site_url)
    page.evaluate("document.getAnimations().forEach((each) => each.currentTime = 20_000)")
    expect(page.get_by_role("alert")).to_contain_text("Python has not started")
    expect(page.get_by_text("Starting Python")).to_be_hidden()


@pytest.mark.slow
def test_the_real_bindings_are_shown_to_be_a_placeholder(app):
    page = app("inspect")
    expect(button(page, "Load open model (139 MB)")).to_be_visible()
    press(page, "Load built-in model")
    expect(page.get_by_text("Echo placeholder, not a real model")).to_be_visible()
    expect(page.get_by_role("row", name="Enforces a schema")).to_contain_text(
        "NoUnder a constraint"
    )
    write = go(page, "Write")
    write.get_by_label("Text", exact=True).fill("A short text.")
    page.locator("#write-run").click()
    expect(write.get_by_text("Summarizer API")).to_be_visible()


@pytest.mark.slow
def test_a_file_that_is_no_model_is_refused_and_the_earlier_model_stays(app):
    page = app("extract", RECEIPT)
    press(page, "Change model")
    upload(page.locator("main > #status input[type=file]"), notes_gguf=b"not a model")
    expect(page.get_by_role("alert")).to_contain_text("notes.gguf is not a GGUF model")
    expect(page.locator("main > #status")).to_contain_text("built-in model Ready")
    press(page, "Extract")
    expect(button(page, "Copy JSON")).to_be_visible()


def test_without_the_api_one_click_loads_the_open_model_and_a_record_passes(visit):
    page = visit("blank.html").page
    page.add_init_script(NO_API + ONE_THREAD)
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(page.url.removesuffix("blank.html"))
    expect(page.get_by_text("The built-in model is unavailable")).to_be_visible()
    expect(page.locator("main > #status")).not_to_contain_text("fallback=")
    for _ in range(3):
        button(page, "Remove field 2").click()
    page.context.grant_permissions(["clipboard-write"])
    paste(page.get_by_label("Text", exact=True), "Harbour Cafe\nTotal 12.50")
    assert not [url for url in fetched if url.endswith(".gguf")]
    press(page, "Load open model (139 MB)")
    expect(button(page, "Copy JSON")).to_be_visible(timeout=240_000)
    expect(page.get_by_label("Text", exact=True)).to_have_value("Harbour Cafe\nTotal 12.50")
    expect(page.locator("mark")).to_have_count(1)
    expect(page.locator("#footer")).to_contain_text("SmolLM2-135M")


def test_fields_as_a_form_as_json_and_as_python(app):
    page = app(
        "extract",
        RECEIPT,
        {"n": 3},
        browser_options={"permissions": ["clipboard-read", "clipboard-write"]},
    )
    press(page, "Extract")
    expect(page.locator("mark")).to_have_count(3)
    expect(page.get_by_text("1 value to check")).to_be_visible()

    press(page, "+ Add a field")
    expect(page.get_by_text("1 value to check")).to_be_visible()
    page.keyboard.type("shop")
    expect(page.locator("#verdict")).to_have_text("The fields have changed")
    expect(page.locator(".value")).to_have_count(4)
    expect(page.locator("#schema").get_by_role("alert")).to_contain_text("Two fields")
    page.keyboard.type("ped_on")
    page.keyboard.press("Tab")
    page.keyboard.press("D")
    press(page, "Python")
    press(page, "Copy Python")
    expect(button(page, "Copied")).to_be_visible()
    assert "    shopped_on: datetime.date\n" in page.evaluate("navigator.clipboard.readText()")

    schema = {"type": "object", "properties": {"n": {"type": "integer", "maximum": 5}}}
    define(page, schema)
    press(page, "Extract")
    expect(page.locator(".value")).to_have_text(["3"])
    assert list(requests(page)[-1]["constraint"]["properties"]) == ["n"]
    press(page, "Invoice")
    expect(page.get_by_label("JSON Schema")).to_contain_text("invoice_number")
    page.reload()
    press(page, "Support ticket")
    press(page, "Back to mine")
    press(page, "JSON Schema")
    expect(page.get_by_label("JSON Schema")).to_have_value(json.dumps(schema))


def test_the_texts_in_extract_and_write_outlast_a_reload_of_their_own_tab(app):
    page = app("extract")
    box = page.locator("section#extract").get_by_label("Text", exact=True)
    box.fill("My receipt\nTotal 5")
    go(page, "Write").get_by_label("Text", exact=True).fill("My letter")
    page.reload()
    expect(page.locator("#write-text")).to_have_value("My letter")
    go(page, "Extract")
    expect(box).to_have_value("My receipt\nTotal 5")
    press(page, "Invoice")
    page.reload()
    press(page, "Back to mine")
    expect(box).to_have_value("My receipt\nTotal 5")
    assert "My " not in page.evaluate("JSON.stringify(localStorage)")


def test_a_note_is_deleted_only_after_approval_even_across_a_reload(app):
    replies = Call("add_note", {"text": "milk"}), "Saved.", Call("delete_note", {"note_id": 1})
    first = app("chat", *replies)
    say(first, "Note: milk")
    say(first, "Delete it")
    expect(button(first, "Approve")).to_be_visible()
    context = first.context
    first.close()
    page = app("chat", Call("list_notes"), "It is gone.", context=context)
    expect(page.locator(".approval")).to_contain_text("The note says: milk")
    expect(page.get_by_role("group", name="Notes")).to_contain_text("milk")
    press(page, "Approve")
    expect(page.get_by_role("group", name="Notes")).to_contain_text("None saved.")
    expect(page.get_by_role("log")).to_contain_text("It is gone.")
    expect(page.locator(".call .hint:first-of-type").locator("visible=true")).to_have_text(
        ["Saved as note 1.", "Deleted note 1.", "[]"]
    )


def test_a_step_is_about_its_own_conversation_though_another_is_opened_meanwhile(app):
    page = app("chat", "One", "Two")
    saved = page.get_by_role("group", name="Saved conversations")
    say(page, "First")
    expect(page.locator("#history .prose")).to_have_text(["One"])
    press(page, "New chat")
    say(page, "Second")
    expect(page.locator("#history .prose")).to_have_text(["Two"])
    with page.expect_download() as download:
        press_at_once(saved, "Export", "First")
    assert b"Second" in download.value.path().read_bytes()

    press(saved, "Rename")
    page.keyboard.insert_text("Renamed")
    press_at_once(saved, "Save", "Second")
    expect(button(saved, "Renamed")).to_be_visible()

    press(saved, "Delete")
    press_at_once(saved, "Delete for good", "Renamed")
    expect(saved.locator("[data-click=open_chat]")).to_have_text(["Renamed"])
    expect(page.locator("#history .prose")).to_have_text(["One"])


@pytest.mark.slow
def test_conversations_are_listed_renamed_exported_deleted_and_imported(app):
    page = app("chat", "One", "Two")
    saved = page.get_by_role("group", name="Saved conversations")
    say(page, "First")
    expect(page.get_by_role("log")).to_contain_text("One")
    press(page, "Rename")
    page.keyboard.insert_text(HOSTILE)
    page.keyboard.press("Enter")
    expect(button(saved, HOSTILE)).to_be_focused()
    press(page, "New chat")
    say(page, "Second")
    expect(page.locator("#history .prose")).to_have_text(["Two"])
    press(saved, HOSTILE)
    expect(page.locator("#history .prose")).to_have_text(["One"])
    exported = downloaded(page, "Export")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(saved.get_by_role("listitem")).to_have_text(["Second"])
    upload(page.locator("#import"), broken_json=b"{")
    expect(page.get_by_role("alert")).to_be_visible()
    upload(page.locator("#import"), first_json=exported)
    expect(page.locator("#history .prose")).to_have_text(["One"])


@pytest.mark.slow
def test_delete_for_good_leaves_nothing_of_an_edit(app):
    page = app("chat", "Noted")
    say(page, "My PIN is 4711")
    expect(page.get_by_role("log")).to_contain_text("Noted")
    press(page, "Edit")
    stored = "JSON.stringify([localStorage, sessionStorage])"
    assert "PIN" in page.evaluate(stored)
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.get_by_text("What can I do for you?")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("")
    assert "PIN" not in page.evaluate(stored)


@pytest.mark.slow
def test_each_tab_keeps_its_conversation_and_its_draft(app):
    first = app("chat", "One")
    box = first.get_by_label("Message", exact=True)
    box.fill("Mine")
    press(first, "What is today's date?")
    press(first, "What is 1250 * 1.19?")
    expect(box).to_have_value("Mine\nWhat is 1250 * 1.19?")
    say(first, "First")
    expect(first.get_by_role("log")).to_contain_text("One")
    second = app("chat", "Two", context=first.context)
    expect(second.get_by_role("log")).to_contain_text("One")
    press(second, "New chat")
    box.fill("Half a thought")
    first.reload()
    expect(first.get_by_role("log")).to_contain_text("One")
    expect(box).to_have_value("Half a thought")
    expect(second.get_by_label("Message", exact=True)).to_have_value("")


@pytest.mark.slow
def test_the_keyboard_alone_loads_a_model_extracts_and_chats(app):
    page = app("extract", RECEIPT, "Hello", availability="downloadable")

    def tab_to(control, key="Tab"):
        expect(control).to_be_visible()
        for _ in range(30):
            page.keyboard.press(key)
            if control.evaluate("control => control.matches(':focus')"):
                return
        pytest.fail(f"{key} does not reach {control}")

    tab_to(page.get_by_label("Text", exact=True))
    page.keyboard.press("Control+Enter")
    tab_to(button(page, "Load built-in model"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(button(page, "Copy JSON")).to_be_visible()
    expect(button(page, "Change model")).to_be_focused()
    tab_to(page.get_by_role("link", name="Chat"), "Shift+Tab")
    page.keyboard.press("Enter")
    expect(button(page, "New chat")).to_be_visible()
    tab_to(page.get_by_label("Message", exact=True))
    for key in ("H", "Shift+Enter", "i", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#history .prose")).to_have_text("Hello")
    assert requests(page)[-1]["text"] == "H\ni"


@pytest.mark.slow
def test_inspect_counts_hits_and_disposes_sessions(app):
    page = app("extract", default=RECEIPT)
    for count in (1, 2):
        press(page, "Extract")
        page.wait_for_function("count => scriptedModel.requests.length === count", arg=count)
    inspect = go(page, "Inspect")
    expect(
        inspect.get_by_role("group", name="Latest requests").locator("td:last-child")
    ).to_have_text(["Cached", "New"])
    expect(inspect.get_by_role("group", name="Sessions").locator("td").nth(2)).to_have_text("1")
    press(page, "Dispose sessions")
    expect(inspect.get_by_text("No session is open")).to_be_visible()
    assert page.evaluate("scriptedModel.liveSessions") == 0


@pytest.mark.slow
def test_a_task_without_its_own_api_says_that_the_language_model_answered(app):
    page = app("write", HOSTILE)
    press(page, "Translate")
    page.get_by_role("combobox", name="Into").select_option("French")
    page.locator("#write-text").fill("Good morning")
    page.locator("#write-run").click()
    expect(page.locator(".answer")).to_have_text(HOSTILE)
    expect(page.get_by_text("LanguageModel API")).to_be_visible()


# The browser has a Translator from German to French, and the page has an open model.
OTHER_MODELS = """() => {
  let word = "downloadable";
  delete globalThis.Summarizer;
  globalThis.Translator = {
    availability: async ({ sourceLanguage, targetLanguage }) =>
      sourceLanguage + targetLanguage === "defr" ? word : "unavailable",
    async create() {
      word = "available";
      globalThis.Summarizer = { availability: async () => "downloadable" };
      const stream = () => new Response("Bonjour").body.pipeThrough(new TextDecoderStream());
      return { translateStreaming: stream, destroy() {} };
    },
  };
  globalThis.spare = { ...LanguageModel, describe: async () => ({ name: "Spare" }) };
}"""


def test_write_credits_who_answered_and_inspect_follows_the_browser(visit):
    tab = visit("#inspect", ["Short", Stall()])
    page = tab.page
    summarizer = page.get_by_role("row", name="summarize")
    page.evaluate(OTHER_MODELS)
    expect(summarizer).to_contain_text("unavailable")
    tab.run("""
        import js
        from pagelm.ui import ModelBar
        ModelBar(fallback=js.spare).mount("body").remove()
    """)
    write = go(page, "Write")
    press(page, "Proofread")
    write.get_by_label("Text", exact=True).fill("Guten Tag")
    page.locator("#write-run").click()
    page.wait_for_function("() => scriptedModel.requests.length")
    press(page, "Change model")
    press(page, "Use open model")
    expect(page.locator("main > #status")).to_contain_text("Spare Ready")
    release(page)
    expect(page.locator("#write-credit")).to_contain_text("built-in model")

    press(page, "Translate")
    write.get_by_role("combobox", name="From").select_option("German")
    write.get_by_role("combobox", name="Into").select_option("French")
    expect(write.get_by_text("a model for German to French")).to_be_visible()
    press(page, "Download it")
    expect(button(page, "Download it")).to_have_count(0)
    page.locator("#write-run").click()
    expect(page.locator(".answer")).to_have_text("Bonjour")
    expect(page.locator("#write-credit")).to_contain_text("Translator APIThe browser")
    go(page, "Inspect")
    expect(summarizer).to_contain_text("downloadable")


@pytest.mark.parametrize(
    ("scheme", "width"), [("light", 1280), pytest.param("dark", 360, marks=pytest.mark.slow)]
)
def test_every_view_is_accessible_and_fits(app, axe_source, scheme, width):
    replies = (
        RECEIPT,
        RECEIPT,
        ["# Hi\n\n[A link](https://example.org)", Call("delete_note", {"note_id": 1})],
    )
    options = {"color_scheme": scheme, "viewport": {"width": width, "height": 800}}
    page = app("extract", *replies, availability="downloadable", browser_options=options)
    page.evaluate(axe_source)

    def audit():
        violations = page.evaluate("axe.run({preload: false})")["violations"]
        assert [(v["id"], v["nodes"][0]["target"]) for v in violations] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width

    press(page, "Load built-in model")
    press(page, "Extract")
    expect(page.get_by_text("1 value to check")).to_be_visible()
    audit()
    upload(go(page, "Batch").locator("#batch-drop input"), a_csv=b"id,text\n1,18 Mill Lane\n2,\n")
    expect(page.get_by_label("Separator")).to_be_visible()
    audit()
    press(page, "Start")
    expect(page.get_by_role("row", name="18 Mill Lane")).to_contain_text("3 to check")
    audit()
    say(go(page, "Chat"), "Delete note 1")
    expect(button(page, "Approve")).to_be_visible()
    audit()
    expect(go(page, "Write").get_by_label("Length")).to_be_visible()
    audit()
    expect(go(page, "Inspect").get_by_role("group", name="Task APIs")).to_be_visible()
    audit()
