"""Gets the results of work: from the cache, in this process, on threads or from workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from typing import TYPE_CHECKING, Final, TypeVar

from spvguard.model.cancellation import raise_if_cancelled
from spvguard.runs.work import tasks
from spvguard.runs.work.tasks import TaskFailure, Work, WorkItem
from spvguard.storage import evidence

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache

#: Roughly 20 ms of work: enough to hide the cost of sending it to a worker.
_BATCH_BYTES: Final = 50_000
#: Fewer batches than this are done before workers would have started.
_BATCHES_FOR_WORKERS: Final = 8

_Result = TypeVar("_Result")
#: A request that the cache cannot answer, and its cache key.
_Miss = tuple[WorkItem, str]


class Scheduler:
    """Its methods raise Cancelled if the run is cancelled."""

    def __init__(
        self,
        workers: int | None = None,
        cache: Cache | None = None,
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self.workers = workers or os.cpu_count() or 1
        self.cache = cache
        self.progress = progress
        self._started = 0

    def run(self, requests: Iterable[WorkItem], total: int = 0) -> None:
        """For CPU-bound work. Consumes `requests` lazily; `total` estimates their number."""
        self._started = 0
        for batch, results in self._results(_batches(self._misses(requests))):
            for miss, result in zip(batch, results, strict=True):
                self._deliver(miss, result)
            self.progress(min(self._started, total), total)

    def run_on_threads(self, requests: Iterable[WorkItem]) -> None:
        """For work that waits for other programs."""
        if not (misses := list(self._misses(requests))):
            return
        from spvguard.runs.work.threads import run_side_by_side

        self.progress(0, len(misses))
        works = [request.work for request, _ in misses]
        with closing(run_side_by_side(works, self.workers)) as results:
            for done, (position, result) in enumerate(results, 1):
                self._deliver(misses[position], result)
                self.progress(done, len(misses))

    def result(self, work: Work[_Result]) -> _Result | TaskFailure:
        """Runs it on this thread, unless it is cached."""
        results: list[_Result | TaskFailure] = []
        for miss in self._misses([work.then(results.append)]):
            self._deliver(miss, tasks.run_one(work.task()))
        return results[0]

    def _misses(self, requests: Iterable[WorkItem]) -> Iterator[_Miss]:
        """Answers the requests that are cached, and yields the rest."""
        for request in requests:
            raise_if_cancelled()
            self._started += 1
            key = self.cache.key(request.work.settings, request.work.contents) if self.cache else ""
            if self.cache and (cached := self.cache.get(key)) is not None:
                request.receive(cached)
            else:
                yield request, key

    def _deliver(self, miss: _Miss, result: object) -> None:
        raise_if_cancelled()
        (work, receive), key = miss
        if isinstance(result, TaskFailure) or not work.may_cache(result):
            evidence.doubt("a task that failed")
        elif self.cache:
            self.cache.put(key, result)
        receive(result)

    def _results(
        self, batches: Iterator[list[_Miss]]
    ) -> Iterator[tuple[list[_Miss], list[object]]]:
        first = list(islice(batches, _BATCHES_FOR_WORKERS))
        ready = (
            (batch, [request.work.task() for request, _ in batch])
            for batch in chain(first, batches)
        )
        if self.workers > 1 and len(first) == _BATCHES_FOR_WORKERS:
            from spvguard.runs.work.pool import can_start, run_batches

            if can_start():
                return run_batches(ready, self.workers)
        return ((batch, tasks.run_batch(batch_tasks)) for batch, batch_tasks in ready)


def _batches(misses: Iterable[_Miss]) -> Iterator[list[_Miss]]:
    batch, size = [], 0
    for request, key in misses:
        batch.append((request, key))
        size += sum(map(len, request.work.contents))
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
