"""One missing feature fails a capability, an extension and the instructions that use it. The help
of each names the one change that mends them all.
"""

from collections.abc import Sequence

from spvguard.device import remedies
from spvguard.device.enablers import is_property
from spvguard.device.tables.features import FEATURES
from spvguard.model.device import Device
from spvguard.rules.device.demands import AnyOf, Demand
from spvguard.spirv.grammar import Version


def helps(device: Device, version: Version, unmet: Sequence[Demand]) -> list[str]:
    candidates = _mended(device, [each for each in unmet if isinstance(each, AnyOf)])

    def help(demand: Demand) -> str:
        for better in candidates if isinstance(demand, AnyOf) else ():
            if demand.is_met(better, version):
                return remedies.advice(device, better)
        return demand.help(device)

    return [help(each) for each in unmet]


def _mended(device: Device, unmet: list[AnyOf]) -> list[Device]:
    """The device with each feature that is missed, and with all the missed flags of a property."""
    found: dict[str, Device] = {}
    # Those with no choice go first, since they settle the others.
    for demand in sorted(unmet, key=lambda each: len(each.options)):
        if demand.remedy in FEATURES or is_property(demand.remedy):
            key = demand.remedy.partition("=")[0]
            found[key] = remedies.with_option(found.get(key, device), demand.remedy)
    return list(found.values())
