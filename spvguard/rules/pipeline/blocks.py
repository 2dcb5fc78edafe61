"""Stages that read one buffer, or the same push constants, with different layouts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Final

from spvguard.analysis.interface.descriptors import kind_of, resources_of
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.block_fields import BlockField, fields_of
from spvguard.engine.registry import checks_pipeline
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import Instruction

LAYOUT: Final = PIPELINES.rule(
    "pipeline-block-layout",
    "Stages that share a buffer binding or push-constant bytes agree on the offsets and types of "
    "the members that they use.",
    fix="Declare the block once, in a file that all stages include. Stages with push constants of "
    "their own need offsets that do not overlap: layout(offset = N), or [[vk::offset(N)]] in HLSL.",
    severity=WARNING,
)

_PUSH_CONSTANTS: Final = "the push constants"
_Pair = tuple[BlockField, BlockField]


@checks_pipeline
def stages_agree_on_blocks(cx: PipelineContext) -> None:
    ray_tracing = [stage for stage in cx.stages if stage.entry.model in stages.RAY_TRACING]
    for group in (cx.graphics, ray_tracing):
        first_at: dict[tuple[str, str], tuple[Stage, Instruction]] = {}
        for stage in group:
            for place, variable in _blocks(stage):
                other, first = first_at.setdefault((place, kind_of(variable)), (stage, variable))
                if other is stage:
                    continue
                ours = fields_of(stage.module, stage.entry, variable)
                theirs = fields_of(other.module, other.entry, first)
                pairs = _overlapping(ours, theirs)
                if pair := _moved(ours, theirs, pairs) or _retyped(pairs):
                    our_field, their_field = pair
                    cx.report(
                        LAYOUT,
                        Remark(stage, variable, f"in {place}, {stage.entry} has {our_field}"),
                        Remark(other, first, f"{other} has {their_field}"),
                        cause=place,
                        notes=[declared_here(other, first)],
                    )


def _blocks(stage: Stage) -> Iterator[tuple[str, Instruction]]:
    """Each block with its place. Skips a binding that the stage declares several times."""
    for variable in used_globals(stage.module, stage.entry):
        if variable.type.storage == StorageClass.PushConstant:
            yield _PUSH_CONSTANTS, variable
    resources = resources_of(stage.module, stage.entry)
    views = Counter(resource.place for resource in resources)
    for descriptor in resources:
        if views[descriptor.place] == 1 and data_type(descriptor.variable).without_arrays.is_struct:
            yield f"the block at {descriptor.place}", descriptor.variable


def _overlapping(ours: list[BlockField], theirs: list[BlockField]) -> list[_Pair]:
    """Both are in memory order, so one pass over them finds the fields that share bytes."""
    pairs = []
    at = their_at = 0
    while at < len(ours) and their_at < len(theirs):
        field, other = ours[at], theirs[their_at]
        if field.offset < other.end and other.offset < field.end:
            pairs.append((field, other))
        if field.end <= other.end:
            at += 1
        else:
            their_at += 1
    return pairs


def _moved(ours: list[BlockField], theirs: list[BlockField], pairs: list[_Pair]) -> _Pair | None:
    """Finds one name at two offsets. That is no fault if the blocks do not overlap there."""
    by_name = {member.name: member for member in theirs if member.name}
    our_shared = {field.offset for field, _ in pairs}
    their_shared = {other.offset for _, other in pairs}
    for field in ours:
        twin = by_name.get(field.name)
        if twin is None or twin.offset == field.offset or not (field.is_used or twin.is_used):
            continue
        if field.offset in our_shared or twin.offset in their_shared:
            return field, twin
    return None


def _retyped(pairs: list[_Pair]) -> _Pair | None:
    """Finds bytes with two types. An unused member counts only if it has the other's name."""
    for field, other in pairs:
        is_twin = bool(field.name) and field.name == other.name
        uses = field.is_used, other.is_used
        matters = any(uses) if is_twin else all(uses)
        if matters and not _read_alike(field, other, is_twin):
            return field, other
    return None


def _read_alike(first: BlockField, second: BlockField, is_twin: bool) -> bool:
    """A vec3 may stand for the vec4 that it is padded to, and an array may be cut short."""
    ours, theirs = first.vector, second.vector
    return (
        (first.offset, first.strides) == (second.offset, second.strides)
        and (ours.component.opcode, ours.width) == (theirs.component.opcode, theirs.width)
        and (is_twin or ours.count == theirs.count or {ours.count, theirs.count} == {3, 4})
    )
