"""The Inspect view: what the model has proved it can do, and what its sessions are doing."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from pagelm import Capabilities, Stats
from pagelm.ui import PageModel
from pagelm.ui._base.explain import without_error_names
from pagelm.ui._base.html import Html, badge, button, join, table, tag, working
from pagelm.ui._base.view import Action, View

_CAPABILITIES = {
    "availability": "Availability",
    "tools": "Native tool calls",
    "response_constraint": "Enforces a schema",
    "image": "Image input",
    "audio": "Audio input",
    "is_echo": "Echo placeholder",
    "context_window": "Context window",
}
_TIMINGS_SHOWN = 10
_SECONDS_BETWEEN_COUNTS = 0.5
_SECONDS_BETWEEN_QUESTIONS = 2


class InspectView(View):
    notice_id = "inspect-notice"

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._page = PageModel()
        self._examined: set[str] = set()
        root.innerHTML = join(
            tag("div.intro", tag("h2", "What this device can do")),
            tag("div", id=self.notice_id),
            _panel("Capabilities", "capabilities", button("Probe again", "probe", "push")),
            _panel("Live sessions", "sessions", button("Dispose sessions", "dispose", "push")),
            tag("div.columns", _panel("Latest requests", "timings"), _panel("Task APIs", "tasks")),
        )
        self.show("tasks", working("Asking the browser…"))
        self.on_close.callback(self._page.subscribe(self._draw))
        self.spawn(self._while_visible(self._count, _SECONDS_BETWEEN_COUNTS))
        self.spawn(self._while_visible(self._ask_browser, _SECONDS_BETWEEN_QUESTIONS))

    def on_probe(self, _: Action) -> None:
        self._page.probe()

    async def on_dispose(self, _: Action) -> None:
        await self._page.model.dispose()
        self._draw()

    async def _while_visible(self, look: Callable[[], Awaitable[None]], seconds: float) -> None:
        """The browser tells nobody when a download ends or a session idles."""
        while True:
            if visible := self.root.checkVisibility():
                await look()
            await asyncio.sleep(seconds if visible else _SECONDS_BETWEEN_COUNTS)

    async def _count(self) -> None:
        self._draw()

    async def _ask_browser(self) -> None:
        model = self._page.model
        if self._page.state in ("downloadable", "unavailable"):
            before = model.capabilities.availability
            if (await model.probe(trial=False)).availability != before:
                self._page.probe()
        elif self._page.state == "ready" and self._page.name not in self._examined:
            self._examined.add(self._page.name)
            if model.capabilities.is_echo is None:  # a page that opens leaves the trial for later
                self._page.probe()
        self.show("tasks", _tasks(await model.probe_tasks()))

    def _draw(self) -> None:
        model = self._page.model
        stats = model.stats()
        self.show("capabilities", _capabilities(self._page.name, model.capabilities))
        self.show("sessions", _sessions(stats))
        self.show("timings", _timings(stats))


def _panel(title: str, body_id: str, *actions: Html) -> Html:
    heading = tag("div.row", tag("h3.heading", title), actions)
    return tag("div.card.stack.panel", heading, tag("div.stack", id=body_id))


def _capabilities(model_name: str, capabilities: Capabilities) -> Html:
    def rows() -> Iterable[tuple[object, ...]]:
        yield "Model", model_name, f"Backend: {capabilities.backend or 'none yet'}."
        for name, label in _CAPABILITIES.items():
            value = getattr(capabilities, name)
            evidence = capabilities.evidence.get(name, "That shows once a model is loaded.")
            yield label, _finding(name, value), without_error_names(evidence)

    return table("Capabilities", ["Capability", "Finding", "Evidence"], rows(), style="facts")


def _finding(name: str, value: object) -> object:
    if value is None:
        return badge("Not known")
    if isinstance(value, bool):
        return badge("Yes", "warn" if name == "is_echo" else "good") if value else badge("No")
    return f"{value:,} tokens" if isinstance(value, int) else _availability(str(value))


def _availability(word: str) -> Html:
    return badge(word, {"available": "good", "unavailable": ""}.get(word, "warn"))


def _sessions(stats: Stats) -> Html:
    totals = {
        "Live": stats.live_sessions,
        "Cache hits": stats.hits,
        "Misses": stats.misses,
        "Evictions": stats.evictions,
    }
    rows = [
        (
            tag("code", each.fingerprint[:12], title=each.fingerprint),
            each.kind,
            each.hits,
            f"{each.context_usage:,}",
            "In use" if each.in_use else f"Idle for {each.idle_seconds:.0f} s",
        )
        for each in stats.sessions
    ]
    return join(
        tag("dl.totals", (tag("div", tag("dt.hint", k), tag("dd", n)) for k, n in totals.items())),
        table("Sessions", ["Fingerprint", "Kind", "Hits", "Tokens", "State"], rows)
        if rows
        else tag("p.hint", "No session is open. Extract or chat, and its session shows here."),
    )


def _timings(stats: Stats) -> Html:
    rows = [
        (f"{each.first_chunk:.2f} s", f"{each.total:.2f} s", "Cached" if each.cached else "New")
        for each in reversed(stats.timings[-_TIMINGS_SHOWN:])
    ]
    if not rows:
        return tag("p.hint", "Nothing has been asked yet.")
    return table("Latest requests", ["First token", "Total", "Session"], rows)


def _tasks(found: Mapping[str, str | None]) -> Html:
    rows = ((tag("code", task), _availability(word or "no answer")) for task, word in found.items())
    return join(
        table("Task APIs", ["Task", "The browser's own API"], rows),
        tag("p.hint", "Where one is not available, the language model does the task."),
    )
