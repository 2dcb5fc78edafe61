"""How one module is to be judged, and the targets that follow from that."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard import options
from spvguard.device.model import Device
from spvguard.options import Options
from spvguard.spirv import environment
from spvguard.spirv.enums import Capability
from spvguard.spirv.environment import Environment
from spvguard.spirv.grammar import Version
from spvguard.spirv.module import Module

AUTO: Final = "auto"


class Settings(NamedTuple):
    #: AUTO or a key of ENVIRONMENTS.
    target_env: str = AUTO
    #: For assembly.
    spirv_version: Version | None = None
    options: Options = Options()
    profiles: tuple[Device, ...] = ()


class Target(NamedTuple):
    """One environment, with the switches that it and the device imply."""

    env: Environment
    options: Options
    device: Device | None = None


def targets(settings: Settings, module: Module) -> list[Target]:
    """One for each profile, or a single one without a device. All are of one family."""
    if settings.target_env != AUTO:
        env = environment.ENVIRONMENTS[settings.target_env]
    elif module.has(Capability.Kernel):
        env = environment.NEWEST_UNIVERSAL
    else:
        env = environment.NEWEST_VULKAN
    return [Target(env, settings.options.with_switches(_implied_switches(env, settings.options)))]


def _implied_switches(env: Environment, chosen: Options) -> list[str]:
    vulkan = env.family == environment.VULKAN
    implied = {
        options.RELAX_BLOCK_LAYOUT: vulkan and env.version >= (1, 1),
        options.ALLOW_LOCALSIZEID: not vulkan or env.version >= (1, 3),
        options.RELAX_LOGICAL_POINTER: options.BEFORE_HLSL_LEGALIZATION in chosen.switches,
    }
    return [switch for switch, holds in implied.items() if holds]
