"""Declarations of image types and sampled-image types."""

from typing import Final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.wording import either
from spvguard.rules.core.images.texels import CAPABILITY, IMAGES, declared_here
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, Dim, ImageFormat, Op
from spvguard.spirv.instruction import Type

SAMPLED_TYPE: Final = IMAGES.rule(
    "image-sampled-type",
    "The sampled type of an image must be an integer, a float or void. Vulkan allows only 32-bit "
    "floats and 32- or 64-bit integers.",
    vuid="04656",
    fix="Declare the image with 32-bit components, and convert the texels that you read.",
)
PARAMETER: Final = IMAGES.rule(
    "image-type-parameter",
    "Each parameter of an image type must have one of its defined values. Subpass inputs and tile "
    "images allow fewer values.",
)
SUBPASS_PARAMETER: Final = PARAMETER.tagged(
    "06214", "A subpass input must have Sampled 2, and in Vulkan it cannot be arrayed."
)
USE_PARAMETER: Final = PARAMETER.tagged(
    "04657", "In Vulkan, an image type must have Sampled 1 (sampled) or 2 (storage)."
)
COMBINED_TYPE: Final = IMAGES.rule(
    "image-combined-type",
    "A sampled-image type needs an image type that a sampler can filter. That excludes storage "
    "images, and from SPIR-V 1.6 on, texel buffers.",
)
COMBINED_STORAGE_TYPE: Final = COMBINED_TYPE.tagged(
    "04657", "A storage image type cannot be used in a sampled-image type."
)

#: In the order of the operands, after the sampled type and Dim.
_DEFINED: Final = {"Depth": (0, 1, 2), "Arrayed": (0, 1), "MS": (0, 1), "Sampled": (0, 1, 2)}
_ALLOWED_BY_DIM: Final[dict[int, dict[str, tuple[int, ...]]]] = {
    Dim.SubpassData: {"Sampled": (images.FOR_STORAGE,)},
    Dim.TileImageDataEXT: {"Depth": (0,), "Arrayed": (0,), "Sampled": (images.FOR_STORAGE,)},
}


@checks(Op.TypeImage)
def image_type(cx: Context, type: Type) -> None:
    image = images.image_of(type)
    if image and _has_valid_sampled_type(cx, type, image):
        _check_parameters(cx, type, image)
        _check_multisampling(cx, type, image)


def _has_valid_sampled_type(cx: Context, type: Type, image: Image) -> bool:
    held = image.sampled_type
    is_number = held.is_int or held.is_float
    if cx.vulkan and not (is_number and (held.width == 32 or (held.is_int and held.width == 64))):
        needed = "f32, or an integer of 32 or 64 bits, in Vulkan"
    elif not is_number and held.opcode != Op.TypeVoid:
        needed = "an integer scalar, a float scalar or void"
    elif not is_number and image.dim == Dim.TileImageDataEXT:
        needed = "an integer or float scalar in a tile image"
    else:
        return True
    message = f"the sampled type of an image is {type.refs[0]}, but must be {needed}"
    (cx.report if is_number else cx.reject)(SAMPLED_TYPE, type, message)
    return is_number


def _check_parameters(cx: Context, type: Type, image: Image) -> None:
    is_subpass = image.dim == Dim.SubpassData
    narrowed = _ALLOWED_BY_DIM.get(image.dim, {})
    if cx.vulkan and is_subpass:
        narrowed = {**narrowed, "Arrayed": (0,)}
    for position, name in enumerate(_DEFINED):
        value, allowed = type.literal(2 + position), narrowed.get(name) or _DEFINED[name]
        if value not in allowed:
            rule = SUBPASS_PARAMETER if is_subpass and name in narrowed else PARAMETER
            message = f"{name} is {value} in a {image.dim_name} image, but must be "
            cx.reject(rule, type, message + either(allowed))
    if narrowed and image.format != ImageFormat.Unknown:
        message = f"a {image.dim_name} image must have the format Unknown, not {image.format_name}"
        cx.report(PARAMETER, type, message)
    if cx.vulkan and image.sampled == images.EITHER_USE:
        message = f"Sampled is 0 in {type}, but Vulkan needs 1 (sampled) or 2 (storage)"
        cx.report(USE_PARAMETER, type, message)


def _check_multisampling(cx: Context, type: Type, image: Image) -> None:
    is_storage = image.sampled == images.FOR_STORAGE and image.dim not in _ALLOWED_BY_DIM
    if is_storage and image.multisampled and not cx.module.has(Capability.StorageImageMultisample):
        message = "a multisampled storage image needs the StorageImageMultisample capability"
        cx.report(CAPABILITY, type, message, declare(Capability.StorageImageMultisample))


@checks(Op.TypeSampledImage)
def sampled_image_type(cx: Context, type: Type) -> None:
    image = images.image_of(type)
    if image is None:
        message = f"OpTypeSampledImage needs an image type, not {type.refs[0]}"
        cx.reject(COMBINED_TYPE, type, message)
    elif image.sampled == images.FOR_STORAGE:
        message = f"{type.element} has Sampled 2 (storage), so it cannot be combined with a sampler"
        cx.reject(COMBINED_STORAGE_TYPE, type, message, related=declared_here(type.element))
    elif image.dim == Dim.Buffer and cx.module.version >= (1, 6):
        message = f"from SPIR-V 1.6 on, {type.element} cannot be combined with a sampler"
        cx.report(COMBINED_TYPE, type, message, related=declared_here(type.element))
