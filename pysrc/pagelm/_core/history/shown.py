"""A conversation's records without those that an edit, a regeneration or a rewind has dropped."""

from collections.abc import Iterable

from .log import Log
from .records import Attached, Failed, Prompted, Record, Refused, Rewound


def shown_records(records: Iterable[Record]) -> list[Record]:
    """They fold into the same history, with the same calls open and the same turns marked."""
    log = Log()
    by_message: list[list[Record]] = []
    for record in records:
        log.apply(record)
        if isinstance(record, Rewound):
            del by_message[record.keep :]
        elif not isinstance(record, Attached | Refused | Failed):
            if len(by_message) < len(log.messages):
                by_message.append([])
            by_message[-1].append(record)
    for start, end in log.turns():
        if start in log.refused:
            by_message[end - 1].append(Refused((start,)))
        if start in log.failed:
            by_message[end - 1].append(Failed(log.failed[start]))
    kept = [record for group in by_message for record in group]
    named = (id for each in kept if isinstance(each, Prompted) for id in each.documents)
    return [*(log.attached[id] for id in dict.fromkeys(named)), *kept]
