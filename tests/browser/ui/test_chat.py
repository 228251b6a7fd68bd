import json

import pytest
from playwright.sync_api import expect

from browser.ui.conftest import PAGE
from browser.ui.steps import HOSTILE, PIXEL, button, heard, press, release, requests, say, upload
from pagelm.testing import Call, Fail, Stall
from sample_files import pdf

CHAT = '<pagelm-chat system="Be brief"></pagelm-chat>'
SAVED = '<pagelm-chat conversation="saved"></pagelm-chat>'
TOOLS = '''
import pagelm
from pagelm.ui import Chat
erased = []

@pagelm.tool(requires_approval=True)
def erase(name: str) -> str:
    """Erase a file."""
    erased.append(name)
    return f"Erased {name}"

def repeat(text: str) -> str:
    """Repeat a text."""
    return text
'''
MOUNT = TOOLS + 'chat = Chat(tools=[erase, repeat]).mount("pagelm-chat")'


def answers(page):
    return page.locator("#history .assistant .prose")


def test_an_answer_streams_as_markdown_and_is_announced(embed):
    page = embed(CHAT, ["# Boats\n\nA **sl", "oop**", Stall(), " sails."]).page
    say(page, "Name a boat")
    expect(page.locator("#draft strong")).to_have_text("sloop")
    expect(page.locator(".bubble")).to_have_text("Name a boat")
    release(page)
    [event] = heard(page, 1)
    assert (event["text"], event["status"]) == ("# Boats\n\nA **sloop** sails.", "done")
    expect(answers(page)).to_have_text("Boats A sloop sails.")
    expect(page.locator("#draft")).to_be_hidden()
    expect(page.get_by_label("Context used")).to_be_visible()
    assert requests(page)[0]["system"] == "Be brief"


def test_a_draft_is_stopped_retried_or_withdrawn_and_a_stopped_turn_is_marked(embed):
    retried = ["Wrong start", Stall(), Fail()], ["Right", Stall()]
    page = embed(CHAT, ["Half", Stall()], "Whole", *retried, "Fine").page
    page.get_by_label("Message", exact=True).fill("Go")
    button(page, "Send").dblclick()
    expect(page.locator("#draft")).to_have_text("Half")
    press(page, "Stop")
    press(page, "Retry")
    expect(answers(page)).to_have_text(["Whole"])
    expect(page.locator(".bubble")).to_have_text(["Go"])
    assert page.evaluate("scriptedModel.aborted") == 1
    say(page, "Again")
    expect(page.locator("#draft")).to_have_text("Wrong start")
    release(page)
    expect(page.locator("#draft")).to_have_text("Right")
    expect(page.get_by_text("Retrying")).to_be_visible()
    assert "Error" not in page.get_by_text("Retrying").text_content()
    press(page, "Stop")
    say(page, "Never mind")
    expect(page.locator(".message:has(.unanswered)")).to_contain_text(["Again"])
    expect(page.locator(".unanswered")).to_contain_text("stopped")


@pytest.mark.slow
def test_a_failure_says_why_and_can_be_retried(embed):
    unsafe = Fail("NotReadableError", "The execution yielded an unsafe response.")
    page = embed(CHAT, unsafe, "Fine", unsafe, "Next").page
    say(page, "Go")
    [event] = heard(page, 1)
    assert (event["type"], event["name"]) == ("pagelm-error", "BackendError")
    expect(page.get_by_role("alert")).to_contain_text(event["message"])
    press(page, "Retry")
    expect(answers(page)).to_have_text(["Fine"])
    expect(page.get_by_role("alert")).to_have_count(0)
    say(page, "Bad")
    expect(page.get_by_role("alert")).to_be_visible()
    button(page, "Edit").first.click()
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Cancel edit")
    say(page, "Good")
    expect(page.locator(".unanswered")).to_contain_text("would not answer")


@pytest.mark.slow
@pytest.mark.parametrize("model", [{"availability": "unavailable"}, {"window": 40}])
def test_a_message_that_cannot_be_sent_stays_in_the_box(embed, model):
    page = embed(CHAT, "Unused", **model).page
    say(page, "word " * 100)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("word " * 100)
    expect(page.locator(".bubble")).to_have_count(0)


