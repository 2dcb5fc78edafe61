"""Finds the pipelines that a module is a stage of. Modules go by their places here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from spvguard.config.pipeline_table import Instance, PipelineTable
from spvguard.config.places import Places
from spvguard.config.stack import LayerStack
from spvguard.config.stage_pattern import Names, StagePattern
from spvguard.model.errors import SetupError
from spvguard.storage.snapshot import Remembered, Snapshot

_Stage = tuple[PipelineTable, StagePattern]


class PipelineFinder:
    def __init__(
        self, snapshot: Snapshot, places: Places, stack_at: Callable[[Path], LayerStack]
    ) -> None:
        """`stack_at` passes the tables that govern a folder to `add`."""
        self._snapshot = snapshot
        self._places = places
        self._stack_at = stack_at
        self._tables: dict[PipelineTable, None] = {}
        #: By the fixed part of the pattern, so that a module meets only those that can match.
        self._stages: dict[Path, list[_Stage]] = {}
        self._matched: set[StagePattern] = set()
        self._sharers = Remembered(snapshot, self._find_sharers)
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

    def unmatched(self, walked: Sequence[Path]) -> Iterator[str]:
        """Notices about the patterns that point into these folders and match nothing."""
        for table in sorted(self._tables, key=lambda table: table.layer.config):
            for stage in table.stages:
                if any(map(stage.fixed.is_relative_to, walked)) and not self._is_used(table, stage):
                    yield f"{table.layer.origin}: no module matches {stage.text}"

    def stage_between(self, instance: Instance) -> Path | None:
        """A tessellation or geometry shader that an optional table seems to have left out.

        It has the pipeline's name, or it is in no pipeline and only this vertex shader is near.
        """
        table, names = instance
        for vertex in table.naming_stages if table.is_optional else ():
            middle = vertex.middle_stages()
            found = [each.place(names) for each in middle if self._exists(each.place(names))]
            if middle and len(self._beside(vertex, names)) == 1:
                found += [
                    place
                    for each in middle
                    for place in self._beside(each, names)
                    if not any(map(self._is_complete, self._candidates(place)))
                ]
            if unlisted := [each for each in found if each not in instance.places]:
                return unlisted[0]
        return None

    def _beside(self, stage: StagePattern, names: Names) -> list[Path]:
        """All that the pattern matches in the folder to which these names lead."""
        folder = stage.place(names).parent
        locations = filter(self._snapshot.is_folder, self._places.locations(folder))
        found = {folder / name for each in locations for name in self._snapshot.listing(each)}
        return sorted(filter(stage.names_of, found))

    def _is_used(self, table: PipelineTable, stage: StagePattern) -> bool:
        if not stage.placeholders:
            return self._exists(stage.fixed)
        return stage in self._matched or any(self._all_names(table, stage))

    def _exists(self, place: Path) -> bool:
        return any(map(self._snapshot.exists, self._places.locations(place)))

    def _has_all_stages(self, instance: Instance) -> bool:
        return all(map(self._exists, instance.places))

    def _governs(self, table: PipelineTable, folder: Path) -> bool:
        """A pattern does not reach below a config with `root = true`."""
        return any(each.config == table.layer.config for each in self._stack_at(folder).layers)

    def _all_names(self, table: PipelineTable, stage: StagePattern) -> Iterator[Names]:
        def may_enter(folder: Path) -> bool:
            return not self._stack_at(folder.parent).excludes_folder(folder.as_posix())

        for folder in self._places.locations(stage.fixed):
            for place in stage.places_in(folder, self._snapshot, may_enter):
                if (names := stage.names_of(place)) and self._governs(table, place.parent):
                    yield names

    def _find_sharers(self, shared: _Stage) -> dict[Names, list[Instance]]:
        """The pipelines of a stage that several have, by the names that its own path holds."""
        table, stage = shared
        found: dict[Names, list[Instance]] = {}
        every = {names for each in table.naming_stages for names in self._all_names(table, each)}
        for names in sorted(every):
            own = tuple(each for each in names if each[0] in stage.placeholders)
            found.setdefault(own, []).append(Instance(table, names))
        return found

    def _instances(self, table: PipelineTable, stage: StagePattern, names: Names) -> list[Instance]:
        if stage.placeholders == table.placeholders:
            return [Instance(table, names)]
        return self._sharers((table, stage)).get(names, [])

    def _candidates(self, place: Path) -> list[Instance]:
        self._stack_at(place.parent)
        found = []
        for table, stage in self._stages.get(place, ()):
            if not stage.placeholders:
                found += self._instances(table, stage, ())
        for folder in place.parents:
            for table, stage in self._stages.get(folder, ()):
                if (names := stage.names_of(place)) and self._governs(table, place.parent):
                    self._matched.add(stage)
                    found += self._instances(table, stage, names)
        return list(dict.fromkeys(found))

    def _counts(self, instance: Instance) -> bool:
        """A pipeline that a pattern finds gives way to a more complete one of the same modules."""
        table = instance.table
        if not self._is_complete(instance):
            if table.is_optional or not table.placeholders:
                return not table.is_optional
            present = filter(self._exists, instance.named_places)
            return not all(any(map(self._is_complete, self._candidates(each))) for each in present)
        if not table.placeholders:
            return True
        own = set(instance.places)
        return not any(
            own < set(other.places) and self._is_complete(other)
            for other in self._candidates(instance.named_places[0])
            if other.table.placeholders or table.is_optional
        )
