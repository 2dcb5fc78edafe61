"""Maps the names that users write to the keys of features and limits, and to their providers."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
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
    if _may_be_newer(name):
        return name
    raise unknown("extension", name, EXTENSIONS)


def _may_be_newer(name: str) -> bool:
    """Whether an unknown name is that of a later extension, rather than a slip for a known one."""
    from difflib import SequenceMatcher, get_close_matches
    from string import digits

    parts = re.fullmatch(r"VK_([A-Z]{2,12})_([a-z0-9]+(?:_[a-z0-9]+)*)", name[:200])
    if parts is None:
        return False
    vendor, subject = parts.groups()
    known = [other.split("_", 2)[1:] for other in EXTENSIONS]
    if namesakes := {owner for owner, other in known if other == subject}:
        # Promotion keeps the name, and goes from a vendor to EXT to KHR.
        return "KHR" not in namesakes and vendor in ("EXT", "KHR")
    subjects = {other for _, other in known}
    stem = subject.rstrip(digits)
    if stem != subject and any(other.rstrip(digits) == stem.rstrip("_") for other in subjects):
        # A sequel, unless the number is known and only set off by an underscore.
        return stem.rstrip("_") + subject[len(stem) :] not in subjects
    # Real names can be as close as depth_clip and depth_clamp, so only one slip counts as a typo.
    for other in get_close_matches(subject, subjects, n=3, cutoff=0.75):
        shared = SequenceMatcher(a=subject, b=other).get_matching_blocks()
        if len(subject) + len(other) - 2 * sum(block.size for block in shared) <= 2:
            return False
    return True


def later_enablers(spirv_extensions: Iterable[str]) -> str:
    """The names that Vulkan would give to extensions that enable these, if it has none yet."""
    found = []
    for extension in spirv_extensions:
        if parts := re.fullmatch(r"SPV_([A-Z]+)_(?:shader_)?(\w+)", extension):
            found += [f"VK_{parts[1]}_{parts[2]}", f"VK_{parts[1]}_shader_{parts[2]}"]
    return " ".join([name for name in found if name not in EXTENSIONS])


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
