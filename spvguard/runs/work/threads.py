"""Runs work that waits for other programs, side by side and, where it can be, in batches."""

from __future__ import annotations

from collections.abc import Generator, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from functools import partial
from typing import Any, Final

from spvguard.model.cancellation import Cancellation, on_cancel
from spvguard.runs.work import tasks
from spvguard.runs.work.tasks import TaskFailure, Work

#: Larger batches would gain little, and leave threads idle at the end.
_LARGEST_BATCH: Final = 200


def run_side_by_side(
    works: Sequence[Work[Any]], workers: int
) -> Generator[tuple[int, object], None, None]:
    """Yields each result with its position. Closing this stops the programs that still run."""
    cancellation = Cancellation()
    threads = ThreadPoolExecutor(workers)
    try:
        with on_cancel(cancellation.cancel):
            batches = {
                threads.submit(
                    copy_context().run, _run, [works[position] for position in batch], cancellation
                ): batch
                for batch in _batches(works, workers)
            }
            for future in as_completed(batches):
                yield from zip(batches[future], future.result(), strict=True)
    finally:
        cancellation.cancel()
        threads.shutdown(cancel_futures=True)


def _batches(works: Sequence[Work[Any]], workers: int) -> list[list[int]]:
    """Positions in `works`. Each kind of batch is dealt out to all threads."""
    kinds: dict[Hashable, list[int]] = {}
    for position, work in enumerate(works):
        kinds.setdefault(work.batchable.key if work.batchable else position, []).append(position)
    batches = []
    for positions in sorted(kinds.values(), key=len, reverse=True):
        fair_share = -(-workers * len(positions) // len(works))
        count = min(max(fair_share, -(-len(positions) // _LARGEST_BATCH)), len(positions))
        batches += [positions[start::count] for start in range(count)]
    return batches


def _run(works: Sequence[Work[Any]], cancellation: Cancellation) -> Sequence[object]:
    with cancellation.scope():
        batchables = [work.batchable for work in works if work.batchable]
        if len(batchables) > 1:
            items = [batchable.item for batchable in batchables]
            results = tasks.run_one(partial(batchables[0].run_all, items))
            if not isinstance(results, TaskFailure):
                return results
        return [tasks.run_one(work.task()) for work in works]
