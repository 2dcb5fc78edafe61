"""Queries of an image's size, levels, samples, format and residency."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    BOOL,
    FLOAT_VECTOR,
    INT,
    INT32,
    INTS,
    Signature,
    checks_signatures,
    components,
    expect_operand,
    expect_result,
)
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.texels import ARGUMENT, IMAGE, RESULT_TYPE
from spvguard.rules.shared.derivative_stages import require_derivatives
from spvguard.spirv.enums import Dim, Op
from spvguard.spirv.instruction import Instruction

LEVELS_OF_STORAGE: Final = texels.UNSUITABLE.tagged(
    "04659", "In Vulkan, level-of-detail queries need an image with Sampled 1."
)

_SIZED_DIMS: Final = images.MIPMAPPED_DIMS | {Dim.Rect, Dim.Buffer}
_TWO_FLOATS: Final = FLOAT_VECTOR & components(2)

checks_signatures(
    __name__,
    RESULT_TYPE,
    ARGUMENT,
    {"ImageSparseTexelsResident": Signature(BOOL, INT)},
)


@checks(Op.ImageQuerySizeLod)
def size_of_level(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, IMAGE)
    if image and _has_levels(cx, inst, image) and texels.expect_single_sample(cx, inst, image):
        _check_size(cx, inst, image)
        expect_operand(cx, ARGUMENT, inst, 1, INT32)


@checks(Op.ImageQuerySize)
def size(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, IMAGE)
    if image is None or not texels.expect_dim(cx, inst, image, _SIZED_DIMS):
        return
    is_filtered = image.sampled == images.FOR_SAMPLING and not image.multisampled
    if is_filtered and image.dim in images.MIPMAPPED_DIMS:
        texels.report_unsuitable(cx, inst, "needs an image without mip levels")
    else:
        _check_size(cx, inst, image)


def _check_size(cx: Context, inst: Instruction, image: Image) -> None:
    count = (2 if image.dim == Dim.Cube else image.axes) + image.arrayed
    expect_result(cx, RESULT_TYPE, inst, INTS & components(count))


def _has_levels(cx: Context, inst: Instruction, image: Image) -> bool:
    if not texels.expect_dim(cx, inst, image, images.MIPMAPPED_DIMS):
        return False
    if cx.vulkan and image.sampled != images.FOR_SAMPLING:
        needed = "an image for sampling (Sampled 1) in Vulkan"
        texels.report_wrong_use(cx, inst, image, needed, LEVELS_OF_STORAGE)
        return False
    return True


@checks(Op.ImageQueryLod)
def level_of_detail(cx: Context, inst: Instruction) -> None:
    require_derivatives(cx, texels.STAGE, inst)
    expect_result(cx, RESULT_TYPE, inst, _TWO_FLOATS)
    image = texels.image_operand(cx, inst, texels.SAMPLED_IMAGE)
    if image and _has_levels(cx, inst, image):
        texels.expect_coordinate(cx, inst, texels.FLOATS32, image.axes)


@checks(Op.ImageQueryLevels, Op.ImageQuerySamples, Op.ImageQueryFormat, Op.ImageQueryOrder)
def single_number(cx: Context, inst: Instruction) -> None:
    expect_result(cx, RESULT_TYPE, inst, INT)
    image = texels.image_operand(cx, inst, IMAGE)
    if image is None:
        return
    if inst.opcode == Op.ImageQueryLevels:
        _has_levels(cx, inst, image)
    elif inst.opcode == Op.ImageQuerySamples:
        if image.dim != Dim.Dim2D or not image.multisampled:
            texels.report_unsuitable(cx, inst, "needs a multisampled 2D image")
    elif image.dim == Dim.TileImageDataEXT:
        texels.report_unsuitable(cx, inst, "cannot query a tile image")
