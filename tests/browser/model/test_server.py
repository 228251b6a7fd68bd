"""`OpenAICompatible` from a page, where it goes through fetch to another origin."""

from browsers import running
from chat_server import STALL, ChatServer, Plain, delta, says, token


def test_a_page_streams_from_a_server_and_hangs_up_on_it(open_page):
    tab, complaints = open_page(), []
    tab.page.on("pageerror", lambda error: complaints.append(error))
    tab.page.on(
        "console", lambda line: "Failed to load" in line.text or complaints.append(line.text)
    )
    with running(ChatServer()) as server:
        server.replies += [
            Plain(503, {"error": {"message": "Loading model"}}),
            says(token("[", 1), token('"☃"', 0.5), token("]", 1)),
            [delta(content="Once upon"), STALL],
            [STALL],
        ]
        assert tab.run(
            """
            import asyncio, pagelm, pagelm.backends
            backend = pagelm.backends.OpenAICompatible(url, api_key="k")
            model = pagelm.get_model(backend=backend, retry_delay=0)
            found = await model.extract_with_evidence("A ☃", list[str])
            async with model.stream("A story") as stream:
                await anext(stream)
            [found.output, found.confidence]
            """,
            url=server.url,
        ) == [["☃"], {"/0": 0.5}]
        assert server.hung_up.wait(30)
        assert server.requests[0]["messages"][-1]["content"] == "A ☃"

        server.stalled.clear()
        server.hung_up.clear()
        tab.run("asking = asyncio.ensure_future(model.prompt('x'))\nNone")
        assert server.stalled.wait(30)
        tab.run("asking.cancel()")
        assert server.hung_up.wait(30)
    assert "lets this page in" in tab.run("(await model.probe()).reason")
    browser = tab.page.context.new_cdp_session(tab.page)
    profile = browser.send("Target.getTargetInfo")["targetInfo"]["browserContextId"]
    refusal = {"permission": {"name": "loopback-network"}, "setting": "denied"}
    browser.send("Browser.setPermission", refusal | {"browserContextId": profile})
    reason = tab.run("(await model.probe()).reason")
    assert "was refused" in reason
    assert "CORS" not in reason
    assert complaints == []


def test_edge_s_model_is_not_called_chrome_s(open_page):
    tab = open_page()
    name = "import pagelm\n(await pagelm.get_model().probe(trial=False)).name"
    assert tab.run(name) == "Chrome's built-in model"
    as_edge = "{value: navigator.userAgent + ' Edg/150.0.0.0'}"
    tab.page.evaluate(f"void Object.defineProperty(navigator, 'userAgent', {as_edge})")
    assert tab.run(name) == "Edge's built-in model"
