"""An option: one thing that a device may have, written as a single word.

| Written | Means |
|---|---|
| `1.2` | the target's version is at least this |
| `own-1.2` | the device's own version is, whatever the target |
| `shaderInt64`, `VK_KHR_ray_query` | a feature or an extension |
| `name=`, `name=FLAG` | a property is true, or has this flag |
| `a+b` | both options |
"""

from __future__ import annotations

from typing import Final

from spvguard.device import names
from spvguard.device.limits import limit_of
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

_STAGE: Final = "VK_SHADER_STAGE_"


def is_property(option: str) -> bool:
    return "=" in option


def has_option(device: Device, version: Version, option: str) -> bool:
    """A property whose value is unknown counts as present."""
    if option in device.features or option in device.extensions:
        return True
    if option in names.VERSIONS:
        return names.VERSIONS[option] <= version
    if option.startswith("own-"):
        return names.VERSIONS[option.removeprefix("own-")] <= (device.api_version or version)
    if "+" in option:
        return all(has_option(device, version, part) for part in option.split("+"))
    if not is_property(option):
        return False
    key, _, flag = option.partition("=")
    value = limit_of(device, key)
    return value is None or bool(flag in value if flag else value)


def short_name(option: str) -> str:
    """How `Diagnostic.cause` names an option."""
    key, _, flag = option.partition("=")
    if flag.startswith(_STAGE):
        return f"{names.bare(key)}[{flag.removeprefix(_STAGE).partition('_BIT')[0].lower()}]"
    return flag or names.spelled(key if key in names.VERSIONS else names.bare(key))


def described(option: str) -> str:
    if "+" in option:
        return f"both {' and '.join(map(names.bare, option.split('+')))}"
    if option in FEATURES:
        return f"the feature {names.bare(option)}"
    key, _, flag = option.partition("=")
    if flag:
        return f"{flag} in {names.bare(key)}"
    return f"the property {names.bare(key)}" if is_property(option) else names.spelled(option)
