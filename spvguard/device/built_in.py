"""The profiles that need no file: one for each version of Vulkan, and Khronos' roadmap."""

from __future__ import annotations

from spvguard.device.names import VERSIONS, required_features
from spvguard.model.device import Device


def built_in_names() -> list[str]:
    from spvguard.device.tables.roadmap import ROADMAP

    return [*[f"vulkan{version}" for version in VERSIONS], *ROADMAP]


def built_in(name: str) -> Device | None:
    """Any letter case will do."""
    lower = name.lower()
    if lower.startswith("vulkan") and (version := VERSIONS.get(lower.removeprefix("vulkan"))):
        return Device(lower, version, frozenset(), required_features(version), {})
    from spvguard.device.tables.roadmap import ROADMAP

    for known, (version, extensions, features, limits) in ROADMAP.items():
        if known.lower() == lower:
            sets = frozenset(extensions.split()), frozenset(features.split())
            return Device(known, version, *sets, limits)
    return None
