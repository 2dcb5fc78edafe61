"""Resolves a profile, with all that it extends, into a Device."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Final, NamedTuple

from spvguard.device import names, values
from spvguard.device.built_in import built_in, built_in_names
from spvguard.device.errors import BadEntry, ProfileError, unknown
from spvguard.device.limits import inherited_limits, known_limits
from spvguard.device.tables.features import EXTENSIONS, FEATURES
from spvguard.device.tables.properties import PROPERTIES
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version

_DEEPEST_EXTENDS: Final = 64


class ProfileDefinition(NamedTuple):
    """A `[profile.NAME]` table."""

    #: The config file that holds it. Paths are relative to its folder.
    origin: Path
    api_version: str | None = None
    extends: tuple[str, ...] = ()
    extensions: tuple[str, ...] = ()
    features: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()
    limits_from: str | None = None
    limits: Mapping[str, object] = {}


def resolve_profile(
    reference: str,
    definitions: Mapping[str, ProfileDefinition],
    base: Path,
    read: Callable[[Path], str],
    names_in: Callable[[Path], Iterable[str]] = lambda folder: (),
) -> Device:
    """`reference` is a defined name, a built-in one, or `file.json[#NAME]` relative to `base`.

    `read` gives the text of a file, or raises SetupError with the cause. `names_in` lists a
    folder, in which a JSON profile's parents are looked for.
    """
    try:
        return _Resolver(definitions, read, names_in).resolve(reference, base)
    except BadEntry as problem:
        raise ProfileError(str(problem)) from None


class _Resolver:
    def __init__(
        self,
        definitions: Mapping[str, ProfileDefinition],
        read: Callable[[Path], str],
        names_in: Callable[[Path], Iterable[str]],
    ) -> None:
        self.definitions = definitions
        self.read = read
        self.names_in = names_in
        self.heirs: list[str] = []
        self.resolved: dict[str, Device] = {}

    def resolve(self, reference: str, base: Path) -> Device:
        if reference in self.definitions:
            return self._defined(reference)
        if file := re.fullmatch(r"(.*?\.json)(?:#(.*))?", reference, re.IGNORECASE):
            from spvguard.device.profile_json import Reader

            path = base / file[1].replace("\\", "/")
            try:
                reader = Reader(self.read, self.names_in)
                return reader.profile(path, file[2])._replace(name=reference)
            except ProfileError as problem:
                raise BadEntry(str(problem)) from None
        if device := built_in(reference):
            return device
        alike = [name for name in self.definitions if name.lower() == reference.lower()]
        if len(alike) == 1:
            return self._defined(alike[0])
        if "/" in reference or reference.lower().endswith(".toml"):
            raise BadEntry(f"{reference!r}: a profile's file is Vulkan Profiles JSON, named *.json")
        if reference.upper().startswith("VP_"):
            raise _unknown_published(reference, [*self.definitions, *built_in_names()])
        raise unknown("profile", reference, [*self.definitions, *built_in_names()])

    def _defined(self, name: str) -> Device:
        if name in self.heirs:
            cycle = [*self.heirs[self.heirs.index(name) :], name]
            raise BadEntry(f"profiles extend each other in a cycle: {' -> '.join(cycle)}")
        if len(self.heirs) > _DEEPEST_EXTENDS:
            raise BadEntry(f"profiles extend each other more than {_DEEPEST_EXTENDS} deep")
        if name not in self.resolved:
            definition = self.definitions[name]
            self.heirs.append(name)
            try:
                self.resolved[name] = self._build(name, definition)
            except BadEntry as problem:
                origin = definition.origin.as_posix()
                raise ProfileError(f"{origin}: profile {name!r}: {problem}") from None
            self.heirs.pop()
        return self.resolved[name]

    def _build(self, name: str, definition: ProfileDefinition) -> Device:
        base = definition.origin.parent
        parents = [self.resolve(parent, base) for parent in definition.extends]
        version = max(
            [parent.api_version for parent in parents if parent.api_version], default=None
        )
        if definition.api_version is not None:
            version = names.version_named(definition.api_version)
        disabled = _disabled(definition, parents)
        extensions = frozenset(map(names.extension_named, definition.extensions))
        extensions = extensions.union(*[parent.extensions for parent in parents]) - disabled
        device = Device(name, version, extensions, frozenset(), {})
        features = {key for parent in parents for key in _inherited_features(parent, device)}
        for feature in definition.features:
            features.update(_listed_features(feature, device))
        source = self.resolve(definition.limits_from, base) if definition.limits_from else None
        limits = _base_limits(parents, source, version) | _own_limits(definition.limits, device)
        return device._replace(features=frozenset(features - disabled), limits=limits)


def _unknown_published(name: str, known: list[str]) -> BadEntry:
    """A profile of another vendor or year is another device, however alike its name is."""

    def vendor_and_numbers(name: str) -> tuple[list[str], list[str]]:
        return name.upper().split("_")[:2], re.findall(r"\d+", name)

    if alike := [
        candidate
        for candidate in known
        if vendor_and_numbers(candidate) == vendor_and_numbers(name)
    ]:
        return unknown("profile", name, alike)
    return BadEntry(
        f"unknown profile {name!r}; `spvguard profiles` lists the built-in ones, "
        f"and any other is named by its file, as in 'profiles.json#{name}'"
    )


def _disabled(definition: ProfileDefinition, parents: list[Device]) -> frozenset[str]:
    keys = []
    for name in definition.disable:
        if name in definition.features or name in definition.extensions:
            raise BadEntry(f"{name!r} is both enabled and disabled")
        if name in EXTENSIONS or any(name in parent.extensions for parent in parents):
            keys.append(name)
        elif name.upper().startswith("VK_"):
            raise unknown("extension", name, EXTENSIONS)
        else:
            keys += names.keys_named(name, FEATURES, "feature")
    return frozenset(keys)


def _provides(device: Device, providers: str) -> bool:
    return names.is_provided(providers, device.api_version, device.extensions)


def _inherited_features(parent: Device, heir: Device) -> list[str]:
    """The heir loses a feature if it lacks the version or extension that gave it to the parent."""
    return [
        key
        for key in parent.features
        if _provides(heir, FEATURES[key]) or not _provides(parent, FEATURES[key])
    ]


def _listed_features(name: str, device: Device) -> list[str]:
    keys = names.keys_named(name, FEATURES, "feature")
    if provided := [key for key in keys if _provides(device, FEATURES[key])]:
        return provided
    providers = sorted({provider for key in keys for provider in FEATURES[key].split()})
    needed = " or ".join(map(names.spelled, providers))
    raise BadEntry(f"the feature {name!r} needs {needed}, which the profile does not have")


def _base_limits(
    parents: list[Device], source: Device | None, version: Version | None
) -> dict[str, Any]:
    layers = [inherited_limits(parent, version) for parent in parents if parent.limits]
    if source is not None:
        layers.append(inherited_limits(source._replace(limits=known_limits(source)), version))
    limits = dict(layers[0]) if layers else {}
    for layer in layers[1:]:
        limits = values.best_of(limits, layer)
    return {**limits, **inherited_limits(source, version)} if source else limits


def _own_limits(stated: Mapping[str, object], device: Device) -> dict[str, Any]:
    if not stated:
        return {}
    limits = {}
    for name, value in _with_dotted_names(stated):
        keys = names.keys_named(name, PROPERTIES, "limit")
        for key in [key for key in keys if _provides(device, PROPERTIES[key][2])] or keys:
            limits[key] = values.parse(key, value)
    return limits


def _with_dotted_names(stated: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    """TOML reads an unquoted `VkStruct.member` as a table in a table."""
    for name, value in stated.items():
        if name.startswith("VkPhysicalDevice") and isinstance(value, Mapping):
            yield from [(f"{name}.{member}", part) for member, part in value.items()]
        else:
            yield name, value
