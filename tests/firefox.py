"""Drives a stock Firefox through WebDriver BiDi. Playwright needs a Firefox of its own making."""

import base64
import itertools
import json
import subprocess
import threading
from contextlib import contextmanager

from websockets.sync.client import connect

_LISTENING = "WebDriver BiDi listening on "
_PATIENCE_SECONDS = 180
# Only addresses then work, so nothing but loopback is asked.
_PREFERENCES = 'user_pref("network.dns.disabled", true); user_pref("network.proxy.type", 0);'


class FirefoxPage:
    """The few methods of Playwright's page that the tests use."""

    def __init__(self, socket):
        self._socket = socket
        self._ids = itertools.count()
        self._send("session.new", capabilities={})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, function, argument=None):
        call = (
            f"(async () => JSON.stringify((await ({function})({json.dumps(argument)})) ?? null))()"
        )
        target = {"context": self._context}
        outcome = self._send("script.evaluate", expression=call, target=target, awaitPromise=True)
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return json.loads(outcome["result"]["value"])

    def screenshot(self):
        shot = self._send("browsingContext.captureScreenshot", context=self._context)
        return base64.b64decode(shot["data"])

    def _send(self, method, **params):
        id = next(self._ids)
        self._socket.send(json.dumps({"id": id, "method": method, "params": params}))
        while (answer := json.loads(self._socket.recv(_PATIENCE_SECONDS))).get("id") != id:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]


@contextmanager
def firefox_page(program, profile):
    profile.mkdir()
    (profile / "user.js").write_text(_PREFERENCES)
    command = [program, "--headless", "--remote-debugging-port=0", "--profile", profile]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            line = next(line for line in firefox.stderr if _LISTENING in line)
            threading.Thread(target=firefox.stderr.read, daemon=True).start()  # Or the pipe fills.
            address = line.partition(_LISTENING)[2].strip()
            with connect(
                f"{address}/session", proxy=None, max_size=None, ping_interval=None
            ) as socket:
                yield FirefoxPage(socket)
        finally:
            firefox.terminate()
