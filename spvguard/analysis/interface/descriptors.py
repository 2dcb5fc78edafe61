"""The resources of an entry point, and the kind of descriptor that each needs."""

from typing import Final, final

from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.images import image_of
from spvguard.spirv.enums import Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

# Worded for messages.
SAMPLER: Final = "a sampler"
SAMPLED_IMAGE: Final = "a sampled image"
STORAGE_IMAGE: Final = "a storage image"
INPUT_ATTACHMENT: Final = "an input attachment"
UNIFORM_BUFFER: Final = "a uniform buffer"
STORAGE_BUFFER: Final = "a storage buffer"
UNIFORM_TEXEL_BUFFER: Final = "a uniform texel buffer"
STORAGE_TEXEL_BUFFER: Final = "a storage texel buffer"
ACCELERATION_STRUCTURE: Final = "an acceleration structure"
TENSOR: Final = "a tensor"

_BY_OPCODE: Final = {
    Op.TypeSampler: SAMPLER,
    Op.TypeAccelerationStructureKHR: ACCELERATION_STRUCTURE,
    Op.TypeTensorARM: TENSOR,
}

# Descriptor types, as a config names them.
MUTABLE: Final = "mutable"
_COMBINED: Final = "combined_image_sampler"
_SERVED_BY: Final = {
    SAMPLER: ("sampler", _COMBINED),
    SAMPLED_IMAGE: ("sampled_image", _COMBINED),
    STORAGE_IMAGE: ("storage_image",),
    INPUT_ATTACHMENT: ("input_attachment",),
    UNIFORM_BUFFER: ("uniform_buffer", "uniform_buffer_dynamic", "inline_uniform_block"),
    STORAGE_BUFFER: ("storage_buffer", "storage_buffer_dynamic"),
    UNIFORM_TEXEL_BUFFER: ("uniform_texel_buffer",),
    STORAGE_TEXEL_BUFFER: ("storage_texel_buffer",),
    ACCELERATION_STRUCTURE: ("acceleration_structure", "partitioned_acceleration_structure"),
    TENSOR: ("tensor",),
}
_IMAGE_PROCESSING: Final = {
    Decoration.WeightTextureQCOM: "sample_weight_image",
    Decoration.BlockMatchTextureQCOM: "block_match_image",
}


@final
class Resource:
    __slots__ = ("binding", "set", "variable")

    def __init__(self, variable: Instruction, set: int, binding: int) -> None:
        self.variable = variable
        self.set = set
        self.binding = binding

    @property
    def place(self) -> str:
        return f"set {self.set}, binding {self.binding}"

    @property
    def description(self) -> str:
        return "a combined image sampler" if _is_combined(self.variable) else kind_of(self.variable)


def resources_of(module: Module, entry: EntryPoint) -> list[Resource]:
    """Those that the entry point uses statically, in the order of their declarations."""
    found = []
    for variable in sorted(used_globals(module, entry), key=lambda variable: variable.index):
        in_set = variable.decoration(Decoration.DescriptorSet)
        if in_set and (binding := variable.decoration(Decoration.Binding)):
            found.append(Resource(variable, in_set.value, binding.value))
    return found


def serving_types(variable: Instruction) -> tuple[str, ...]:
    """The descriptor types that can stand behind a variable. Empty if its kind is unknown."""
    types = (_COMBINED,) if _is_combined(variable) else _SERVED_BY.get(kind_of(variable), ())
    special = [type for kind, type in _IMAGE_PROCESSING.items() if variable.decoration(kind)]
    return (*types, *special, MUTABLE) if types else ()


def _is_combined(variable: Instruction) -> bool:
    has_sampler = data_type(variable).without_arrays.opcode == Op.TypeSampledImage
    return has_sampler and kind_of(variable) == SAMPLED_IMAGE


def kind_of(variable: Instruction) -> str:
    """Empty if it is unknown. An image that is combined with a sampler is a sampled image."""
    type, storage = data_type(variable).without_arrays, variable.type.storage
    if storage == StorageClass.StorageBuffer or type.decoration(Decoration.BufferBlock):
        return STORAGE_BUFFER
    if storage == StorageClass.Uniform:
        return UNIFORM_BUFFER
    image = image_of(type)
    if image is None:
        return _BY_OPCODE.get(type.opcode, "")
    if image.dim == Dim.SubpassData:
        return INPUT_ATTACHMENT
    is_storage = image.sampled == 2
    if image.dim == Dim.Buffer:
        return STORAGE_TEXEL_BUFFER if is_storage else UNIFORM_TEXEL_BUFFER
    return STORAGE_IMAGE if is_storage else SAMPLED_IMAGE
