"""`assume`: what an application tests for before it loads a shader, added to a device."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from typing import Final

from spvguard.device import dependencies, values
from spvguard.device.errors import BadEntry, ProfileError, unknown
from spvguard.device.limits import CONDITIONS, applies, inherited_limits, limit_of
from spvguard.device.names import (
    VERSIONS,
    bare,
    extension_named,
    is_provided,
    keys_named,
    required_features,
    version_of,
)
from spvguard.device.remedies import with_limits, with_option
from spvguard.device.tables.features import EXTENSIONS, FEATURES
from spvguard.device.tables.properties import ENUMERANTS, PROPERTIES
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

#: The properties that an application tests for like features, as options of `device.enablers`.
PROPERTY_OPTIONS: Final = {
    **{key: f"{key}=" for key in CONDITIONS if PROPERTIES[key][0] == "bool"},
    **{
        flag: f"subgroupSupportedOperations={values.flags_in('VkSubgroupFeatureFlags', [bit])[0]}"
        for flag, bit in ENUMERANTS["VkSubgroupFeatureFlags"].items()
    },
}
#: Such as "1.3", "Vulkan 1.3", "1.3.204" and "VK_API_VERSION_1_3".
_VERSION: Final = re.compile(r"(?i)(?:vulkan ?|vk_(?:api_)?version_)?(\d)[._](\d+)(?:\.\d+)?")


def check_names(names: Iterable[str]) -> None:
    """Raises SetupError, with the nearest spelling, for a name that cannot be assumed."""
    for name in names:
        _meanings(name)


def assuming(device: Device, names: Iterable[str]) -> Device:
    """The device with the named items added, and the extensions or version that they depend on.

    Raises SetupError for an unknown name.
    """
    meanings = [_meanings(name) for name in sorted(names)]
    # Versions and extensions go first, since they decide what provides a feature.
    meanings.sort(key=lambda keys: (keys[0] not in VERSIONS, keys[0] not in EXTENSIONS))
    result = device
    for keys in meanings:
        if keys[0] in VERSIONS:
            result = _with_version(result, VERSIONS[keys[0]])
        elif keys[0].startswith("VK_"):
            result = _with_provider(result, keys[0])
        elif keys[0] in FEATURES:
            result = _with_feature(result, keys)
        else:
            providers = PROPERTIES[keys[0].partition("=")[0]][2]
            result = with_option(_provided(result, providers), keys[0])
    return _with_new_guarantees(device, result)


def all_assuming(devices: Iterable[Device], names: Collection[str]) -> tuple[Device, ...]:
    return tuple(assuming(device, names) for device in devices)


def _meanings(name: str) -> list[str]:
    """One version, extension or property, or the features of all structs that have this name."""
    spelt = _VERSION.fullmatch(name)
    if spelt and (version := f"{spelt[1]}.{spelt[2]}") in VERSIONS:
        return [version]
    if name in PROPERTY_OPTIONS:
        return [PROPERTY_OPTIONS[name]]
    try:
        if spelt or name[:1].isdigit():
            raise BadEntry(f"unknown version {name!r}; the choices are {', '.join(VERSIONS)}")
        if name.upper().startswith("VP_"):
            raise BadEntry(f"{name!r} is a profile; name it under `profiles` in the same table")
        if name.upper().startswith("VK_SUBGROUP_"):
            raise unknown("subgroup operation", name, PROPERTY_OPTIONS)
        if name.upper().startswith(("VK_", "SPV_")):
            return [extension_named(name)]
        if name in map(bare, PROPERTIES):
            raise BadEntry(f"{name!r} is a limit; state its value under `limits` in a profile")
        return keys_named(name, [*FEATURES, *PROPERTY_OPTIONS], "feature")
    except BadEntry as problem:
        raise ProfileError(str(problem)) from None


def _with_version(device: Device, version: Version) -> Device:
    """Raises the version, and adds the features and limits that every such device has."""
    if device.api_version is None:
        return device._replace(features=device.features | required_features(version))
    if version <= device.api_version:
        return device
    added = required_features(version) - required_features(device.api_version)
    limits = inherited_limits(device, version)
    return device._replace(api_version=version, features=device.features | added, limits=limits)


def _with_feature(device: Device, keys: list[str]) -> Device:
    def is_available(key: str) -> bool:
        return is_provided(FEATURES[key], device.api_version, device.extensions)

    # Of two structs with one member name, the cross-vendor one is meant.
    preferred = min(keys, key=lambda key: ("_KHR_" not in FEATURES[key], "_NV_" in FEATURES[key]))
    chosen = [key for key in keys if is_available(key)] or [preferred]
    device = _provided(device, FEATURES[chosen[0]])
    return device._replace(features=device.features.union(chosen))


def _provided(device: Device, providers: str) -> Device:
    """The device with one of the providers. It prefers an extension to a newer version."""
    if is_provided(providers, device.api_version, device.extensions):
        return device
    return _with_provider(device, min(providers.split(), key=lambda provider: provider in VERSIONS))


def _with_provider(device: Device, provider: str) -> Device:
    """Adds an extension or a version, and raises the version only as far as that requires."""
    for version in VERSIONS.values():
        if version >= version_of(device):
            added = dependencies.for_extension(provider, version, device.extensions)
            if added is not None:
                device = _with_version(device, version) if device.api_version else device
                return device._replace(extensions=device.extensions.union(added))
    return device._replace(extensions=device.extensions | {provider})


def _with_new_guarantees(before: Device, after: Device) -> Device:
    """Raises the limits of each added feature to their guaranteed values.

    A device report states 0 for the limits of a feature that the device lacks.
    """
    unstated = after._replace(limits={})
    raised = {
        key: values.better(key, stated, least)
        for key, stated in after.limits.items()
        if key in CONDITIONS and not applies(before, key)
        if (least := limit_of(unstated, key)) is not None
    }
    return with_limits(after, raised) if raised else after
