"""Descriptor heaps, and the descriptor types that they contain."""

from typing import Final

from spvguard.spirv.enums import BuiltIn, Decoration, Op
from spvguard.spirv.instruction import Instruction

#: For each descriptor type, which of `options.DESCRIPTOR_KINDS` gives its size and alignment.
DESCRIPTOR_KIND: Final[dict[int, str]] = {
    Op.TypeSampler: "sampler",
    Op.TypeImage: "image",
    Op.TypeBufferEXT: "buffer",
    Op.TypeAccelerationStructureKHR: "buffer",
    Op.TypeTensorARM: "tensor",
}


def heap_of(variable: Instruction) -> int | None:
    """SamplerHeapEXT or ResourceHeapEXT, if the variable is one of these built-ins."""
    built_in = variable.decoration(Decoration.BuiltIn)
    if built_in and built_in.value in (BuiltIn.SamplerHeapEXT, BuiltIn.ResourceHeapEXT):
        return built_in.value
    return None
