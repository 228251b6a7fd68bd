"""A conversation's state, folded from its records. Every legal transition is in this file.

Theory of operation
-------------------

A conversation is a list of records that only grows. Nothing else about it is stored: the messages,
the calls that wait and the next thing to do all come from applying the records in order. So a
`Log` that was built live and one that was read after a reload are the same.

A record stands for something complete: a prompt, a whole answer of the model (a *step*), a
decision, the start of a tool, its result. A draft has no record. The end of the log is therefore
always a safe place to go on from, and a retry, a cancel, an approval and a reload need no code of
their own: the loop in `_runtime/turn.py` asks `next_action()`, does that, and appends the outcome.

This file does no I/O. `check()` says whether a record may come next, and `apply()` folds it in. The
journal checks, then stores, then applies, so memory is never ahead of the store.

There are two state machines. The conversation's state is what `next_action()` returns:

    State            The log ends with           Record     Next state
    ---------------  --------------------------  ---------  ------------------------------------
    NOTHING          nothing, or a step          Prompted   GENERATE
                     without calls               Answered   as below (only in a given history)
    GENERATE         a prompt, or the last       Answered   RUN_TOOLS with calls, else NOTHING
                     result of a step            Prompted   GENERATE; that turn stays unanswered
                                                 Refused    GENERATE
                                                 Failed     GENERATE
    RUN_TOOLS        a step with an open call    a call's   RUN_TOOLS or AWAIT_APPROVAL while a
                     that does not wait          record     call is open, then GENERATE
    AWAIT_APPROVAL   a step whose open calls     a call's   the same
                     all wait                    record
    any                                          Rewound    GENERATE or NOTHING, by the last
                                                            message that is kept
    any                                          Attached   the same

Each call of the latest step has a state of its own, and is *open* until it is done:

    State      Asked     Approved   Started   Finished
    ---------  --------  ---------  --------  --------
    new        waiting   -          started   done
    waiting    waiting   approved   -         done
    approved   waiting   -          started   done
    started    waiting   -          started   done
    done       -         -          -         -

Whatever the tables lack is illegal. Four rules join the two machines:

- No message may follow while a call is open, and `Rewound` may not keep a call without its result.
  That is why every call gets exactly one result.
- A call's id is never used twice, even after a rewind, so a late approval cannot reach a new call.
- `Refused` names unanswered turns. They stay in the history, but later turns do not show them to
  the model. A turn loses the mark when it gets a step after all, or is rewound. So it is with
  `Failed`, which marks the latest turn and hides nothing.
- A prompt names only documents that were attached before it, and a step cites only its prompt's.
"""

import bisect
import copy
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

from .messages import (
    Audio,
    Image,
    Media,
    Message,
    Modality,
    Part,
    Text,
    ToolCall,
    ToolResult,
    modality,
)
from .outcomes import failed
from .records import (
    Answered,
    Approved,
    Asked,
    Attached,
    Cited,
    Failed,
    Finished,
    Prompted,
    Record,
    Refused,
    Rewound,
    Started,
)


class NextAction(Enum):
    """What the end of the log calls for."""

    GENERATE = auto()
    RUN_TOOLS = auto()
    AWAIT_APPROVAL = auto()
    NOTHING = auto()


@dataclass
class CallState:
    call: ToolCall
    pending: bool = False
    approved: bool = False
    started: bool = False
    result: ToolResult | None = None


