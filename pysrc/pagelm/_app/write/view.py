"""The Write view: the task APIs on one text, and which API answered."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from pagelm import InputError, Reply, UnavailableError
from pagelm._app.saved_state import keep_text
from pagelm.ui import PageModel
from pagelm.ui._base.documents import DOCUMENT_FILES, for_a_box
from pagelm.ui._base.dom import append_text, chosen_files, copy, js_value, window
from pagelm.ui._base.html import (
    Html,
    badge,
    button,
    file_input,
    join,
    notice,
    select,
    switches,
    tag,
    working,
)
from pagelm.ui._base.job import JobView, progress_note
from pagelm.ui._base.reading import ReadingView
from pagelm.ui._base.view import Action

from .changes import proofreading_note, with_changes_marked

_LANGUAGES = ["en", "es", "fr", "de", "it", "pt", "nl", "pl", "ru", "ar", "hi", "ja", "ko", "zh"]
_OPTION_LABELS = {"source": "From", "to": "Into", "tone": "Tone", "length": "Length"}


class TaskForm(NamedTuple):
    label: str
    options: dict[str, list[str]]
    placeholder: str = "Paste a text"


TASKS = {
    "summarize": TaskForm(
        "Summarize", {"length": ["", "short", "medium", "long"]}, "Paste a text of any length"
    ),
    "translate": TaskForm("Translate", {"source": ["", *_LANGUAGES], "to": _LANGUAGES}),
    "detect_language": TaskForm("Detect language", {}),
    "write": TaskForm(
        "Write",
        {"tone": ["", "formal", "neutral", "casual"]},
        "Say what to write, such as a note that thanks the team",
    ),
    "rewrite": TaskForm(
        "Rewrite",
        {"tone": ["", "more-formal", "more-casual"], "length": ["", "shorter", "longer"]},
    ),
    "proofread": TaskForm("Proofread", {}),
}


class WriteView(JobView):
    start_id = "write-run"
    stop_id = "write-stop"
    notice_id = "write-notice"

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._page = PageModel()
        self._task = "summarize"
        self._doing = ""
        self._answer = ""
        # The text and the options that the answer is for.
        self._asked: tuple[str, dict[str, Any]] | None = None
        self._looking: asyncio.Task[None] | None = None
        root.innerHTML = _layout()
        box = self["write-text"]
        box.value = keep_text(self, "write", lambda: box.value)
        self.on_close.callback(self._page.subscribe(self._draw_progress))
        self._reading = self.nest(ReadingView(self["write-reading"], box.focus))
        self.accept_drops(root, self._add_texts)
        self._choose(self._task)

    def on_task(self, action: Action) -> None:
        self._choose(action.key)

    def on_do_task(self, _: Action) -> None:
        self.begin(self._do())

    def on_load_task(self, _: Action) -> None:
        self.begin(self._load())

    def job_ended(self) -> None:
        self._draw_progress()

    async def on_text_file(self, action: Action) -> None:
        await self._add_texts(chosen_files(action.control))

    async def on_copy_answer(self, action: Action) -> None:
        await copy(self._answer, action.control)

    async def _add_texts(self, files: list[Any]) -> None:
        notes: list[Html] = []
        for file in files:
            document = for_a_box(await self._reading.read(file))
            append_text(self["write-text"], document.text)
            notes += (notice(f"{file.name}: {note}") for note in document.notes)
            self.show(self.notice_id, join(notes))

    def _choose(self, name: str) -> None:
        self.on_stop()
        self._task, task = name, TASKS[name]
        labels = ((key, each.label) for key, each in TASKS.items())
        self.show("write-tasks", switches("task", labels, name))
        self.show("write-options", join(_option(*each) for each in task.options.items()))
        self["write-run"].textContent = task.label
        self["write-text"].placeholder = task.placeholder
        self._clear()
        self.on_task_option()

    def on_task_option(self, _: object = None) -> None:
        self.on_text_input()
        self.show("write-offer")
        if self._looking:
            self._looking.cancel()
        self._looking = self.spawn(self._offer_download())

    def on_text_input(self, _: object = None) -> None:
        changed = ""
        if self._asked and self._asked[0] != self["write-text"].value:
            changed = "The text has"
        elif self._asked and self._asked[1] != self._options():
            changed = "The options have"
        self["write-answer"].classList.toggle("outdated", bool(changed))
        self.show("write-outdated", changed and notice(f"{changed} changed since this result."))

    def _clear(self) -> None:
        self._asked = None
        self.on_text_input()
        self.show(self.notice_id)
        self.show("write-credit")
        self.show("write-answer", tag("p.placeholder", "The result shows here."))

    async def _offer_download(self) -> None:
        pair, purpose = self._language_pair(), "made for this task"
        if pair and not pair["source"]:
            if (await self._page.model.probe_tasks())["translate"] not in ("unavailable", None):
                hint = "The browser has a model for each pair of languages. Choose both to use it."
                self.show("write-offer", tag("p.hint", hint))
            return
        if pair:
            purpose = f"for {_language_name(pair['source'])} to {_language_name(pair['to'])}"
        if (await self._page.model.probe_tasks(**pair))[self._task] == "downloadable":
            message = f"The browser has a model {purpose}, after a download."
            self.show("write-offer", notice(message, button("Download it", "load_task")))

    def _language_pair(self) -> dict[str, Any]:
        return self._options() if self._task == "translate" else {}

    async def _load(self) -> None:
        progress = self._reporter("Downloading…")
        await self._page.model.load(task=self._task, on_progress=progress, **self._language_pair())
        self.show("write-offer")

    def _options(self) -> dict[str, Any]:
        selects = self["write-options"].querySelectorAll("select")
        return {each.name: each.value or None for each in selects}

    async def _do(self) -> None:
        self._clear()
        text = self["write-text"].value
        if not text.strip():
            self["write-text"].focus()
            raise InputError("There is no text yet.", advice="Type or paste some first.")
        options = self._options()
        progress = self._reporter("Working…")
        more = {"on_progress": progress} if self._task == "summarize" else {}

        async def ask() -> None:
            started, model = time.monotonic(), self._page.model
            first = (model.capabilities.backend, self._page.name)
            reply = await getattr(model, self._task)(text, **options, **more)
            # The visitor may have chosen another model since, for the next request.
            who = first[1] if first[0] == reply.backend else self._page.name
            self._show(reply, text, who, time.monotonic() - started)
            self._asked = (text, options)
            self.on_text_input()

        try:
            await ask()
        except UnavailableError:  # A dedicated API needs no language model, so it was worth a try.
            await self._page.usable()
            await ask()

    def _reporter(self, doing: str) -> Callable[[float], None]:
        def report(fraction: float) -> None:
            self._doing = f"{doing} {fraction:.0%}" if fraction else doing
            self._draw_progress()

        report(0)
        return report

    def _draw_progress(self) -> None:
        downloading = self._doing.startswith("Downloading")
        note = working(self._doing) if downloading else progress_note(self._page.state, self._doing)
        self.show("write-progress", note if self.job else "")

    def _show(self, reply: Reply, text: str, model_name: str, seconds: float) -> None:
        self._answer = reply.text
        if self._task == "detect_language":
            name = "Not sure" if reply.text == "und" else _language_name(reply.text)
            self._answer = f"{name} ({reply.text})"
        who = {"LanguageModel": model_name, "ELD": "This page"}.get(reply.api, "The browser")
        shown: object = self._answer
        if self._task == "proofread":
            shown = with_changes_marked(text, reply)
            self.show(self.notice_id, proofreading_note(reply))
        self.show("write-answer", tag("p.answer", shown, dir="auto"))
        credit = tag("span.hint", f"{who}, {seconds:.1f} s")
        copier = button("Copy", "copy_answer", "link.push")
        self.show("write-credit", join(badge(f"{reply.api} API"), credit, copier))


def _language_name(code: str) -> str:
    from pyodide.ffi import JsException

    options = js_value({"type": "language"})
    try:
        return str(window.Intl.DisplayNames.new("en", options).of(code))
    except JsException:
        return "Unknown"


def _option(name: str, values: list[str]) -> Html:
    def label(value: str) -> str:
        if not value:
            return "Automatic"
        if name in ("source", "to"):
            return _language_name(value)
        return value.replace("-", " ").capitalize()

    choices = select(
        [(value, label(value)) for value in values], values[0], name=name, data_change="task_option"
    )
    return tag("label.row", tag("span.hint", _OPTION_LABELS[name]), choices)


def _layout() -> Html:
    source = tag(
        "div.half",
        tag("label.heading", "Text", for_="write-text"),
        tag("textarea", id="write-text", rows=12, dir="auto", data_input="text_input"),
        tag(
            "div.row",
            button("", "do_task", "primary", id="write-run"),
            button("Stop", "stop", id="write-stop", hidden=True),
            tag("div.row", id="write-options"),
            button("Open a document…", "browse", "quiet", "write-file"),
            file_input("write-file", "text_file", accept=DOCUMENT_FILES),
            tag("div", id="write-reading"),
        ),
    )
    result = tag(
        "div.half",
        tag(
            "div.row",
            tag("span.heading", "Result"),
            tag("span.push", id="write-progress", role="status"),
        ),
        tag(
            "div.card.result",
            tag("div", id="write-outdated", role="status"),
            tag("div", id=WriteView.notice_id),
            tag("div", id="write-answer", aria_live="polite"),
            tag("div.row", id="write-credit"),
        ),
    )
    tasks = tag("div.row", id="write-tasks", role="group", aria_label="Task")
    return join(
        tag("div.intro", tag("h2", "Work on a text"), tasks),
        tag("div.columns", source, result),
        tag("div", id="write-offer"),
    )
