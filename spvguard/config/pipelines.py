"""[[pipeline]]: the stages that the application links."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated, Final

from spvguard.config import enumerants
from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.application import Pipeline, VertexFormat
from spvguard.model.errors import SetupError, naming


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
        inputs = None if written.vertex_inputs is None else _vertex_inputs(written.vertex_inputs)
    return Pipeline(
        layer.origin, (), topology=topology, vertex_inputs=inputs, is_optional=written.optional
    )


def _vertex_inputs(formats: Mapping[str, str]) -> dict[int, VertexFormat]:
    found = {}
    for key, format in formats.items():
        if not (key.isascii() and key.isdecimal() and len(key) < 10):
            raise SetupError(
                f"'{key}' is not a location; an entry looks like 0 = \"R32G32B32_SFLOAT\""
            )
        if int(key) in found:
            raise SetupError(f"location {int(key)} is listed twice")
        with naming(f"location {key}"):
            found[int(key)] = enumerants.vertex_format(format)
    return found


def _add(draft: Draft, tables: Sequence[object], layer: Layer) -> None:
    draft.listed.setdefault("pipeline", []).extend(tables)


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
