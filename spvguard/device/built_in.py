"""The profiles that need no file: one for each version of Vulkan, and those Khronos publishes."""

from __future__ import annotations

from collections.abc import Mapping

from spvguard.device.names import VERSIONS, required_features
from spvguard.device.tables.android import ANDROID
from spvguard.device.tables.desktop import DESKTOP, RESTS_ON
from spvguard.device.tables.roadmap import ROADMAP
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

_Rows = Mapping[str, tuple[Version, str, str, Mapping[str, object]]]


def built_in_names() -> list[str]:
    return [*[f"vulkan{version}" for version in VERSIONS], *ROADMAP, *ANDROID, *DESKTOP]


def rests_on(name: str) -> str:
    """Where the facts of a built-in profile come from."""
    if name in ANDROID:
        return "Google's Android profiles"
    return RESTS_ON.get(name, "the Vulkan specification")


def built_in(name: str) -> Device | None:
    """Any letter case will do."""
    return standard(name) or _published(name, ANDROID) or _published(name, DESKTOP)


def standard(name: str) -> Device | None:
    """A built-in profile that the Vulkan specification itself defines."""
    lower = name.lower()
    if lower.startswith("vulkan") and (version := VERSIONS.get(lower.removeprefix("vulkan"))):
        return Device(lower, version, frozenset(), required_features(version), {})
    return _published(name, ROADMAP)


def _published(name: str, rows: _Rows) -> Device | None:
    for known, (version, extensions, features, limits) in rows.items():
        if known.lower() == name.lower():
            return Device(
                known, version, frozenset(extensions.split()), frozenset(features.split()), limits
            )
    return None
