"""Texel offsets, images without a format, and input attachments without an index."""

from typing import Final

from spvguard.analysis.constants.folding import default_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.images import GATHERS, image_of
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs
from spvguard.rules.device.requirements import Within
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Dim, ImageFormat, ImageOperands, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

LOW_OFFSET: Final = LIMITS.rule(
    "device-texel-offset",
    "The offset of a sample or a fetch lies between minTexelOffset and maxTexelOffset.",
    "06435",
)
LOW_GATHER_OFFSET: Final = LIMITS.rule(
    "device-gather-offset",
    "The offsets of a gather lie between minTexelGatherOffset and maxTexelGatherOffset.",
    "06376",
)
FORMATLESS_WRITE: Final = FEATURES.rule(
    "device-image-format",
    "Before Vulkan 1.3, a storage image without a format needs one feature unless it is "
    "NonWritable, and another unless it is NonReadable, even if no code uses it.",
    "07954",
    fix="Give the image a format, mark it readonly or writeonly, or enable the feature.",
)
ATTACHMENT_INDEX: Final = FEATURES.rule(
    "device-input-attachment-index",
    "An input attachment without an InputAttachmentIndex needs dynamicRenderingLocalRead.",
    "09558",
)

_SAMPLES: Final = opcodes.named(
    "ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod "
    "ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod "
    "ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageFetch "
    "ImageSparseSampleImplicitLod ImageSparseSampleExplicitLod ImageSparseSampleDrefImplicitLod "
    "ImageSparseSampleDrefExplicitLod ImageSparseFetch"
)
#: The operands that are bounded, then the rule and the limit for each end.
_SAMPLE_BOUNDS: Final = (
    ImageOperands.ConstOffset,
    (LOW_OFFSET, "minTexelOffset"),
    (LOW_OFFSET.tagged("06436"), "maxTexelOffset"),
)
_GATHER_BOUNDS: Final = (
    ImageOperands.ConstOffset | ImageOperands.Offset | ImageOperands.ConstOffsets,
    (LOW_GATHER_OFFSET, "minTexelGatherOffset"),
    (LOW_GATHER_OFFSET.tagged("06377"), "maxTexelGatherOffset"),
)
_FORMATLESS: Final = (
    (FORMATLESS_WRITE, Decoration.NonWritable, "NonWritable", "Write"),
    (FORMATLESS_WRITE.tagged("07955"), Decoration.NonReadable, "NonReadable", "Read"),
)


@checks_device()
def images(needs: Needs, module: Module) -> None:
    for inst in needs.all(_SAMPLES | GATHERS):
        position = len(inst.spec.operands) - 1
        if position < len(inst.operands):
            _offsets(needs, inst, position)
    for variable in module.globals:
        if variable.type.storage == StorageClass.UniformConstant and variable not in module.broken:
            _image_variable(needs, variable)


def _offsets(needs: Needs, inst: Instruction, position: int) -> None:
    bounded, low, high = _GATHER_BOUNDS if inst.opcode in GATHERS else _SAMPLE_BOUNDS
    if not inst.literal(position) & bounded:
        return
    for bit, parameters in inst.mask_refs(position).items():
        if bit & bounded and (bit != ImageOperands.Offset or can_run(needs.module, inst)):
            offset = parameters[0]
            width = offset.type.without_arrays.width or 32
            parts = _signed_parts(default_value(needs.module, offset), width)
            lowest, highest = min([0, *parts]), max([0, *parts])
            for (rule, key), furthest in ((low, lowest), (high, highest)):
                if furthest:
                    what = f"{inst.opname} has an offset of {furthest}"
                    needs.within(rule, inst, what, Within(key, furthest))


def _signed_parts(value: object, width: int) -> list[int]:
    """The numbers in a scalar, a vector or an array of vectors. Offsets are always signed."""
    parts = [value]
    for _ in range(2):
        parts = [
            component
            for part in parts
            for component in (part if isinstance(part, tuple) else [part])
        ]
    numbers = [part for part in parts if isinstance(part, int)]
    return [n - (1 << width) if n > 0 and n.bit_length() == width else n for n in numbers]


def _image_variable(needs: Needs, variable: Instruction) -> None:
    image = image_of(data_type(variable).without_arrays)
    if image is None:
        return
    if image.dim == Dim.SubpassData:
        if not variable.decoration(Decoration.InputAttachmentIndex):
            what = f"the input attachment {variable}, which has no InputAttachmentIndex,"
            needs.any_of(ATTACHMENT_INDEX, variable, what, "dynamicRenderingLocalRead")
    elif image.sampled == 2 and image.format == ImageFormat.Unknown:
        for rule, decoration, name, access in _FORMATLESS:
            if not variable.decoration(decoration):
                what = f"the storage image {variable}, which has no format and is not {name},"
                options = (
                    f"shaderStorageImage{access}WithoutFormat 1.3 VK_KHR_format_feature_flags2"
                )
                needs.any_of(rule, variable, what, options, unless="own-1.3")
