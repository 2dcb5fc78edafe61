"""The help that application and pipeline rules give when a device lacks a feature or property."""

from spvguard.device import remedies
from spvguard.engine.context import DeviceHelp, clauses_of
from spvguard.engine.rule import Rule
from spvguard.model.device import Device


def how_to_get(device: Device | None, option: str, instead: Rule | None = None) -> DeviceHelp:
    """Help for enabling `option` (see `device.enablers`), after the fix of the rule `instead`."""
    first = instead.fix[0].lower() + instead.fix[1:-1] if instead else ""
    if device is None:
        profile = f"if the application enables {option}, declare a profile that has it"
        return DeviceHelp(first, "", "", profile)
    assume = remedies.assuming(option)
    improve = remedies.improving(device, remedies.with_option(device, option))
    changes = [change for change in (assume, improve) if change]
    return DeviceHelp(first, "", remedies.advice(assume), remedies.advice(improve), changes=changes)


def fix_or_feature(device: Device | None, option: str, rule: Rule) -> str:
    """`how_to_get` as plain text, for a finding that enabling the option would merely waive.

    Given a DeviceHelp, reports would treat the finding's cause as a missing feature.
    """
    return "; ".join(filter(None, clauses_of(how_to_get(device, option, rule))))
