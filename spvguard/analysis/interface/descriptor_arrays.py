"""Where arrays of descriptors are indexed with run-time values."""

from typing import Final, final

from spvguard.analysis.interface import descriptors
from spvguard.analysis.pointers import chain_start, data_type, derived_from
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: How the names of the indexing capabilities start, for each kind of descriptor.
_PREFIXES: Final = {
    descriptors.SAMPLER: "SampledImage",
    descriptors.SAMPLED_IMAGE: "SampledImage",
    descriptors.STORAGE_IMAGE: "StorageImage",
    descriptors.INPUT_ATTACHMENT: "InputAttachment",
    descriptors.UNIFORM_BUFFER: "UniformBuffer",
    descriptors.STORAGE_BUFFER: "StorageBuffer",
    descriptors.UNIFORM_TEXEL_BUFFER: "UniformTexelBuffer",
    descriptors.STORAGE_TEXEL_BUFFER: "StorageTexelBuffer",
}
_DYNAMIC: Final[dict[str, int]] = {
    kind: getattr(Capability, f"{prefix}ArrayDynamicIndexing") for kind, prefix in _PREFIXES.items()
}
#: The capability for non-uniform indices that goes with each one for dynamic indices.
NON_UNIFORM: Final[dict[int, int]] = {
    _DYNAMIC[kind]: getattr(Capability, f"{prefix}ArrayNonUniformIndexing")
    for kind, prefix in _PREFIXES.items()
}


@final
class DynamicIndexing:
    __slots__ = ("capability", "chain", "selector", "variable")

    def __init__(
        self, variable: Instruction, chain: Instruction, selector: Instruction, capability: int
    ) -> None:
        self.variable = variable
        self.chain = chain
        self.selector = selector
        #: The dynamic indexing capability for this kind of descriptor.
        self.capability = capability


def dynamic_indexing(module: Module) -> list[DynamicIndexing]:
    """Get it as `module.fact(dynamic_indexing)`."""
    found = []
    for variable in module.globals:
        if variable.type.storage in (StorageClass.Input, StorageClass.Output):
            continue
        array = data_type(variable)
        if variable in module.broken or not (
            array.is_array and variable.decoration(Decoration.Binding)
        ):
            continue
        capability = _DYNAMIC.get(descriptors.kind_of(variable))
        if capability is None:
            continue
        for chain in derived_from(module, variable):
            if chain.opcode in opcodes.ACCESS_CHAINS and is_used(chain):
                start, indices = chain_start(chain)
                if start is array and indices and not indices[0].is_constant:
                    found.append(DynamicIndexing(variable, chain, indices[0], capability))
    return found


def is_used(chain: Instruction) -> bool:
    return any(user.block is not None and not user.is_non_semantic for user in chain.users)
