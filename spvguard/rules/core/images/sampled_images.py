"""OpSampledImage and OpImage: combining an image with a sampler, and extracting the image again."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import Shape, Signature, checks_signatures, of_opcode
from spvguard.model.options import BEFORE_HLSL_LEGALIZATION
from spvguard.rules.core.images import texels
from spvguard.rules.core.images.texels import IMAGE, IMAGES, SAMPLED_IMAGE
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction

COMBINED_IMAGE: Final = IMAGES.rule(
    "image-joined",
    "The image operand of OpSampledImage must be usable with a sampler, and its type must match "
    "the result's image type in everything but Depth.",
)
COMBINED_STORAGE_IMAGE: Final = COMBINED_IMAGE.tagged(
    "06671", "In Vulkan, only an image with Sampled 1 can be combined with a sampler."
)
COMBINED_USE: Final = IMAGES.rule(
    "image-joined-use",
    "The result of OpSampledImage can be used only by an image instruction in the same block.",
    fix="Pass the texture and the sampler separately, and combine them where you sample. With DXC, "
    "leave legalization on.",
)

_COMBINE: Final = Signature(SAMPLED_IMAGE, IMAGE, of_opcode(Op.TypeSampler, "a sampler"))
_CONSUMERS: Final = (
    images.SAMPLES
    | images.GATHERS
    | opcodes.named(
        "Image ImageQueryLod ImageSampleFootprintNV ImageSampleWeightedQCOM ImageBoxFilterQCOM "
        "ImageBlockMatchSSDQCOM ImageBlockMatchSADQCOM ImageBlockMatchWindowSSDQCOM "
        "ImageBlockMatchWindowSADQCOM ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM "
        "ConvertSampledImageToUNV CopyObject"
    )
)

checks_signatures(
    __name__,
    texels.RESULT_TYPE,
    texels.ARGUMENT,
    {
        "Image": Signature(
            IMAGE,
            SAMPLED_IMAGE
            & Shape(
                "whose image type is exactly the result type", lambda t, i: t.element is i.type
            ),
        )
    },
)


@checks(Op.SampledImage)
def combine(cx: Context, inst: Instruction) -> None:
    if not _COMBINE.check(cx, inst, texels.RESULT_TYPE, texels.ARGUMENT):
        return
    operand = inst.refs[0]
    given, wanted = images.image_of(operand.type), images.image_of(inst.type)
    if given is None or wanted is None:
        return
    if cx.vulkan and given.sampled != images.FOR_SAMPLING:
        message = (
            f"{operand} has Sampled {given.sampled}, but Vulkan needs Sampled 1 to combine it with "
            "a sampler"
        )
        cx.report(COMBINED_STORAGE_IMAGE, inst, message, related=texels.declared_here(operand.type))
    elif not given.equals_but_for_depth(wanted):
        message = f"the type of {operand} differs from the result's image in more than Depth"
        related = [
            (operand.type, f"{operand} has this type"),
            (inst.type.element, "the result has this image type"),
        ]
        cx.report(COMBINED_IMAGE, inst, message, related=related)
    for user in inst.users if len(inst.users) < 2 else list(dict.fromkeys(inst.users)):
        if user.block is not None and user not in cx.broken:
            _check_use(cx, inst, user)


def _check_use(cx: Context, combined: Instruction, user: Instruction) -> None:
    if user.block is not combined.block:
        fault = "from another block"
    elif user.opcode in _CONSUMERS or _is_tolerated(cx, user):
        return
    else:
        fault = "but does not accept a sampled image"
    message = f"{user.opname} uses {combined}, the result of OpSampledImage, {fault}"
    cx.report(COMBINED_USE, combined, message, related=[(user, "it is used here")])


def _is_tolerated(cx: Context, user: Instruction) -> bool:
    if user.opcode == Op.Store and cx.module.has(Capability.BindlessTextureNV):
        return True
    return user.is_non_semantic or (user.opcode == Op.Phi and cx.allows(BEFORE_HLSL_LEGALIZATION))