def test_a_message_that_was_shown_and_then_proves_too_long_is_back_in_the_box(embed):
    page = embed(CHAT, ["Hm", Stall(), Fail("QuotaExceededError", "The input is too large.")]).page
    say(page, "My long text")
    expect(page.locator("#draft")).to_have_text("Hm")
    release(page)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(page.get_by_label("Message", exact=True)).to_have_value("My long text")
    expect(page.locator(".bubble")).to_have_count(0)


@pytest.mark.slow
def test_a_message_waits_for_the_model_to_be_loaded(embed):
    page = embed(CHAT, "Here", availability="downloadable").page
    say(page, "Hello")
    expect(page.get_by_text("Load a model above")).to_be_visible()
    press(page, "Load built-in model")
    expect(answers(page)).to_have_text(["Here"])


def test_edit_and_regenerate_replace_what_follows(embed):
    page = embed(CHAT, "A1", "A2", "A2 again", "B1").page
    say(page, "Q1")
    say(page, "Q2")
    expect(answers(page)).to_have_text(["A1", "A2"])
    press(page, "Regenerate")
    expect(answers(page)).to_have_text(["A1", "A2 again"])
    box = page.get_by_label("Message", exact=True)
    box.fill("half a thought")
    button(page, "Edit").first.click()
    expect(box).to_have_value("Q1")
    say(page, "long " * 9000)
    expect(page.get_by_role("alert")).to_contain_text("too long")
    expect(box).to_have_value("long " * 9000)
    expect(answers(page)).to_have_text(["A1", "A2 again"])
    say(page, "Q1, better")
    expect(answers(page)).to_have_text(["B1"])
    expect(box).to_have_value("half a thought")
    assert (requests(page)[-1]["history"], requests(page)[-1]["text"]) == ([], "Q1, better")


@pytest.mark.parametrize("native", [pytest.param(True, marks=pytest.mark.slow), False])
def test_calls_show_in_order_and_hostile_text_stays_text(embed, native):
    replies = ["First.", Call("repeat", {"text": HOSTILE}), "Then."], HOSTILE
    tab = embed(CHAT, *replies, tools=native)
    tab.run(MOUNT)
    say(tab.page, HOSTILE)
    heard(tab.page, 1)
    parts = tab.page.locator("#history :is(.bubble, .prose, .call)")
    expect(parts).to_contain_text([HOSTILE, "First.", HOSTILE, "Then.", "<script>alert(1)"])
    expect(tab.page.locator("#history :is(img, script, a)")).to_have_count(0)


@pytest.mark.slow
def test_regenerate_keeps_the_results_and_the_old_answer_until_there_is_a_new_one(embed):
    failing = ["Half", Stall(), Fail("NotReadableError", "unsafe")]
    tab = embed(CHAT, Call("erase", {"name": "a"}), "Old", failing, "New")
    page = tab.page
    tab.run(MOUNT)
    say(page, "Erase a")
    press(page, "Approve")
    press(page, "Regenerate")
    expect(page.locator("#draft")).to_have_text("Half")
    release(page)
    expect(page.get_by_role("alert")).to_be_visible()
    expect(answers(page)).to_have_text(["Old"])
    expect(page.locator("#draft")).to_be_hidden()
    press(page, "Regenerate")
    expect(answers(page)).to_have_text(["New"])
    expect(page.locator(".call summary")).to_contain_text(["Erased a"])
    assert tab.run("erased") == ["a"]


def test_each_call_is_decided_by_itself(embed):
    calls = [Call("erase", {"name": "a"}), Call("erase", {"name": "b"})]
    tab = embed(CHAT, calls, "One is gone.")
    tab.run(MOUNT)
    say(tab.page, "Erase both")
    assert heard(tab.page, 1)[0]["status"] == "needs_approval"
    button(tab.page, "Deny").first.press("Enter")
    expect(button(tab.page, "Approve")).to_have_count(1)
    expect(button(tab.page, "Approve")).to_be_focused()
    button(tab.page, "Approve").dblclick()
    expect(answers(tab.page)).to_have_text(["One is gone."])
    expect(tab.page.locator(".call summary")).to_contain_text(["Denied", "Erased b"])
    assert tab.run("erased") == ["b"]


