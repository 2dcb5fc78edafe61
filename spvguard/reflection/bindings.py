"""The descriptors that a module declares."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spvguard.analysis.interface.depth_comparisons import comparison_sources
from spvguard.analysis.interface.descriptors import serving_types
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.arrays import lengths_of
from spvguard.analysis.types.block_members import name_of
from spvguard.analysis.types.images import image_of
from spvguard.model.reflection import DescriptorBinding
from spvguard.reflection.blocks import MemberBudget, layout_of
from spvguard.reflection.naming import contents, lengths, spelling
from spvguard.spirv.enums import Decoration, Dim
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_STORAGE_TYPES: Final = ("storage_buffer", "storage_image", "storage_texel_buffer")
_SAMPLING_TYPES: Final = ("sampler", "sampled_image", "combined_image_sampler")


def descriptors_among(
    module: Module, variables: Iterable[Instruction]
) -> tuple[DescriptorBinding, ...]:
    found = []
    for variable in variables:
        if binding := variable.decoration(Decoration.Binding):
            module.fact(MemberBudget).spend(1)
            found.append(_descriptor(module, variable, binding.value))
    return tuple(
        sorted(
            found,
            key=lambda descriptor: (
                descriptor.set,
                descriptor.binding,
                descriptor.type,
                repr(descriptor),
            ),
        )
    )


def _descriptor(module: Module, variable: Instruction, binding: int) -> DescriptorBinding:
    whole = data_type(variable)
    inner = whole.without_arrays
    image = image_of(inner)
    type = next(iter(serving_types(variable)), "unknown")
    in_set = variable.decoration(Decoration.DescriptorSet)
    attachment = variable.decoration(Decoration.InputAttachmentIndex)
    is_attachment = image is not None and image.dim == Dim.SubpassData
    is_compared = variable in module.fact(comparison_sources)
    return DescriptorBinding(
        name=name_of(variable),
        set=in_set.value if in_set else 0,
        binding=binding,
        type=type,
        count=0 if 0 in lengths(module, whole) else lengths_of(module, whole).total,
        access=_access(variable) if type in _STORAGE_TYPES else None,
        image=spelling(module, inner) if image else None,
        # DXC guesses a format for sampled buffers too, but the application need not match it.
        format=image.format_name if image and image.format and type in _STORAGE_TYPES else None,
        input_attachment_index=attachment.value if attachment and is_attachment else None,
        block=layout_of(module, inner) if inner.is_struct else None,
        depth_compare=is_compared if type in _SAMPLING_TYPES else None,
        contents=None if inner.is_struct else contents(module, inner),
    )


def _access(variable: Instruction) -> str:
    if _is_marked(variable, Decoration.NonWritable):
        return "read"
    return "write" if _is_marked(variable, Decoration.NonReadable) else "read_write"


def _is_marked(variable: Instruction, kind: int) -> bool:
    """Whether the variable has the decoration, or every member of its block does."""
    block = data_type(variable).without_arrays
    marked = {decoration.member for decoration in block.decorations if decoration.kind == kind}
    return 0 < len(block.members) <= len(marked) or variable.decoration(kind) is not None
