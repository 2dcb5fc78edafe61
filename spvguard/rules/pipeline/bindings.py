"""The descriptors that the stages of a pipeline share."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.pointers import data_type, used_globals
from spvguard.diagnostic import WARNING
from spvguard.rules.pipeline.link import PIPELINES, Link, Place
from spvguard.spirv.enums import Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Instruction

# A mutable descriptor can serve both, so this is no error.
KINDS: Final = PIPELINES.rule(
    "pipeline-binding-kinds",
    "The resources that a pipeline uses at one set and binding need the same kind of descriptor.",
    fix="Give one of them another binding. With mutable descriptors, ignore this rule.",
    severity=WARNING,
)

_BY_OPCODE: Final = {
    Op.TypeSampler: "a sampler",
    Op.TypeAccelerationStructureKHR: "an acceleration structure",
    Op.TypeTensorARM: "a tensor",
}
#: One combined image sampler serves all of these.
_COMBINABLE: Final = frozenset(["a sampler", "a sampled image"])
_STORAGE_IMAGE: Final = 2


def check(link: Link) -> None:
    first_at: dict[tuple[int, int], Place] = {}
    for stage in link.stages:
        for variable in sorted(used_globals(stage.module, stage.entry), key=lambda v: v.index):
            group = variable.decoration(Decoration.DescriptorSet)
            binding = variable.decoration(Decoration.Binding)
            if not (group and binding and (kind := _kind(variable))):
                continue
            first = first_at.setdefault((group.value, binding.value), Place(stage, variable, kind))
            if kind != first.message and not {kind, first.message} <= _COMBINABLE:
                message = (
                    f"{variable} at set {group.value}, binding {binding.value} is {kind}, "
                    f"but {first.inst} of {first.stage} is {first.message} there"
                )
                note = first._replace(message=f"{first.inst} is declared here")
                link.report(KINDS, Place(stage, variable, message), note)


def _kind(variable: Instruction) -> str:
    """Empty if it is unknown."""
    type, storage = data_type(variable).without_arrays, variable.type.storage
    if storage == StorageClass.StorageBuffer or type.decoration(Decoration.BufferBlock):
        return "a storage buffer"
    if storage == StorageClass.Uniform:
        return "a uniform buffer"
    image = type.element if type.opcode == Op.TypeSampledImage else type
    if image.opcode != Op.TypeImage:
        return _BY_OPCODE.get(type.opcode, "")
    dim, is_storage = image.operands[1], image.operands[5] == _STORAGE_IMAGE
    if dim == Dim.SubpassData:
        return "an input attachment"
    if dim == Dim.Buffer:
        return "a storage texel buffer" if is_storage else "a uniform texel buffer"
    return "a storage image" if is_storage else "a sampled image"
