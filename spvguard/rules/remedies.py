"""The help lines that many rules share, so that each remedy is worded once."""

from spvguard.rules.context import either
from spvguard.spirv import environment, grammar
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import dotted
from spvguard.spirv.module import Module


def declare(*capabilities: int) -> str:
    """Any one of these will do."""
    return f"declare OpCapability {either(grammar.name_of('Capability', c) for c in capabilities)}"


def enable_feature(feature: str, switch: str = "") -> str:
    """`switch` has the same effect for those who have no profile."""
    remedy = f'enable the {feature} feature: features = ["{feature}"] in the profile'
    return f"{remedy}, or pass --{switch}" if switch else remedy


def compile_for(module: Module, version: grammar.Version) -> str:
    """With the flags of each compiler for the first Vulkan target that takes this SPIR-V."""
    remedy = f"compile for SPIR-V {dotted(version)} or newer"
    if module.has(Capability.Kernel):
        return remedy
    target = next(
        each
        for each in environment.ENVIRONMENTS.values()
        if each.family == environment.VULKAN and each.spirv >= version
    )
    return (
        f"{remedy}: --target-env={target} in glslc, --target-env {target} in glslang, "
        f"-fspv-target-env={target} in DXC, -profile spirv_{version[0]}_{version[1]} in Slang"
    )
