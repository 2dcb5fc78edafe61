"""One [[pipeline]], and the pipelines that it stands for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.layer import Layer
from spvguard.config.layouts import layout_named
from spvguard.config.stack import LayerStack
from spvguard.config.stage_pattern import Names, StagePattern
from spvguard.model.application import Pipeline, PipelineLayout
from spvguard.model.device import Device
from spvguard.model.errors import SetupError


class PipelineTable:
    def __init__(
        self,
        layer: Layer,
        stages: list[str],
        profiles: list[str] | None,
        layout: str | None,
        state: Pipeline,
    ) -> None:
        """`state` has what all its pipelines share, and needs no look-up. Raises SetupError."""
        self.layer = layer
        self.stages = [StagePattern(text, layer.folder) for text in stages]
        self.profiles = profiles
        self.layout = layout
        self.state = state
        self.is_optional = state.is_optional
        #: With any, the table stands for one pipeline for each of their values.
        self.placeholders = frozenset(each for stage in self.stages for each in stage.placeholders)
        #: The stages whose paths say which pipeline they belong to.
        self.naming_stages = [s for s in self.stages if s.placeholders == self.placeholders]
        if not self.naming_stages:
            raise SetupError("where a table has both {name} and {path}, one stage must hold both")
        for stage in self.stages:
            for each in sorted(stage.entry_placeholders - self.placeholders):
                raise SetupError(f"'{stage.text}': {each} must also stand in a path")

    def layout_in(self, stack: LayerStack) -> PipelineLayout | None:
        """Raises SetupError."""
        return layout_named(self.layout, stack.outline, self.layer)


class Instance(NamedTuple):
    """One pipeline: a table, and what its placeholders stand for."""

    table: PipelineTable
    names: Names

    @property
    def places(self) -> list[Path]:
        """One for each stage."""
        return [stage.place(self.names) for stage in self.table.stages]

    @property
    def named_places(self) -> list[Path]:
        """Those that the table gives to no other pipeline."""
        return [stage.place(self.names) for stage in self.table.naming_stages]

    def declared(
        self,
        files: Sequence[str],
        profiles: tuple[Device, ...] | None,
        layout: PipelineLayout | None,
    ) -> Pipeline:
        """`files` has the name in reports of each of `places`."""
        patterns = zip(files, self.table.stages, strict=True)
        stages = tuple(pattern.stage_name(file, self.names) for file, pattern in patterns)
        return self.table.state._replace(stages=stages, profiles=profiles, layout=layout)
