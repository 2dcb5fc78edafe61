"""What modules ask of a device, and where."""

from __future__ import annotations

from typing import NamedTuple

from spvguard.rules.device.needs import Condition


class Reason(NamedTuple):
    """The attributes are the keys of the JSON output."""

    path: str
    message: str
    rule: str | None = None
    vuid: str | None = None
    instruction: int | None = None
    line: int | None = None


class Wish(NamedTuple):
    condition: Condition
    reasons: list[Reason]
