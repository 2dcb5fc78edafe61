"""The one runner behind every command and adapter: jobs go in, a report comes out."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.inputs.content import LARGEST_MODULE
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import AUTO
from spvguard.runs import results
from spvguard.runs.baseline import Baselines
from spvguard.runs.results import FileReport, Report
from spvguard.runs.work import Work
from spvguard.storage import files

if TYPE_CHECKING:
    from spvguard.runs.cache import Cache
    from spvguard.runs.worker import Task

#: Roughly 20 ms of work: enough to hide the cost of handing it over.
_BATCH_BYTES: Final = 50_000
#: Fewer batches than this are done before workers would have started.
_BATCHES_FOR_WORKERS: Final = 8


class Outcome(NamedTuple):
    """A job's diagnostics before `ignore` and the baseline."""

    diagnostics: list[Diagnostic]
    #: Of the content, if it never became a module.
    digest: str = ""


#: Each with its key in the cache.
_Batch = list[tuple[Work, str]]
_Judged = list[tuple[Job, FileReport, str]]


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

    def run(
        self,
        project: Project,
        jobs: Sequence[Job],
        folders: Sequence[Path] = (),
        partners: bool = True,
    ) -> Report:
        """Check, then apply each job's policy and baseline. Raises SetupError for a bad one.

        `folders` are those of which `jobs` has every module, so that lost ones can be noticed.
        With `partners`, a fault of a job's pipeline is reported even if it lies in another module.
        """
        baselines = Baselines(project, jobs, folders)
        own, others, notices = self._judge(project, jobs)
        reports = [baselines.apply(*each) for each in own]
        if partners and others:
            # These were not checked in full, so what their baselines have to spare is not stale.
            theirs = Baselines(project, [job for job, _, _ in others], ())
            reports += [theirs.apply(*each) for each in others]
            reports.sort(key=lambda report: report.path)
        return Report(reports, baselines.notices() + notices + project.unmatched(folders))

    def judge(self, project: Project, jobs: Sequence[Job]) -> _Judged:
        """Without the baseline: each job with its report and its `Outcome.digest`."""
        return self._judge(project, jobs)[0]

    def _judge(self, project: Project, jobs: Sequence[Job]) -> tuple[_Judged, _Judged, list[str]]:
        """The jobs, the other modules in which their pipelines have faults, and notices."""
        outcomes: dict[Path, Outcome] = {}
        work = _module_work(jobs, outcomes)
        linking = None
        if project.pipelines:
            from spvguard.runs.linking import Linking

            linking = Linking(project, project.pipelines, jobs, read)
            work = chain(work, linking.work())
        for batch, checked in self._checked(self._batches(work)):
            for (each, key), diagnostics in zip(batch, checked, strict=True):
                each.receive(diagnostics)
                if self._cache and not any(d.rule in input_rules.UNCHECKED for d in diagnostics):
                    self._cache.put(key, diagnostics)
            if self._progress:
                self._progress(len(outcomes), len(jobs))
        linked = linking.results() if linking else {}
        own = []
        for job in jobs:
            found, digest = outcomes[job.path]
            if job.path in linked:
                found = sorted(found + linked.pop(job.path)[1], key=lambda d: d.instruction or 0)
            own.append((job, _report(project, job, found), digest))
        others = [(job, _report(project, job, found), "") for job, found in linked.values()]
        return own, others, sorted(linking.notices) if linking else []

    def _batches(self, work: Iterable[Work]) -> Iterator[_Batch]:
        """What the cache knows is received at once."""
        batch, size = [], 0
        for each in work:
            key = ""
            if self._cache:
                key = self._cache.key(each.settings, *each.contents)
                if (known := self._cache.get(key)) is not None:
                    each.receive(known)
                    continue
            batch.append((each, key))
            size += each.size
            if size >= _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _checked(
        self, batches: Iterator[_Batch]
    ) -> Iterator[tuple[_Batch, list[list[Diagnostic]]]]:
        first = list(islice(batches, _BATCHES_FOR_WORKERS))
        if not first:
            return
        from spvguard.runs.worker import check_batch

        work = ((batch, [each.task() for each, _ in batch]) for batch in chain(first, batches))
        if self._workers > 1 and len(first) == _BATCHES_FOR_WORKERS:
            from spvguard.runs.pool import run_batches

            yield from run_batches(work, self._workers)
        else:
            yield from ((batch, check_batch(tasks)) for batch, tasks in work)


def _module_work(jobs: Sequence[Job], outcomes: dict[Path, Outcome]) -> Iterator[Work]:
    def work(job: Job, data: bytes) -> Work:
        def task() -> Task:
            from spvguard.runs.worker import Task

            return Task(job.name, data, job.settings)

        def receive(diagnostics: list[Diagnostic]) -> None:
            outcomes[job.path] = _outcome(diagnostics, data)

        return Work(task, len(data), job.settings, (os.fsencode(job.path.suffix), data), receive)

    for job in jobs:
        try:
            yield work(job, read(job))
        except SetupError as problem:
            outcomes[job.path] = Outcome(
                [input_rules.failure(input_rules.UNREADABLE, str(problem))]
            )


def _report(project: Project, job: Job, found: list[Diagnostic]) -> FileReport:
    kept, muted = job.policy.apply([_with_paths(each, job.name) for each in found])
    unreadable = any(each.rule == input_rules.UNREADABLE.id for each in kept)
    status = results.UNREADABLE if unreadable else results.CHECKED
    root = project.root(job.path.parent) if kept else None
    profiles = job.settings.profiles
    is_auto = job.settings.target_env == AUTO and not any(each.api_version for each in profiles)
    return FileReport(job.name, status, kept, muted, 0, is_auto, root)


def read(job: Job) -> bytes:
    """Raises SetupError with the cause, but without the file's name."""
    if job.problem:
        raise SetupError(job.problem)
    data = files.read_bytes(job.path, LARGEST_MODULE) if job.data is None else job.data
    files.check_size(len(data), LARGEST_MODULE)
    return data


def _outcome(diagnostics: list[Diagnostic], data: bytes) -> Outcome:
    if any(each.rule in input_rules.IDS for each in diagnostics):
        import hashlib

        # Git may convert the line ends of assembly.
        return Outcome(diagnostics, hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest())
    return Outcome(diagnostics)


def _with_paths(diagnostic: Diagnostic, name: str) -> Diagnostic:
    related = [each._replace(path=each.path or name) for each in diagnostic.related]
    return diagnostic._replace(related=related)