class Log:
    def __init__(self, records: Iterable[Record] = ()) -> None:
        self.length = 0
        self.messages: list[Message] = []
        self.turn_starts: list[int] = []
        self.refused: set[int] = set()  # some of `turn_starts`
        self.failed: dict[int, str] = {}  # some of `turn_starts`, each with its cause
        self.attached: dict[str, Attached] = {}
        self.modalities: dict[Modality, int] = {}  # the first message with each
        self.call_ids: set[str] = set()
        self._sources: list[Record] = []  # the record that began each message
        self._step: dict[str, CallState] = {}
        for record in records:
            self.apply(record)

    @property
    def open_calls(self) -> list[CallState]:
        return [state for state in self._step.values() if state.result is None]

    @property
    def pending(self) -> tuple[ToolCall, ...]:
        return tuple(state.call for state in self.open_calls if state.pending)

    @property
    def turn_start(self) -> int:
        return self.turn_starts[-1] if self.turn_starts else 0

    @property
    def turn(self) -> list[Message]:
        return self.messages[self.turn_start :]

    @property
    def turn_schema(self) -> Any:
        source = self._sources[self.turn_start] if self._sources else None
        return source.schema if isinstance(source, Prompted) else None

    @property
    def turn_steps(self) -> list[Message]:
        return [message for message in self.turn if message.role == "assistant"]

    @property
    def ended_at_limit(self) -> bool:
        source = self._sources[-1] if self._sources else None
        return isinstance(source, Answered) and source.at_limit

    @property
    def ends_with_answer(self) -> bool:
        """Whether the last message is a step without calls, and answers a prompt or results."""
        roles = [message.role for message in self.messages[-2:]]
        return roles in (["user", "assistant"], ["tool", "assistant"]) and not self.open_calls

    def documents_of(self, index: int) -> tuple[str, ...]:
        source = self._sources[index]
        return source.documents if isinstance(source, Prompted) else ()

    def citations_of(self, index: int) -> tuple[Cited, ...]:
        source = self._sources[index]
        return source.citations if isinstance(source, Answered) else ()

    def unanswered_turns(self) -> list[int]:
        """Where each turn begins that does not end with a step."""
        return [start for start, end in self.turns() if self.messages[end - 1].role != "assistant"]

    def left_out(self) -> set[int]:
        """The indexes of the messages that the latest turn does not show to the model."""
        earlier = self.refused - {self.turn_start}
        return {
            index
            for start in earlier
            for index in range(start, self.turn_starts[bisect.bisect(self.turn_starts, start)])
        }

    def repeats_last_step(self, call: ToolCall) -> bool:
        """Whether the step before `call`'s own, in this turn, made it too and it did not fail."""
        for step, results in reversed(list(itertools.pairwise(self.turn))):
            if step.calls and call not in step.calls:
                return any(
                    (made.name, made.arguments) == (call.name, call.arguments)
                    and not (isinstance(result, ToolResult) and failed(result))
                    for made, result in zip(step.calls, results.parts, strict=True)
                )
        return False

    def next_action(self) -> NextAction:
        if open_calls := self.open_calls:
            waiting = all(state.pending for state in open_calls)
            return NextAction.AWAIT_APPROVAL if waiting else NextAction.RUN_TOOLS
        if self.messages and self.messages[-1].role != "assistant":
            return NextAction.GENERATE
        return NextAction.NOTHING

    def with_unique_ids(self, parts: Iterable[Part]) -> list[Part]:
        """`parts`, with a new id for each call whose id is missing or taken."""
        unique: list[Part] = []
        fresh: set[str] = set()
        for part in parts:
            if isinstance(part, ToolCall):
                numbered = (f"call_{n}" for n in itertools.count(len(self.call_ids) + 1))
                wishes = itertools.chain([part.id], numbered)
                free = next(i for i in wishes if i and i not in self.call_ids and i not in fresh)
                fresh.add(free)
                part = replace(part, id=free)
            unique.append(part)
        return unique

    def check(self, record: Record) -> None:
        """Raise ValueError unless `record` may come next."""
        match record:
            case Prompted(documents=documents) if not set(documents) <= self.attached.keys():
                raise ValueError("the prompt names a document that is not attached")
            case Answered(citations=[_, *_] as citations) if not self.messages or any(
                each.document not in self.documents_of(self.turn_start) for each in citations
            ):
                raise ValueError("the step cites a document that was not asked about")
            case Failed() if not self.turn_starts or self.next_action() is not NextAction.GENERATE:
                raise ValueError("no turn waits for an answer")
            case Prompted(message) | Answered(message):
                self._check_message(message)
            case Asked(call_ids):
                for call_id in call_ids:
                    self._open(call_id)
            case Approved(call_id) if not self._open(call_id).pending:
                raise ValueError(f"call {call_id!r} is not waiting for approval")
            case Started(call_id) if self._open(call_id).pending:
                raise ValueError(f"call {call_id!r} starts before it is approved")
            case Finished(result):
                self._open(result.call_id)
            case Refused(turns) if self.next_action() is not NextAction.GENERATE or not (
                set(turns) <= set(self.unanswered_turns())
            ):
                raise ValueError(f"the turns at {list(turns)} do not wait for an answer")
            case Rewound(keep) if not 0 <= keep <= len(self.messages):
                raise ValueError(f"cannot keep {keep} of {len(self.messages)} messages")
            case Rewound(keep) if keep and (
                self.messages[keep - 1].calls or (self.open_calls and keep == len(self.messages))
            ):
                raise ValueError(f"keeping {keep} messages would part a tool call from its result")

    def apply(self, record: Record) -> None:
        self.check(record)
        self.length += 1
        match record:
            case Attached(id):
                self.attached[id] = record
            case Prompted(message):
                for part in message.parts:
                    if isinstance(part, Media):
                        self.modalities.setdefault(modality(part), len(self.messages))
                self.turn_starts.append(len(self.messages))
                self._add(message, record)
                self._step = {}
            case Answered(message):
                self._add(message, record)
                self._step = {call.id: CallState(call) for call in message.calls}
                self.call_ids.update(self._step)
                self.refused.discard(self.turn_start)
                self.failed.pop(self.turn_start, None)
            case Asked(call_ids):
                for call_id in call_ids:
                    self._step[call_id].pending, self._step[call_id].approved = True, False
            case Approved(call_id):
                self._step[call_id].pending, self._step[call_id].approved = False, True
            case Started(call_id):
                self._step[call_id].started = True
            case Finished(result):
                self._step[result.call_id].result = result
                if self.messages[-1].role == "tool":
                    del self.messages[-1], self._sources[-1]
                # Results are logged as they finish, and shown in the order of their calls.
                results = [state.result for state in self._step.values() if state.result]
                self._add(Message("tool", results), record)
            case Rewound(keep):
                del self.messages[keep:], self._sources[keep:]
                while self.turn_starts and self.turn_starts[-1] >= keep:
                    self.refused.discard(start := self.turn_starts.pop())
                    self.failed.pop(start, None)
                self.modalities = {kind: at for kind, at in self.modalities.items() if at < keep}
                self._step = {}
            case Refused(turns):
                self.refused.update(turns)
            case Failed(cause):
                self.failed[self.turn_start] = cause

    def after(self, *records: Record) -> "Log":
        """A log with `records` as well, or a ValueError. This one stays as it is."""
        later = copy.copy(self)
        vars(later).update({name: copy.copy(value) for name, value in vars(self).items()})
        later._step = {call_id: replace(state) for call_id, state in self._step.items()}
        for record in records:
            later.apply(record)
        return later

    def turns(self) -> Iterator[tuple[int, int]]:
        return itertools.pairwise([*self.turn_starts, len(self.messages)])

    def _add(self, message: Message, source: Record) -> None:
        self.messages.append(message)
        self._sources.append(source)

    def _open(self, call_id: str) -> CallState:
        state = self._step.get(call_id)
        if state is None or state.result is not None:
            raise ValueError(f"no call {call_id!r} is waiting for its result")
        return state

    def _check_message(self, message: Message) -> None:
        if open_calls := self.open_calls:
            raise ValueError(f"call {open_calls[0].call.id!r} has no result")
        allowed = (Text, ToolCall) if message.role == "assistant" else (Text, Image, Audio)
        for part in message.parts:
            if not isinstance(part, allowed):
                raise ValueError(f"the {message.role} cannot say a {type(part).__name__}")
        ids = [call.id for call in message.calls]
        if len(set(ids)) < len(ids) or not self.call_ids.isdisjoint(ids):
            raise ValueError(f"call ids must be unique, and {ids} are not")


def records_for(messages: Iterable[Message]) -> Iterator[Record]:
    """The records whose history is `messages`."""
    for message in messages:
        if not isinstance(message, Message):
            raise ValueError(f"expected pagelm.Message objects, not {type(message).__name__}")
        results = [part for part in message.parts if isinstance(part, ToolResult)]
        if results and len(results) == len(message.parts):
            yield from map(Finished, results)
        elif message.role == "user":
            yield Prompted(message)
        elif message.role == "assistant":
            yield Answered(message)
        elif message.role == "tool":
            raise ValueError("a tool message holds ToolResult parts only")
        else:
            raise ValueError(f"{message.role!r} is not a role; a system prompt goes in system=")
