"""Finds the pipelines that a module is a stage of. Every path here is a place; see `places`."""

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
        """Calling `stack_at` for a folder must pass the tables that govern it to `add`."""
        self._snapshot = snapshot
        self._places = places
        self._stack_at = stack_at
        self._tables: dict[PipelineTable, None] = {}
        #: By the fixed part of the pattern, so that a module is tried only on those above it.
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
        """A module's pipelines, including the incomplete ones whose missing stage is an error."""
        return [instance for instance in self._candidates(place) if self._applies(instance)]

    def unmatched(self, walked: Sequence[Path]) -> Iterator[str]:
        """Notices about the patterns that point into these folders and match nothing."""
        for table in sorted(self._tables, key=lambda table: table.layer.config):
            for stage in table.stages:
                if any(map(stage.fixed.is_relative_to, walked)) and not self._is_used(table, stage):
                    yield f"{table.layer.origin}: no module matches {stage.text}"

    def stage_between(self, instance: Instance) -> Path | None:
        """A tessellation or geometry shader that an optional table seems to have left out.

        Either it has the pipeline's name, or it belongs to no pipeline and the folder has no
        other vertex shader.
        """
        table, names = instance
        if not table.is_optional:
            return None
        for vertex in table.naming_stages:
            middle = vertex.middle_stages()
            found = [stage.place(names) for stage in middle if self._exists(stage.place(names))]
            if middle and len(self._beside(vertex, names)) == 1:
                found += [
                    place
                    for stage in middle
                    for place in self._beside(stage, names)
                    if not self._is_linked(place)
                ]
            if unlisted := [place for place in found if place not in instance.places]:
                return unlisted[0]
        return None

    def _beside(self, stage: StagePattern, names: Names) -> list[Path]:
        """Every file that the pattern matches in the folder of this pipeline's stage."""
        folder = stage.place(names).parent
        locations = filter(self._snapshot.is_folder, self._places.locations(folder))
        found = {
            folder / name for location in locations for name in self._snapshot.listing(location)
        }
        return sorted(filter(stage.names_of, found))

    def _is_used(self, table: PipelineTable, stage: StagePattern) -> bool:
        if not stage.placeholders:
            return self._exists(stage.fixed)
        return stage in self._matched or any(self._all_names(table, stage))

    def _exists(self, place: Path) -> bool:
        return any(map(self._snapshot.exists, self._places.locations(place)))

    def _has_all_stages(self, instance: Instance) -> bool:
        return all(map(self._exists, instance.places))

    def _is_linked(self, place: Path) -> bool:
        """Whether the module is a stage of some pipeline that has all its stages."""
        return any(map(self._is_complete, self._candidates(place)))

    def _governs(self, table: PipelineTable, folder: Path) -> bool:
        """A pattern does not reach below a config with `root = true`."""
        return any(layer.config == table.layer.config for layer in self._stack_at(folder).layers)

    def _all_names(self, table: PipelineTable, stage: StagePattern) -> Iterator[Names]:
        def may_enter(folder: Path) -> bool:
            return not self._stack_at(folder.parent).excludes_folder(folder.as_posix())

        for folder in self._places.locations(stage.fixed):
            for place in stage.places_in(folder, self._snapshot, may_enter):
                if (names := stage.names_of(place)) and self._governs(table, place.parent):
                    yield names

    def _find_sharers(self, shared: _Stage) -> dict[Names, list[Instance]]:
        """The pipelines that share a stage, by the values of that stage's own placeholders."""
        table, stage = shared
        found: dict[Names, list[Instance]] = {}
        every = {names for stage in table.naming_stages for names in self._all_names(table, stage)}
        for names in sorted(every):
            own = tuple((key, value) for key, value in names if key in stage.placeholders)
            found.setdefault(own, []).append(Instance(table, names))
        return found

    def _instances(self, table: PipelineTable, stage: StagePattern, names: Names) -> list[Instance]:
        if stage.placeholders == table.placeholders:
            return [Instance(table, names)]
        return self._sharers((table, stage)).get(names, [])

    def _candidates(self, place: Path) -> list[Instance]:
        self._stack_at(place.parent)  # Adds the folder's tables.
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

    def _applies(self, instance: Instance) -> bool:
        table = instance.table
        if self._is_complete(instance):
            return not (table.placeholders and self._is_part_of_larger(instance))
        if table.is_optional:
            return False
        if not table.placeholders:
            return True
        # A pattern's missing stage is no error if other tables link the stages that exist.
        present = filter(self._exists, instance.named_places)
        return not all(map(self._is_linked, present))

    def _is_part_of_larger(self, instance: Instance) -> bool:
        """Whether a complete pipeline has all of these stages and more."""
        own = set(instance.linked_places)
        return any(
            own < set(other.linked_places) and self._is_complete(other)
            for other in self._candidates(instance.named_places[0])
            if other.table.placeholders or instance.table.is_optional
        )
