"""The kinds of thing that a module can ask of a device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spvguard.device import names
from spvguard.device.enablers import has_option
from spvguard.device.limits import limit_of
from spvguard.model.device import Device
from spvguard.spirv.grammar import Version


class Demand:
    """Never met."""

    #: How much of a limit it takes.
    amount: float = 0

    def is_met(self, device: Device, version: Version) -> bool:
        """`version` is that of the target, which may be below the device's own."""
        return False

    def help(self, device: Device) -> str:
        """For a device that does not meet it: what that has, and what would mend it."""
        return ""

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        """The values with which this device would meet it."""
        return {}


class AnyOf(Demand):
    def __init__(self, options: list[str]) -> None:
        #: See `device.enablers`.
        self.options = options
        #: The one to suggest; empty if only a newer version will do.
        self.remedy = next((each for each in options if each not in names.VERSIONS), "")

    def is_met(self, device: Device, version: Version) -> bool:
        return any(has_option(device, version, option) for option in self.options)

    def help(self, device: Device) -> str:
        if not self.remedy:
            return (
                f"if the device supports it, raise api-version and target-env to {self.options[0]}"
            )
        from spvguard.device import remedies

        return remedies.advice(device, remedies.with_option(device, self.remedy))


class Within(Demand):
    """An amount that is no further from zero than a limit."""

    def __init__(
        self, key: str, amount: float, axis: int | None = None, reserved: str = ""
    ) -> None:
        self.key = key
        self.amount = amount
        self.axis = axis
        #: The limit that says how much of this one the driver keeps for itself.
        self.reserved = reserved

    def needed(self, device: Device) -> float:
        return self.amount + ((self.reserved and limit_of(device, self.reserved)) or 0)

    def is_met(self, device: Device, version: Version) -> bool:
        has = self._available(device)
        if has is None:
            return True
        needed = self.needed(device)
        return has <= needed if needed < 0 else needed <= has

    def help(self, device: Device) -> str:
        from spvguard.device import remedies

        needed = self.needed(device)
        source = "" if self.key in device.limits else ", as Vulkan guarantees"
        extra = f", and needs {needed}" if needed != self.amount else ""
        advice = remedies.advice(device, remedies.with_limits(device, self.limits_wanted(device)))
        return f"the profile {device.name} has {self._available(device)}{source}{extra}; {advice}"

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        if self.axis is None:
            return {self.key: self.needed(device)}
        wanted = list(limit_of(device, self.key))
        wanted[self.axis] = self.needed(device)
        return {self.key: tuple(wanted)}

    def _available(self, device: Device) -> float | None:
        limit = limit_of(device, self.key)
        available: float | None = limit if limit is None or self.axis is None else limit[self.axis]
        return available


class Accepted(Demand):
    """A property that passes a test. No one value follows from the module."""

    def __init__(self, key: str, accepts: Callable[[Any], bool]) -> None:
        self.key = key
        self.accepts = accepts

    def is_met(self, device: Device, version: Version) -> bool:
        value = limit_of(device, self.key)
        return value is None or self.accepts(value)

    def help(self, device: Device) -> str:
        value = limit_of(device, self.key)
        if isinstance(value, tuple):
            return f"the profile {device.name} lists no such entry under {self.key}"
        return f"the profile {device.name} has {self.key} = {value}"
