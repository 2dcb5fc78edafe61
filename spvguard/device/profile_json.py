"""Reads Vulkan Profiles JSON, as it is published and as `vulkaninfo --json` writes it.

Names that the tables lack are passed over, since a file may come from a newer Vulkan.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import reduce
from pathlib import Path
from typing import Any, Final, NamedTuple, TypeVar

from spvguard.device import names, values
from spvguard.device.built_in import built_in, standard
from spvguard.device.errors import BadEntry, ProfileError, unknown
from spvguard.device.limits import CONDITIONS, inherited_limits
from spvguard.device.tables.features import FEATURES
from spvguard.device.tables.properties import ENUMERANTS, PROPERTIES
from spvguard.model.device import Device
from spvguard.model.errors import SetupError
from spvguard.spirv.grammar import Version

_Json = TypeVar("_Json")
_JSON_TYPES: Final[dict[type, str]] = {dict: "an object", list: "a list", str: "a string"}
#: The keys under which VkPhysicalDeviceFeatures2 and its kin nest the real members.
_WRAPPERS: Final = ("features", "properties", "limits")
_DEEPEST_INHERITANCE: Final = 64


class _Block(NamedTuple):
    """What one or several of a file's "capabilities" promise."""

    extensions: frozenset[str] = frozenset()
    features: frozenset[str] = frozenset()
    #: The features that are stated to be false.
    absent: frozenset[str] = frozenset()
    limits: Mapping[str, Any] = {}


class Reader:
    def __init__(
        self,
        read: Callable[[Path], str],
        names_in: Callable[[Path], Iterable[str]] = lambda folder: (),
    ) -> None:
        """`read` gives the text of a file, or raises SetupError with the cause."""
        self._read = read
        self._names_in = names_in
        self._documents: dict[Path, dict[str, Any]] = {}
        self._devices: dict[tuple[Path, str], Device] = {}
        self._heirs: list[str] = []

    def profile(self, path: Path, name: str | None) -> Device:
        """`name` may be left out where the file holds one profile."""
        try:
            name = _chosen(self._document(path)["profiles"], name)
        except BadEntry as problem:
            raise ProfileError(f"{path.as_posix()}: {problem}") from None
        if (path, name) not in self._devices:
            try:
                self._devices[path, name] = self._device(path, name)
            except BadEntry as problem:
                raise ProfileError(f"{path.as_posix()}: profile {name!r}: {problem}") from None
        return self._devices[path, name]

    def _document(self, path: Path) -> dict[str, Any]:
        if path not in self._documents:
            try:
                document = json.loads(self._read(path))
            except SetupError as problem:
                raise BadEntry(str(problem)) from None
            except (ValueError, RecursionError) as problem:
                raise BadEntry(f"not valid JSON: {problem}") from None
            profiles = document.get("profiles") if isinstance(document, dict) else None
            if not (profiles and isinstance(profiles, dict)):
                raise BadEntry('not Vulkan Profiles JSON: it has no "profiles" object')
            self._documents[path] = document
        return self._documents[path]

    def _device(self, path: Path, name: str) -> Device:
        document = self._document(path)
        profile = _expect(document["profiles"][name], dict, "it")
        version = _version(_expect(profile.get("api-version"), str, '"api-version"'))
        parents = self._parents(
            path, name, _expect(profile.get("profiles", []), list, '"profiles"')
        )
        blocks = [
            _Block(parent.extensions, parent.features, limits=inherited_limits(parent, version))
            for parent in parents
        ]
        defined = _expect(document.get("capabilities", {}), dict, '"capabilities" of the file')
        for capability in _expect(profile.get("capabilities"), list, '"capabilities"'):
            choices = capability if capability and isinstance(capability, list) else [capability]
            blocks.append(reduce(_either, [_block(defined, choice) for choice in choices]))
        whole = reduce(_both, blocks, _Block())
        features = whole.features | (names.required_features(version) - whole.absent)
        return Device(name, version, whole.extensions, features, whole.limits)

    def _parents(self, path: Path, heir: str, listed: list[object]) -> list[Device]:
        if heir in self._heirs:
            raise BadEntry(f"it inherits from itself: {' -> '.join([*self._heirs, heir])}")
        if len(self._heirs) > _DEEPEST_INHERITANCE:
            raise BadEntry(f"profiles inherit more than {_DEEPEST_INHERITANCE} deep")
        self._heirs.append(heir)
        parents = [self._parent(path, _expect(parent, str, "a parent")) for parent in listed]
        self._heirs.pop()
        return parents

    def _parent(self, path: Path, name: str) -> Device:
        if name in self._document(path)["profiles"]:
            return self.profile(path, name)
        if device := standard(name):
            return device
        likeliest = path.parent / f"{Path(name).name}.json"
        for sibling in self._siblings(likeliest):
            try:
                profiles = self._document(sibling)["profiles"]
            except BadEntry as problem:
                if sibling == likeliest and sibling.name in self._names_in(path.parent):
                    raise ProfileError(f"{sibling.as_posix()}: {problem}") from None
                continue
            if name in profiles:
                return self.profile(sibling, name)
        # Vendors revise their profiles, so a copy beside the file wins over the built-in one.
        if device := built_in(name):
            return device
        raise BadEntry(f"it inherits from {name!r}, which no JSON file in its folder defines")

    def _siblings(self, first: Path) -> Iterator[Path]:
        """The folder is listed, and so becomes a dependency, only if `first` lacks the profile."""
        yield first
        names = sorted(self._names_in(first.parent))
        yield from (first.parent / name for name in names if name.endswith(".json"))


