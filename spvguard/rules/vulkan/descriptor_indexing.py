"""Arrays of descriptors that are indexed at run time."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.images import image_of
from spvguard.diagnostic import OFF, WARNING
from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.remedies import declare
from spvguard.rules.rule import VULKAN_SPEC, Rule, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_INDEXING: Final = Topic(
    "descriptor indexing",
    why="Without the capability, nothing tells the application that it has to enable the feature.",
    link=f"{VULKAN_SPEC}#interfaces-resources-descset",
    fix="Declare the capability and enable its feature, or index the array with a constant.",
)

# glslang never declares the four capabilities of Vulkan 1.0, so those are off by default.
DYNAMIC_INDEX: Final = _INDEXING.rule(
    "descriptor-dynamic-index",
    "An array of descriptors is indexed by constants, unless the module declares the dynamic "
    "indexing capability for that kind of descriptor.",
    vuid="10127",
    severity=OFF,
)
_RULES: Final[dict[int, Rule]] = {
    Capability.UniformBufferArrayDynamicIndexing: DYNAMIC_INDEX,
    Capability.SampledImageArrayDynamicIndexing: DYNAMIC_INDEX.tagged("10128"),
    Capability.StorageBufferArrayDynamicIndexing: DYNAMIC_INDEX.tagged("10129"),
    Capability.StorageImageArrayDynamicIndexing: DYNAMIC_INDEX.tagged("10130"),
    Capability.InputAttachmentArrayDynamicIndexing: DYNAMIC_INDEX.tagged("10131", severity=WARNING),
    Capability.UniformTexelBufferArrayDynamicIndexing: DYNAMIC_INDEX.tagged(
        "10132", severity=WARNING
    ),
    Capability.StorageTexelBufferArrayDynamicIndexing: DYNAMIC_INDEX.tagged(
        "10133", severity=WARNING
    ),
}


@checks(*opcodes.VARIABLES)
def dynamic_index(cx: Context, variable: Instruction) -> None:
    if not variable.decorations:
        return
    array = pointers.data_type(variable)
    if not (array.is_array and variable.decoration(Decoration.Binding)):
        return
    capability = _capability(variable.type.storage, array.element)
    if capability is None or cx.module.has(capability):
        return
    for chain in pointers.derived_from(variable):
        if chain.opcode not in opcodes.ACCESS_CHAINS or not _is_used(chain):
            continue
        start, indices = pointers.chain_start(chain)
        if start is array and indices and not indices[0].is_constant:
            message = f"{variable} is indexed by {indices[0]}, which is not a constant"
            advice = declare(capability)
            cx.report(_RULES[capability], chain, message, help=advice)
            return


def _is_used(chain: Instruction) -> bool:
    return any(user.block is not None and not user.is_non_semantic for user in chain.users)


def _capability(storage: int, descriptor: Type) -> int | None:
    if storage == StorageClass.StorageBuffer or descriptor.decoration(Decoration.BufferBlock):
        return Capability.StorageBufferArrayDynamicIndexing
    if storage == StorageClass.Uniform:
        return Capability.UniformBufferArrayDynamicIndexing
    if descriptor.opcode == Op.TypeSampler:
        return Capability.SampledImageArrayDynamicIndexing
    image = image_of(descriptor)
    if image is None:
        return None
    if image.dim == Dim.SubpassData:
        return Capability.InputAttachmentArrayDynamicIndexing
    if image.dim == Dim.Buffer and image.sampled == 2:
        return Capability.StorageTexelBufferArrayDynamicIndexing
    if image.dim == Dim.Buffer:
        return Capability.UniformTexelBufferArrayDynamicIndexing
    if image.sampled == 2:
        return Capability.StorageImageArrayDynamicIndexing
    return Capability.SampledImageArrayDynamicIndexing
