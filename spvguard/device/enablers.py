"""One thing that a device may have, written as a word.

That is a version ("1.2"), an extension, a feature, a property that is true ("name=") or has a
flag ("name=FLAG"), or several of those joined by "+". A version is that of the target, but
"own-1.2" that of the device itself.
"""

from __future__ import annotations

from spvguard.device import names
from spvguard.device.limits import limit_of
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version


def is_property(option: str) -> bool:
    return "=" in option


def has_option(device: Device, version: Version, option: str) -> bool:
    """A property that the profile does not know counts as there."""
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


def described(option: str) -> str:
    if option in FEATURES:
        return f"the feature {names.bare(option)}"
    key, _, flag = option.partition("=")
    if flag:
        return f"{flag} in {names.bare(key)}"
    return f"the property {names.bare(key)}" if is_property(option) else names.spelled(option)