def _chosen(profiles: dict[str, Any], name: str | None) -> str:
    if name is None and len(profiles) > 1:
        listed = ", ".join(map(repr, profiles))
        raise BadEntry(f"holds several profiles, so add #NAME with one of {listed}")
    if name is not None and name in profiles:
        return name
    for profile in profiles:
        if name is None or profile.lower() == name.lower():
            return profile
    raise unknown("profile", name or "", profiles)


def _version(text: str) -> Version:
    """A version newer than any known one counts as the newest."""
    numbers = re.fullmatch(r"1\.(\d{1,3})(\.\d+)?", text)
    return min((1, int(numbers[1])), names.NEWEST) if numbers else names.version_named(text)


def _expect(value: object, wanted: type[_Json], what: str) -> _Json:
    if not isinstance(value, wanted):
        raise BadEntry(f"{what} must be {_JSON_TYPES[wanted]}")
    return value


def _block(defined: dict[str, Any], name: object) -> _Block:
    name = _expect(name, str, 'an entry of "capabilities"')
    if name not in defined:
        raise unknown("capabilities", name, defined)
    block = _expect(defined[name], dict, f"the capabilities {name!r}")
    present: set[str] = set()
    absent: set[str] = set()
    for key, value in _members(block, "features"):
        if key in FEATURES:
            if value not in (True, False):
                raise BadEntry(f"{key} must be true or false, not {values.written(value)}")
            (present if value else absent).add(key)
    limits: Mapping[str, Any] = {}
    for key, value in _members(block, "properties"):
        if key in CONDITIONS and value is not None:
            limits = values.best_of(limits, {key: _limit(key, value)})
    extensions = _expect(block.get("extensions", {}), dict, '"extensions"')
    return _Block(frozenset(extensions), frozenset(present), frozenset(absent), limits)


def _members(block: dict[str, Any], section: str) -> Iterator[tuple[str, Any]]:
    for struct, members in _expect(block.get(section, {}), dict, f'"{section}"').items():
        members = _expect(members, dict, repr(struct))
        if re.fullmatch(r"VkPhysicalDevice(Features|Properties)(2|2KHR)?", struct):
            for wrapper in _WRAPPERS:
                members = _expect(members.get(wrapper, members), dict, f'"{wrapper}"')
            struct = "VkPhysicalDevice" + ("Features" if section == "features" else "Limits")
        for member, value in members.items():
            if key := names.member_key(struct, member):
                yield key, value


def _limit(key: str, value: Any) -> Any:
    form, _, type_name = PROPERTIES[key][0].partition(" ")
    value = [_number(element) for element in value] if isinstance(value, list) else _number(value)
    if type(value) is int and form == "flags":
        return values.flags_in(type_name, [value])
    if type(value) is int and form == "enum":
        value = values.name_of(type_name, value) or value
    elif form == "bool" and value in (0, 1):
        value = bool(value)
    elif form == "flags" and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return values.flags_in(type_name, _true_masks(ENUMERANTS[type_name], value))
    return values.parse(key, value)


def _number(value: object) -> object:
    """Reports write large integers as strings, and to JSON Schema 16384.0 is an integer."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and re.fullmatch(r"-?\d{1,20}", value) else value


def _true_masks(known: dict[str, int], listed: list[str]) -> list[int]:
    """Reports list a mask such as VK_SHADER_STAGE_ALL as soon as one of its bits is set."""
    masks = {known[name] for name in listed if name in known}
    return [mask for mask in masks if not any(0 < other & mask != mask for other in masks)]


def _both(first: _Block, second: _Block) -> _Block:
    """What a device has if it meets both blocks."""
    return _Block(
        first.extensions | second.extensions,
        first.features | second.features,
        first.absent | second.absent,
        values.best_of(first.limits, second.limits),
    )


def _either(first: _Block, second: _Block) -> _Block:
    """What a device is sure to have if it meets just one of the blocks."""
    return _Block(
        first.extensions & second.extensions,
        first.features & second.features,
        first.absent & second.absent,
        values.worst_of(first.limits, second.limits),
    )
