"""The environments and devices that a module is validated for."""

from typing import Final, NamedTuple

from spvguard.model import options
from spvguard.model.application import NOTHING_DECLARED, Application
from spvguard.model.device import Device
from spvguard.model.options import Options
from spvguard.model.settings import AUTO, Reported, Settings
from spvguard.spirv import environment
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import Environment
from spvguard.spirv.grammar import Version
from spvguard.spirv.module import Module

#: The features and extensions that act as switches.
SWITCHED_BY: Final = {
    "VK_KHR_relaxed_block_layout": options.RELAX_BLOCK_LAYOUT,
    "uniformBufferStandardLayout": options.UNIFORM_BUFFER_STANDARD_LAYOUT,
    "scalarBlockLayout": options.SCALAR_BLOCK_LAYOUT,
    "workgroupMemoryExplicitLayoutScalarBlockLayout": options.WORKGROUP_SCALAR_BLOCK_LAYOUT,
    "maintenance4": options.ALLOW_LOCALSIZEID,
    "maintenance8": options.ALLOW_OFFSET_TEXTURE_OPERAND,
    "maintenance9": options.ALLOW_VULKAN_32_BIT_BITWISE,
}


class Target(NamedTuple):
    """One environment, with the switches that it and the device imply."""

    env: Environment
    options: Options
    device: Device | None = None
    reported: Reported = Reported()
    application: Application = NOTHING_DECLARED


#: The latest question to `targets`, and its answer. Most modules of a run have the same settings.
_LATEST: Final[list[tuple[Settings, bool, list[Target]] | None]] = [None]


def targets(settings: Settings, module: Module) -> list[Target]:
    """One for each profile, or a single one without a device. All are of one family."""
    kernel, latest = module.has(Capability.Kernel), _LATEST[0]
    if latest is None or latest[0] is not settings or latest[1] != kernel:
        latest = _LATEST[0] = settings, kernel, _targets(settings, kernel)
    return latest[2].copy()


def _targets(settings: Settings, kernel: bool) -> list[Target]:
    if settings.target_env != AUTO:
        env = environment.ENVIRONMENTS[settings.target_env]
    else:
        env = environment.NEWEST_UNIVERSAL if kernel else environment.NEWEST_VULKAN
    reported, application = settings.reported, settings.application
    if not settings.profiles or env.family != environment.VULKAN or kernel:
        return [
            Target(env, with_implied_switches(env, settings.options), None, reported, application)
        ]
    found = [_device_target(env, settings.options, device) for device in settings.profiles]
    return [target._replace(reported=reported, application=application) for target in found]


def newest_spirv(settings: Settings) -> Version:
    """The highest version of SPIR-V that the environment and all profiles take."""
    env = environment.ENVIRONMENTS.get(settings.target_env, environment.NEWEST_VULKAN)
    profiles = settings.profiles if env.family == environment.VULKAN else ()
    return min([_lower_environment(env, device).spirv for device in profiles], default=env.spirv)


def with_implied_switches(env: Environment, chosen: Options, on_device: bool = False) -> Options:
    vulkan = env.family == environment.VULKAN
    implied = {
        options.RELAX_BLOCK_LAYOUT: vulkan and env.version >= (1, 1),
        options.ALLOW_LOCALSIZEID: not vulkan or (env.version >= (1, 3) and not on_device),
        options.RELAX_LOGICAL_POINTER: options.BEFORE_HLSL_LEGALIZATION in chosen.switches,
    }
    return chosen.with_switches([switch for switch, holds in implied.items() if holds])


def _device_target(env: Environment, chosen: Options, device: Device) -> Target:
    lower = _lower_environment(env, device)
    if device.api_version is None:
        device = device._replace(api_version=env.version)
    chosen = with_implied_switches(lower, chosen, on_device=True).with_switches(
        [
            switch
            for name, switch in SWITCHED_BY.items()
            if name in device.features or name in device.extensions
        ]
    )
    if "descriptorHeap" in device.features:
        from spvguard.device.limits import descriptor_layouts

        layouts = {**descriptor_layouts(device), **chosen.descriptor_layouts}
        chosen = chosen._replace(descriptor_layouts=layouts)
    return Target(lower, chosen, device)


def _lower_environment(env: Environment, device: Device) -> Environment:
    version = min(env.version, device.api_version or env.version)
    if version == (1, 1) and "VK_KHR_spirv_1_4" in device.extensions:
        return environment.ENVIRONMENTS["vulkan1.1spv1.4"]
    if device.api_version is None or device.api_version > env.version:
        return env
    return environment.ENVIRONMENTS[environment.VULKAN + environment.dotted(version)]
