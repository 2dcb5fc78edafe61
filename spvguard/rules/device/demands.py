"""The kinds of thing that a module can ask of a device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spvguard.device import names
from spvguard.device.enablers import config_line, has_option, is_property
from spvguard.device.limits import limit_of
from spvguard.device.model import Device
from spvguard.spirv.grammar import Version


class Demand:
    """Never met. `version` is that of the target, which may be below the device's own."""

    #: How much of a limit it takes.
    amount: float = 0

    def shortfall(self, device: Device, version: Version) -> str | None:
        """None if the device meets this; else what it has, and what would mend it."""
        return ""

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        """The values with which this device would meet it."""
        return {}


class AnyOf(Demand):
    def __init__(self, options: list[str]) -> None:
        #: See `device.enablers`.
        self.options = options

    def shortfall(self, device: Device, version: Version) -> str | None:
        for option in self.options:
            if has_option(device, version, option):
                return None
        option = next((each for each in self.options if each not in names.VERSIONS), "")
        if not option:
            return f"{device.name} is used with Vulkan {version[0]}.{version[1]}"
        has = "lacks it" if is_property(option) else "does not enable it"
        line = config_line(device, version, option)
        return f"{device.name} {has}; if the device supports it, add {line}"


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

    def shortfall(self, device: Device, version: Version) -> str | None:
        limit = limit_of(device, self.key)
        if limit is None:
            return None
        has, needed = limit if self.axis is None else limit[self.axis], self.needed(device)
        if has <= needed if needed < 0 else needed <= has:
            return None
        extra = f" and needs {needed}" if needed != self.amount else ""
        return _limit_help(device, self.key, f"{has}{extra}", self.limits_wanted(device))

    def limits_wanted(self, device: Device) -> dict[str, Any]:
        if self.axis is None:
            return {self.key: self.needed(device)}
        wanted = list(limit_of(device, self.key))
        wanted[self.axis] = self.needed(device)
        return {self.key: tuple(wanted)}


class Accepted(Demand):
    """A property that passes a test. No one value follows from the module."""

    def __init__(self, key: str, accepts: Callable[[Any], bool]) -> None:
        self.key = key
        self.accepts = accepts

    def shortfall(self, device: Device, version: Version) -> str | None:
        value = limit_of(device, self.key)
        if value is None or self.accepts(value):
            return None
        if isinstance(value, tuple):
            return f"{device.name} lists no such entry under {self.key}"
        return f"{device.name} has {self.key} = {value}"


def _limit_help(device: Device, key: str, has: str, wanted: dict[str, Any]) -> str:
    from spvguard.device.values import written

    line = f"limits = {written({names.bare(each): value for each, value in wanted.items()})}"
    if key in device.limits:
        return f"{device.name} has {has}; it would take {line}"

    return f"{device.name} has {has}, as Vulkan guarantees; if the device does better, add {line}"
