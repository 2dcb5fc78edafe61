"""The cause of each unmet need, and its help.

One missing feature can break the rules of a capability, of a SPIR-V extension and of the
instructions that use them. They all get that feature as their cause.
"""

from collections.abc import Sequence

from spvguard.device import remedies
from spvguard.device.enablers import is_property, short_name
from spvguard.device.tables.features import FEATURES
from spvguard.engine.context import DeviceHelp
from spvguard.model.device import Device
from spvguard.rules.device.alternatives import ALTERNATIVES
from spvguard.rules.device.needs import Need
from spvguard.rules.device.requirements import AnyOf
from spvguard.spirv.grammar import Version


def explain(
    device: Device, version: Version, unmet: Sequence[Need]
) -> list[tuple[Need, str, DeviceHelp]]:
    """Each need at its place in the code, with its cause and its help."""
    choices = [need.requirement for need in unmet if isinstance(need.requirement, AnyOf)]
    options = _fewest_options(device, version, choices)
    located = [need.located() for need in unmet]
    causes = [
        short_name(options[requirement]) if isinstance(requirement, AnyOf) else requirement.cause
        for requirement in [need.requirement for need in unmet]
    ]
    with_causes = list(zip(located, causes, strict=True))
    specific = {cause: need.instead for need, cause in with_causes if need.instead}
    explained = []
    for need, cause in with_causes:
        requirement = need.requirement
        instead = specific.get(cause) or ALTERNATIVES.get(cause, "")
        is_side_effect = False
        if isinstance(requirement, AnyOf):
            is_side_effect = options[requirement] not in requirement.options.split()
            better = _with_sibling_flags(device, options[requirement], list(options.values()))
            assume = remedies.assuming(options[requirement])
        else:
            better, assume = remedies.with_limits(device, requirement.limits_wanted(device)), None
        improve = remedies.improving(device, better)
        help = DeviceHelp(
            instead,
            requirement.shortfall(device),
            remedies.advice(assume),
            remedies.advice(improve),
            is_side_effect,
            [change for change in (assume, improve) if change],
        )
        explained.append((need, cause, help))
    return explained


def _fewest_options(device: Device, version: Version, unmet: list[AnyOf]) -> dict[AnyOf, str]:
    """The option to suggest for each requirement, preferring those that are already suggested."""

    def urgency(requirement: AnyOf) -> tuple[bool, int]:
        # A feature brings its extension, and a requirement with no choice may settle the others.
        is_feature = requirement.suggestion in FEATURES or is_property(requirement.suggestion)
        return not is_feature, len(requirement.options.split())

    improved: dict[str, Device] = {}
    chosen = {}
    for requirement in sorted(unmet, key=urgency):
        mending = (name for name, better in improved.items() if requirement.holds(better, version))
        option = chosen[requirement] = next(mending, requirement.suggestion)
        if option not in improved:
            improved[option] = remedies.with_option(device, option)
    return chosen


def _with_sibling_flags(device: Device, option: str, missing: list[str]) -> Device:
    """A profile states a list of flags as a whole, so the advice has all that are missing."""
    key = option.partition("=")[0]
    for other in missing:
        if other.partition("=")[0] == key:
            device = remedies.with_option(device, other)
    return device
