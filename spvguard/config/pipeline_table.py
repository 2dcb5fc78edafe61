"""One [[pipeline]], and the pipelines that it stands for."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.application import PIPELINE_LAYOUT
from spvguard.config.globs import Globs
from spvguard.config.layer import GlobLayer, Layer
from spvguard.config.layouts import BUILT_IN_LAYOUTS, layout_named
from spvguard.config.stack import LayerStack
from spvguard.config.stage_pattern import Names, StagePattern
from spvguard.model.application import PipelineLayout
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.model.pipeline import Pipeline


class PipelineTable:
    def __init__(
        self,
        layer: Layer,
        stages: list[str],
        profiles: list[str] | None,
        layout: str | None,
        state: Pipeline,
    ) -> None:
        """`state` holds the fixed-function state of its pipelines. Raises SetupError."""
        self.layer = layer
        prepass = [] if state.depth_prepass is None else [state.depth_prepass]
        #: The shader of a depth prepass comes last, so that it is found and loaded like a stage.
        self.stages = [StagePattern(text, layer.folder) for text in [*stages, *prepass]]
        #: What the table sets for the files of its stages.
        self.glob_layers: list[GlobLayer] = []
        built_in = BUILT_IN_LAYOUTS.get(layout or "")
        if built_in and built_in.default_target_env and not profiles:
            globs = Globs(layer.config, [glob for s in self.stages if (glob := s.glob())])
            of_stages = Layer(layer.origin, layer.config).set(PIPELINE_LAYOUT, layout)
            self.glob_layers.append(GlobLayer(globs, of_stages, must_match=False))
        self.profiles = profiles
        self.layout = layout
        self.state = state
        self.is_optional = state.is_optional
        #: The table stands for one pipeline for each combination of their values.
        self.placeholders = frozenset(name for stage in self.stages for name in stage.placeholders)
        #: The stages that hold every placeholder, so that their path identifies the pipeline.
        self.naming_stages = [s for s in self.stages if s.placeholders == self.placeholders]
        if not self.naming_stages:
            raise SetupError("where a table has both {name} and {path}, one stage must hold both")
        for stage in self.stages:
            if unbound := stage.entry_placeholders - self.placeholders:
                raise SetupError(f"'{stage.text}': {min(unbound)} must also stand in a path")

    def layout_in(self, stack: LayerStack) -> PipelineLayout | None:
        """Raises SetupError."""
        return layout_named(self.layout, stack.outline, self.layer)


class Instance(NamedTuple):
    """One pipeline: a table, and what its placeholders stand for."""

    table: PipelineTable
    names: Names

    @property
    def places(self) -> list[Path]:
        """The place of each stage."""
        return [stage.place(self.names) for stage in self.table.stages]

    @property
    def named_places(self) -> list[Path]:
        """The places of the stages that no other pipeline of the table shares."""
        return [stage.place(self.names) for stage in self.table.naming_stages]

    def declared(
        self,
        files: Sequence[str],
        profiles: tuple[Device, ...] | None,
        layout: PipelineLayout | None,
    ) -> list[Pipeline]:
        """The pipeline and its prepass. `files` are the names that reports give to `places`."""
        patterns = zip(files, self.table.stages, strict=True)
        stages = tuple(pattern.stage_name(file, self.names) for file, pattern in patterns)
        pipeline = self.table.state._replace(stages=stages, profiles=profiles, layout=layout)
        if pipeline.depth_prepass is None:
            return [pipeline]
        own, prepass = stages[:-1], stages[-1]
        if prepass in own:  # One shader always computes the same position.
            return [pipeline._replace(stages=own, depth_prepass=None)]
        alone = Pipeline(pipeline.origin, (prepass,), profiles, is_depth_prepass=True)
        return [
            pipeline._replace(stages=own, depth_prepass=prepass.file),
            alone._replace(is_optional=pipeline.is_optional),
        ]

    @property
    def linked_places(self) -> list[Path]:
        """`places` without that of the depth prepass."""
        return self.places if self.table.state.depth_prepass is None else self.places[:-1]
