"""What one module needs of a device, from the same requirements as `spvguard requires`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from spvguard.device import export, names
from spvguard.device.enablers import has_option
from spvguard.device.tables.spirv import SPIRV_EXTENSIONS
from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.model.device import Device
from spvguard.model.reflection import DeviceNeeds, Inspection
from spvguard.reflection.requirements.least_device import least_device
from spvguard.reflection.requirements.of_module import Demand
from spvguard.rules.device.requirements import Within
from spvguard.spirv import grammar
from spvguard.spirv.environment import dotted


def device_needs(demands: Sequence[Demand]) -> DeviceNeeds:
    device = least_device("", demands).device
    version = names.version_of(device)
    guaranteed = device._replace(limits={})
    amounts = [
        requirement
        for requirement, _ in demands
        if isinstance(requirement, Within) and _applies(requirement, device)
    ]
    amounts.sort(key=lambda limit: (limit.cause, abs(limit.amount)))
    beyond = {limit.cause for limit in amounts if not limit.is_met(guaranteed, version)}
    return DeviceNeeds(
        api_version=dotted(version),
        extensions=tuple(sorted(device.extensions)),
        features=tuple(sorted(export.feature_name(device, key) for key in device.features)),
        properties=tuple(sorted(_properties(device, {limit.key for limit in amounts}))),
        amounts={limit.cause: limit.amount for limit in amounts},
        beyond_guarantee=tuple(sorted(beyond)),
    )


def unknown_needs(inspection: Inspection) -> list[str]:
    """The capabilities and extensions that are too new to be put in Vulkan's terms."""
    numbers = [name for name in inspection.capabilities if name.isdigit()]
    return [f"the unknown capability {number}" for number in numbers] + [
        f"the unknown extension {name}"
        for name in inspection.spirv_extensions
        if name not in SPIRV_EXTENSIONS and not grammar.knows_extension(name)
    ]


def certain_errors(inspection: Inspection) -> list[str]:
    """What is merely unknown may be valid."""
    return [name for name in inspection.errors if name != NEWER_SPIRV.id]


def _applies(limit: Within, device: Device) -> bool:
    """Some limits hold only on a device with one of the options in `when`."""
    version = names.version_of(device)
    return not limit.when or any(
        has_option(device, version, option) for option in limit.when.split()
    )


def _properties(device: Device, amounts: set[str]) -> Iterator[str]:
    for key, value in device.limits.items():
        name = export.limit_name(device, key)
        if key in amounts:
            continue
        if isinstance(value, tuple):
            yield from (f"{name} with {flag}" for flag in value)
        else:
            yield name if value is True else f"{name} = {value}"
