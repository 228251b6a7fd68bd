import pytest

from pagelm._core.history.log import Log, NextAction
from pagelm._core.history.messages import Message, Text, ToolCall, ToolResult, said
from pagelm._core.history.records import (
    Answered,
    Approved,
    Asked,
    Finished,
    Prompted,
    Refused,
    Rewound,
    Started,
)

A, B = ToolCall("a", "f", {}), ToolCall("b", "f", {})
CALLING = [Prompted(said("user", "x")), Answered(Message("assistant", [A, B]))]


def finished(call):
    return Finished(ToolResult(call.id, call.name, 1))


def test_the_end_of_the_log_says_what_comes_next():
    log, actions = Log(), []
    answer = Answered(said("assistant", "y"))
    for record in [*CALLING, Asked(("a",)), finished(B), Approved("a"), finished(A), answer]:
        log.apply(record)
        actions.append(log.next_action())
    generate, run, ask, nothing = NextAction
    assert actions == [generate, run, run, ask, run, generate, nothing]
    assert [result.call_id for result in log.messages[2].parts] == ["a", "b"]


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        ([Prompted(said("user", "y"))], "has no result"),
        ([finished(A), finished(A)], "no call 'a'"),
        ([Approved("a")], "not waiting for approval"),
        ([Asked(("a",)), Started("a")], "before it is approved"),
        ([Rewound(2)], "part a tool call"),
        ([finished(A), Rewound(3)], "part a tool call"),
        ([Rewound(1), CALLING[1]], "unique"),
        ([Refused((0,))], "do not wait for an answer"),
        ([Rewound(1), Refused((1,))], "do not wait for an answer"),
    ],
)
def test_an_illegal_record_is_refused(records, cause):
    with pytest.raises(ValueError, match=cause):
        Log([*CALLING, *records])


def test_an_id_is_never_given_twice_even_after_a_rewind():
    log = Log([*CALLING, Rewound(1)])
    parts = log.with_unique_ids([A, Text("and"), ToolCall("", "f", {}), ToolCall("new", "f", {})])
    assert [call.id for call in Message("assistant", parts).calls] == ["call_3", "call_4", "new"]
