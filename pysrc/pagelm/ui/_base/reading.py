"""Reading a file that the visitor has chosen: its progress, and its password if it has one."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pagelm import Document, InputError, PasswordError, read_document

from .dom import window
from .html import Html, button, join, shorten, tag, working
from .view import Action, View

T = TypeVar("T")

# Those that have opened a file, latest first: a bank uses one for every statement. Never stored.
_passwords: list[str] = []


def camera(action: str) -> Html:
    """On a phone, a control that takes a photo. It calls `on_<action>` as a file input does."""
    if not window.matchMedia("(pointer: coarse)").matches:
        return join()
    photo = tag(
        "input.unseen", type="file", accept="image/*", capture="environment", data_change=action
    )
    return tag("label.camera", photo, "Take a photo")


class ReadingView(View):
    """It shows nothing while nothing is being read. `on_done` may take the focus back."""

    def __init__(self, root: Any, on_done: Callable[[], object] = lambda: None) -> None:
        super().__init__(root)
        self._on_done = on_done
        self._readings: set[asyncio.Task[Document]] = set()
        self._answer: asyncio.Future[str | None] | None = None
        self._turn = asyncio.Lock()  # one question at a time
        root.classList.add("reading")
        root.innerHTML = join(
            tag("div.row", tag("div", role="status", data_node="progress"),
                button("Cancel", "cancel_reading", "quiet"), hidden=True, data_node="line"),
            tag("div", hidden=True, data_node="question"),
        )  # fmt: skip

    async def read(self, file: Any) -> Document:
        """Cancel cancels the caller's task. Raises InputError, also for a file that is skipped."""

        def report(fraction: float) -> None:
            self.show("progress", working(f"Reading {shorten(file.name, 28)}… {fraction:.0%}"))
            self["line"].hidden = False

        def attempt(password: str | None) -> Awaitable[Document]:
            return read_document(file, password=password, on_progress=report)

        self._readings.add(reading := asyncio.ensure_future(self.unlock(file.name, attempt)))
        try:
            return await reading
        finally:
            self._readings.discard(reading)
            self["line"].hidden = not self._readings

    async def unlock(self, name: str, attempt: Callable[[str | None], Awaitable[T]]) -> T:
        """`attempt` without a password, then with those that are known, then with the visitor's."""
        tried: list[str | None] = []
        password, was_typed = None, False
        while True:
            try:
                result = await attempt(password)
            except PasswordError:
                tried.append(password)
                async with self._turn:
                    password = next((each for each in _passwords if each not in tried), None)
                    if password is None:
                        password, was_typed = await self._ask(name, again=was_typed), True
            else:
                if password and password not in _passwords:
                    _passwords.insert(0, password)
                return result

    def on_cancel_reading(self, _: Action) -> None:
        for reading in self._readings:
            reading.cancel()
        self._on_done()

    def on_unlock(self, _: Action) -> None:
        if password := self["question"].querySelector("input").value:
            self._reply(password)

    def on_skip_file(self, _: Action) -> None:
        self._reply(None)

    def _reply(self, password: str | None) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(password)
            self._on_done()

    async def _ask(self, name: str, *, again: bool) -> str:
        self._answer = asyncio.get_running_loop().create_future()
        question = self["question"]
        about = f"That password does not open {name}." if again else f"{name} needs a password."
        box = tag(
            "input", type="password", autocomplete="off", placeholder="Password",
            aria_label=f"Password of {name}", data_enter="unlock", data_escape="skip_file",
        )  # fmt: skip
        controls = tag(
            "div.row", box, button("Open", "unlock"), button("Skip", "skip_file", "quiet")
        )
        question.innerHTML = tag("div.notice", tag("span", about, role="alert"), controls)
        question.hidden, self["line"].hidden = False, True
        question.querySelector("input").focus()
        try:
            password = await self._answer
        finally:
            question.hidden, question.innerHTML = True, ""
        if password is None:
            raise InputError(f"{name} was not opened, since it needs a password.")
        return password
