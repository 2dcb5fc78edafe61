"""Finds the SpecIds that a [[specialization]] sets, although none of its modules has them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.inputs.kind import Unit
from spvguard.model.settings import Settings
from spvguard.runs.work.tasks import Task, TaskFailure, Work, WorkItem


class IdleSpecIds:
    def __init__(self, project: Project) -> None:
        self._project = project
        #: By the origin of a table: its folder, and the SpecIds that no module has shown so far.
        self._tables: dict[str, tuple[Path, set[int]]] = {}

    def requests(self, job: Job, unit: Unit) -> Iterator[WorkItem]:
        """Decodes a module only while its tables have unseen SpecIds, so most cost one decode."""
        for module in unit.modules:
            settings = self._project.module_job(job, module.name).settings
            origins = {specialization.origin for specialization in settings.specializations}
            idle = [self._idle(origin, job, settings) for origin in origins]
            if any(idle):
                bare = Settings(settings.target_env, settings.spirv_version)
                yield Work(
                    partial(_task, module.content, bare),
                    ("spec-ids", bare.target_env, bare.spirv_version),
                    [module.content],
                ).then(partial(_mark_seen, idle))

    def notices(self, walked: Sequence[Path]) -> Iterator[str]:
        """A table gets a notice only if these folders hold every module that it can match."""
        places = [self._project.folder(folder).place for folder in walked]
        for origin, (folder, ids) in sorted(self._tables.items()):
            if ids and any(map(folder.is_relative_to, places)):
                numbers = ", ".join(map(str, sorted(ids)))
                yield f"{origin}: none of its modules has SpecId {numbers}"

    def _idle(self, origin: str, job: Job, settings: Settings) -> set[int]:
        if origin not in self._tables:
            layers = (layer.layer for layer in job.folder.stack.outline.glob_layers)
            folder = next(layer.folder for layer in layers if layer.origin == origin)
            sets = (
                specialization
                for specialization in settings.specializations
                if specialization.origin == origin
            )
            self._tables[origin] = folder, {id for values in sets for id in values.spec_ids}
        return self._tables[origin][1]


def _mark_seen(idle: list[set[int]], present: list[int] | TaskFailure | None) -> None:
    """A module that cannot be read may have any of them."""
    for ids in idle:
        ids.difference_update(present if isinstance(present, list) else list(ids))


def _task(content: bytes | str, settings: Settings) -> Task[list[int] | None]:
    from spvguard.validation.specializer import spec_ids_of

    return partial(spec_ids_of, content, settings)
