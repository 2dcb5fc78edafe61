"""The help lines that many rules share, so that each remedy is worded once."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.wording import capability_name, either
from spvguard.spirv import environment, grammar
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import dotted
from spvguard.spirv.module import Module

#: The extension that brings each feature, and the Vulkan version that has it without.
_PROVIDERS: Final[dict[str, tuple[str, grammar.Version | None]]] = {
    "maintenance4": ("VK_KHR_maintenance4", (1, 3)),
    "maintenance8": ("VK_KHR_maintenance8", None),
    "maintenance9": ("VK_KHR_maintenance9", None),
    "scalarBlockLayout": ("VK_EXT_scalar_block_layout", (1, 2)),
    "uniformBufferStandardLayout": ("VK_KHR_uniform_buffer_standard_layout", (1, 2)),
    "workgroupMemoryExplicitLayoutScalarBlockLayout": (
        "VK_KHR_workgroup_memory_explicit_layout",
        None,
    ),
}


def declare(*capabilities: int) -> str:
    """Any one of these will do."""
    return f"declare OpCapability {either(capability_name(c) for c in capabilities)}"


def enable_feature(cx: Context, feature: str, switch: str = "") -> str:
    """`switch` has the same effect for those who have no profile."""
    extension, core_from = _PROVIDERS[feature]
    lines = f'features = ["{feature}"]'
    if core_from is None or cx.env.version < core_from:
        lines += f' and extensions = ["{extension}"]'
    remedy = f"enable {feature}: {lines} in the profile"
    return f"{remedy}, or pass --{switch}" if switch else remedy


def compile_for(module: Module, version: grammar.Version) -> str:
    """With the flags of each compiler for the first Vulkan target that takes this SPIR-V."""
    remedy = f"compile for SPIR-V {dotted(version)} or newer"
    target = environment.oldest_taking(environment.VULKAN, version)
    if target is None or module.has(Capability.Kernel):
        return remedy
    return (
        f"{remedy}: --target-env={target} in glslc, --target-env {target} in glslang, "
        f"-fspv-target-env={target} in DXC, -profile spirv_{version[0]}_{version[1]} in Slang"
    )
