"""Turns jobs into the modules that their files hold."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Final

from spvguard.config.project import Job
from spvguard.engine import input_rules
from spvguard.inputs.kind import InputFile, Shared, Unit
from spvguard.inputs.kinds import kind_of
from spvguard.model.diagnostic import Diagnostic
from spvguard.runs.work import tasks
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import TaskFailure, Work, is_complete
from spvguard.storage import evidence
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.snapshot import ReadError, Snapshot

if TYPE_CHECKING:
    from spvguard.inputs.loading import InputKind, SlowPart

    _Part = Unit | SlowPart | TaskFailure

#: Any other part is a `SlowPart`, which most runs need not import.
_READY: Final = (Unit, TaskFailure)


class Loader:
    def __init__(self, snapshot: Snapshot, scheduler: Scheduler) -> None:
        self._snapshot = snapshot
        self._scheduler = scheduler
        self._shared = Shared(snapshot)
        #: What compilers have made, so that pipelines need not ask them again.
        self._prepared: dict[Path, tuple[list[_Part], Dependencies]] = {}

    def prepare(self, jobs: Sequence[Job]) -> None:
        """Fetch these files together, and run their compilers side by side.

        No worker may start meanwhile: a forked one would hold the compilers' pipes open.
        """
        self._snapshot.prefetch(job.path for job in jobs)
        waiting = []
        for job in jobs:
            if job.path not in self._prepared and kind_for(job).STARTS_PROGRAMS:
                with self._snapshot.recording() as dependencies:
                    parts = list(self._parts(job))
                self._prepared[job.path] = parts, dependencies
                waiting += [
                    (part, partial(parts.__setitem__, position))
                    for position, part in enumerate(parts)
                    if not isinstance(part, _READY)
                ]
        if waiting:
            from spvguard.runs.work.signals import unwinding_on_termination

            with unwinding_on_termination():
                self._scheduler.run_on_threads(
                    self._work(part).then(receive) for part, receive in waiting
                )

    def stream(self, job: Job) -> Iterator[Unit]:
        """A file's parts, one at a time. One that cannot be read gives a diagnostic.

        Raises SetupError for what stops a run.
        """
        if job.path in self._prepared:
            parts, dependencies = self._prepared[job.path]
            self._snapshot.replay(dependencies)
            return map(self._finished, parts)
        return map(self._finished, self._parts(job))

    def load(self, job: Job) -> Unit:
        """All of `stream` at once."""
        units = list(self.stream(job))
        return Unit(
            [module for unit in units for module in unit.modules],
            merged_parts([unit.diagnostics for unit in units]),
            [pipeline for unit in units for pipeline in unit.pipelines],
            comments=[comment for unit in units for comment in unit.comments],
        )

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
                    for _ in self._parts(job):
                        pass
        return traces

    def _parts(self, job: Job) -> Iterator[_Part]:
        parts = read_parts(_input_file(job, self._shared), self._snapshot, job.problem)
        next_part = partial(next, parts, None)
        while (part := tasks.run_one(next_part)) is not None:
            if not isinstance(part, _READY) and part.then:
                part = tasks.run_one(partial(part.then, self._finished(part)))
            if isinstance(part, TaskFailure):
                evidence.doubt("a file that could not be loaded")
            yield part

    def _finished(self, part: _Part) -> Unit:
        if not isinstance(part, _READY):
            part = self._scheduler.result(self._work(part))
        return Unit(diagnostics=[part.diagnostic()]) if isinstance(part, TaskFailure) else part

    def _work(self, part: SlowPart) -> Work[Unit]:
        version = [part.ask_version()] if part.ask_version and self._scheduler.cache else []
        return Work(
            lambda: part.run,
            ["input"],
            [*part.identity, *version],
            lambda unit: is_complete(unit.diagnostics),
            part.batchable,
        )


def read_parts(file: InputFile, snapshot: Snapshot, known_problem: str = "") -> Iterator[_Part]:
    try:
        if known_problem:
            raise ReadError(known_problem)
        yield from kind_of(file).load(file, snapshot)
    except ReadError as problem:
        yield TaskFailure(str(problem), input_rules.UNREADABLE.id)


def merged_parts(parts: Sequence[Sequence[Diagnostic]]) -> list[Diagnostic]:
    """A fault that all parts of a file have, such as a syntax error, is reported once."""
    if len(parts) == 1:
        return list(parts[0])
    faults = [set(map(_fault, part)) for part in parts]
    shared = faults[0].intersection(*faults) if faults else set()
    diagnostics = {}
    for found in chain.from_iterable(parts):
        module = None if _fault(found) in shared else found.module
        diagnostics[module, _fault(found)] = found._replace(module=module)
    return list(diagnostics.values())


def _fault(found: Diagnostic) -> tuple[object, ...]:
    return found.rule, found.message, found.line, found.column, found.source


def kind_for(job: Job) -> InputKind:
    return kind_of(_input_file(job))


def _input_file(job: Job, shared: Shared | None = None) -> InputFile:
    return InputFile(
        job.name, job.path, job.settings, job.folder.root, job.compilations, job.is_whole, shared
    )
