"""Sampling, gathering and fetching, sparse or not."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import FLOAT32, INT32, NUMBER, expect_operand
from spvguard.engine.wording import capability_name, defined_here
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.operands import check_image_operands
from spvguard.rules.core.images.texels import IMAGES
from spvguard.rules.shared.derivative_stages import require_derivatives
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, Dim, Op
from spvguard.spirv.instruction import Instruction

COMPARED_VOLUME: Final = texels.UNSUITABLE.tagged(
    "04777", "Vulkan does not allow depth comparison on a 3D image."
)
GATHERED_COMPONENT: Final = IMAGES.rule(
    "image-gather-component",
    "In Vulkan, the Component operand of a gather must be a constant.",
    vuid="04664",
    fix="Pass a literal or a specialization constant, or switch over one gather per component.",
)
GATHER_MODE: Final = IMAGES.rule(
    "image-gather-mode",
    "The mode of OpImageGatherQCOM must be 0 to 3. Mode 0 needs the ImageGatherLinearQCOM "
    "capability, and the others need ImageGatherExtendedModesQCOM.",
)

_TAKE_INDICES: Final = (Op.ImageSampleExplicitLod, Op.ImageSparseSampleExplicitLod)
_PROJECTED_DIMS: Final = (Dim.Dim1D, Dim.Dim2D, Dim.Dim3D, Dim.Rect)
_GATHERED_DIMS: Final = (Dim.Dim2D, Dim.Cube, Dim.Rect)


@checks(*images.SAMPLES)
def sample(cx: Context, inst: Instruction) -> None:
    if inst.opcode in images.IMPLICIT_LOD:
        require_derivatives(cx, texels.STAGE, inst)
    image = texels.image_operand(cx, inst, texels.SAMPLED_IMAGE)
    compares, projects = inst.opcode in images.COMPARING, inst.opcode in images.PROJECTIVE
    coordinate = texels.NUMBERS32 if inst.opcode in _TAKE_INDICES else texels.FLOATS32
    if (
        image is not None
        and texels.expect_texel_result(cx, inst, NUMBER if compares else texels.FOUR_NUMBERS)
        and texels.expect_single_sample(cx, inst, image)
        and (not projects or _can_project(cx, inst, image))
        and texels.expect_sampled_type(cx, inst, image, images.texel_type(inst), not compares)
        and texels.expect_coordinate(cx, inst, coordinate, image.axes + image.arrayed + projects)
        and (not compares or _can_compare(cx, inst, image))
    ):
        check_image_operands(cx, inst, image)


def _can_project(cx: Context, inst: Instruction, image: Image) -> bool:
    if image.arrayed:
        texels.report_unsuitable(cx, inst, "needs an image that is not arrayed")
        return False
    return texels.expect_dim(cx, inst, image, _PROJECTED_DIMS)


def _can_compare(cx: Context, inst: Instruction, image: Image) -> bool:
    if cx.vulkan and image.dim == Dim.Dim3D:
        texels.report_unsuitable(cx, inst, "cannot use a 3D image in Vulkan", COMPARED_VOLUME)
        return False
    return expect_operand(cx, texels.ARGUMENT, inst, 2, FLOAT32, "Dref")


@checks(*images.GATHERS)
def gather(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, texels.SAMPLED_IMAGE)
    compares = inst.opcode in images.COMPARING
    if (
        image is not None
        and texels.expect_texel_result(cx, inst, texels.FOUR_NUMBERS)
        and texels.expect_single_sample(cx, inst, image)
        and texels.expect_sampled_type(cx, inst, image, images.texel_type(inst), not compares)
        and (_can_compare(cx, inst, image) if compares else _has_component(cx, inst))
        and texels.expect_dim(cx, inst, image, _GATHERED_DIMS)
        and texels.expect_coordinate(cx, inst, texels.FLOATS32, image.axes + image.arrayed)
    ):
        check_image_operands(cx, inst, image)


def _has_component(cx: Context, inst: Instruction) -> bool:
    component = inst.refs[2]
    if cx.vulkan and not component.is_constant:
        message = f"the component {component} of {inst.opname} must be a constant in Vulkan"
        cx.report(GATHERED_COMPONENT, inst, message, related=defined_here(component))
    return expect_operand(cx, texels.ARGUMENT, inst, 2, INT32)


@checks(Op.ImageGatherQCOM)
def gather_mode(cx: Context, inst: Instruction) -> None:
    mode = inst.refs[3].int_value
    if not expect_operand(cx, texels.ARGUMENT, inst, 3, INT32) or mode is None:
        return
    needed = Capability.ImageGatherExtendedModesQCOM if mode else Capability.ImageGatherLinearQCOM
    if not 0 <= mode <= 3:
        cx.report(GATHER_MODE, inst, f"the mode of {inst.opname} is {mode}, but must be 0 to 3")
    elif not cx.module.has(needed):
        message = f"the mode {mode} of {inst.opname} needs the {capability_name(needed)} capability"
        cx.report(GATHER_MODE, inst, message, help=declare(needed))


@checks(*images.FETCHES)
def fetch(cx: Context, inst: Instruction) -> None:
    image = texels.image_operand(cx, inst, texels.IMAGE)
    if image is None or not texels.expect_texel_result(cx, inst, texels.FOUR_NUMBERS):
        return
    if image.dim == Dim.Cube:
        texels.report_unsuitable(cx, inst, "needs an image that is not a cube")
    elif image.sampled != images.FOR_SAMPLING:
        texels.report_wrong_use(cx, inst, image, "an image for sampling (Sampled 1)")
    elif texels.expect_sampled_type(cx, inst, image, images.texel_type(inst)):
        fewest = image.axes + image.arrayed
        if texels.expect_coordinate(cx, inst, texels.INTS32, fewest):
            check_image_operands(cx, inst, image)
