"""Vulkan's rules for image types and image accesses."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.image_formats import Format, format_of
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.signatures import NUMBERS
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.texels import declared_here
from spvguard.spirv.enums import Dim, ImageOperands, Op
from spvguard.spirv.instruction import Instruction, Type

_VULKAN_IMAGES: Final = Topic(
    "images in Vulkan",
    why="A device converts texels as the shader declares them, so a mismatch gives wrong values.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

RECTANGLE: Final = _VULKAN_IMAGES.rule(
    "image-rectangle",
    "Vulkan has no rectangle images.",
    vuid="09638",
    fix="Use a 2D image, with a sampler that takes unnormalized coordinates.",
)
FORMAT: Final = _VULKAN_IMAGES.rule(
    "image-format",
    "An image's format matches its sampled type (integer or float, and bit width), and matches the "
    "signedness of each access.",
    vuid="04965",
    fix="Make the format qualifier and the image's type agree, as in r32ui with uimage2D.",
)
READ_RESULT: Final = _VULKAN_IMAGES.rule(
    "image-read-components",
    "In Vulkan an image read returns four components, whatever the format.",
    vuid="04780",
)
WRITTEN_TEXEL: Final = _VULKAN_IMAGES.rule(
    "image-write-components",
    "A written texel has a component for each channel of the image's format.",
    vuid="07112",
    fix="Write a wider vector, or declare a format with fewer channels.",
)
STORAGE_OFFSET: Final = _VULKAN_IMAGES.rule(
    "image-storage-offset",
    "In Vulkan an offset operand applies only to a sampled image, not to a storage image.",
    vuid="04865",
    fix="Add the offset to the coordinate.",
)

_OFFSETS: Final = ImageOperands.Offset | ImageOperands.ConstOffset | ImageOperands.ConstOffsets


@checks(Op.TypeImage)
def image_type(cx: Context, type: Type) -> None:
    image = images.image_of(type)
    if image is None:
        return
    if image.dim == Dim.Rect:
        cx.report(RECTANGLE, type, f"{type} has the Dim Rect, which Vulkan does not support")
    format = format_of(image.format)
    if format and not _fits(format, image):
        needed = f"{format.width}-bit {'integers' if format.is_int else 'floats'}"
        message = f"the format {format.name} holds {needed}, but the image is {type}"
        cx.report(FORMAT, type, message)


def _fits(format: Format, image: Image) -> bool:
    held = image.sampled_type
    return format.is_int == held.is_int and format.width == held.width


@checks(*images.ACCESSES)
def access(cx: Context, inst: Instruction) -> None:
    operand = inst.ref(0)
    image = images.image_of(operand.type)
    if image is None:
        return
    format = format_of(image.format)
    if format and format.is_int and _fits(format, image):
        _check_signedness(cx, inst, image, format)
    if inst.opcode not in images.STORAGE_ACCESSES:
        return
    texel = images.texel_type(inst)
    count = texel.count if NUMBERS.accepts(texel, inst) else 0
    if inst.opcode != Op.ImageWrite:
        if count not in (0, 4):
            message = f"{inst.opname} returns {texel}, but Vulkan needs 4 components"
            cx.report(READ_RESULT, inst, message)
    elif format and 0 < count < format.channels:
        message = f"the texel is {texel}, but {format.name} has {format.channels} channels"
        cx.report(WRITTEN_TEXEL, inst, message, related=declared_here(operand.type))
    if images.mask_of(inst) & _OFFSETS and image.sampled != images.FOR_SAMPLING:
        texels.report_unsuitable(cx, inst, "takes no offset on a storage image", STORAGE_OFFSET)


def _check_signedness(cx: Context, inst: Instruction, image: Image, format: Format) -> None:
    if images.is_signed_access(inst, image) != format.signed:
        held, accessed = ("signed", "unsigned") if format.signed else ("unsigned", "signed")
        message = f"the format {format.name} is {held}, but {inst.opname} accesses it as {accessed}"
        cx.report(FORMAT, inst, message, related=declared_here(inst.ref(0).type))
