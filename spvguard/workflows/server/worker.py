"""The one thread that reads and checks files, so that the editor never waits for a compiler."""

from __future__ import annotations

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from contextvars import copy_context
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeVar

from spvguard.model.cancellation import Cancellation, Cancelled
from spvguard.runs.work.tidying import RUNS_PER_TIDYING, tidy_memory
from spvguard.storage import paths
from spvguard.workflows.server.open_files import OpenFiles

_POLL_SECONDS: Final = 0.5
#: In a large project, the pause grows so that looking at the disk takes 2% of a core.
_PAUSE_PER_LOOK: Final = 50
#: Undoing so many edits needs no compiler.
_CACHED_EDITS: Final = 10

_Answer = TypeVar("_Answer")


class Document(NamedTuple):
    #: As the editor spells it.
    uri: str
    version: int
    text: str


class EditorWorker:
    def __init__(
        self, files: OpenFiles, show: Callable[[], None], complain: Callable[[Exception], None]
    ) -> None:
        """`show` and `complain` are called on the worker's thread."""
        #: These two are for that thread alone.
        self.files = files
        self.documents: dict[Path, Document] = {}
        self._show = show
        self._complain = complain
        self._wake = threading.Condition()
        self._edits: dict[str, Document | None] = {}
        self._questions: deque[tuple[Callable[[], Any], Future[Any]]] = deque()
        self._cancellation = Cancellation()
        self._next_look = 0.0
        self._is_stopped = False
        self._untidy_checks = 0
        self._thread = threading.Thread(target=copy_context().run, args=[self._run], daemon=True)
        self._thread.start()

    def edit(self, name: str, document: Document | None) -> None:
        """Cancels the work on older text. None closes the file."""
        with self._wake:
            self._edits[name] = document
            self._cancellation.cancel()
            self._wake.notify()

    def look_now(self) -> None:
        with self._wake:
            self._next_look = 0.0
            self._wake.notify()

    def ask(self, question: Callable[[], _Answer]) -> Future[_Answer]:
        """It is called once the edits so far have been checked."""
        answer: Future[_Answer] = Future()
        with self._wake:
            self._questions.append((question, answer))
            self._wake.notify()
        return answer

    def stop(self) -> None:
        """Ends the compilers, and waits until their folders are deleted."""
        with self._wake:
            self._is_stopped = True
            self._cancellation.cancel()
            self._wake.notify()
        self._thread.join()
        if self.files.drafts:
            self.files.drafts.delete_drafts(kept_edits=1)

    def _run(self) -> None:
        while True:
            with self._wake:
                if not (self._edits or self._questions or self._is_stopped):
                    self._wake.wait(self._next_look - time.monotonic())
                if self._is_stopped:
                    return
                edits, self._edits = self._edits, {}
                cancellation = self._cancellation = Cancellation()
            with suppress(Cancelled), cancellation.scope():
                try:
                    self._work(edits)
                except Exception as problem:
                    self._complain(problem)
                    self._next_look = time.monotonic() + _PAUSE_PER_LOOK * _POLL_SECONDS
                self._answer()
            if self._untidy_checks >= RUNS_PER_TIDYING:
                self._tidy()

    def _work(self, edits: dict[str, Document | None]) -> None:
        for name, document in edits.items():
            self._apply(name, document)
        if time.monotonic() >= self._next_look:
            before = time.thread_time()
            self.files.look_at_the_disk()
            pause = max(_POLL_SECONDS, _PAUSE_PER_LOOK * (time.thread_time() - before))
            self._next_look = time.monotonic() + pause
        self._untidy_checks += self.files.is_stale
        for _ in self.files.refresh():
            self._show()
            self._answer()

    def _tidy(self) -> None:
        self._untidy_checks = 0
        tidy_memory()
        if self.files.drafts:
            self.files.drafts.delete_drafts(_CACHED_EDITS)

    def _apply(self, name: str, document: Document | None) -> None:
        path = paths.absolute(name)
        self.documents.pop(path, None)
        if document:
            self.documents[path] = document
        self.files.edit(path, document.text if document else None)

    def _answer(self) -> None:
        """A question stays in the queue if an edit cancels the work on it."""
        while self._questions and not self._edits:
            question, answer = self._questions[0]
            with suppress(InvalidStateError):  # The editor has withdrawn the question.
                try:
                    answer.set_result(None if answer.cancelled() else self._ask(question))
                except Exception as problem:
                    answer.set_exception(problem)
            self._questions.popleft()

    def _ask(self, question: Callable[[], _Answer]) -> _Answer:
        """The snapshot would keep the reads of each question until the next edit."""
        with self.files.snapshot.unrecorded():
            return question()
