"""The descriptors that the stages of a pipeline share."""

from __future__ import annotations

from typing import Final

from spvguard.analysis import descriptors
from spvguard.analysis.pointers import used_globals
from spvguard.engine.registry import checks_pipeline
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Instruction

# A mutable descriptor can serve both, so this is no error.
KINDS: Final = PIPELINES.rule(
    "pipeline-binding-kinds",
    "The resources that a pipeline uses at one set and binding need the same kind of descriptor.",
    fix="Give one of them another binding. With mutable descriptors, ignore this rule.",
    severity=WARNING,
)

#: One combined image sampler serves all of these.
_COMBINABLE: Final = frozenset([descriptors.SAMPLER, descriptors.SAMPLED_IMAGE])


@checks_pipeline
def stages_agree_on_descriptor_kinds(cx: PipelineContext) -> None:
    first_at: dict[tuple[int, int], tuple[Stage, Instruction, str]] = {}
    for stage in cx.stages:
        for variable in sorted(used_globals(stage.module, stage.entry), key=lambda v: v.index):
            group = variable.decoration(Decoration.DescriptorSet)
            binding = variable.decoration(Decoration.Binding)
            if not (group and binding and (kind := descriptors.kind_of(variable))):
                continue
            other, first, first_kind = first_at.setdefault(
                (group.value, binding.value), (stage, variable, kind)
            )
            if kind != first_kind and not {kind, first_kind} <= _COMBINABLE:
                where = f"set {group.value}, binding {binding.value}"
                cx.report(
                    KINDS,
                    Remark(stage, variable, f"{variable} at {where} is {kind}"),
                    Remark(other, first, f"{first} of {other} is {first_kind} there"),
                    cause=where,
                    notes=[declared_here(other, first)],
                )
