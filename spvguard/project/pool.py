"""Spreads batches over worker processes."""

from __future__ import annotations

import gc
import signal
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from typing import TYPE_CHECKING, Final, TypeVar

from spvguard.diagnostic import Diagnostic
from spvguard.project.worker import Task, check_batch
from spvguard.rules.input import INTERNAL_ERROR, failure

if TYPE_CHECKING:
    from spvguard.project.link_task import LinkTask

_Label = TypeVar("_Label")
_Results = list[list[Diagnostic]]

#: The most that Windows allows.
_MOST_WORKERS: Final = 61


def run_batches(
    batches: Iterable[tuple[_Label, Sequence[Task | LinkTask]]], workers: int
) -> Iterator[tuple[_Label, _Results]]:
    """Each batch's label with its results, as they finish. Few batches are held at a time."""
    if not gc.isenabled():
        gc.freeze()  # A forked worker would otherwise copy every page to look for garbage in it.
    pool = ProcessPoolExecutor(min(workers, _MOST_WORKERS), initializer=_leave_ctrl_c_to_the_parent)
    running: dict[Future[_Results], tuple[_Label, int]] = {}

    def collect(most_left: int) -> Iterator[tuple[_Label, _Results]]:
        while len(running) > most_left:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                label, count = running.pop(future)
                try:
                    yield label, future.result()
                except BrokenExecutor:
                    yield label, _lost(count)

    try:
        for label, tasks in batches:
            try:
                running[pool.submit(check_batch, tasks)] = label, len(tasks)
            except BrokenExecutor:
                yield label, _lost(len(tasks))
            yield from collect(2 * workers)
        yield from collect(0)
    finally:
        pool.shutdown(cancel_futures=True)


def _lost(count: int) -> _Results:
    message = "not checked: a worker process was killed, perhaps for lack of memory"
    return [[failure(INTERNAL_ERROR, message)]] * count


def _leave_ctrl_c_to_the_parent() -> None:
    """A worker then ends at once and in silence, without a traceback of its own."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
