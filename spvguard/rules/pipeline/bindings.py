"""The descriptors that the stages of a pipeline share."""

from __future__ import annotations

from typing import Final

from spvguard.analysis import descriptors
from spvguard.analysis.pointers import used_globals
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.link import PIPELINES, Link, Place
from spvguard.spirv.enums import Decoration

# A mutable descriptor can serve both, so this is no error.
KINDS: Final = PIPELINES.rule(
    "pipeline-binding-kinds",
    "The resources that a pipeline uses at one set and binding need the same kind of descriptor.",
    fix="Give one of them another binding. With mutable descriptors, ignore this rule.",
    severity=WARNING,
)

#: One combined image sampler serves all of these.
_COMBINABLE: Final = frozenset([descriptors.SAMPLER, descriptors.SAMPLED_IMAGE])


def check(link: Link) -> None:
    first_at: dict[tuple[int, int], Place] = {}
    for stage in link.stages:
        for variable in sorted(used_globals(stage.module, stage.entry), key=lambda v: v.index):
            group = variable.decoration(Decoration.DescriptorSet)
            binding = variable.decoration(Decoration.Binding)
            if not (group and binding and (kind := descriptors.kind_of(variable))):
                continue
            first = first_at.setdefault((group.value, binding.value), Place(stage, variable, kind))
            if kind != first.message and not {kind, first.message} <= _COMBINABLE:
                message = (
                    f"{variable} at set {group.value}, binding {binding.value} is {kind}, "
                    f"but {first.inst} of {first.stage} is {first.message} there"
                )
                note = first._replace(message=f"{first.inst} is declared here")
                link.report(KINDS, Place(stage, variable, message), note)
