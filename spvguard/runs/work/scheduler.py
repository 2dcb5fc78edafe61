"""Gets the results of tasks: from the cache, in this process, or from worker processes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from spvguard.engine import input_rules
from spvguard.model.diagnostic import Diagnostic
from spvguard.runs.work import tasks
from spvguard.runs.work.tasks import Task, TaskFailure

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache

#: Roughly 20 ms of work: enough to hide the cost of handing it over.
_BATCH_BYTES: Final = 50_000
#: Fewer batches than this are done before workers would have started.
_BATCHES_FOR_WORKERS: Final = 8


def is_complete(diagnostics: Iterable[Diagnostic]) -> bool:
    """A check that could not be made is tried again in the next run."""
    return not any(diagnostic.rule in input_rules.UNCHECKED for diagnostic in diagnostics)


class Work(NamedTuple):
    """One task, and what is to become of its result."""

    #: Called only if the cache lacks the result, so a cached run need not import the validator.
    task: Callable[[], Task]
    #: With `contents`, all that the result depends on. The first names the kind of task.
    settings: Sequence[object]
    contents: Sequence[bytes | str]
    #: Is given the task's result or a TaskFailure.
    receive: Callable[[Any], None]
    may_cache: Callable[[Any], bool] = is_complete


#: Each with its key in the cache.
_Batch = list[tuple[Work, str]]


class Scheduler:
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

    def run(self, work: Iterable[Work], total: int = 0) -> None:
        """Takes from `work` only as fast as it is done. `total` is its length, roughly."""
        self._started = 0
        for batch, results in self._results(self._batches(work)):
            for (each, key), result in zip(batch, results, strict=True):
                if self.cache and not isinstance(result, TaskFailure) and each.may_cache(result):
                    self.cache.put(key, result)
                each.receive(result)
            self.progress(min(self._started, total), total)

    def _batches(self, work: Iterable[Work]) -> Iterator[_Batch]:
        batch, size = [], 0
        for each in work:
            self._started += 1
            key = ""
            if self.cache:
                key = self.cache.key(each.settings, each.contents)
                if (known := self.cache.get(key)) is not None:
                    each.receive(known)
                    continue
            batch.append((each, key))
            size += sum(map(len, each.contents))
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _results(self, batches: Iterator[_Batch]) -> Iterator[tuple[_Batch, list[object]]]:
        first = list(islice(batches, _BATCHES_FOR_WORKERS))
        ready = ((batch, [each.task() for each, _ in batch]) for batch in chain(first, batches))
        if self.workers > 1 and len(first) == _BATCHES_FOR_WORKERS:
            from spvguard.runs.work.pool import run_batches

            return run_batches(ready, self.workers)
        return ((batch, tasks.run_batch(batch_tasks)) for batch, batch_tasks in ready)
