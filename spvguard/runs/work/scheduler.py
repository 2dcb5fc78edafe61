"""Gets the results of work: from the cache, in this process, on threads or from workers."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Final, TypeVar

from spvguard.model.cancellation import on_cancel, raise_if_cancelled
from spvguard.runs.work import tasks
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem
from spvguard.storage import evidence

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache
    from spvguard.runs.work.pool import Pool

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
        #: None while no workers are wanted.
        self.pool: Pool | None = None
        #: How much of the current `run` has been taken up, for `progress`.
        self.started = 0
        self._total = 0
        self._pools: ExitStack | None = None

    @contextmanager
    def keeping_workers(self) -> Iterator[None]:
        """Workers that start in this block serve the rest of it, so they warm up only once."""
        if self._pools:
            yield
            return
        try:
            with ExitStack() as self._pools:
                yield
        finally:
            self.pool = self._pools = None

    def start_workers_for(self, size: int) -> Pool | None:
        """Does nothing unless checking this many bytes is worth it. Within `keeping_workers`."""
        if self.pool is None and self.workers > 1 and size >= _BATCHES_FOR_WORKERS * _BATCH_BYTES:
            from spvguard.runs.work.pool import Pool, can_start

            if self._pools and can_start():
                self.pool = self._pools.enter_context(closing(Pool(self.workers)))
                self._pools.enter_context(on_cancel(self.pool.kill))
        return self.pool

    def dismiss_workers(self) -> None:
        """Lets them exit while the caller goes on, instead of at the end of `keeping_workers`."""
        if self.pool:
            self.pool.kill()
            self.pool = None

    def run(self, requests: Iterable[WorkItem], total: int = 0) -> None:
        """For CPU-bound work. Consumes `requests` lazily; `total` estimates their number.

        It also waits for all that `send` was given.
        """
        self.started, self._total = 0, total
        with self.keeping_workers():
            batches = _batches(self._misses(requests))
            first, size = [], 0
            for batch in batches:
                first.append(batch)
                size += divisible_size(sum(_size(request) for request, _ in batch))
                if self.start_workers_for(size) or len(first) == _BATCHES_FOR_WORKERS:
                    break
            for batch in chain(first, batches):
                batch_tasks = [request.work.task() for request, _ in batch]
                self.send(batch_tasks, partial(self._deliver_all, batch))
            if self.pool:
                self.pool.drain()

    def send(self, batch: Sequence[Task[object]], receive: Callable[[list[object]], None]) -> None:
        """Runs tasks without asking the cache: in a worker if there are any, or else here."""

        def finish(results: list[object]) -> None:
            receive(results)
            self.progress(min(self.started, self._total), self._total)

        if self.pool:
            self.pool.send(batch, finish)
        else:
            finish(tasks.run_batch(batch))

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
        key, cached = self._look_up(work)
        if cached is not None:
            known: _Result = cached
            return known
        result = tasks.run_one(work.task())
        self._store(work, key, result)
        return result

    def _misses(self, requests: Iterable[WorkItem]) -> Iterator[_Miss]:
        """Answers the requests that are cached, and yields the rest."""
        for request in requests:
            self.started += 1
            key, cached = self._look_up(request.work)
            if cached is not None:
                request.receive(cached)
            else:
                yield request, key

    def _look_up(self, work: Work[Any]) -> tuple[str, Any]:
        """Its key, and its cached result or None."""
        raise_if_cancelled()
        if not self.cache:
            return "", None
        key = self.cache.key(work.settings, work.contents)
        return key, self.cache.get(key)

    def _store(self, work: Work[Any], key: str, result: object) -> None:
        raise_if_cancelled()
        if isinstance(result, TaskFailure) or not work.may_cache(result):
            evidence.doubt("a task that failed")
        elif self.cache:
            self.cache.put(key, result)

    def _deliver(self, miss: _Miss, result: object) -> None:
        request, key = miss
        self._store(request.work, key, result)
        request.receive(result)

    def _deliver_all(self, batch: list[_Miss], results: list[object]) -> None:
        for miss, result in zip(batch, results, strict=True):
            self._deliver(miss, result)


def divisible_size(size: int) -> int:
    """What one piece of work counts towards starting workers. It takes two to gain from them."""
    return min(size, _BATCHES_FOR_WORKERS * _BATCH_BYTES // 2)


def _size(request: WorkItem) -> int:
    return sum(map(len, request.work.contents))


def _batches(misses: Iterable[_Miss]) -> Iterator[list[_Miss]]:
    batch, size = [], 0
    for request, key in misses:
        batch.append((request, key))
        size += _size(request)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
