"""The one runner behind every command and adapter: jobs go in, a report comes out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from spvguard.diagnostic import Diagnostic
from spvguard.errors import SetupError
from spvguard.project import files, results
from spvguard.project.baseline import Baselines
from spvguard.project.content import LARGEST_MODULE
from spvguard.project.project import Job, Project
from spvguard.project.results import FileReport, Report
from spvguard.rules import input

if TYPE_CHECKING:
    from spvguard.project.cache import Cache

#: Roughly 50 ms of work: enough to hide the cost of handing it over.
_BATCH_BYTES: Final = 100_000
#: Fewer batches than this are done before workers would have started.
_BATCHES_FOR_WORKERS: Final = 4


class Outcome(NamedTuple):
    """A job's diagnostics before `ignore` and the baseline."""

    diagnostics: list[Diagnostic]
    #: Of the content, if it never became a module.
    digest: str = ""


class _Waiting(NamedTuple):
    job: Job
    data: bytes
    cache_key: str


class Runner:
    def __init__(
        self,
        workers: int | None = None,
        cache: Cache | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self._workers = workers or os.cpu_count() or 1
        self._cache = cache
        self._progress = progress

    def run(self, project: Project, jobs: Sequence[Job], folders: Sequence[Path] = ()) -> Report:
        """Check, then apply each job's policy and baseline. Raises SetupError for a bad one.

        `folders` are those of which `jobs` has every module, so that lost ones can be noticed.
        """
        baselines = Baselines(project, jobs, folders)
        reports = [
            baselines.apply(job, report, digest)
            for job, report, digest in self.judge(project, jobs)
        ]
        return Report(reports, baselines.notices())

    def judge(self, project: Project, jobs: Sequence[Job]) -> list[tuple[Job, FileReport, str]]:
        """Without the baseline: each job with its report and its `Outcome.digest`."""
        outcomes = self._outcomes(jobs)
        judged = []
        for job in jobs:
            found, digest = outcomes[job.path]
            kept, muted = job.policy.apply([_with_paths(each, job.name) for each in found])
            unreadable = any(each.rule == input.UNREADABLE.id for each in kept)
            status = results.UNREADABLE if unreadable else results.CHECKED
            root = project.root(job.path.parent) if kept else None
            report = FileReport(job.name, status, kept, muted, 0, job.settings.target_env, root)
            judged.append((job, report, digest))
        return judged

    def _outcomes(self, jobs: Sequence[Job]) -> dict[Path, Outcome]:
        outcomes: dict[Path, Outcome] = {}
        for batch, checked in self._checked(self._batches(jobs, outcomes)):
            for (job, data, key), diagnostics in zip(batch, checked, strict=True):
                outcomes[job.path] = _outcome(diagnostics, data)
                if self._cache and not any(each.rule in input.UNCHECKED for each in diagnostics):
                    self._cache.put(key, diagnostics)
            if self._progress:
                self._progress(len(outcomes), len(jobs))
        return outcomes

    def _batches(
        self, jobs: Sequence[Job], outcomes: dict[Path, Outcome]
    ) -> Iterator[list[_Waiting]]:
        """Reads each file once. What needs no checking goes straight into `outcomes`."""
        batch, size = [], 0
        for job in jobs:
            try:
                data = read(job)
            except SetupError as problem:
                outcomes[job.path] = Outcome([input.failure(input.UNREADABLE, str(problem))])
                continue
            key = ""
            if self._cache:
                key = self._cache.key(job.settings, os.fsencode(job.path.suffix), data)
                if (known := self._cache.get(key)) is not None:
                    outcomes[job.path] = _outcome(known, data)
                    continue
            batch.append(_Waiting(job, data, key))
            size += len(data)
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _checked(
        self, batches: Iterator[list[_Waiting]]
    ) -> Iterator[tuple[list[_Waiting], list[list[Diagnostic]]]]:
        first = list(islice(batches, _BATCHES_FOR_WORKERS))
        if not first:
            return
        from spvguard.project.worker import Task, check_batch

        def tasks(batch: list[_Waiting]) -> list[Task]:
            return [Task(job.name, data, job.settings) for job, data, _ in batch]

        work = ((batch, tasks(batch)) for batch in chain(first, batches))
        if self._workers > 1 and len(first) == _BATCHES_FOR_WORKERS:
            from spvguard.project.pool import run_batches

            yield from run_batches(work, self._workers)
        else:
            yield from ((batch, check_batch(each)) for batch, each in work)


def read(job: Job) -> bytes:
    """Raises SetupError with the cause, but without the file's name."""
    if job.problem:
        raise SetupError(job.problem)
    data = files.read_bytes(job.path, LARGEST_MODULE) if job.data is None else job.data
    files.check_size(len(data), LARGEST_MODULE)
    return data


def _outcome(diagnostics: list[Diagnostic], data: bytes) -> Outcome:
    if any(each.rule in input.IDS for each in diagnostics):
        import hashlib

        # Git may convert the line ends of assembly.
        return Outcome(diagnostics, hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest())
    return Outcome(diagnostics)


def _with_paths(diagnostic: Diagnostic, name: str) -> Diagnostic:
    related = [each._replace(path=each.path or name) for each in diagnostic.related]
    return diagnostic._replace(related=related)
