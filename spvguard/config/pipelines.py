"""[[pipeline]]: the stages that the application links."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Final

from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.errors import naming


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
            found.append(PipelineTable(written, layer))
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
