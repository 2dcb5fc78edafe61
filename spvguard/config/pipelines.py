"""[[pipeline]]: the stages that the application links."""

from __future__ import annotations

from typing import Annotated, Final

from spvguard.config.layer import OUTLINE, Draft, Key, Layer
from spvguard.config.pipeline_finder import PipelineTable
from spvguard.config.stage_pattern import NAME, StagePattern
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.errors import SetupError, naming


class PipelineFields(TableFields):
    """Stages that are linked together."""

    stages: Annotated[list[str], about("Paths, which may hold {name} and end in #entry")]
    profiles: Annotated[list[str] | None, about("Instead of the modules' profiles")] = None


def _parse(tables: list[PipelineFields], top: Layer) -> list[PipelineTable]:
    found = []
    for written, layer, label in numbered("pipeline", tables, top):
        with naming(label):
            found.append(_table(written, layer))
    return found


def _table(written: PipelineFields, layer: Layer) -> PipelineTable:
    if not written.stages:
        raise SetupError("stages is empty")
    stages = [StagePattern(text, layer.folder) for text in written.stages]
    table = PipelineTable(layer, stages, written.profiles)
    for stage in stages:
        if NAME in stage.entry and not table.varies:
            raise SetupError(f"'{stage.text}': {NAME} must also stand in a path")
    return table


def _add(draft: Draft, tables: list[PipelineTable], layer: Layer) -> None:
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
