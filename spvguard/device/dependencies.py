"""The extensions that other extensions, and features, depend on."""

from __future__ import annotations

from collections.abc import Collection

from spvguard.device.names import VERSIONS, is_provided
from spvguard.device.tables.features import EXTENSIONS, FEATURES
from spvguard.spirv.grammar import Version


def for_feature(key: str, version: Version, present: Collection[str]) -> list[str] | None:
    """The extensions to add so that a feature can be enabled; None if none will do."""
    if is_provided(FEATURES[key], version, present):
        return []
    ways = [for_extension(provider, version, present) for provider in FEATURES[key].split()]
    return next((way for way in ways if way is not None), None)


def for_extension(name: str, version: Version, present: Collection[str]) -> list[str] | None:
    """The extension and its dependencies, less those present; None if it needs a newer version.

    `name` may be a version too.
    """
    if name in VERSIONS:
        return [] if VERSIONS[name] <= version else None
    if name in present:
        return []
    lacking = missing_for(name, version, present)
    return None if lacking is None else [name, *lacking]


def missing_for(name: str, version: Version, present: Collection[str]) -> list[str] | None:
    """The fewest extensions to add to meet an extension's dependencies; None if none will do."""
    ways = []
    for alternative in EXTENSIONS.get(name, ("", ""))[0].split(","):
        terms = [
            extension for extension in alternative.split("+") if not is_moot(extension, version)
        ]
        parts = [for_extension(term, version, present) for term in terms]
        if None not in parts:
            ways.append(
                list(dict.fromkeys(extension for part in parts for extension in part or ()))
            )
    return min(ways, key=len) if ways else None


def is_moot(term: str, version: Version) -> bool:
    """Whether a dependency needs no enabling: it is empty, or is core in this version."""
    promoted = EXTENSIONS[term][1] if term in EXTENSIONS else ""
    return not term or (promoted in VERSIONS and VERSIONS[promoted] <= version)
