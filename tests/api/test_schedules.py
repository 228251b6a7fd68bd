"""Drives one conversation through turns, faults, cancels and crashes, and checks the five rules.

The machine steps the event loop by hand, so that each rule can fall on any await point.
`PAGELM_SCHEDULES=10000` runs that many schedules.
"""

import asyncio
import copy
import itertools
import json
import logging
import os
import random
import re
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

import pagelm
from api.support import Bill, results
from pagelm._runtime.store.memory import MemoryDatabase
from pagelm.testing import Call, Fail, ScriptedModel, Stall
from virtual_time import VirtualTimeLoop

SCHEDULES = int(os.environ.get("PAGELM_SCHEDULES", "150"))

TOOLS = ["quick", "slow", "broken", "guarded", "repeatable", "unknown", "misused"]
ENDINGS = {
    "transient": Fail(),
    "permanent": Fail("NotReadableError", "unsafe"),
    "lost": Fail("InvalidStateError", "The model execution session has been destroyed."),
    "stall": Stall(),
    "runaway": " " * 3000,
}
REPLIES = st.tuples(
    st.lists(st.sampled_from(TOOLS), max_size=3),
    st.sampled_from([None] * 8 + ["misshapen", *ENDINGS]),
)
TICKS = st.integers(0, 40) | st.integers(0, 200)


class FaultyDatabase(MemoryDatabase):
    """Takes time to answer, as a real one does, and can refuse a write."""

    writes_until_full = None

    async def write(self, changes, *, flush=False):
        await asyncio.sleep(0)
        if self.writes_until_full is not None:
            self.writes_until_full -= 1
            if self.writes_until_full < 0:
                self.writes_until_full = None
                raise pagelm.StorageError("The store is full.")
        await super().write(changes)
        await asyncio.sleep(0)


class Page:
    """All that a reload destroys: two tabs on one store."""

    def __init__(self, world, tables):
        self.loop = VirtualTimeLoop()
        self.loop.set_exception_handler(lambda _, context: world.faults.append(context))
        self.store = pagelm.MemoryStore()
        self.database = self.store._database = FaultyDatabase()
        self.database._tables = tables
        self.script = ScriptedModel(default=world.reply, tools=world.native, window=world.window)
        self.model, self.chat = self.open_tab(world)
        self.other_tab = self.open_tab(world)
        self.tasks = []

    def open_tab(self, world):
        model = pagelm.get_model(backend=self.script, timeout=3, max_retries=2, max_steps=3)
        return model, self.run(model.conversation(id="c", store=self.store, tools=world.tools()))

    def run(self, work):
        return self.loop.run_until_complete(work)

    def close(self):
        for task in self.tasks:
            task.cancel()
        self.run(asyncio.sleep(20))
        self.run(self.loop.shutdown_asyncgens())
        self.loop.close()


