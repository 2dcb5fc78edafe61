"""Finds the pipelines that a module is a stage of. Modules go by their places here."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spvguard.config.config_file import ConfigFile
from spvguard.config.layer import Layer
from spvguard.config.scope import Scope
from spvguard.config.stage_pattern import NAME, StagePattern
from spvguard.model.device import Device
from spvguard.model.errors import SetupError, naming

if TYPE_CHECKING:
    from spvguard.config.project import Job, Project


class Table:
    """One [[pipeline]]."""

    def __init__(self, config: ConfigFile, number: int, is_given: bool) -> None:
        written = config.content.pipeline[number]
        self.origin = f"{config.top.origin}: [[pipeline]] number {number + 1}"
        self.layer = config.top
        self.profiles = written.profiles
        with naming(self.origin):
            self.stages = [StagePattern(text, config.top.folder) for text in written.stages]
            if not self.stages:
                raise SetupError("stages is empty")
            self.varies = any(stage.varies for stage in self.stages)
            for stage in self.stages:
                if NAME in stage.entry and not self.varies:
                    raise SetupError(f"'{stage.text}': {NAME} must also stand in a path")
                # A change to such a stage would not find this config.
                if not (is_given or stage.fixed.is_relative_to(config.top.folder)):
                    raise SetupError(
                        f"'{stage.text}' lies outside this config's folder; "
                        "move the table to a config above all its stages"
                    )


class Instance(NamedTuple):
    """One pipeline: a table, and what {name} stands for."""

    table: Table
    name: str

    @property
    def places(self) -> list[Path]:
        """One for each stage."""
        return [stage.place(self.name) for stage in self.table.stages]

    @property
    def named_places(self) -> list[Path]:
        """Those that hold the name."""
        return [stage.place(self.name) for stage in self.table.stages if stage.varies]


class Pipelines:
    def __init__(self, project: Project) -> None:
        #: Files that are there, but that a commit would lack.
        self.untracked: set[Path] = set()
        self._project = project
        self._tables: dict[Path, list[Table]] = {}
        #: By the fixed part of the pattern, so that a module meets only those that can match.
        self._stages: dict[Path, list[tuple[Table, StagePattern]]] = {}
        self._names: dict[StagePattern, set[str]] = {}
        self._complete: dict[Instance, bool] = {}

    def read(
        self, scope: Scope, devices: Callable[[Sequence[str], Layer], tuple[Device, ...]]
    ) -> None:
        """Raises SetupError."""
        for config in scope.configs:
            if config.path not in self._tables:
                is_given = self._project.overrides.config is not None
                tables = [Table(config, n, is_given) for n in range(len(config.content.pipeline))]
                self._tables[config.path] = tables
                for table in tables:
                    for stage in table.stages:
                        self._stages.setdefault(stage.fixed, []).append((table, stage))
            for table in self._tables[config.path]:
                if table.profiles:
                    devices(table.profiles, config.top)

    def of(self, place: Path) -> list[Instance]:
        """The pipelines to link, and those whose lack of a stage is a fault."""
        return [each for each in self._candidates(place) if self._counts(each)]

    def partners(self, path: Path) -> set[Path]:
        own = self._project.place(path)
        places = {place for each in self._candidates(own) for place in each.places}
        return {self.path_of(place) for place in places - {own}}

    def path_of(self, place: Path) -> Path:
        """Where the file is, or is expected."""
        paths = self._paths(place)
        return next(filter(os.path.lexists, paths), paths[0])

    def leaders(self, jobs: Sequence[Job]) -> dict[Path, Job]:
        """For each place, the first of the jobs that pipelines connect it with."""
        leaders: dict[Path, Job] = {}
        for job in sorted(jobs, key=lambda job: job.place.as_posix()):
            pending = [job.place]
            while pending:
                if (place := pending.pop()) not in leaders:
                    leaders[place] = job
                    pending += [other for each in self.of(place) for other in each.places]
        return leaders

    def unmatched(self, walked: Sequence[Path]) -> list[str]:
        """Notices about the patterns that point into these folders."""
        return [
            f"{table.origin}: no module matches {stage.text}"
            for _, tables in sorted(self._tables.items())
            for table in tables
            for stage in table.stages
            if any(map(stage.fixed.is_relative_to, walked))
            if not (self._names_of(stage) if stage.varies else self._exists(stage.fixed))
        ]

    def _paths(self, place: Path) -> list[Path]:
        """With --config-from, a module may lie in the build tree or in the source tree."""
        source, build = self._project.overrides.config_from, self._project.overrides.build_dir
        if source is None or not place.is_relative_to(source):
            return [place]
        return [(build or Path.cwd()) / place.relative_to(source), place]

    def _exists(self, place: Path) -> bool:
        return any(map(os.path.lexists, self._paths(place)))

    def _names_of(self, stage: StagePattern) -> set[str]:
        if stage not in self._names:
            folders = self._paths(stage.fixed)
            self._names[stage] = {name for each in folders for name in stage.names_in(each)}
        return self._names[stage]

    def _candidates(self, place: Path) -> list[Instance]:
        found = []
        for table, stage in self._stages.get(place, ()):
            if not stage.varies:
                names = {n for each in table.stages if each.varies for n in self._names_of(each)}
                found += [Instance(table, n) for n in (sorted(names) if table.varies else [""])]
        for folder in place.parents:
            for table, stage in self._stages.get(folder, ()):
                if name := stage.name_in(place):
                    found.append(Instance(table, name))
        return list(dict.fromkeys(found))

    def _is_complete(self, instance: Instance) -> bool:
        if instance not in self._complete:
            self._complete[instance] = all(map(self._exists, instance.places))
        return self._complete[instance]

    def _counts(self, instance: Instance) -> bool:
        """What a pattern finds gives way to a pipeline that accounts for its modules better."""
        if not instance.table.varies:
            return True
        if self._is_complete(instance):
            own = set(instance.places)
            return not any(
                own < set(other.places) and self._is_complete(other)
                for other in self._candidates(instance.named_places[0])
                if other.table.varies
            )
        present = filter(self._exists, instance.named_places)
        return not all(any(map(self._is_complete, self._candidates(each))) for each in present)
