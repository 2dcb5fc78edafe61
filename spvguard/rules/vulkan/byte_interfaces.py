"""Stages pass no 8-bit numbers to each other."""

from typing import Final

from spvguard.analysis.pointers import data_type
from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import VULKAN_SPEC, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Type

_BYTES: Final = Topic(
    "8-bit interfaces",
    why="No feature of any device lets inputs and outputs be narrower than 16 bits.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="Pass the value as a 32-bit number, and convert it inside the shader.",
)

IN_INTERFACE: Final = _BYTES.rule(
    "small-type-interface", "An input or output holds no 8-bit integer or float.", "10980"
)


@checks(Op.TypeInt, Op.TypeFloat)
def bytes_in_interfaces(cx: Context, scalar: Type) -> None:
    if scalar.width != 8:
        return
    for variable in cx.module.all(*opcodes.VARIABLES):
        is_passed = variable.operands[0] in (StorageClass.Input, StorageClass.Output)
        held = data_type(variable)
        # A tensor is a handle, and does not bring its elements along.
        if is_passed and scalar in held.held_scalars and Op.TypeTensorARM not in held.held_opcodes:
            cx.report(IN_INTERFACE, variable, f"the input or output {variable} holds {scalar}")
