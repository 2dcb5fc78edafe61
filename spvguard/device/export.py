"""Writes a device as a TOML profile and as Vulkan Profiles JSON."""

from __future__ import annotations

import textwrap
from typing import Any, Final

from spvguard.device import names
from spvguard.device.tables.features import FEATURES
from spvguard.device.tables.properties import PROPERTIES
from spvguard.device.tables.structs import ALIASES, KEYS, MEMBERS
from spvguard.device.values import toml_key, written
from spvguard.model.device import Device
from spvguard.spirv.environment import dotted

_WIDTH: Final = 100
_SCHEMA: Final = "https://schema.khronos.org/vulkan/profiles-0.8-latest.json#"
_PROPERTY_PROVIDERS: Final = {key: row[2] for key, row in PROPERTIES.items()}


def feature_name(device: Device, key: str) -> str:
    return names.shortest_name(key, device, FEATURES)


def limit_name(device: Device, key: str) -> str:
    return names.shortest_name(key, device, _PROPERTY_PROVIDERS)


def as_toml(device: Device) -> str:
    table = f"profile.{toml_key(device.name)}"
    lines = [f"[{table}]"]
    if device.api_version:
        lines.append(f'api-version = "{dotted(device.api_version)}"')
    lines += _list("extensions", sorted(device.extensions))
    lines += _list("features", sorted([feature_name(device, key) for key in device.features]))
    if device.limits:
        limits = {limit_name(device, key): value for key, value in device.limits.items()}
        lines += ["", f"[{table}.limits]"]
        lines += [f"{toml_key(name)} = {written(limits[name])}" for name in sorted(limits)]
    return "".join(line + "\n" for line in lines)


def _list(key: str, words: list[str]) -> list[str]:
    line = f"{key} = {written(words)}"
    if len(line) <= _WIDTH:
        return [line]
    indent = " " * 4
    body = textwrap.wrap(written(words)[1:-1] + ",", _WIDTH - len(indent), break_long_words=False)
    return [f"{key} = [", *[indent + line for line in body], "]"]


def as_profiles_json(device: Device, name: str, description: str) -> dict[str, Any]:
    features: dict[str, Any] = {}
    for key in sorted(device.features):
        struct, member = _struct_member(device, key, FEATURES[key])
        features.setdefault(struct, {})[member] = True
    properties: dict[str, Any] = {}
    for key, value in sorted(device.limits.items()):
        kind, _, providers = PROPERTIES[key]
        if kind.startswith("list"):
            continue
        struct, member = _struct_member(device, key, providers)
        if struct == "VkPhysicalDeviceLimits":
            members = properties.setdefault("VkPhysicalDeviceProperties", {"limits": {}})["limits"]
        else:
            members = properties.setdefault(struct, {})
        members[member] = {"width": value[0], "height": value[1]} if kind == "extent" else value
    extensions = dict.fromkeys(sorted(device.extensions), 1)
    profile = {
        "version": 1,
        "api-version": f"{dotted(names.version_of(device))}.0",
        "label": device.name,
        "description": description,
        "capabilities": ["device"],
    }
    block = {"extensions": extensions, "features": features, "properties": properties}
    return {"$schema": _SCHEMA, "capabilities": {"device": block}, "profiles": {name: profile}}


def _struct_member(device: Device, key: str, providers: str) -> tuple[str, str]:
    """The struct and member that hold a key. The struct has the suffix of its extension, if any."""
    homes = [at.split(".") for at, candidate in KEYS.items() if candidate == key]
    homes += [[struct, key] for struct, members in MEMBERS.items() if key in members.split()]
    struct, member = min(homes, key=lambda home: home[0].startswith("VkPhysicalDeviceVulkan1"))
    if not names.is_provided(providers, device.api_version, ()):
        vendors = [
            provider.split("_")[1]
            for provider in providers.split()
            if provider in device.extensions
        ]
        for vendor in vendors:
            if ALIASES.get(struct + vendor) == struct:
                return struct + vendor, member
    return struct, member
