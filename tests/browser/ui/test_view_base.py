"""What every view relies on: an action lands on what was seen, and input has an owner."""

from browser.ui.steps import button, press_at_once

COUNTER = """
    import asyncio, js
    from pagelm.ui._base.html import button, join
    from pagelm.ui._base.view import View

    class Rows(View):
        row, confirmed = 0, []

        async def on_confirm(self, _):
            row = self.row
            await asyncio.sleep(0)
            self.confirmed.append(row)

        def on_next(self, _):
            self.row += 1

    rows = Rows(js.document.querySelector("main"))
    rows.root.innerHTML = join(
        button("Confirm", "confirm"), button("Next", "next", data_repeats=True)
    )
"""
KEPT = """
    import js
    from pagelm.ui._base.kept_input import KeptFiles, KeptText, LastingText
    text, lasting, files = KeptText("text"), LastingText("lasting"), KeptFiles("files")
"""


def test_an_action_lands_once_and_on_the_state_that_was_seen(embed):
    tab = embed("")
    tab.run(COUNTER)
    page = tab.page
    press_at_once(page, "Confirm", "Next")
    button(page, "Confirm").dblclick()
    button(page, "Next").dblclick()
    button(page, "Confirm").focus()
    for _ in range(3):  # held down
        page.keyboard.down("Enter")
    assert tab.run("await asyncio.sleep(0); rows.confirmed") == [0, 1, 3]


def test_input_stays_with_its_tab_and_lasting_text_passes_on_once_it_is_closed(embed):
    first = embed("")
    first.run(KEPT)
    first.run("""
        text.write("mine"); lasting.write("half a thought")
        await files.write([js.File.new(js.Array.of("PIN 4711"), "pin.txt")])
    """)
    second = embed("", context=first.page.context)
    second.run(KEPT)
    look = "[text.read(), lasting.read(), await lasting.inherit(), await files.read()]"
    assert second.run(look) == ["", "", [], [[], []]]
    second.run("text.write('other'); lasting.write(''); await files.write([])")
    stored = """async () => {
      const [response] = await (await caches.open("pagelm-kept-files")).matchAll();
      return response.text();
    }"""
    assert "4711" not in second.page.evaluate(stored)

    first.reload()
    first.run(KEPT)
    assert first.run("""
        [file], lost = await files.read()
        [text.read(), lasting.read(), await lasting.inherit(), file.name, await file.text(), lost]
    """) == ["mine", "half a thought", [], "pin.txt", "PIN 4711", []]
    first.run("await js.caches.delete('pagelm-kept-files')")
    assert first.run("await KeptFiles('files').read()") == [[], ["pin.txt"]]

    first.page.close()
    assert second.run("""
        while not (left := await lasting.inherit()):
            pass
        [left, await lasting.inherit()]
    """) == [["half a thought"], []]