class Conversations(RuleBasedStateMachine):
    @initialize(native=st.booleans(), window=st.sampled_from([700, 100_000]), ticks=TICKS)
    def open(self, native, window, ticks):
        random.seed(ticks)
        self.native, self.window = native, window
        self.serial = itertools.count()
        self.planned, self.faults = [], []
        self.runs, self.approved, self.withdrawn = Counter(), set(), set()
        self.refused, self.committed = set(), []
        self.crashing = False
        self.page = Page(self, MemoryDatabase()._tables)

    def tools(self):
        def make(name, seconds, **options):
            async def run(n: int) -> int:
                if not self.crashing:
                    self.runs[name, n] += 1
                await asyncio.sleep(seconds)
                return n // (name != "broken")

            return pagelm.tool(run, name=name, description="A tool.", timeout=4, **options)

        return [
            make("quick", 0),
            make("slow", 2),
            make("broken", 0),
            make("misused", 0),
            make("guarded", 1, requires_approval=True),
            make("repeatable", 1, idempotent=True),
        ]

    def reply(self, request):
        if self.crashing:
            return Fail("Error", "The page is gone.")
        self.check_request(request)
        names, ending = self.planned.pop(0) if self.planned else ([], None)
        mark = next(self.serial)
        calls = [Call(t, {"n": "x" if t == "misused" else next(self.serial)}) for t in names]
        said = f"<{mark}> " + ("" if ending == "misshapen" else json.dumps({"total": mark}))
        if ending == "permanent":
            newest_first = reversed(self.page.chat.messages)
            self.refused.update(marks(itertools.takewhile(is_prompt, newest_first)))
        if ending in ENDINGS:
            self.withdrawn.add(f"<{mark}>")
            return [said[:2], said[2:], *calls, ENDINGS[ending]]
        return [said[:2], said[2:], *calls]

    def check_request(self, request):
        """Rule 1: cached or rebuilt, a session has read the end of the log and nothing else."""
        logged = marks(self.page.chat.messages)
        seen = marks([*request.history, *request.messages])
        repairing = "was rejected" in request.text
        while repairing and seen and seen[-1] not in logged:
            seen.pop()
        latest = seen[-1:] == logged[-1:]
        # A prompt that the model has refused may be left out of later turns.
        seen, logged = ([m for m in each if m not in self.refused] for each in (seen, logged))
        if not latest or seen != logged[len(logged) - len(seen) :]:
            self.faults.append(f"The model read {seen}, and the log has {logged}.")

    def start(self, work, ticks):
        self.page.tasks.append(self.page.loop.create_task(work))
        self.tick(ticks)

    async def read(self, stream, typed):
        async with stream:
            async for _ in stream:
                pass
        reply = stream.reply
        assert not any(mark in stream.text for mark in self.withdrawn)
        if typed and reply.status != "needs_approval":  # rule 3
            assert f'{{"total": {reply.output.total:.0f}}}' in reply.messages[-1].text
        if reply.usage.requests:
            assert reply.text == stream.text

    @rule(replies=st.lists(REPLIES, max_size=4), typed=st.booleans(), ticks=TICKS)
    def prompt(self, replies, typed, ticks):
        self.planned += replies
        stream = self.page.chat.stream(f"<{next(self.serial)}>", schema=Bill if typed else None)
        self.start(self.read(stream, typed), ticks)

    @precondition(lambda self: not self.page.tasks)
    @rule(names=st.lists(st.sampled_from(TOOLS), max_size=3), ticks=st.sampled_from(range(90)))
    def prompt_and_cancel(self, names, ticks):
        page = self.page
        page.database.writes_until_full = None
        self.planned = [(names, None)]
        self.start(page.chat.prompt(f"<{next(self.serial)}>"), ticks)
        was_paused = bool(page.chat.pending)
        page.tasks[0].cancel()
        page.run(asyncio.wait(page.tasks))
        stored = page.run(page.model.conversation(id="c", store=page.store)).messages
        assert stored == page.chat.messages
        if page.tasks[0].cancelled() and not was_paused and marks(stored) != self.committed:
            assert len(results(stored)) == sum(len(message.calls) for message in stored)

    @precondition(lambda self: not self.page.tasks)
    @rule()
    def change_tab(self):
        page = self.page
        page.other_tab, (page.model, page.chat) = (page.model, page.chat), page.other_tab
        page.run(page.chat.refresh())

    @rule(ticks=TICKS)
    def resume(self, ticks):
        self.start(self.page.chat.resume(), ticks)

    @precondition(lambda self: self.page.chat.pending)
    @rule(approve=st.booleans(), ticks=TICKS)
    def decide(self, approve, ticks):
        chat = self.page.chat
        call = chat.pending[-1]
        if approve:
            self.approved.add(call.arguments["n"])
        self.start(chat.approve(call.id) if approve else chat.deny(call.id), ticks)

    @rule(ticks=TICKS)
    def tick(self, ticks):
        loop = self.page.loop
        for _ in range(ticks):
            loop.call_soon(loop.stop)
            loop.run_forever()

    @rule(seconds=st.sampled_from([0.2, 1, 2, 10]))
    def wait(self, seconds):
        self.page.run(asyncio.sleep(seconds))

    @precondition(lambda self: self.page.tasks)
    @rule(ticks=st.integers(0, 10))
    def cancel(self, ticks):
        self.page.tasks[0].cancel()
        self.tick(ticks)

    @rule(fault=st.sampled_from(["destroy", "refuse", "dispose", "full"]), after=st.integers(0, 4))
    def interfere(self, fault, after):
        if fault == "destroy":
            self.page.script.destroy_sessions()
        elif fault == "refuse":
            self.page.script.fail_next_session()
        elif fault == "dispose":
            self.page.run(self.page.model.dispose())
        else:
            self.page.database.writes_until_full = after

    @rule()
    def reload(self):
        tables = copy.deepcopy(self.page.database._tables)
        self.crashing = True
        self.page.close()
        self.crashing = False
        self.page = Page(self, tables)

    @invariant()
    def calls_end_in_an_answer_or_in_one_of_our_errors(self):
        for task in [task for task in self.page.tasks if task.done()]:
            self.page.tasks.remove(task)
            if not task.cancelled() and not isinstance(task.exception(), pagelm.PagelmError):
                task.result()
        assert not self.faults

    @invariant()
    def the_log_only_grows_and_holds_no_draft(self):  # rule 2
        logged = marks(self.page.chat.messages)
        assert self.withdrawn.isdisjoint(logged)
        assert logged[: len(self.committed)] == self.committed
        self.committed = logged

    @invariant()
    def a_tool_runs_once_and_only_when_it_may(self):
        for (name, n), count in self.runs.items():
            assert count == 1 or name == "repeatable"
            assert name != "misused"
            assert name != "guarded" or n in self.approved

    def teardown(self):
        if hasattr(self, "page"):
            try:
                self.check_that_it_can_finish()
            finally:
                self.page.close()

    def check_that_it_can_finish(self):
        page, chat = self.page, self.page.chat
        self.planned.clear()
        page.database.writes_until_full = None
        page.script._create_faults.clear()
        self.wait(60)
        self.calls_end_in_an_answer_or_in_one_of_our_errors()
        assert not page.tasks
        for _ in range(2):  # resuming can bring a question that a crash kept from being asked
            for call in chat.pending:
                page.run(chat.deny(call.id))
            page.run(chat.resume())
        assert not chat.pending
        assert not chat.interrupted
        calls = [call.id for message in chat.messages for call in message.calls]
        assert [result.call_id for result in results(chat.messages)] == calls  # rule 4
        assert len(set(calls)) == len(calls)
        assert page.run(page.model.conversation(id="c", store=page.store)).messages == chat.messages
        page.other_tab[1].close()
        assert page.script.live_sessions <= page.model.stats().live_sessions <= 1
        chat.close()
        assert page.script.live_sessions == page.model.stats().live_sessions == 0
        self.a_tool_runs_once_and_only_when_it_may()
        assert not self.faults
        assert not asyncio.all_tasks(page.loop)


def is_prompt(message):
    return message.role == "user"


def marks(messages):
    return [mark for message in messages for mark in re.findall(r"<\d+>", message.text)]


@pytest.mark.timeout(300 + SCHEDULES)
def test_the_five_rules_hold_under_any_schedule(caplog):
    caplog.set_level(logging.ERROR, "pagelm")
    chosen = settings(
        max_examples=SCHEDULES, stateful_step_count=30, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Conversations, settings=chosen)
