"""The help lines that many rules share, so that each remedy is worded once."""

from typing import Final

from spvguard.device.wording import assume_advice, assumption, profile_advice
from spvguard.engine.context import Context, DeviceHelp, Help
from spvguard.engine.wording import capability_name, either
from spvguard.model.diagnostic import ConfigChange
from spvguard.spirv import environment, grammar
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import dotted
from spvguard.spirv.module import Module

#: The extension that provides each feature, and the Vulkan version that made it core.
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
    """Help that says to declare any one of these capabilities."""
    return f"declare OpCapability {either(capability_name(c) for c in capabilities)}"


def enable_feature(cx: Context, feature: str, switch: str = "", instead: str = "") -> Help:
    """Help that says what to write `instead`, and then how to enable a feature.

    `switch` is the equivalent command-line option.
    """
    extension, core_from = _PROVIDERS[feature]
    keys = {"features": [feature]}
    if core_from is None or cx.env.version < core_from:
        keys["extensions"] = [extension]
    lines = " and ".join([f'{key} = ["{names[0]}"]' for key, names in keys.items()])
    if cx.device:
        changes = [assumption(feature), ConfigChange(cx.device.name, keys)]
        assume, profile = assume_advice([feature]), profile_advice(lines)
        return DeviceHelp(instead, assume=assume, profile=profile, changes=changes)
    ways = instead, f"enable {feature}: {lines} in the profile", switch and f"pass --{switch}"
    return ", or ".join(filter(None, ways))


def compile_for(module: Module, version: grammar.Version) -> str:
    """Help with each compiler's flag for the oldest Vulkan target that accepts this version."""
    remedy = f"compile for SPIR-V {dotted(version)} or newer"
    target = environment.oldest_taking(environment.VULKAN, version)
    if target is None or module.has(Capability.Kernel):
        return remedy
    return f"{remedy}: {target_flags(target, version)}"


def target_flags(target: environment.Environment, version: grammar.Version) -> str:
    return (
        f"--target-env={target} in glslc, --target-env {target} in glslang, "
        f"-fspv-target-env={target} in DXC, -profile spirv_{version[0]}_{version[1]} in Slang"
    )


def version_cause(module: Module) -> str:
    """The cause shared by all findings that come from a SPIR-V version too new for the target."""
    return f"SPIR-V {dotted(module.version)}"
