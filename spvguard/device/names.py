"""Maps the names that users write to the keys of features and limits, and to their providers."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Final

from spvguard.device.errors import BadEntry, unknown
from spvguard.device.tables.features import EXTENSIONS, FEATURES, REQUIRED_FEATURES
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

VERSIONS: Final[dict[str, Version]] = {
    feature: (1, int(feature[2:])) for feature in REQUIRED_FEATURES
}
NEWEST: Final = max(VERSIONS.values())


def version_of(device: Device) -> Version:
    """A profile that states no version counts as the newest."""
    return device.api_version or NEWEST


def version_named(text: str) -> Version:
    """The patch number of "1.3.204" is dropped."""
    parts = text.strip().lower().removeprefix("vulkan").split(".")
    version = VERSIONS.get(".".join(parts[:2]))
    if version is None or not all(part.isdigit() for part in parts):
        raise BadEntry(f"api-version is {text!r}, but must be one of {', '.join(VERSIONS)}")
    return version


def bare(key: str) -> str:
    return key.rpartition(".")[2]


def extension_named(name: str) -> str:
    if name in EXTENSIONS:
        return name
    if name in FEATURES:
        raise BadEntry(f"{name!r} is a feature, not an extension")
    if name.startswith("SPV_"):
        from spvguard.device.tables.spirv import SPIRV_EXTENSIONS

        if enablers := SPIRV_EXTENSIONS.get(name):
            raise BadEntry(f"{name!r} is a SPIR-V extension; Vulkan's is {enablers.split()[-1]!r}")
    raise unknown("extension", name, EXTENSIONS)


def keys_named(name: str, known: Collection[str], what: str) -> list[str]:
    """The keys among `known` that a bare name or a `VkStruct.member` can mean."""
    if name in known:
        return [name]
    if shared := [key for key in known if key.endswith(f".{name}")]:
        return shared
    if name in EXTENSIONS:
        raise BadEntry(f"{name!r} is an extension, not a {what}")
    from spvguard.device.tables.structs import ALIASES, KEYS, MEMBERS

    struct, _, member = name.rpartition(".")
    if not struct:
        # A few members were renamed when they became core.
        if renamed := [key for old, key in KEYS.items() if bare(old) == name and key in known]:
            return renamed
        raise unknown(what, name, map(bare, known))
    members = MEMBERS.get(ALIASES.get(struct, struct), "").split()
    if not members:
        raise unknown("struct", struct, [*MEMBERS, *ALIASES])
    key = member_key(struct, member)
    if key is None or key not in known:
        raise unknown(what, name, [f"{struct}.{other}" for other in members if other != member])
    return [key]


def shortest_name(key: str, device: Device, providers: Mapping[str, str]) -> str:
    """The bare name, unless that would mean another struct's member as well on this device."""
    if "." not in key:
        return key
    others = [other for other in keys_named(bare(key), providers, "") if other != key]
    shared = any(is_provided(providers[k], device.api_version, device.extensions) for k in others)
    return key if shared else bare(key)


def member_key(struct: str, member: str) -> str | None:
    from spvguard.device.tables.structs import ALIASES, KEYS, MEMBERS

    struct = ALIASES.get(struct, struct)
    if f" {member} " not in f" {MEMBERS.get(struct, '')} ":
        return None
    return KEYS.get(f"{struct}.{member}", member)


def is_provided(providers: str, version: Version | None, extensions: Collection[str]) -> bool:
    """Whether a device has one of these versions or extensions. None means the newest version."""
    return any(
        VERSIONS[provider] <= (version or NEWEST)
        if provider in VERSIONS
        else provider in extensions
        for provider in providers.split()
    )


def spelled(provider: str) -> str:
    return f"Vulkan {provider}" if provider in VERSIONS else provider


def required_features(version: Version) -> frozenset[str]:
    """The features that every device of this version has."""
    rows = [keys for name, keys in REQUIRED_FEATURES.items() if VERSIONS[name] <= version]
    return frozenset(" ".join(rows).split())
