"""The limit on what a hit object can refer to."""

from typing import Final

from spvguard.analysis.constants import constant_value
from spvguard.analysis.reachability import can_run
from spvguard.device.limits import limit_of
from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import VULKAN_SPEC, Topic
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_LIMITS: Final = Topic(
    "hit object limits",
    why="A hit object keeps its record's index in as many bits as the device chooses.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
)

RECORD_INDEX: Final = _LIMITS.rule(
    "hit-object-record-index",
    "The shader binding table index given to a hit object is within the device's limit.",
    vuid="11888",
    fix="Use a smaller index, or raise the limit in the profile if the device allows it.",
)

_LIMIT: Final = "maxShaderBindingTableRecordIndex"


@checks(Op.HitObjectSetShaderBindingTableRecordIndexEXT)
def record_index(cx: Context, inst: Instruction) -> None:
    index = constant_value(cx.module, inst.operands[1])
    limit = cx.device and limit_of(cx.device, _LIMIT)
    if limit is None or not isinstance(index, int):
        return
    index &= 0xFFFFFFFF
    if index > limit and can_run(cx.module, inst):
        message = f"the hit object is given the record index {index}, but {_LIMIT} is {limit}"
        cx.report(RECORD_INDEX, inst, message)
