"""The kind of descriptor that a resource variable needs."""

from typing import Final

from spvguard.analysis.images import image_of
from spvguard.analysis.pointers import data_type
from spvguard.spirv.enums import Decoration, Dim, Op, StorageClass
from spvguard.spirv.instruction import Instruction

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
