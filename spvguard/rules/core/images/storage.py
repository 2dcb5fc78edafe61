"""Reading and writing texels without a sampler."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import NUMBERS, expect_operand
from spvguard.engine.wording import capability_name, defined_here
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.operands import check_image_operands
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import Capability, Dim, ImageFormat, Op
from spvguard.spirv.instruction import Instruction

SUBPASS_COORDINATE: Final = texels.IMAGES.rule(
    "image-subpass-coordinate",
    "A subpass input must be read at the constant coordinate (0, 0), which means the current "
    "fragment.",
    vuid="04660",
)

_COMPOSITES: Final = opcodes.named("ConstantComposite ConstantCompositeReplicateEXT")
_CAPABILITY_BY_DIM: Final[dict[int, int]] = {
    Dim.Dim1D: Capability.Image1D,
    Dim.Rect: Capability.ImageRect,
    Dim.Buffer: Capability.ImageBuffer,
}
_WITHOUT_FORMAT: Final = (
    Capability.StorageImageReadWithoutFormat,
    Capability.StorageImageWriteWithoutFormat,
)


@checks(*images.READS)
def read(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, texels.IMAGE)
    if image is not None and texels.expect_texel_result(cx, inst, NUMBERS):
        if image.dim == Dim.SubpassData:
            _check_subpass_read(cx, inst)
        _check_access(cx, inst, image)


def _check_subpass_read(cx: Context, inst: Instruction) -> None:
    cx.require_stage(texels.STAGE, inst, stages.FRAGMENT, "reading a subpass input")
    _, coordinate = inst.ids(2)
    if not _is_origin(coordinate):
        message = f"a subpass input must be read at the constant (0, 0), not at {coordinate}"
        cx.report(SUBPASS_COORDINATE, inst, message, related=defined_here(coordinate))


def _is_origin(coordinate: Instruction) -> bool:
    parts = coordinate.refs if coordinate.opcode in _COMPOSITES else [coordinate]
    return all(part.opcode == Op.ConstantNull or part.value == 0 for part in parts)


@checks(Op.ImageWrite)
def write(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, texels.IMAGE)
    if image is not None and expect_operand(cx, texels.ARGUMENT, inst, 2, NUMBERS):
        _check_access(cx, inst, image)


def _check_access(cx: Context, inst: Instruction, image: Image) -> None:
    # A cube is addressed by x, y and an index that counts faces and layers together.
    fewest = 3 if image.dim == Dim.Cube else image.axes + image.arrayed
    if (
        _is_accessible(cx, inst, image)
        and texels.expect_sampled_type(cx, inst, image, images.texel_type(inst))
        and texels.expect_coordinate(cx, inst, texels.NUMBERS32, fewest)
    ):
        check_image_operands(cx, inst, image)


def _is_accessible(cx: Context, inst: Instruction, image: Image) -> bool:
    is_subpass = image.dim == Dim.SubpassData
    if image.dim == Dim.TileImageDataEXT or (is_subpass and inst.opcode != Op.ImageRead):
        texels.report_unsuitable(cx, inst, f"cannot access a {image.dim_name} image")
        return False
    if image.sampled == images.FOR_SAMPLING:
        texels.report_wrong_use(cx, inst, image, "a storage image (Sampled 0 or 2)")
        return False
    for capability in _needed_capabilities(cx, inst, image):
        if not cx.module.has(capability):
            operand = inst.refs[0]
            message = (
                f"{inst.opname} on {operand.type} with the format {image.format_name} needs the "
                f"{capability_name(capability)} capability"
            )
            help = declare(capability)
            if capability in _WITHOUT_FORMAT:
                help = f"give the image a format, as with layout(rgba8) in GLSL, or {help}"
            cx.report(texels.CAPABILITY, inst, message, help, texels.declared_here(operand.type))
    return True


def _needed_capabilities(cx: Context, inst: Instruction, image: Image) -> list[int]:
    needed = []
    if image.sampled == images.FOR_STORAGE:
        if image.dim in _CAPABILITY_BY_DIM:
            needed.append(_CAPABILITY_BY_DIM[image.dim])
        if image.arrayed and image.dim == Dim.Cube:
            needed.append(Capability.ImageCubeArray)
        if image.arrayed and image.multisampled:
            needed.append(Capability.ImageMSArray)
    if cx.vulkan and image.format == ImageFormat.Unknown and image.dim != Dim.SubpassData:
        needed.append(
            Capability.StorageImageWriteWithoutFormat
            if inst.opcode == Op.ImageWrite
            else Capability.StorageImageReadWithoutFormat
        )
    return needed
