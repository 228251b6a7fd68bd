"""Drives a conversation in two tabs through turns, edits, faults and crashes, and checks the rules.

A schedule follows from its seed. It steps the event loop by hand, so that each move can fall on any
await point. Every prompt and answer holds a mark such as <7>, by which the checks follow it.

For a long run, from the first seed up to the last:

    PYTHONPATH=pysrc:tests python -m api.schedules 0 100000
"""

import asyncio
import functools
import itertools
import json
import logging
import random
import re
import sys
from collections import Counter, defaultdict

import pagelm
from api.support import Bill, results
from pagelm._core.history.log import Log
from pagelm._core.history.records import decode_record
from pagelm._runtime.store.memory import MemoryDatabase
from pagelm.testing import Call, Fail, ScriptedModel, Stall
from virtual_time import VirtualTimeLoop

MOVES_IN_A_SCHEDULE = 12
POISON = "POISON"  # the model refuses to go on while this is in its view
REFUSAL = Fail("NotReadableError", "unsafe")
ENDINGS = {
    "transient": Fail(),
    "permanent": REFUSAL,
    "lost": Fail("InvalidStateError", "The model execution session has been destroyed."),
    "stall": Stall(),
    "runaway": " " * 3000,
}


def make_tool(name, seconds=0, **options):
    async def run(n: int) -> str:
        if not (world := Schedule.current).crashing:
            world.runs[name, n] += 1
        await asyncio.sleep(seconds)
        return POISON if name == "toxic" else str(n // (name != "broken"))

    return pagelm.tool(run, name=name, description="A tool.", timeout=4, **options)


TOOLS = [
    *map(make_tool, ["quick", "broken", "misused", "toxic"]),
    make_tool("slow", 2),
    make_tool("guarded", 1, requires_approval=True),
    make_tool("repeatable", 1, idempotent=True),
]
CALLED = [*(tool.name for tool in TOOLS), "unknown", "guarded"]


class FaultyDatabase(MemoryDatabase):
    """Takes time to answer, as a real one does, and can fill up."""

    def __init__(self, tables, on_write):
        self._tables = defaultdict(list, {name: list(rows) for name, rows in tables.items()})
        self._on_write = on_write
        self.writes_until_full = None

    async def write(self, changes):
        await asyncio.sleep(0)
        if self.writes_until_full == 0:
            self._on_write(None)
            raise pagelm.StorageError("The store is full.")
        if self.writes_until_full:
            self.writes_until_full -= 1
        await super().write(changes)
        self._on_write([change.text for change in changes if change.table == "records"])
        await asyncio.sleep(0)


class Tab:
    def __init__(self, world):
        reply = functools.partial(world.reply, self)
        self.script = ScriptedModel(default=reply, tools=world.native, window=world.window)
        self.model = pagelm.get_model(backend=self.script, timeout=3, max_retries=2, max_steps=3)
        self.chat = world.run(self.model.conversation(id="c", store=world.store, tools=TOOLS))
        self.seen = self.chat.messages  # what its user last looked at
        self.regenerating = None  # the history whose last answer is being written again


class Schedule:
    current = None

    def __init__(self, seed, tally):
        Schedule.current = self
        random.seed(seed)  # for the jitter of retries
        self.random = random.Random(seed)
        self.tally = tally
        self.native = self.random.random() < 0.5
        self.window = self.random.choice([700, 100_000])
        self.serial = itertools.count()
        self.planned, self.faults, self.tasks = [], [], []
        self.runs, self.approved, self.withdrawn = Counter(), set(), set()
        self.authors = {}  # the tab that each mark came from
        self.edits = {}  # by the new prompt's mark: its tab, what was seen there, and `keep`
        self.suspects = set()  # the marks of turns that were unanswered when the model refused
        self.stored = Log()
        self.crashing = False
        self.loop = VirtualTimeLoop()
        self.loop.set_exception_handler(lambda _, context: self.faults.append(context))
        self.open_page({})

    def play(self):
        try:
            for move in self.random.choices([*MOVES], MOVES.values(), k=MOVES_IN_A_SCHEDULE):
                move(self, self.tabs[self.random.random() < 0.4])
                self.tick(self.random.randrange(self.random.choice([10, 40, 200, 400])))
                self.check()
            self.check_that_it_can_finish()
        finally:
            self.close_page()
            self.loop.close()

    # The page

    def open_page(self, tables):
        self.store = pagelm.MemoryStore()
        self.database = self.store._database = FaultyDatabase(tables, self.check_transaction)
        self.tabs = [Tab(self), Tab(self)]

    def close_page(self):
        self.crashing = True
        for task in self.tasks:
            task.cancel()
        self.run(asyncio.sleep(20))
        for tab in self.tabs:
            tab.chat.close()
        self.tasks, self.crashing = [], False

    def run(self, work):
        return self.loop.run_until_complete(work)

    def start(self, work):
        self.tasks.append(self.loop.create_task(work))

    def tick(self, ticks):
        def count_down(left):
            if left and self.loop._ready:
                self.loop.call_soon(count_down, left - 1)
            else:
                self.loop.stop()

        self.loop.call_soon(count_down, ticks)
        self.loop.run_forever()

    # The model

    def plan_replies(self):
        pick = self.random
        self.planned = [
            (
                pick.choices(CALLED, k=pick.choice([0, 0, 0, 1, 1, 2, 3])),
                pick.choice([None] * 12 + ["misshapen", *ENDINGS]),
            )
            for _ in range(pick.randrange(4))
        ]

    def reply(self, tab, request):
        if self.crashing:
            return Fail("Error", "The page is gone.")
        read = [*request.history, *request.messages]
        self.check_request(tab, read, repairing="was rejected" in request.text)
        names, ending = self.planned.pop(0) if self.planned else ([], None)
        if any(POISON in str(vars(part)) for message in read for part in message.parts):
            ending = "permanent"
        if ending == "permanent":
            unanswered = [t for t in turns(self.stored.messages) if t[-1].role != "assistant"]
            self.suspects.update(marks(turn[0] for turn in unanswered))
        mark = next(self.serial)
        self.authors[f"<{mark}>"] = tab
        calls = [Call(t, {"n": "x" if t == "misused" else next(self.serial)}) for t in names]
        said = f"<{mark}> " + ("" if ending == "misshapen" else json.dumps({"total": mark}))
        if ending in ENDINGS:
            self.withdrawn.add(f"<{mark}>")
            return [said[:2], said[2:], *calls, ENDINGS[ending]]
        return [said[:2], said[2:], *calls]

    # The moves

    def prompt(self, tab, keep=None):
        self.plan_replies()
        mark, typed = f"<{next(self.serial)}>", self.random.random() < 0.3
        if keep is not None:
            self.edits[mark] = tab, tab.seen, keep
        self.authors[mark] = tab
        text = f"{mark} {POISON}" if self.random.random() < 0.1 else mark
        stream = tab.chat.stream(text, schema=Bill if typed else None, keep=keep)
        self.start(self.read(stream, typed))

    def edit(self, tab):
        if self.random.random() < 0.5:
            tab.seen = tab.chat.messages
        if prompts := [n for n, message in enumerate(tab.seen) if message.role == "user"]:
            self.prompt(tab, self.random.choice(prompts))

    def regenerate(self, tab):
        async def work():
            tab.regenerating = tab.seen = tab.chat.messages
            try:
                await tab.chat.regenerate()
            finally:
                tab.regenerating = None

        if not self.tasks:
            self.plan_replies()
            self.start(work())

    def resume(self, tab):
        self.start(tab.chat.resume())

    def decide(self, tab):
        for call in tab.chat.pending[-1:]:
            if approve := self.random.random() < 0.7:
                self.approved.add(call.arguments["n"])
            self.start(tab.chat.approve(call.id) if approve else tab.chat.deny(call.id))

    def wait(self, _):
        self.run(asyncio.sleep(self.random.choice([0.2, 1, 2, 10])))

    def cancel(self, _):
        for task in self.tasks[:1]:
            task.cancel()

    def prompt_and_cancel(self, tab):
        if self.tasks or self.database.writes_until_full is not None:
            return
        self.prompt(tab)
        before = self.stored.length
        self.tick(self.random.randrange(120))
        was_paused = bool(self.stored.pending)
        self.tasks[0].cancel()
        self.run(asyncio.wait(self.tasks))
        if self.tasks[0].cancelled() and not was_paused and self.stored.length > before:
            assert not self.stored.open_calls
            self.tally["cancelled turns"] += 1

    def interfere(self, tab):
        self.random.choice(
            [
                tab.script.destroy_sessions,
                tab.script.fail_next_session,
                lambda: self.run(tab.model.dispose()),
            ]
        )()

    def fill_or_free_the_store(self, _):
        full = self.database.writes_until_full is not None
        self.database.writes_until_full = None if full else self.random.randrange(4)

    def reload(self, _):
        tables = {name: list(rows) for name, rows in self.database._tables.items()}
        self.close_page()
        self.open_page(tables)
        self.tally["reloads"] += 1

    async def read(self, stream, typed):
        async with stream:
            async for _ in stream:
                pass
        reply = stream.reply
        assert not any(mark in stream.text for mark in self.withdrawn)
        if typed and reply.status != "needs_approval":  # rule 3
            assert f'{{"total": {reply.output.total:.0f}}}' in reply.messages[-1].text
        assert reply.text == stream.text

    # The checks

    def check_request(self, tab, read, repairing):
        """Rule 1: cached or rebuilt, a session has read the end of the log and nothing else."""
        history = self.stored.messages
        if tab.regenerating is not None and tab.regenerating == history:
            history = history[:-1]
        *earlier, latest = turns(history)
        left_out = {marks([history[start]])[0] for start in self.stored.refused}
        # After a refusal, the model may be tried without a turn that could have caused it.
        untried = self.suspects - set(marks(read))
        unanswered = {marks(turn[:1])[0] for turn in earlier if turn[-1].role != "assistant"}
        views = [left_out, left_out | (untried & unanswered)]
        if not any(self.has_read(read, earlier, latest, view, repairing) for view in views):
            self.faults.append(f"The model read {marks(read)} of {marks(history)}.")
        if not left_out <= self.suspects:
            self.faults.append(f"The model never refused {left_out - self.suspects}.")

    def has_read(self, read, earlier, latest, left_out, repairing):
        in_view = [turn for turn in earlier if marks(turn[:1])[0] not in left_out]
        logged, seen = marks(itertools.chain(*in_view, latest)), marks(read)
        while repairing and seen and seen[-1] not in logged:
            seen.pop()
        return seen and seen == logged[-len(seen) :]

    def check_transaction(self, rows):
        """A crash may follow any transaction, so none may lose what the user did not replace."""
        if self.crashing:
            return
        if rows is None:
            self.tally["writes to a full store"] += 1
            return
        before = list(self.stored.messages)
        records = [json.loads(row) for row in rows]
        for record in records:
            self.stored.apply(decode_record(record))
        after, kinds = self.stored.messages, [record["type"] for record in records]
        self.tally["refusals"] += "refused" in kinds
        if kinds == ["rewound", "prompt"]:
            tab, seen, keep = self.edits[marks(after[-1:])[0]]
            unseen = set(marks(before)) - set(marks(seen))
            sound = len(after) == keep + 1 and all(self.authors[mark] is tab for mark in unseen)
            self.tally["edits"] += 1
        elif kinds == ["rewound", "step"]:
            asked_for = before in [tab.regenerating for tab in self.tabs]
            reruns = after[-1].calls and before[-2].role == "tool"
            sound = asked_for and after[:-1] == before[:-1] and after[-1].parts and not reruns
            self.tally["regenerations"] += 1
        else:
            sound = "rewound" not in kinds
        if not sound:
            self.faults.append(f"{kinds} turned {marks(before)} into {marks(after)}.")

    def check(self):
        for task in [task for task in self.tasks if task.done()]:
            self.tasks.remove(task)
            if task.cancelled():
                continue
            if not isinstance(error := task.exception(), pagelm.PagelmError):
                task.result()
            self.tally["busy tabs"] += isinstance(error, pagelm.BusyError)
            self.tally["stale edits"] += "changed elsewhere" in str(error)
        assert not self.faults, self.faults
        assert self.withdrawn.isdisjoint(marks(self.stored.messages))  # rule 2
        for (name, n), count in self.runs.items():
            assert count == 1 or name == "repeatable"
            assert name != "misused"
            assert name != "guarded" or n in self.approved

    def check_that_it_can_finish(self):
        self.planned = []
        self.database.writes_until_full = None
        for tab in self.tabs:
            tab.script._create_faults.clear()
        self.run(asyncio.sleep(60))
        self.check()
        assert not self.tasks
        self.run(self.finish(self.tabs[0].chat))
        self.run(asyncio.sleep(1))
        history = self.stored.messages
        calls = [call.id for message in history for call in message.calls]
        assert [result.call_id for result in results(history)] == calls  # rule 4
        assert len(set(calls)) == len(calls)
        exported = json.loads(self.run(self.store.export_json("c")))["records"]
        copy, log = Log(map(decode_record, exported)), self.stored
        assert (copy.messages, copy.refused, copy.failed) == (history, log.refused, log.failed)
        assert set(re.findall(r"<\d+>", json.dumps(exported))) == set(marks(history))
        for tab in self.tabs:
            assert tab.chat.messages == history
            assert tab.script.live_sessions <= tab.model.stats().live_sessions <= 1
            tab.chat.close()
            assert tab.script.live_sessions == tab.model.stats().live_sessions == 0
        self.check()
        assert not asyncio.all_tasks(self.loop)

    async def finish(self, chat):
        """Whatever has happened, one more refusal at most stands before a harmless answer."""
        for last_try in (False, True):
            try:
                assert (await chat.prompt(f"<{next(self.serial)}>")).status == "done"
                break
            except pagelm.BackendError:
                assert not last_try
        assert not chat.pending
        assert not chat.interrupted


MOVES = {
    Schedule.prompt: 6,
    Schedule.edit: 3,
    Schedule.regenerate: 3,
    Schedule.resume: 2,
    Schedule.decide: 3,
    Schedule.wait: 4,
    Schedule.cancel: 1,
    Schedule.prompt_and_cancel: 1,
    Schedule.interfere: 1.5,
    Schedule.fill_or_free_the_store: 1,
    Schedule.reload: 1,
}


def turns(messages):
    starts = [n for n, message in enumerate(messages) if message.role == "user"]
    return [messages[start:end] for start, end in itertools.pairwise([*starts, len(messages)])]


def marks(messages):
    return [mark for message in messages for mark in re.findall(r"<\d+>", message.text)]


def play(seeds):
    """How often each thing of interest happened in these schedules."""
    tally = Counter()
    for seed in seeds:
        try:
            Schedule(seed, tally).play()
        except BaseException as error:
            error.add_note(f"In the schedule with the seed {seed}.")
            raise
    return tally


if __name__ == "__main__":
    logging.getLogger("pagelm").setLevel(logging.ERROR)
    first, end = map(int, sys.argv[1:])
    total = Counter()
    for start in range(first, end, 1000):
        total += play(range(start, stop := min(start + 1000, end)))
        print(f"Passed seeds {first} to {stop - 1}: {dict(total)}", flush=True)
