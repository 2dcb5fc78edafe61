"""Resources of different kinds at one set and binding."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface import descriptors
from spvguard.analysis.interface.descriptors import Resource, resources_of
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import defined_here
from spvguard.model.application import PipelineLayout
from spvguard.model.diagnostic import WARNING
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import NO_ANNOTATIONS
from spvguard.spirv.module import EntryPoint, Module

_BINDINGS: Final = Topic(
    "shared bindings",
    why="A binding holds descriptors of one type, so one of the resources gets a descriptor that "
    "it cannot use.",
    link=f"{VULKAN_SPEC}#interfaces-resources-setandbinding",
    fix="Give one of them another binding. In HLSL, registers of different letters share their "
    "numbers unless you shift them (-fvk-t-shift and the like).",
    standalone=False,
)

# A mutable descriptor can serve both, so this is no error.
KINDS: Final = _BINDINGS.rule(
    "pipeline-binding-kinds",
    "The resources that an entry point or a pipeline uses at one set and binding need the same "
    "kind of descriptor.",
    severity=WARNING,
)

#: One combined image sampler serves all of these.
_COMBINABLE: Final = frozenset([descriptors.SAMPLER, descriptors.SAMPLED_IMAGE])


@checks_entry_point
def entry_point_agrees_on_descriptor_kinds(cx: Context, entry: EntryPoint) -> None:
    if not (cx.module.fact(_shares_a_binding) and cx.wants(KINDS)):
        return
    first_at: dict[tuple[int, int], Resource] = {}
    for resource in resources_of(cx.module, entry):
        first = first_at.setdefault((resource.set, resource.binding), resource)
        if first is not resource and need_different_descriptors(
            first, resource, cx.application.layout
        ):
            message = (
                f"{resource.variable} at {resource.place} is {resource.description}, "
                f"but {entry} also uses {first.variable} there, which is {first.description}"
            )
            notes = defined_here(first.variable)
            cx.report(KINDS, resource.variable, message, "", notes, entry, resource.place)


def _shares_a_binding(module: Module) -> bool:
    places: set[int] = set()
    bindings = module.annotations.get(Decoration.Binding, NO_ANNOTATIONS)
    for binding in bindings:
        in_set = binding.target.decoration(Decoration.DescriptorSet)
        places.add(binding.value | (in_set.value << 32 if in_set else 0))
    return len(places) < len(bindings)


def need_different_descriptors(
    first: Resource, second: Resource, layout: PipelineLayout | None
) -> bool:
    kinds = {descriptors.kind_of(first.variable), descriptors.kind_of(second.variable)}
    if len(kinds) == 1 or "" in kinds or kinds <= _COMBINABLE:
        return False
    # Bindless code overlays unsized arrays of every kind on mutable descriptors.
    if all(
        data_type(resource.variable).opcode == Op.TypeRuntimeArray for resource in (first, second)
    ):
        return False
    declared = layout.entries_at(first.set, first.binding) if layout else []
    return not any(binding.type == descriptors.MUTABLE for binding in declared)