@pytest.mark.parametrize(
    "order",
    [
        "element tools model",
        pytest.param("element model tools", marks=pytest.mark.slow),
        pytest.param("tools element model", marks=pytest.mark.slow),
    ],
)
def test_the_approval_card_is_back_after_a_reload(embed, order):
    first = embed(SAVED, Call("erase", {"name": "a"}))
    first.run(MOUNT)
    say(first.page, "Erase a")
    expect(button(first.page, "Approve")).to_be_enabled()
    context = first.page.context
    first.page.close()

    tab = embed("", "Gone.", availability="downloadable", context=context)
    steps = order.split()
    for step in steps:
        if step == "model":
            press(tab.page, "Load built-in model")
        elif step == "tools":
            tab.run(TOOLS + 'chat = Chat(conversation="saved", tools=[erase])')
        else:
            tab.page.evaluate("markup => document.querySelector('main').innerHTML = markup", SAVED)
        done = steps[: steps.index(step) + 1]
        if "element" in done and "tools" in done and step != "model":
            tab.run('chat.mount("pagelm-chat"); None')
        if "element" in done:
            expect(button(tab.page, "Approve")).to_be_enabled(enabled="tools" in done)
    press(tab.page, "Approve")
    expect(answers(tab.page)).to_have_text(["Gone."])
    assert tab.run("erased") == ["a"]


def test_stop_cancels_an_approved_call_and_until_then_the_card_says_that_it_will_run(embed):
    first = embed(SAVED, [Call("erase", {"name": "a"}), Call("erase", {"name": "b"})])
    first.run(MOUNT)
    say(first.page, "Erase both")
    button(first.page, "Approve").first.click()
    expect(first.page.locator(".approved")).to_contain_text("will run when the chat goes on")
    press(first.page, "Do not run it")
    expect(first.page.locator(".call summary")).to_contain_text("cancelled")
    tab = embed(SAVED, "Kept.", availability="downloadable", context=first.page.context)
    tab.run(MOUNT)
    press(tab.page, "Approve")
    press(tab.page, "Stop")
    say(tab.page, "no wait, keep that")
    press(tab.page, "Load built-in model")
    expect(answers(tab.page)).to_have_text(["Kept."])
    assert first.run("erased") == tab.run("erased") == []


@pytest.mark.slow
def test_stop_in_python_cancels_an_approved_call_too(embed):
    first = embed(SAVED, Call("erase", {"name": "a"}))
    first.run(MOUNT)
    say(first.page, "Erase a")
    heard(first.page, 1)
    tab = embed(SAVED, availability="downloadable", context=first.page.context)
    tab.run(MOUNT)
    press(tab.page, "Approve")
    expect(button(tab.page, "Stop")).to_be_visible()
    stop = """
        await chat.stop()
        stored = await pagelm.get_model().conversation(id="saved", store=pagelm.IndexedDBStore())
        len(stored.approved)
    """
    assert tab.run(stop) == 0


@pytest.mark.slow
def test_a_dropped_document_is_asked_about_and_its_citation_opens_the_page(embed):
    page = embed(SAVED, "In May 2027.", "NOT_STATED", "Hello").page
    box = page.get_by_label("Message", exact=True)
    documents = page.get_by_role("group", name="Documents")
    expect(button(page, "Send")).to_be_enabled()
    pages = [[f"Clause {n} is about the garden and its fence."] for n in range(40)]
    upload(page.locator("#picker"), lease_pdf=pdf(pages, [["The lease ends in May 2027."]]))
    expect(documents).to_contain_text("lease.pdf")
    say(page, "When does the lease end?")
    expect(answers(page)).to_have_text(["In May 2027."])
    say(page, "Are dogs allowed?")
    expect(answers(page).last).to_have_text("The documents do not say.")
    page.reload()
    press(page, "1. lease.pdf, page 2")
    expect(page.get_by_alt_text("Page 2 of lease.pdf")).to_be_visible()
    expect(page.locator(".sheet rect.active")).to_have_count(1)
    press(page, "Close")
    press(page, "Remove lease.pdf")
    expect(box).to_be_focused()
    say(page, "Hi")
    expect(answers(page)).to_have_count(3)
    assert requests(page)[-1]["text"] == "Hi"


