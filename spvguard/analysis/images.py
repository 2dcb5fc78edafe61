"""The parameters of an image type, by name."""

from typing import NamedTuple

from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Type


class Image(NamedTuple):
    sampled_type: Type
    dim: int
    depth: int
    arrayed: int
    multisampled: int
    #: 1 for use with a sampler, 2 for storage, 0 if only known at run time.
    sampled: int
    format: int
    access: int | None = None


def image_of(type: Type) -> Image | None:
    """The image of an image or sampled-image type."""
    if type.opcode == Op.TypeSampledImage:
        type = type.element
    return Image(type.element, *type.operands[1:]) if type.opcode == Op.TypeImage else None
