"""[[pipeline]]: the stages that the application links."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Final

from spvguard.config import enumerants
from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.application import VertexFormat
from spvguard.model.errors import SetupError, naming
from spvguard.model.pipeline import Pipeline

if TYPE_CHECKING:
    from spvguard.config.pipeline_table import PipelineTable


class PipelineFields(TableFields):
    """Stages that are linked together."""

    stages: Annotated[
        list[str], about("Paths, which may hold {name} or {path}, and end in #entry[:stage]")
    ]
    optional: Annotated[bool, about("Link only where every stage exists")] = False
    profiles: Annotated[list[str] | None, about("Instead of the modules' profiles")] = None
    layout: Annotated[str | None, about("A [layouts.NAME], or sdl3-gpu")] = None
    topology: Annotated[str | None, about("What is drawn, such as point_list")] = None
    vertex_inputs: Annotated[
        dict[str, str] | None, about('Formats by location, such as 0 = "R32G32B32_SFLOAT"')
    ] = None
    color_attachments: Annotated[
        dict[str, str] | None, about('Formats by location, such as 0 = "R8G8B8A8_UNORM"')
    ] = None
    dual_source_blend: Annotated[bool | None, about("Whether it blends with a second source")] = (
        None
    )
    depth_prepass: Annotated[
        str | None, about("The shader whose depth it tests for equality, named as a stage is")
    ] = None


def _parse(tables: list[PipelineFields], top: Layer) -> Sequence[object]:
    from spvguard.config.pipeline_table import PipelineTable

    found = []
    for written, layer, label in numbered("pipeline", tables, top):
        with naming(label):
            if not written.stages:
                raise SetupError("stages is empty")
            state = _state(written, layer)
            found.append(
                PipelineTable(layer, written.stages, written.profiles, written.layout, state)
            )
    return found


def _state(written: PipelineFields, layer: Layer) -> Pipeline:
    """What all pipelines of the table share: a pipeline without stages, profiles or layout."""
    topology = None if written.topology is None else enumerants.topology(written.topology)
    with naming("vertex-inputs"):
        inputs = _by_location(written.vertex_inputs, enumerants.vertex_format)
    with naming("color-attachments"):
        attachments = _by_location(written.color_attachments, enumerants.attachment_format)
    return Pipeline(
        layer.origin,
        (),
        topology=topology,
        vertex_inputs=inputs,
        is_optional=written.optional,
        color_attachments=attachments,
        dual_source_blend=written.dual_source_blend,
        depth_prepass=written.depth_prepass,
    )


def _by_location(
    formats: Mapping[str, str] | None, parse: Callable[[str], VertexFormat]
) -> dict[int, VertexFormat] | None:
    if formats is None:
        return None
    found = {}
    for key, format in formats.items():
        if not (key.isascii() and key.isdecimal() and len(key) < 10):
            raise SetupError(
                f"'{key}' is not a location; an entry looks like 0 = \"R32G32B32_SFLOAT\""
            )
        if int(key) in found:
            raise SetupError(f"location {int(key)} is listed twice")
        with naming(f"location {key}"):
            found[int(key)] = parse(format)
    return found


def _add(draft: Draft, tables: Sequence[PipelineTable], layer: Layer) -> None:
    draft.listed.setdefault("pipeline", []).extend(tables)
    draft.glob_groups += [table.glob_layers for table in tables if table.glob_layers]


PIPELINE: Final = Key(
    "pipeline",
    list[PipelineFields],
    "Stages that are linked together",
    _parse,
    _add,
    adds_up=True,
    phase=OUTLINE,
    holds_tables=True,
)
