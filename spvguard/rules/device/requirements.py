"""The kinds of thing that a module can require of a device.

They are structs so that `spvguard requires` can cache them and merge equal ones.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from spvguard.device import names
from spvguard.device.enablers import has_option, short_name
from spvguard.device.limits import limit_of
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version


class Requirement(Struct, frozen=True, kw_only=True, tag=True):
    """Lists of options (see `device.enablers`) are separated by spaces."""

    #: If given, it applies only to a device that has one of these options.
    when: str = ""
    #: It does not apply to a device that has one of these options.
    unless: str = ""
    #: For `least_device`: what `assume` grants the device for the file that has this requirement.
    assumed: tuple[str, ...] = ()

    @property
    def cause(self) -> str:
        """The feature, limit or version, as `Diagnostic.cause` names it."""
        raise NotImplementedError

    @property
    def amount_needed(self) -> int | float | None:
        """How much of a limit the module takes; None if this is not about an amount."""
        return None

    def holds(self, device: Device, version: Version) -> bool:
        """Whether the device has it, leaving `when` and `unless` aside."""
        raise NotImplementedError

    def is_met(self, device: Device, version: Version) -> bool:
        """`version` is that of the target, which may be below the device's own."""
        return (
            self.holds(device, version)
            or (bool(self.when) and not _has_any(device, version, self.when))
            or _has_any(device, version, self.unless)
        )

    def shortfall(self, device: Device) -> str:
        """A clause of help that says what a device which fails the requirement has instead."""
        return ""

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        """The limits with which the device would meet it."""
        return {}


def _has_any(device: Device, version: Version, options: str) -> bool:
    return any(has_option(device, version, option) for option in options.split())


class Impossible(Requirement, frozen=True):
    """No device meets it."""

    subject: str

    @property
    def cause(self) -> str:
        return self.subject

    def holds(self, device: Device, version: Version) -> bool:
        return False


class AnyOf(Requirement, frozen=True):
    """One of several features, extensions, properties or versions."""

    options: str

    @property
    def suggestion(self) -> str:
        """The first option, but a version only if nothing else will do."""
        return min(self.options.split(), key=lambda option: option in names.VERSIONS)

    @property
    def cause(self) -> str:
        return short_name(self.suggestion)

    def holds(self, device: Device, version: Version) -> bool:
        return _has_any(device, version, self.options)


class Within(Requirement, frozen=True):
    """An amount that is no further from zero than a limit."""

    key: str
    amount: int | float
    axis: int | None = None
    #: The property that says how much of this limit the driver keeps for itself.
    reserved: str = ""

    @property
    def cause(self) -> str:
        return names.bare(self.key) + ("" if self.axis is None else f"[{self.axis}]")

    @property
    def amount_needed(self) -> int | float:
        return self.amount

    def needed_on(self, device: Device) -> float:
        reserved: int | None = limit_of(device, self.reserved) if self.reserved else None
        return self.amount + (reserved or 0)

    def holds(self, device: Device, version: Version) -> bool:
        available = self._available(device)
        if available is None:
            return True
        needed = self.needed_on(device)
        return available <= needed if needed < 0 else needed <= available

    def shortfall(self, device: Device) -> str:
        needed = self.needed_on(device)
        source = "" if self.key in device.limits else ", the least that Vulkan guarantees"
        extra = f", and would need {needed}" if needed != self.amount else ""
        return f"the profile {device.name} has {self._available(device)}{source}{extra}"

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        if self.axis is None:
            return {self.key: self.needed_on(device)}
        wanted = list(limit_of(device, self.key))
        wanted[self.axis] = self.needed_on(device)
        return {self.key: tuple(wanted)}

    def _available(self, device: Device) -> float | None:
        limit = limit_of(device, self.key)
        available: float | None = limit if limit is None or self.axis is None else limit[self.axis]
        return available


class PropertyTest(Requirement, frozen=True):
    """A property must pass a test. The module does not determine one value for it."""

    key: str
    accepts: Callable[[Any], bool]

    @property
    def cause(self) -> str:
        return names.bare(self.key)

    def holds(self, device: Device, version: Version) -> bool:
        value = limit_of(device, self.key)
        return value is None or self.accepts(value)

    def shortfall(self, device: Device) -> str:
        value = limit_of(device, self.key)
        if isinstance(value, tuple):
            return f"the profile {device.name} lists no such entry under {self.key}"
        return f"the profile {device.name} has {self.key} = {value}"
