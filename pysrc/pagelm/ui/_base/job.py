"""A view that does one long thing at a time, which the visitor can stop."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from .html import Html, working
from .view import View


class JobView(View):
    """While the job runs, the button `stop_id` takes the place of the button `start_id`."""

    start_id: str
    stop_id = "stop"
    job: "asyncio.Task[None] | None" = None
    _has_failed = False

    def begin(self, work: Coroutine[Any, Any, None]) -> None:
        def end(job: "asyncio.Task[None]") -> None:
            if job is self.job and not self.closed:
                self.job = None
                self._has_failed = not job.cancelled() and job.exception() is not None
                self.show_running(False)
                self.job_ended()

        self.on_stop()
        if self._has_failed:  # The notice is about the last job, and this one may succeed.
            self.show(self.notice_id)
        self.job = self.spawn(work)
        self.job.add_done_callback(end)
        self.show_running(True)

    def job_ended(self) -> None:
        raise NotImplementedError

    def on_stop(self, _: object = None) -> None:
        if self.job:
            self.job.cancel()

    async def settle(self) -> None:
        """Stop the job as the button does, and wait until it has let go of what it held."""
        if job := self.job:
            self.on_stop()
            await asyncio.wait([job])

    def show_running(self, running: bool) -> None:
        start, stop = self[self.start_id], self[self.stop_id]
        shown, gone = (stop, start) if running else (start, stop)
        focused = gone.matches(":focus")
        shown.hidden, gone.hidden = False, True
        if focused:
            shown.focus()


def progress_note(model_state: str, doing: str) -> Html:
    """What a job is `doing`, unless it is still waiting for a model."""
    if model_state in ("ready", "echo"):
        return working(doing)
    if model_state in ("starting", "downloading"):
        return working("Waiting for the model…")
    return working("Load a model above to go on", tone="warn")
