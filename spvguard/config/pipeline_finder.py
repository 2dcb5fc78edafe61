"""Finds the pipelines that a module is a stage of. Modules go by their places here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.layer import Layer
from spvguard.config.places import Places
from spvguard.config.stage_pattern import NAME, StagePattern
from spvguard.model.application import Pipeline, StageName
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.storage.snapshot import Remembered, Snapshot


class PipelineTable:
    """One [[pipeline]]."""

    def __init__(
        self, layer: Layer, stages: list[StagePattern], profiles: list[str] | None
    ) -> None:
        self.layer = layer
        self.stages = stages
        self.profiles = profiles
        #: Whether it stands for one pipeline for each name.
        self.varies = any(stage.varies for stage in stages)


class Instance(NamedTuple):
    """One pipeline: a table, and what {name} stands for."""

    table: PipelineTable
    name: str

    @property
    def places(self) -> list[Path]:
        """One for each stage."""
        return [stage.place(self.name) for stage in self.table.stages]

    @property
    def named_places(self) -> list[Path]:
        """Those that contain the name."""
        return [stage.place(self.name) for stage in self.table.stages if stage.varies]

    def declared(self, files: Sequence[str], profiles: tuple[Device, ...] | None) -> Pipeline:
        """`files` has the name in reports of each of `places`."""
        stages = [
            StageName(file, stage.entry.replace(NAME, self.name))
            for file, stage in zip(files, self.table.stages, strict=True)
        ]
        return Pipeline(self.table.layer.origin, tuple(stages), profiles)


class PipelineFinder:
    def __init__(
        self, snapshot: Snapshot, places: Places, read_configs: Callable[[Path], object]
    ) -> None:
        """`read_configs` passes the tables that govern a folder to `add`."""
        self._snapshot = snapshot
        self._places = places
        self._read_configs = read_configs
        self._tables: dict[PipelineTable, None] = {}
        #: By the fixed part of the pattern, so that a module meets only those that can match.
        self._stages: dict[Path, list[tuple[PipelineTable, StagePattern]]] = {}
        self._names_of = Remembered(snapshot, self._find_names)
        self._is_complete = Remembered(snapshot, self._has_all_stages)

    def add(self, tables: Iterable[PipelineTable], may_reach_out: bool) -> None:
        """Raises SetupError."""
        for table in tables:
            if table in self._tables:
                continue
            for stage in table.stages:
                # The look-up from such a stage would not find this config.
                if not (may_reach_out or stage.fixed.is_relative_to(table.layer.folder)):
                    raise SetupError(
                        f"{table.layer.origin}: '{stage.text}' lies outside this config's folder; "
                        "move the table to a config above all its stages"
                    )
            self._tables[table] = None
            for stage in table.stages:
                self._stages.setdefault(stage.fixed, []).append((table, stage))

    def of(self, place: Path) -> list[Instance]:
        """The pipelines to check, and those whose lack of a stage is a fault."""
        return [each for each in self._candidates(place) if self._counts(each)]

    def unmatched(self, walked: Sequence[Path]) -> list[str]:
        """Notices about the patterns that point into these folders and match nothing."""
        return [
            f"{table.layer.origin}: no module matches {stage.text}"
            for table in sorted(self._tables, key=lambda table: table.layer.config)
            for stage in table.stages
            if any(map(stage.fixed.is_relative_to, walked))
            if not (self._names_of(stage) if stage.varies else self._exists(stage.fixed))
        ]

    def _exists(self, place: Path) -> bool:
        return any(map(self._snapshot.exists, self._places.locations(place)))

    def _has_all_stages(self, instance: Instance) -> bool:
        return all(map(self._exists, instance.places))

    def _find_names(self, stage: StagePattern) -> set[str]:
        folders = self._places.locations(stage.fixed)
        return {name for each in folders for name in stage.names_in(each, self._snapshot)}

    def _candidates(self, place: Path) -> list[Instance]:
        self._read_configs(place.parent)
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

    def _counts(self, instance: Instance) -> bool:
        """A pipeline that a pattern finds gives way to a more complete one of the same modules."""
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