@pytest.mark.slow
def test_a_draft_belongs_to_its_tab_with_its_attachments_until_it_is_sent(embed):
    first = embed(SAVED, [Stall()]).page
    say(first, "Only once")
    second = embed(SAVED, "Unused", context=first.context).page
    box, other_box = (each.get_by_label("Message", exact=True) for each in (first, second))
    expect(second.get_by_text("Another tab is answering")).to_be_visible()
    first.wait_for_function("!JSON.stringify([localStorage, sessionStorage]).includes('Only once')")
    other_box.fill("Of the second")
    upload(first.locator("#picker"), terms_txt=b"No dogs.")
    box.fill("Of the first")
    first.wait_for_function("JSON.stringify(sessionStorage).includes('secret')")
    while not first.evaluate("caches.open('pagelm-kept-files').then((c) => c.keys())"):
        pass
    second.close()
    first.reload()
    expect(box).to_have_value("Of the first\nOf the second")
    expect(first.get_by_role("group", name="Documents")).to_contain_text("terms.txt")
    expect(first.locator(".bubble")).to_have_text(["Only once"])


ASKED_ABOUT_A_PICTURE = """
    import pagelm
    from pagelm import Image, Message, Text
    said = [Message("user", [Text("What is it?"), Image(bytes(picture), "image/png")])]
    said.append(Message("assistant", [Text("A cat.")]))
    store = pagelm.IndexedDBStore()
    (await pagelm.get_model().conversation(id="saved", store=store, messages=said)).close()
"""
# As the release stored an edit of that prompt, with a new message set aside.
RELEASED_DRAFT = {
    "text": "half a thought",
    "edit": {
        "text": "What breed is it?",
        "index": 0,
        "history": "1c5ddc7af14223d49832d7ddd3dbb2e6b5ac5ecd1f693a0d13649fdea0f1d199",
    },
}


@pytest.mark.parametrize(
    "storages",
    [["localStorage"], pytest.param(["localStorage", "sessionStorage"], marks=pytest.mark.slow)],
    ids=["new tab", "reload"],
)
def test_a_draft_of_the_release_opens_whole(embed, storages):
    tab = embed("", "A tabby.", modalities=["image"])
    page, box = tab.page, tab.page.get_by_label("Message", exact=True)
    tab.run(ASKED_ABOUT_A_PICTURE, picture=[*PIXEL])
    for storage in storages:
        store = f"(draft) => {storage}.setItem('pagelm/1/draft/pagelm/saved', draft)"
        page.evaluate(store, json.dumps(RELEASED_DRAFT))
    page.evaluate("(markup) => document.querySelector('main').innerHTML = markup", SAVED)
    expect(box).to_have_value("What breed is it?")
    expect(button(page, "Remove Image")).to_be_visible()
    box.press("Enter")
    expect(answers(page)).to_have_text(["A tabby."])
    [sent] = requests(page)[0]["messages"]
    assert sorted(part["type"] for part in sent["content"]) == ["image", "text"]
    expect(box).to_have_value("half a thought")


@pytest.mark.slow
def test_a_failed_turn_says_so_after_a_reload_and_deleting_it_leaves_no_edit(embed):
    tab = embed(SAVED, default=Fail())
    page = tab.page
    say(page, "Go")
    expect(page.get_by_role("alert")).to_be_visible()
    page.reload()
    expect(page.locator("#notice")).to_contain_text("This turn failed.")
    assert "UnknownError" not in page.locator("#notice").text_content()
    press(page, "Edit")
    page.get_by_label("Message", exact=True).fill("PIN 4711")
    stored = "JSON.stringify([localStorage, sessionStorage])"
    assert "PIN 4711" in page.evaluate(stored)
    tab.run('import pagelm; await pagelm.IndexedDBStore().delete("saved")')
    expect(page.get_by_label("Message", exact=True)).to_have_value("")
    assert "PIN 4711" not in page.evaluate(stored)


