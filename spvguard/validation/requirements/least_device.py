"""The least device that grants every wish: the lowest version, and nothing to spare."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from spvguard.device import dependencies, names
from spvguard.device.enablers import is_property
from spvguard.device.remedies import with_limits, with_option
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.rules.device.demands import AnyOf
from spvguard.spirv.grammar import Version
from spvguard.validation.requirements.wishes import Reason, Wish


class Requirements(NamedTuple):
    #: Its limits are those beyond what its version guarantees.
    device: Device
    version_reasons: list[Reason]
    #: By extension, feature and limit. Empty for an extension that only serves others.
    reasons: dict[str, list[Reason]]
    #: For an extension, the features and extensions that rest on it.
    serves: dict[str, list[str]]


def least_device(name: str, wishes: Sequence[Wish]) -> Requirements:
    # Those with no choice go first, since they often settle the others.
    ordered = sorted(wishes, key=lambda wish: len(_options(wish)))
    too_much: list[Wish] = []
    for version in sorted(names.VERSIONS.values()):
        device = _granting(Device(name, version, frozenset(), frozenset(), {}), ordered)
        if not (unmet := _unmet(device, ordered)):
            break
        too_much = unmet
    device = _trimmed(device, ordered)
    items = [*device.extensions, *device.features, *device.limits]
    reasons = {item: _reasons(_unmet(_without(device, item), ordered)) for item in items}
    serves = {each: _unsupported(_without(device, each)) for each in device.extensions}
    return Requirements(device, _reasons(too_much), reasons, serves)


def _version(device: Device) -> Version:
    return device.api_version or names.NEWEST


def _options(wish: Wish) -> list[str]:
    demand = wish.condition.demand
    return demand.options if isinstance(demand, AnyOf) else []


def _is_unmet(device: Device, wish: Wish) -> bool:
    return not wish.condition.is_met(device, _version(device))


def _unmet(device: Device, wishes: Sequence[Wish]) -> list[Wish]:
    return [wish for wish in wishes if _is_unmet(device, wish)]


def _granting(device: Device, wishes: Sequence[Wish]) -> Device:
    """A feature can bring limits, or further needs, so this goes on until nothing changes."""
    before = None
    while device != before:
        before = device
        for wish in wishes:
            if _is_unmet(device, wish):
                device = with_limits(device, wish.condition.demand.limits_wanted(device))
                ways = (_with_dependencies(device, option) for option in _options(wish))
                device = next(filter(None, ways), device)
    return device


def _with_dependencies(device: Device, option: str) -> Device | None:
    """With the option and the extensions that it rests on; None if the version is too old."""
    if is_property(option):
        return with_option(device, option)
    is_feature = option in FEATURES
    lacking = dependencies.for_feature if is_feature else dependencies.for_extension
    extensions = lacking(option, _version(device), device.extensions)
    if extensions is None:
        return None
    features = device.features | {option} if is_feature else device.features
    return device._replace(extensions=device.extensions.union(extensions), features=features)


def _without(device: Device, item: str) -> Device:
    return device._replace(
        extensions=device.extensions - {item},
        features=device.features - {item},
        limits={key: value for key, value in device.limits.items() if key != item},
    )


def _unsupported(device: Device) -> list[str]:
    """The features and extensions that lack an extension which they rest on."""
    version, present = _version(device), device.extensions
    features = [
        key for key in device.features if dependencies.for_feature(key, version, present) != []
    ]
    extensions = [
        each for each in present if dependencies.missing_for(each, version, present) != []
    ]
    return sorted(features) + sorted(extensions)


def _trimmed(device: Device, wishes: Sequence[Wish]) -> Device:
    """What a later choice has made needless goes again."""
    before = None
    while device != before:
        before = device
        for item in [*sorted(device.features), *sorted(device.extensions), *device.limits]:
            less = _without(device, item)
            if not (_unsupported(less) or any(_is_unmet(less, wish) for wish in wishes)):
                device = less
    return device


def _reasons(wishes: list[Wish]) -> list[Reason]:
    """One for each file; for a limit, the file that needs most comes first."""
    by_path: dict[str, Reason] = {}
    for wish in sorted(wishes, key=lambda wish: -abs(wish.condition.demand.amount)):
        for reason in wish.reasons:
            by_path.setdefault(reason.path, reason)
    return list(by_path.values())
