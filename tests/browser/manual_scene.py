"""Runs in the page: what the examples in the manual and the docstrings take for granted."""

import asyncio
import contextlib
import functools
import io
import json
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import js
from pyodide.code import eval_code_async

import pagelm
from pagelm import backends, testing, ui

TEXT = "Harbour Cafe thanks you. Total: $12.50"
CALL = pagelm.ToolCall("call_1", "delete_note", {"note_id": 3})
EVENTS = [
    pagelm.TextDelta("Once"),
    pagelm.PartialOutput({"total": 12}),
    pagelm.StepFinished(pagelm.Message("assistant", [pagelm.Text("Once")])),
    pagelm.ToolCalled(CALL),
    pagelm.ToolFinished(pagelm.ToolResult(CALL.id, CALL.name, "deleted")),
    pagelm.ApprovalNeeded(CALL),
    pagelm.Retrying(1, 0.25, "It broke off."),
    pagelm.ContextTrimmed(2),
]
_get_model = pagelm.get_model


@dataclass
class Bill:
    vendor: str
    total: float


def forecast(city: str) -> str:
    """The weather forecast for a city."""
    return "rain"


@pagelm.tool(requires_approval=True)
def delete_note(note_id: int) -> str:
    """Delete one note."""
    return "deleted"


async def ask_visitor(name, arguments):
    return True


def instance_of(schema):
    """Some value that fits a constraint."""
    if choices := schema.get("enum"):
        return choices[0]
    if branches := schema.get("anyOf"):
        return instance_of(branches[0])
    match schema["type"]:
        case "object":
            return {name: instance_of(each) for name, each in schema["properties"].items()}
        case "array":
            return [instance_of(schema["items"])]
        case "string":
            return "2026-03-01" if schema.get("format") == "date" else "en"
    return 12


def any_valid_reply(request):
    if request.text == "Remove note 3":
        return testing.Call(CALL.name, CALL.arguments)
    if TEXT in request.text and "spelling" in request.system + request.text:
        return TEXT  # A proofreading that has lost its text is not accepted.
    return json.dumps(instance_of(request.constraint)) if request.constraint else "Ok."


async def scene(source, replies):
    """Fresh names, with a model that gives `replies` and after them any valid answer."""
    script = testing.ScriptedModel(
        default=any_valid_reply, tools=True, modalities=["image", "audio"]
    )
    backend = None if "probe_tasks" in source else script  # Only the browser has task APIs.
    pagelm.get_model = functools.partial(
        _get_model, backend=backend, embedder=testing.ScriptedEmbedder(), max_retries=0
    )
    model, store = pagelm.get_model(), pagelm.MemoryStore()
    chat = await model.conversation(id="notes", store=store, tools=[delete_note])
    async with chat.stream("Remove note 3" if "chat.pending[0]" in source else "Hello") as stream:
        async for _ in stream:
            pass
    script.add(*(testing.Fail() if reply is None else reply for reply in replies))
    js.document.body.innerHTML = '<header></header><div id="box"></div><button></button>'
    button = js.document.querySelector("button")
    return {
        **{n: getattr(m, n) for m in (pagelm, backends, testing, ui) for n in m.__all__},
        "pagelm": pagelm,
        "json": json,
        "asyncio": asyncio,
        "script": script,
        "model": model,
        "store": store,
        "chat": chat,
        "stream": stream,
        **dict.fromkeys(["Bill", "Booking", "Payment", "Ticket"], Bill),
        **dict.fromkeys(["text", "other_text", "statement", "report"], TEXT),
        **dict.fromkeys(["forecast", "book_table"], forecast),
        **dict.fromkeys(["show", "render"], lambda *_: None),
        **dict.fromkeys(["button", "retry_button"], button),
        **dict.fromkeys(["data", "file"], Path("invoice.pdf").read_bytes()),
        "texts": [TEXT, TEXT],
        "table": {"text": [TEXT, TEXT]},
        "bill": {"total": 12.5},
        "other_bill": Bill("Harbour Cafe", 12.5),
        "find": lambda query: [],
        "ask_visitor": ask_visitor,
        "event": next((each for each in EVENTS if type(each).__name__ in source), None),
        "exported": await store.export_json("notes"),
        "saved": pagelm.IndexedDBTables("shop", ["bills"]),
        "document": pagelm.Document(
            TEXT,
            sheets=(pagelm.Sheet("March", (("Total",), (12.5,))),),
            page_starts=(0,),
            original=Path("invoice.pdf").read_bytes(),
        ),
        "png": b"\x89PNG\r\n\x1a\n",
        "wav": b"RIFF\0\0\0\0WAVE",
        "box": js.document.querySelector("#box"),
        "component": ui.Chat(),
        "bar": ui.ModelBar(),
        "page": SimpleNamespace(add_init_script=js.Function),  # Playwright's is not in the page.
    }


async def set_up(invoice):
    Path("invoice.pdf").write_bytes(bytes(invoice))
    app = pagelm.IndexedDBTables("pagelm-app", ["notes", "batches", "rows", "results"])
    await app.write({("batches", "current"): '{"version": 2}'})


async def play(sources, replies=()):
    """Run examples one after another. Gives each one's value and what it printed."""
    names, outcomes = await scene("".join(sources), replies), []
    for source in sources:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            value = await eval_code_async(source, names, filename=source.partition("\n")[0])
        outcomes.append({"value": repr(value), "printed": printed.getvalue()})
    return outcomes
