"""Turns jobs into the records that `inspect` shows and `diff` compares."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from operator import length_hint
from typing import NamedTuple

from msgspec.structs import replace

from spvguard.config.policy import Policy
from spvguard.config.project import Job, Project
from spvguard.engine import input_rules
from spvguard.inputs.kind import LARGEST_FILE, NamedModule, Unit
from spvguard.inputs.sources import names
from spvguard.model.application import is_capture
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.reflection import Inspection, ModuleRecord
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.hashes import hash_of
from spvguard.reflection.phrases import constant_value, problem_text
from spvguard.runs.coverage.source_reads import source_digest
from spvguard.runs.loader import Loader, merged_parts
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem
from spvguard.storage.snapshot import ReadError, Snapshot

_Result = Inspection | Diagnostic | TaskFailure


class PendingRecord(NamedTuple):
    """A record that lacks its inspection, and all that the inspection depends on."""

    record: ModuleRecord
    #: None if the record is already complete.
    content: bytes | str | None = None
    settings: Settings = Settings()
    policy: Policy = Policy()
    specialization: Specialization | None = None
    #: Whether the values were meant for another version of the module, and so need not fit.
    has_borrowed_values: bool = False

    def at(self, path: str) -> PendingRecord:
        return self._replace(record=replace(self.record, path=path))

    def with_values_of(self, other: PendingRecord) -> PendingRecord:
        record = replace(self.record, specialization=other.record.specialization)
        return self._replace(
            record=record, specialization=other.specialization, has_borrowed_values=True
        )


def load_records(
    project: Project, jobs: Sequence[Job], scheduler: Scheduler, snapshot: Snapshot | None = None
) -> Iterator[tuple[Job, PendingRecord]]:
    """`snapshot` has the files, if the project only lends its configs.

    Raises SetupError for what stops a run, such as a missing compiler.
    """
    snapshot = snapshot or project.snapshot
    loader = Loader(snapshot, scheduler)
    loader.prepare(jobs)
    for job in jobs:
        faults: list[Sequence[Diagnostic]] = []
        records: Iterable[PendingRecord] = _of_file(project, job, loader, faults)
        if is_capture(job.name):
            # Its modules may not fit in memory together, so each is inspected as it is read.
            records = map(PendingRecord, completed(records, scheduler))
        yield from ((job, pending) for pending in records)
        unit = Unit(diagnostics=merged_parts(faults))
        yield from ((job, PendingRecord(record)) for record in _failures(snapshot, job, unit))


def _of_file(
    project: Project, job: Job, loader: Loader, faults: list[Sequence[Diagnostic]]
) -> Iterator[PendingRecord]:
    """Adds the diagnostics of the file's parts to `faults`."""
    for unit in loader.stream(job):
        faults.append(unit.diagnostics)
        # No build makes the module of an entry point that the table leaves out.
        for module in (module for module in unit.modules if not module.is_unlisted):
            own = project.module_job(job, module.name)
            own = own._replace(settings=unit.settings_of(module, own.settings))
            yield from _of_module(own, module)


def completed(pending: Iterable[PendingRecord], scheduler: Scheduler) -> list[ModuleRecord]:
    """Inspects the modules. Raises SetupError for values that a module cannot take."""
    records: dict[int, ModuleRecord] = {}

    def receive(sets: dict[int, bool], results: Sequence[_Result] | TaskFailure) -> None:
        """`sets` has each record's `has_borrowed_values`, by its position."""
        of_each = [results] * len(sets) if isinstance(results, TaskFailure) else results
        for (position, has_borrowed_values), result in zip(sets.items(), of_each, strict=True):
            if isinstance(result, TaskFailure):
                if result.rule is None and has_borrowed_values:
                    del records[position]
                    continue
                result = result.diagnostic()
            if isinstance(result, Diagnostic):
                records[position] = replace(records[position], problem=problem_text(result))
            else:
                records[position] = replace(records[position], inspection=result)

    def requests() -> Iterator[WorkItem]:
        for _, group in groupby(enumerate(pending), lambda pair: _module_of(pair[1])):
            items = dict(group)
            records.update({position: item.record for position, item in items.items()})
            first, sets = items[min(items)], [item.specialization for item in items.values()]
            if first.content is not None:
                borrowed = {position: item.has_borrowed_values for position, item in items.items()}
                yield Work(
                    partial(_task, first, first.content, sets),
                    ("inspection", first.settings, first.policy, *sets),
                    [first.content],
                    may_cache=lambda results: all(isinstance(r, Inspection) for r in results),
                ).then(partial(receive, borrowed))

    scheduler.run(requests(), length_hint(pending))
    return list(records.values())


def _module_of(pending: PendingRecord) -> object:
    """Equal for the records that differ only in their values, and so can share a decode."""
    return pending.record.path, pending.content, pending.settings, pending.policy


def _task(
    pending: PendingRecord, content: bytes | str, sets: Sequence[Specialization | None]
) -> Task[list[_Result]]:
    from spvguard.workflows.review.inspection_task import inspect_content

    name = pending.record.path
    return partial(inspect_content, name, content, pending.settings, pending.policy, sets)


def _of_module(job: Job, module: NamedModule) -> Iterator[PendingRecord]:
    """A record for each set of values with which the application uses the module."""
    content, settings = module.content, job.settings
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    file_hash = None if _is_source(job) else hash_of(data)
    entry = ":".join(module.entry) if module.entry else None
    record = ModuleRecord(path=job.name, module=module.name, entry_point=entry, file_hash=file_hash)
    if settings.profiles_at_defaults is not None:
        yield PendingRecord(record, content, settings, job.policy)
    # Tables for different profiles can repeat a set.
    distinct = {
        (_label(specialization), _values(specialization)): specialization
        for specialization in settings.specializations
    }
    for (label, _), specialization in distinct.items():
        labelled = replace(record, specialization=label)
        yield PendingRecord(labelled, content, settings, job.policy, specialization)


def _label(specialization: Specialization) -> str:
    return specialization.label or _values(specialization) or "the defaults"


def _values(specialization: Specialization) -> str:
    values = specialization.values.items()
    return ", ".join(f"{key} = {constant_value(value)}" for key, value in values)


def _failures(snapshot: Snapshot, job: Job, unit: Unit) -> Iterator[ModuleRecord]:
    """A record for each module that could not be loaded, with its first error as the problem."""
    causes: dict[str | None, Diagnostic] = {}
    for diagnostic in unit.diagnostics:
        if diagnostic.rule in (*input_rules.IDS, input_rules.INCOMPLETE_CAPTURE.id):
            causes.setdefault(diagnostic.module, diagnostic)
    file_hash = None
    if causes and not _is_source(job):
        with suppress(ReadError):
            file_hash = hash_of(snapshot.read(job.path, LARGEST_FILE))
    elif {cause.rule for cause in causes.values()} == {input_rules.COMPILE_ERROR.id}:
        file_hash = hash_of(source_digest(snapshot, job).encode())
    for module, cause in causes.items():
        yield ModuleRecord(
            path=job.name, module=module, file_hash=file_hash, problem=problem_text(cause)
        )


def _is_source(job: Job) -> bool:
    return names.is_source(job.path.name, has_table=bool(job.compilations))
