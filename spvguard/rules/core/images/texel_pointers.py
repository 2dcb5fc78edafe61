"""Pointers to single texels, which atomic instructions work on."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INT,
    UNTYPED_POINTER,
    Shape,
    Signature,
    at_least,
    components,
    expect_operand,
)
from spvguard.engine.wording import any_of, defined_here
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.texels import ARGUMENT, IMAGES, RESULT_TYPE
from spvguard.spirv.enums import Capability, Dim, ImageFormat, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type

ATOMIC_FORMAT: Final = IMAGES.rule(
    "image-atomic-format",
    "In Vulkan, an image that is used with atomics must have a single-channel 32- or 64-bit "
    "format.",
    vuid="04658",
    fix="Declare the image as r32i, r32ui, r32f, r64i or r64ui.",
)
UNTYPED_ATOMIC_FORMAT: Final = ATOMIC_FORMAT.tagged("11416")

_ATOMIC_FORMATS: Final = (
    ImageFormat.R32f,
    ImageFormat.R32i,
    ImageFormat.R32ui,
    ImageFormat.R64i,
    ImageFormat.R64ui,
)
#: The formats that AtomicFloat16VectorNV adds, by the length of the vector.
_HALF_VECTOR_FORMATS: Final[dict[int, int]] = {2: ImageFormat.Rg16f, 4: ImageFormat.Rgba16f}
_LAYERED_DIMS: Final = (Dim.Dim1D, Dim.Dim2D, Dim.Cube)

_TEXEL_POINTER: Final = Shape(
    "a pointer into the Image storage class",
    lambda t, _: t.is_pointer and t.storage == StorageClass.Image,
)
_UNTYPED: Final = Shape("that is untyped", lambda t, _: t.opcode == Op.TypeUntypedPointerKHR)
_IMAGE_POINTER: Final = Shape(
    "a pointer to an image", lambda t, _: t.pointee.opcode == Op.TypeImage
)
_TYPED_SIGNATURE: Final = Signature(_TEXEL_POINTER, _IMAGE_POINTER)
_UNTYPED_SIGNATURE: Final = Signature(_TEXEL_POINTER & _UNTYPED, None, UNTYPED_POINTER)


@checks(Op.ImageTexelPointer)
def texel_pointer(cx: Context, inst: Instruction) -> None:
    if _TYPED_SIGNATURE.check(cx, inst, RESULT_TYPE, ARGUMENT):
        _check_texel(cx, inst, inst.refs[0].type.pointee)


@checks(Op.UntypedImageTexelPointerEXT)
def untyped_texel_pointer(cx: Context, inst: Instruction) -> None:
    declared = inst.refs[0]
    if not isinstance(declared, Type) or declared.opcode != Op.TypeImage:
        message = f"'Image Type' of {inst.opname} is {declared}, but must be an image type"
        cx.report(ARGUMENT, inst, message)
    elif _UNTYPED_SIGNATURE.check(cx, inst, RESULT_TYPE, ARGUMENT):
        _check_texel(cx, inst, declared)


def _check_texel(cx: Context, inst: Instruction, type: Type) -> None:
    image = images.image_of(type)
    if image is None:
        return
    related = texels.declared_here(type)
    pointee = inst.type.pointee
    is_half_vector = _is_half_vector_of(cx, pointee, image)
    if image.dim in (Dim.SubpassData, Dim.TileImageDataEXT) or (
        image.arrayed and image.dim not in _LAYERED_DIMS
    ):
        message = f"{inst.opname} cannot point into {type}"
        cx.report(texels.UNSUITABLE, inst, message, related=related)
    elif pointee is not NO_TYPE and pointee is not image.sampled_type and not is_half_vector:
        message = (
            f"{inst.opname} points to {pointee}, but the image's sampled type is "
            f"{image.sampled_type}"
        )
        cx.report(texels.TEXEL, inst, message, related=related)
    else:
        _check_coordinate_and_sample(cx, inst, image)
    if cx.vulkan and image.format not in _ATOMIC_FORMATS and not is_half_vector:
        rule = ATOMIC_FORMAT if inst.opcode == Op.ImageTexelPointer else UNTYPED_ATOMIC_FORMAT
        allowed = any_of("ImageFormat", _ATOMIC_FORMATS)
        message = f"atomics need an image with the format {allowed}, not {image.format_name}"
        cx.report(rule, inst, message, related=related)


def _is_half_vector_of(cx: Context, pointee: Type, image: Image) -> bool:
    return (
        cx.module.has(Capability.AtomicFloat16VectorNV)
        and pointee.is_vector
        and pointee.component.is_float
        and pointee.width == 16
        and image.sampled_type.is_float
        and image.format == _HALF_VECTOR_FORMATS.get(pointee.count)
    )


def _check_coordinate_and_sample(cx: Context, inst: Instruction, image: Image) -> None:
    last = len(inst.operands) - 1
    count = 3 if image.dim == Dim.Cube else image.axes + image.arrayed
    length = components(count) if inst.opcode == Op.ImageTexelPointer else at_least(count)
    expect_operand(cx, texels.COORDINATE, inst, last - 1, texels.INTS32 & length)
    sample = inst.refs[last]
    is_zero = sample.value == 0 or sample.opcode == Op.ConstantNull
    if expect_operand(cx, ARGUMENT, inst, last, INT) and not (image.multisampled or is_zero):
        message = f"the image is not multisampled, so 'Sample' must be the constant 0, not {sample}"
        cx.report(ARGUMENT, inst, message, related=defined_here(sample))
