"""Vulkan's names for the components of cooperative matrices and vectors."""

from typing import Final

from spvguard.device.values import name_of
from spvguard.spirv.enums import FPEncoding
from spvguard.spirv.instruction import Type

_ENCODED: Final[dict[int, str]] = {
    FPEncoding.BFloat16KHR: "BFLOAT16_KHR",
    FPEncoding.Float8E4M3EXT: "FLOAT8_E4M3_EXT",
    FPEncoding.Float8E5M2EXT: "FLOAT8_E5M2_EXT",
    FPEncoding.Float6E2M3EXT: "FLOAT6_E2M3_EXT",
    FPEncoding.Float6E3M2EXT: "FLOAT6_E3M2_EXT",
    FPEncoding.Float4E2M1EXT: "FLOAT4_E2M1_EXT",
    FPEncoding.Float8UnsignedE8M0EXT: "FLOAT8_UNSIGNED_E8M0_EXT",
    FPEncoding.MXInt8EXT: "MXINT8_EXT",
}


def component_names(component: Type, signed: bool | None = None) -> list[str]:
    """An integer has both the signed and the unsigned name, unless `signed` is given."""
    if component.is_int:
        signs = {None: "SU", True: "S", False: "U"}[signed]
        names = [f"{sign}INT{component.width}_KHR" for sign in signs]
    elif component.is_float and len(component.operands) > 1:
        names = [_ENCODED.get(component.literal(1), "")]
    else:
        names = [f"FLOAT{component.width}_KHR"]
    return [f"VK_COMPONENT_TYPE_{name}" for name in names]


def interpretation_name(value: int | None) -> str | None:
    """SPIR-V and Vulkan number these alike."""
    return None if value is None else name_of("VkComponentTypeKHR", value)
