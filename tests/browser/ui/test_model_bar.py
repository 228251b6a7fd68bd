"""The line that names the model: what it offers, and that it never contradicts itself."""

import pytest
from playwright.sync_api import expect

from browser.ui.steps import button, press, say
from browsers import running
from chat_server import Ollama
from gguf_models import gguf_model
from pagelm._site.models import resolve

# An open model whose download, and then whose start, fail for as long as `spare.fault` is set.
SPARE = """() => {
  const scripted = LanguageModel;
  delete globalThis.LanguageModel;
  globalThis.spare = {
    word: "downloadable",
    fault: "The download failed.",
    describe: async () => ({ name: "Spare", size: 5e6 }),
    availability: async () => spare.word,
    async create(options) {
      spare.word = spare.next ?? spare.word;
      if (spare.fault) throw new DOMException(spare.fault, "NetworkError");
      return scripted.create(options);
    },
  };
}"""
COUNT_SESSIONS = """() => {
  const create = LanguageModel.create;
  LanguageModel.create = (options) => ((globalThis.created = true), create(options));
}"""


@pytest.fixture
def larger_model(server, monkeypatch, tmp_path):
    (file := tmp_path / "Larger.gguf").symlink_to(gguf_model())
    monkeypatch.setattr(server, "choices", [resolve(str(file), tmp_path)])


def test_ready_and_a_failure_never_show_together(embed):
    tab = embed("", "Unused")
    page = tab.page
    page.evaluate(SPARE)
    tab.run("""
        import js
        from pagelm.ui import ModelBar, PageModel
        ModelBar(fallback=js.spare).mount("main")
        None
    """)
    press(page, "Load open model (5 MB)")
    expect(page.get_by_role("alert")).to_contain_text("download failed")
    page.evaluate("Object.assign(spare, {next: 'available', fault: 'Out of memory.'})")
    press(page, "Load open model (5 MB)")
    expect(page.get_by_role("status")).to_contain_text("Spare did not start")
    expect(page.get_by_role("alert")).to_contain_text("Out of memory")

    page.evaluate("Object.assign(spare, {next: 'downloadable'})")
    press(page, "Try again")
    expect(button(page, "Load open model (5 MB)")).to_be_visible()
    page.evaluate("Object.assign(spare, {word: 'available', next: null, fault: null})")
    tab.run("await PageModel().usable()")
    expect(page.get_by_role("status")).to_contain_text("Spare Ready")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.slow
def test_the_built_in_model_is_not_started_until_it_is_used(embed):
    tab = embed("", "Unused")
    tab.page.evaluate(COUNT_SESSIONS)
    tab.run("from pagelm.ui import ModelBar, PageModel\nModelBar().mount('main')\nNone")
    expect(tab.page.get_by_role("status")).to_contain_text("Ready")
    assert not tab.page.evaluate("globalThis.created")
    assert tab.run("await PageModel().usable()\nPageModel().model.capabilities.is_echo") is False


@pytest.mark.slow
def test_the_site_s_further_model_is_offered_with_its_size(app, new_context, larger_model):
    context, fetched = new_context(), []
    context.on("request", lambda request: fetched.append(request.url))
    page = app("extract", default={}, context=context)
    press(page, "Change model")
    expect(button(page, "Load Larger (145 MB)")).to_be_visible()
    assert [url for url in fetched if ".gguf" in url] == []


@pytest.mark.slow
def test_the_further_model_is_back_after_a_reload(app, larger_model):
    page = app("extract", availability="unavailable")
    press(page, "Load Larger (145 MB)")
    expect(page.locator("main > #status")).to_contain_text("Larger Ready")
    page.reload()
    expect(page.locator("main > #status")).to_contain_text("Larger Ready")
    press(page, "Change model")
    expect(button(page, "Use open model")).to_be_visible()


def test_the_app_answers_from_a_server_on_this_machine_once_it_is_chosen(app, complaints):
    page = app("chat", availability="unavailable")
    press(page, "Use a server on this machine…")
    address = page.get_by_label("Server address")
    address.fill("not an address")
    press(page, "Connect")
    expect(page.get_by_role("alert")).to_contain_text("not an address")
    assert complaints == []
    models = {"far:latest": {"remote_host": "https://example.com"}, "embed:1": {}, "large:1": {}}
    with running(Ollama(models)) as server:
        server.answer = "From the server."
        address.fill(f"127.0.0.1:{server.server_port}")
        address.press("Enter")
        expect(page.locator("#server-models button")).to_have_text(["Use large:1"])
        expect(page.get_by_role("banner")).to_contain_text("Nothing you type leaves this device")
        press(page, "Use large:1")
        expect(page.get_by_role("banner")).to_contain_text(
            f"your server at 127.0.0.1:{server.server_port}"
        )
        expect(page.get_by_text(f"Ready, at {server.url}")).to_be_visible()
        say(page, "Hello")
        expect(page.get_by_text("From the server.")).to_be_visible()
    assert {request["model"] for request in server.requests} == {"large:1"}
    expect(page.locator("main > #status")).to_contain_text("large:1 is unavailable")
    page.close()
    origin = server.url.removesuffix("/v1")
    complaints[:] = [each for each in complaints if origin not in each and "REFUSED" not in each]


@pytest.mark.slow
def test_inspect_examines_an_open_model_that_is_there_from_an_earlier_visit(app):
    page = app("inspect", availability="unavailable")
    page.get_by_role("button", name="Load open model").click()
    enforces = page.get_by_role("row", name="Enforces a schema")
    expect(enforces).to_contain_text("Yes")
    page.reload()
    expect(enforces).to_contain_text("Yes")
