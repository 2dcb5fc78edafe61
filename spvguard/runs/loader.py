"""Turns jobs into the modules that their files hold."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from spvguard.config.project import Job
from spvguard.engine import input_rules
from spvguard.inputs.kind import InputFile, InputKind, SlowPart, Unit
from spvguard.inputs.kinds import kind_of
from spvguard.model.diagnostic import Diagnostic
from spvguard.runs.work import tasks
from spvguard.runs.work.scheduler import Scheduler, is_complete
from spvguard.runs.work.tasks import TaskFailure
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.snapshot import ReadError, Snapshot

_Part = Unit | SlowPart | TaskFailure


class _Waiting(NamedTuple):
    """A slow part whose result is to replace it in a file's list of parts."""

    part: SlowPart
    parts: list[_Part]
    position: int


class Loader:
    def __init__(self, snapshot: Snapshot, scheduler: Scheduler) -> None:
        self._snapshot = snapshot
        self._scheduler = scheduler
        #: What compilers have made, so that pipelines need not ask them again.
        self._prepared: dict[Path, tuple[list[_Part], Dependencies]] = {}

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Fetch these files together, and run their compilers side by side.

        All compilers end before any worker starts: a forked worker would hold their pipes open.
        """
        self._snapshot.prefetch(job.path for job in jobs)
        waiting: list[_Waiting] = []
        for job in jobs:
            if job.path not in self._prepared and kind_for(job).STARTS_PROGRAMS:
                with self._snapshot.recording() as dependencies:
                    parts = [self._cached(part) for part in self._parts(job)]
                self._prepared[job.path] = parts, dependencies
                waiting += [
                    _Waiting(part, parts, position)
                    for position, part in enumerate(parts)
                    if isinstance(part, SlowPart)
                ]
        if waiting:
            self._run_side_by_side(waiting)

    def load(self, job: Job) -> Unit:
        """A file that cannot be read gives a diagnostic. Raises SetupError for what stops a run."""
        if job.path in self._prepared:
            parts, dependencies = self._prepared[job.path]
            self._snapshot.replay(dependencies)
        else:
            parts = [self._cached(part) for part in self._parts(job)]
        units = [self._finished(part) for part in parts]
        return units[0] if len(units) == 1 else _joined(units)

    def trace(
        self, jobs: Sequence[Job], changed: Collection[Path] | None = None
    ) -> dict[Path, Dependencies]:
        """What loading each job would read. Skips kinds that cannot read a changed file."""
        kinds = {job.path: kind_for(job) for job in jobs}
        traced = set(kinds.values())
        if changed is not None:
            traced = {kind for kind in traced if any(map(kind.may_read, changed))}
        self._snapshot.prefetch(path for path, kind in kinds.items() if kind in traced)
        traces = {}
        for job in jobs:
            with self._snapshot.recording() as traces[job.path]:
                self._snapshot.depend_on(job.path)
                if kinds[job.path] in traced:
                    self._parts(job)
        return traces

    def _parts(self, job: Job) -> Sequence[_Part]:
        if job.problem:
            return [TaskFailure(job.problem, input_rules.UNREADABLE.id)]
        file = _input_file(job)

        def load() -> Sequence[_Part]:
            try:
                return kind_of(file).load(file, self._snapshot)
            except ReadError as problem:
                return [TaskFailure(str(problem), input_rules.UNREADABLE.id)]

        parts = tasks.run_one(load)
        return [parts] if isinstance(parts, TaskFailure) else list(map(self._followed_up, parts))

    def _followed_up(self, part: _Part) -> _Part:
        if not (isinstance(part, SlowPart) and part.then):
            return part
        return tasks.run_one(partial(part.then, self._finished(self._cached(part))))

    def _run_side_by_side(self, waiting: list[_Waiting]) -> None:
        from concurrent.futures import ThreadPoolExecutor

        threads = ThreadPoolExecutor(self._scheduler.workers)
        try:
            results = threads.map(tasks.run_one, [each.part.run for each in waiting])
            for done, (part, parts, position) in enumerate(waiting):
                self._scheduler.progress(done, len(waiting))
                parts[position] = self._stored(part, next(results))
        finally:
            threads.shutdown(cancel_futures=True)

    def _finished(self, part: _Part) -> Unit:
        if isinstance(part, SlowPart):
            part = self._stored(part, tasks.run_one(part.run))
        return Unit(diagnostics=[part.diagnostic()]) if isinstance(part, TaskFailure) else part

    def _cached(self, part: _Part) -> _Part:
        cache = self._scheduler.cache
        if not (cache and isinstance(part, SlowPart)):
            return part
        return cache.get(cache.key(["input"], part.identity)) or part

    def _stored(self, part: SlowPart, result: Unit | TaskFailure) -> Unit | TaskFailure:
        cache = self._scheduler.cache
        if cache and isinstance(result, Unit) and is_complete(result.diagnostics):
            cache.put(cache.key(["input"], part.identity), result)
        return result


def _joined(units: Sequence[Unit]) -> Unit:
    """Joins a file's parts. A fault that all have, such as a syntax error, is reported once."""
    faults = [set(map(_fault, unit.diagnostics)) for unit in units]
    shared = faults[0].intersection(*faults) if faults else set()
    diagnostics = {}
    for each in (diagnostic for unit in units for diagnostic in unit.diagnostics):
        module = None if _fault(each) in shared else each.module
        diagnostics[module, _fault(each)] = each._replace(module=module)
    return Unit([module for unit in units for module in unit.modules], list(diagnostics.values()))


def _fault(found: Diagnostic) -> tuple[object, ...]:
    return found.rule, found.message, found.line, found.column, found.source


def kind_for(job: Job) -> InputKind:
    return kind_of(_input_file(job))


def _input_file(job: Job) -> InputFile:
    return InputFile(job.name, job.path, job.settings, job.folder.root, job.source, job.is_whole)
