"""The limit on what a hit object can refer to."""

from typing import Final

from spvguard.analysis.constants import constant_value
from spvguard.analysis.reachability import can_run
from spvguard.rules.device.demands import Within
from spvguard.rules.device.needs import LIMITS, Needs
from spvguard.spirv.enums import Op

RECORD_INDEX: Final = LIMITS.rule(
    "hit-object-record-index",
    "The shader binding table index given to a hit object is within the device's limit.",
    vuid="11888",
    fix="Use a smaller index, or raise the limit in the profile if the device allows it.",
)


def collect(needs: Needs) -> None:
    for inst in needs.module.all(Op.HitObjectSetShaderBindingTableRecordIndexEXT):
        index = constant_value(needs.module, inst.operands[1])
        if isinstance(index, int) and can_run(needs.module, inst):
            index &= 0xFFFFFFFF
            what = f"the hit object is given the record index {index}"
            needs.within(
                RECORD_INDEX, inst, what, Within("maxShaderBindingTableRecordIndex", index)
            )
