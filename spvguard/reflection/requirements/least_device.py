"""The least device that meets every requirement: the lowest version, and nothing to spare."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from spvguard.device import dependencies, names
from spvguard.device.assumptions import assuming
from spvguard.device.enablers import is_property
from spvguard.device.remedies import with_limits, with_option
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.reflection.requirements.of_module import Demand, Reason
from spvguard.rules.device.requirements import AnyOf, Requirement


class LeastDevice(NamedTuple):
    #: Its limits are those beyond what its version guarantees.
    device: Device
    version_reasons: list[Reason]
    #: By extension, feature and limit. Empty for an extension that only others depend on.
    reasons: dict[str, list[Reason]]
    #: For an extension, the features and extensions that depend on it.
    serves: dict[str, list[str]]
    #: What the device may lack, because `assume` names it for the files that need it.
    assumed: dict[str, list[Reason]]


_Reasons = dict[Requirement, list[Reason]]


def least_device(name: str, demands: Iterable[Demand]) -> LeastDevice:
    reasons: _Reasons = {}
    for requirement, reason in demands:
        reasons.setdefault(requirement, []).append(reason)
    # A requirement with no choice goes first, since meeting it often settles the others.
    ordered = sorted(reasons, key=lambda requirement: len(_options(requirement)))
    need_this_version: list[Requirement] = []
    for version in sorted(names.VERSIONS.values()):
        device = _meeting(Device(name, version, frozenset(), frozenset(), {}), ordered)
        if not (unmet := _unmet(device, ordered)):
            break
        need_this_version = unmet
    device = _trimmed(device, ordered)
    why = {
        item: _by_module(_unmet(_without(device, item), ordered), reasons)
        for item in [*device.extensions, *device.features, *device.limits]
    }
    serves = {
        extension: _unsupported(_without(device, extension)) for extension in device.extensions
    }
    version_reasons = _by_module(need_this_version, reasons)
    return LeastDevice(device, version_reasons, why, serves, _assumed(device, reasons))


def _assumed(device: Device, reasons: _Reasons) -> dict[str, list[Reason]]:
    """For each assumed name, the reasons of the requirements that would be unmet without it."""
    found = {}
    for name in sorted({name for requirement in reasons for name in requirement.assumed}):
        without: _Reasons = {}
        for requirement, places in reasons.items():
            if name in requirement.assumed:
                others = tuple(other for other in requirement.assumed if other != name)
                without[replace(requirement, assumed=others)] = places
        if unmet := _unmet(device, list(without)):
            found[name] = _by_module(unmet, without)
    return found


def _options(requirement: Requirement) -> list[str]:
    """A combination of options is never suggested, since a single one always does as well."""
    options = requirement.options.split() if isinstance(requirement, AnyOf) else []
    return [option for option in options if "+" not in option]


def _given(device: Device, assumed: tuple[str, ...]) -> Device:
    return assuming(device, assumed) if assumed else device


def _is_met(requirement: Requirement, device: Device) -> bool:
    return requirement.is_met(device, names.version_of(device))


def _unmet(device: Device, requirements: Sequence[Requirement]) -> list[Requirement]:
    given = {
        assumed: _given(device, assumed)
        for assumed in {requirement.assumed for requirement in requirements}
    }
    return [
        requirement
        for requirement in requirements
        if not _is_met(requirement, given[requirement.assumed])
    ]


def _meeting(device: Device, requirements: Sequence[Requirement]) -> Device:
    """Adds what the requirements need. A feature can bring further needs, so it repeats."""
    before = None
    while device != before:
        before = device
        for requirement in requirements:
            given = _given(device, requirement.assumed)
            if not _is_met(requirement, given):
                device = with_limits(device, requirement.limits_wanted(given))
                ways = (_with_dependencies(device, option) for option in _options(requirement))
                device = next(filter(None, ways), device)
    return device


def _with_dependencies(device: Device, option: str) -> Device | None:
    """Adds the option and the extensions that it depends on. None if the version is too old."""
    if is_property(option):
        return with_limits(device, with_option(device, option).limits)
    is_feature = option in FEATURES
    lacking = dependencies.for_feature if is_feature else dependencies.for_extension
    extensions = lacking(option, names.version_of(device), device.extensions)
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
    """The features and extensions that lack an extension which they depend on."""
    version, present = names.version_of(device), device.extensions
    features = [
        key for key in device.features if dependencies.for_feature(key, version, present) != []
    ]
    extensions = [
        extension
        for extension in present
        if dependencies.missing_for(extension, version, present) != []
    ]
    return sorted(features) + sorted(extensions)


def _trimmed(device: Device, requirements: Sequence[Requirement]) -> Device:
    """Removes each feature, extension and limit that a later choice has made needless."""
    before = None
    while device != before:
        before = device
        for item in [*sorted(device.features), *sorted(device.extensions), *device.limits]:
            less = _without(device, item)
            if not (_unsupported(less) or _unmet(less, requirements)):
                device = less
    return device


def _by_module(requirements: list[Requirement], reasons: _Reasons) -> list[Reason]:
    """One reason for each module; for a limit, the module that needs most comes first."""
    found: dict[tuple[str, str | None], Reason] = {}
    for requirement in sorted(
        requirements, key=lambda requirement: -abs(requirement.amount_needed or 0)
    ):
        for reason in reasons[requirement]:
            known = found.setdefault((reason.path, reason.module), reason)
            # A line of source says more than a declaration does.
            if reason.source and not (known.source or requirement.amount_needed):
                found[reason.path, reason.module] = reason
    return list(found.values())
