"""One [[pipeline]], and the pipelines that it stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from spvguard.config import enumerants
from spvguard.config.layer import Layer
from spvguard.config.layouts import layout_named
from spvguard.config.stack import LayerStack
from spvguard.config.stage_pattern import Names, StagePattern
from spvguard.model.application import Pipeline, PipelineLayout, VertexFormat
from spvguard.model.device import Device
from spvguard.model.errors import SetupError, naming

if TYPE_CHECKING:
    from spvguard.config.pipelines import PipelineFields


class PipelineTable:
    def __init__(self, written: PipelineFields, layer: Layer) -> None:
        """Raises SetupError."""
        if not written.stages:
            raise SetupError("stages is empty")
        self.layer = layer
        self.stages = [StagePattern(text, layer.folder) for text in written.stages]
        #: With any, the table stands for one pipeline for each of their values.
        self.placeholders = frozenset(each for stage in self.stages for each in stage.placeholders)
        self.profiles = written.profiles
        self.layout = written.layout
        self.is_optional = written.optional
        self.topology = None if written.topology is None else enumerants.topology(written.topology)
        with naming("vertex-inputs"):
            given = written.vertex_inputs
            self.vertex_inputs = None if given is None else _vertex_inputs(given)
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
        table = self.table
        return Pipeline(
            table.layer.origin,
            tuple(s.stage_name(f, self.names) for f, s in zip(files, table.stages, strict=True)),
            profiles,
            layout,
            table.topology,
            table.vertex_inputs,
            table.is_optional,
        )


def _vertex_inputs(formats: Mapping[str, str]) -> dict[int, VertexFormat]:
    found = {}
    for key, format in formats.items():
        if not (key.isascii() and key.isdecimal() and len(key) < 10):
            raise SetupError(f"'{key}' is not a location; write such as 0 = \"R32G32B32_SFLOAT\"")
        if int(key) in found:
            raise SetupError(f"location {int(key)} is listed twice")
        with naming(f"location {key}"):
            found[int(key)] = enumerants.vertex_format(format)
    return found