def test_a_page_can_give_tools_in_javascript_and_a_bad_one_costs_no_other(embed):
    script = """<script>document.querySelector("pagelm-chat").tools = [null, {name: "idle"}, {
        name: "double", description: "Double a number.", requiresApproval: true,
        inputSchema: {type: "object", properties: {n: {type: "number"}}, required: ["n"]},
        execute: async ({n}) => ({twice: 2 * n}),
    }]</script>"""
    page = embed(CHAT + script, Call("double", {"n": 21}), "Done").page
    say(page, "Double 21")
    press(page, "Approve")
    expect(page.locator(".call summary")).to_contain_text('{"twice": 42}')
    expect(page.locator("#notice")).to_contain_text("The tool idle is left out.")
    assert "The tool number 1 is left out." in heard(page, 1)[0]["message"]


@pytest.mark.slow
def test_a_second_tab_follows_and_its_stale_edit_is_refused_but_kept(embed):
    first = embed(SAVED, ["Slow", Stall(), "ly"], "More").page
    second = embed(SAVED, "Anew", context=first.context).page
    expect(button(second, "Send")).to_be_enabled()
    say(first, "Go")
    expect(second.get_by_text("Another tab is answering")).to_be_visible()
    expect(button(second, "Retry")).to_have_count(0)
    release(first)
    expect(answers(second)).to_have_text(["Slowly"])

    box = second.get_by_label("Message", exact=True)
    box.fill("set aside")
    press(second, "Edit")
    box.fill("Go, edited")
    say(first, "And more")
    expect(answers(second)).to_have_text(["Slowly", "More"])
    second.reload()
    expect(box).to_have_value("Go, edited")
    box.press("Enter")
    expect(second.get_by_role("alert")).to_contain_text("has changed")
    expect(box).to_have_value("Go, edited")
    expect(answers(first)).to_have_text(["Slowly", "More"])
    box.press("Enter")
    expect(answers(first)).to_have_text(["Anew"])
    expect(box).to_have_value("set aside")


@pytest.mark.slow
@pytest.mark.parametrize("path", ["embedded.html", "#chat"])
def test_enter_while_python_starts_sends_the_message(visit, site_url, server, path):
    server.site["embedded.html"] = (PAGE % SAVED).encode()
    page, held = visit("blank.html", "Hello", "Twice").page, []
    page.route("**/*.wasm", lambda route: held.append(route))
    with page.expect_request("**/*.wasm"):
        page.goto(site_url + path, wait_until="commit")
    box = page.get_by_label("Message", exact=True)
    box.fill("Early")
    box.press("Enter")
    expect(page.get_by_text("will be sent")).to_be_visible()
    page.unroute_all()
    expect(answers(page)).to_have_text(["Hello"], timeout=60_000)
    expect(box).to_have_value("")
    assert [request["text"] for request in requests(page)] == ["Early"]
    assert path != "#chat" or "add_note" in requests(page)[0]["system"]


@pytest.mark.slow
def test_a_long_history_opens_at_its_end_and_all_of_it_can_be_shown(embed):
    tab = embed("", "Unused")
    tab.run("""
        import pagelm, pagelm.ui
        store, model = pagelm.MemoryStore(), pagelm.get_model()
        roles = ["user", "assistant"] * 125
        said = [pagelm.Message(role, [pagelm.Text(f"m{n}")]) for n, role in enumerate(roles)]
        await model.conversation(id="long", store=store, messages=said)
        chat = pagelm.ui.Chat(conversation="long", store=store, model=model).mount("main")
    """)
    expect(tab.page.get_by_text("m249")).to_be_in_viewport()
    for shown in (100, 200):
        expect(tab.page.locator("#history .message")).to_have_count(shown)
        press(tab.page, "Show earlier messages")
    expect(tab.page.locator("#history :is(.bubble, .prose)")).to_have_text(
        [f"m{n}" for n in range(250)]
    )
    expect(button(tab.page, "Show earlier messages")).to_be_hidden()
