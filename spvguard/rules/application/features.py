"""The help that application and pipeline rules give when a device lacks a feature or property."""

from spvguard.device import remedies
from spvguard.engine.context import DeviceHelp, clauses_of
from spvguard.engine.rule import Rule
from spvguard.model.device import Device


def how_to_get(device: Device | None, option: str, instead: Rule | None = None) -> DeviceHelp:
    """See `device.enablers` for options. The fix of the rule `instead` is offered first."""
    first = instead.fix[0].lower() + instead.fix[1:-1] if instead else ""
    if device is None:
        profile = f"if the application enables {option}, declare a profile that has it"
        return DeviceHelp(first, "", "", profile)
    profile = remedies.advice(device, remedies.with_option(device, option))
    return DeviceHelp(first, "", remedies.assume_option_advice(option), profile)


def fix_or_feature(device: Device | None, option: str, rule: Rule) -> str:
    """`how_to_get` as plain text, for a finding that the option excuses but does not cause.

    With a DeviceHelp, reports would take the finding's cause for a feature.
    """
    return "; ".join(filter(None, clauses_of(how_to_get(device, option, rule))))
