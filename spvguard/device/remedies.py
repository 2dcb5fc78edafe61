"""What the config would have to say for a device to have an option of `enablers`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from spvguard.device import names
from spvguard.device.enablers import is_property, short_name
from spvguard.device.export import feature_name, limit_name
from spvguard.device.limits import limit_of
from spvguard.device.tables.features import FEATURES
from spvguard.device.tables.properties import PROPERTIES
from spvguard.device.values import written
from spvguard.device.wording import assume_advice, assumption, profile_advice
from spvguard.model.device import Device
from spvguard.model.diagnostic import ConfigChange
from spvguard.spirv.environment import dotted


def with_limits(device: Device, limits: Mapping[str, Any]) -> Device:
    return device._replace(limits={**device.limits, **limits})


def with_option(device: Device, option: str) -> Device:
    """A feature or property comes with an extension that provides it, or else with its version."""
    key, _, flag = option.partition("=")
    if is_property(option):
        flags = tuple(sorted({*(limit_of(device, key) or ()), flag})) if flag else None
        device, providers = with_limits(device, {key: flags or True}), PROPERTIES[key][2]
    elif option in FEATURES:
        device, providers = device._replace(features=device.features | {option}), FEATURES[option]
    else:
        providers = option
    if names.is_provided(providers, device.api_version, device.extensions):
        return device
    provider = min(providers.split(), key=lambda provider: provider in names.VERSIONS)
    if provider in names.VERSIONS:
        return device._replace(api_version=names.VERSIONS[provider])
    return device._replace(extensions=device.extensions | {provider})


def assuming(option: str) -> ConfigChange | None:
    """None for an option that cannot be assumed, such as a stage in a list of stages."""
    key, _, flag = option.partition("=")
    if flag and key != "subgroupSupportedOperations":
        return None
    return assumption(option if option in names.VERSIONS else short_name(option))


def improving(device: Device, better: Device) -> ConfigChange | None:
    """The keys that turn `device` into `better`; None if they are equal."""
    limits = {key: v for key, v in better.limits.items() if v != device.limits.get(key)}
    version = better.api_version if better.api_version != device.api_version else None
    changes = {
        "api-version": dotted(version) if version else None,
        "extensions": sorted(better.extensions - device.extensions),
        "features": sorted(feature_name(better, key) for key in better.features - device.features),
        "limits": {limit_name(better, key): value for key, value in limits.items()},
    }
    keys = {key: value for key, value in changes.items() if value}
    return ConfigChange(device.name, keys) if keys else None


def advice(change: ConfigChange | None) -> str:
    """The help line for what `assuming` or `improving` gave."""
    if change is None:
        return ""
    if change.profile is None:
        return assume_advice(change.keys["assume"])
    lines = [f"{key} = {written(value)}" for key, value in change.keys.items()]
    return profile_advice(" and ".join(lines))
