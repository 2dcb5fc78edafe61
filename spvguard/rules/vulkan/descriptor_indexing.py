"""Arrays of descriptors that are indexed at run time."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.interface.descriptor_arrays import is_used
from spvguard.analysis.types.images import FOR_STORAGE, image_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import capability_name
from spvguard.model.diagnostic import OFF, WARNING
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Type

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


@checks_decoration(Decoration.Binding)
def dynamic_index(cx: Context, binding: Annotation) -> None:
    variable = binding.target
    array = pointers.data_type(variable)
    if not array.is_array or variable.decoration(Decoration.Binding) is not binding:
        return
    capability = _capability(variable.type.storage, array.element)
    if capability is None or cx.module.has(capability):
        return
    for chain in pointers.derived_from(cx.module, variable):
        if chain.opcode not in opcodes.ACCESS_CHAINS or not is_used(chain):
            continue
        start, indices = pointers.chain_start(chain)
        if start is array and indices and not indices[0].is_constant:
            needed = f"the {capability_name(capability)} capability"
            message = f"indexing {variable} with the non-constant {indices[0]} needs {needed}"
            cx.report(_RULES[capability], chain, message, help=declare(capability))
            return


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
    if image.dim == Dim.Buffer and image.sampled == FOR_STORAGE:
        return Capability.StorageTexelBufferArrayDynamicIndexing
    if image.dim == Dim.Buffer:
        return Capability.UniformTexelBufferArrayDynamicIndexing
    if image.sampled == FOR_STORAGE:
        return Capability.StorageImageArrayDynamicIndexing
    return Capability.SampledImageArrayDynamicIndexing
