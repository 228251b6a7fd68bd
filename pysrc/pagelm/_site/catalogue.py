"""What a running server knows of its models. Each is looked up apart, so none holds up another."""

import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import Future, as_completed, wait

from pagelm._core.errors import PagelmError
from pagelm._site.cache import Progress
from pagelm._site.models import ModelInfo, ModelSource

# How long an answer waits for models that nobody asked about: at their first look-up, which may
# need the network, and at later ones, which read the disk. One that has failed gets no time.
_FIRST_GRACE_SECONDS = 1.5
_LATER_GRACE_SECONDS = 0.2


class Catalogue:
    def __init__(self, on_progress: Progress) -> None:
        self._on_progress = on_progress
        self._lock = threading.Lock()
        self._look_ups: dict[ModelSource, Future[ModelInfo | str]] = {}
        self._deadlines: dict[ModelSource, float] = {}
        self._known: dict[ModelSource, ModelInfo | str] = {}

    def describe(
        self, sources: Sequence[ModelSource], needed: Collection[ModelSource | None]
    ) -> dict[ModelSource, ModelInfo | str]:
        """Each model, or the reason that there is none. Waits in earnest for `needed` only."""
        look_ups = {source: self._look_up(source) for source in sources}
        for source, look_up in look_ups.items():
            if source in needed:
                look_up.result()
            else:
                wait([look_up], max(0, self._deadlines[source] - time.monotonic()))
        return {each: self._known.get(each, "It is still being looked up.") for each in sources}

    def find(self, sources: Sequence[ModelSource], file_name: str) -> ModelSource | None:
        look_ups = {self._look_up(source): source for source in sources}
        for look_up in as_completed(look_ups):
            if isinstance(info := look_up.result(), ModelInfo) and info.file_name == file_name:
                return look_ups[look_up]
        return None

    def _look_up(self, source: ModelSource) -> Future[ModelInfo | str]:
        """The look-up that is under way, or a new one: a file may change, a network come back."""
        with self._lock:
            earlier = self._look_ups.get(source)
            if earlier is None or earlier.done():
                if not isinstance(self._known.get(source), str):
                    grace = _LATER_GRACE_SECONDS if earlier else _FIRST_GRACE_SECONDS
                    self._deadlines[source] = time.monotonic() + grace
                look_up = self._look_ups[source] = Future()
                # Not an executor, whose threads would keep Ctrl-C waiting for a slow hub.
                threading.Thread(target=self._run, args=[source, look_up], daemon=True).start()
            return self._look_ups[source]

    def _run(self, source: ModelSource, look_up: Future[ModelInfo | str]) -> None:
        outcome: ModelInfo | str = "Its look-up failed. The server's console has the reason."
        try:
            outcome = source.describe()
        except PagelmError as error:
            outcome = str(error)
            if outcome != self._known.get(source):
                self._on_progress(outcome)
        finally:
            self._known[source] = outcome
            look_up.set_result(outcome)
