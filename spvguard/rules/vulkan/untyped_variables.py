"""Vulkan needs the data type of every untyped variable, except for the descriptor heaps."""

from typing import Final

from spvguard.analysis.interface.heaps import heap_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.wording import storage_name
from spvguard.rules.vulkan.heap_access import HEAP_ACCESS
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction

DATA_TYPE: Final = HEAP_ACCESS.rule(
    "heap-data-type",
    "In Vulkan, an untyped variable outside UniformConstant storage has a Data Type operand.",
    vuid="11167",
)
CONSTANT_DATA_TYPE: Final = DATA_TYPE.tagged(
    "11347", "An untyped UniformConstant variable has a Data Type operand, unless it is a heap."
)


@checks(Op.UntypedVariableKHR)
def data_type(cx: Context, variable: Instruction) -> None:
    if variable.refs:
        return
    storage = variable.literal(0)
    if storage != StorageClass.UniformConstant:
        message = f"the untyped {storage_name(storage)} variable {variable} has no Data Type"
        cx.report(DATA_TYPE, variable, message)
    elif heap_of(variable) is None:
        message = f"the untyped variable {variable} has no Data Type, and is not a descriptor heap"
        cx.report(CONSTANT_DATA_TYPE, variable, message)
