"""The errors that pagelm itself gives as a call's result, and which of them close the matter."""

from .messages import ToolResult

# Stored conversations hold these words, and are told apart by them. Never reword one.
DENIED = "Denied by the user"
DENIED_BY_NEW_PROMPT = "Denied: the user sent a new message instead."
OVERTAKEN = "Not run: the user sent a new message first."
CANCELLED = "The turn was cancelled before this call ran."
OUTCOME_UNKNOWN = (
    "The call was interrupted after it had started: outcome unknown. It may have taken effect."
)
EXPORTED_RUNNING = "Outcome unknown: the conversation was exported while this call was running."
REPEATED = "This call was just made. Use the result that it gave."
RAN_BUT = "The tool ran, but"

_NOT_FAILURES = (DENIED, OUTCOME_UNKNOWN, EXPORTED_RUNNING, REPEATED, RAN_BUT)


def failed(result: ToolResult) -> bool:
    """Whether another try makes sense. It does not if the user said no, or the work may be done."""
    return result.error is not None and not result.error.startswith(_NOT_FAILURES)
