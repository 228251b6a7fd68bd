"""A small app with two tools. It runs in the page, where tests reload it and open it twice."""

import asyncio
import json

import js

import pagelm
from pagelm._core.history.records import encode_record
from pagelm._runtime.store import open_log
from pagelm.testing import Call, ScriptedModel

# Chromium's echo model answers this by calling every tool, with the "Args" in its description.
PROMPT = "<GenerateSimpleToolCalls>"

store = pagelm.IndexedDBStore("notes")
write = store._database.write
apps_by_id = {}


def watched_write(changes, **options):
    app = apps_by_id.get(changes[0].key)
    return (app.watch_append if app else write)(changes, **options)


store._database.write = watched_write


def scripted_model(**options):
    """Like the echo model, it answers from the history alone, so a reload changes nothing."""

    def reply(request):
        if request.text.startswith(PROMPT):
            return [Call("find", {"word": "old"}), Call("erase", {"note": 3}, id="call_2")]
        return "All done."

    return pagelm.get_model(backend=ScriptedModel(default=reply, **options))


class Notes:
    """One conversation. `stop_at` is where it stands still, as if the page had gone just there."""

    def __init__(self, id, *, idempotent=False, stop_at=None):
        self.id = id
        self.ran_here = []
        self.stopped = asyncio.Event()
        self.go_on = asyncio.Event()
        self._stop_at = stop_at

        @pagelm.tool(idempotent=idempotent, timeout=600)
        async def find(word: str) -> str:
            """Args: {"word": "old"}"""
            return await self._act("find")

        @pagelm.tool(idempotent=idempotent, timeout=600, requires_approval=True)
        async def erase(note: int) -> str:
            """Args: {"note": 3}"""
            return await self._act("erase")

        self.tools = [find, erase]
        self.store = store
        apps_by_id[id] = self

    async def open(self, model):
        self.chat = await model.conversation(id=self.id, store=self.store, tools=self.tools)
        return self

    async def finish(self, *, approve=True):
        """What an app does on every load: it looks at the conversation, and carries on."""
        chat = self.chat
        if not chat.messages:
            await chat.prompt(PROMPT)
        if chat.interrupted:
            await chat.resume()
        for call in chat.pending:
            await (chat.approve(call.id) if approve else chat.deny(call.id, reason="keep it"))
        return (await chat.resume()).status

    async def until_stopped(self, work):
        self.task = asyncio.ensure_future(work)
        stopped = asyncio.ensure_future(self.stopped.wait())
        await asyncio.wait([self.task, stopped], return_when=asyncio.FIRST_COMPLETED)
        assert stopped.done(), f"{self.id} never stopped, and ended with {self.task.result()}"

    async def state(self):
        chat = self.chat
        _, records = await open_log(self.store, self.id).read_new()
        parts = [part for message in chat.messages for part in message.parts]
        return {
            "records": [encode_record(record) for record in records],
            "committed": self._remembered("committed"),
            "effects": self._remembered("effects"),
            "roles": [message.role for message in chat.messages],
            "results": [[p.name, p.error or p.value] for p in parts if hasattr(p, "call_id")],
            "pending": [call.name for call in chat.pending],
            "interrupted": chat.interrupted,
            "busy": await chat.is_busy(),
        }

    async def _act(self, name):
        self.ran_here.append(name)
        self._remember("effects", name)
        await self._pass(f"inside {name}")
        return "ok"

    async def watch_append(self, changes, **options):
        row = changes[-1]
        await self._pass(f"before {row.key[1]}")
        await write(changes, **options)
        self._remember("committed", json.loads(row.text))
        await self._pass(f"after {row.key[1]}")

    async def _pass(self, point):
        if point == self._stop_at:
            self.stopped.set()
            await self.go_on.wait()

    # In localStorage, which outlives the page and owes nothing to the code under test.
    def _remembered(self, kind):
        return json.loads(js.localStorage.getItem(f"{self.id}/{kind}") or "[]")

    def _remember(self, kind, item):
        js.localStorage.setItem(f"{self.id}/{kind}", json.dumps([*self._remembered(kind), item]))


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


async def failure_of(work):
    try:
        await work
    except pagelm.PagelmError as error:
        return f"{type(error).__name__}: {error}"
    return "no failure"
