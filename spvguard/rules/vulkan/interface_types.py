"""The types that the inputs and outputs of a stage can hold."""

from typing import Final

from spvguard.analysis.interfaces import has_decoration
from spvguard.analysis.nesting import holders
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_entry_point
from spvguard.engine.wording import defined_here
from spvguard.rules.vulkan.locations import LINKED
from spvguard.rules.vulkan.stage_interfaces import INTERFACES
from spvguard.spirv import opcodes
from spvguard.spirv.enums import (
    Capability,
    Decoration,
    FPEncoding,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import EntryPoint
from spvguard.spirv.storage_classes import INPUT_OUTPUT

TYPE: Final = INTERFACES.rule(
    "interface-type",
    "An input or output holds numbers: alone or in vectors, matrices, arrays and structs.",
    fix="Pass the value as ordinary integers or floats, and convert it in each stage.",
)
POINTER: Final = TYPE.tagged("09557", "An input or output holds no PhysicalStorageBuffer pointer.")
BFLOAT: Final = TYPE.tagged("10370", "An input or output holds no bfloat16.")
FLOAT8: Final = TYPE.tagged("10823", "An input or output holds no float of 8 bits or fewer.")
BYTES: Final = INTERFACES.rule(
    "small-type-interface",
    "An input or output holds no 8-bit integer or float.",
    "10980",
    fix="Pass the value as a 32-bit number, and convert it inside the shader.",
)
#: Includes bool, which the rules on variables already report.
_ORDINARY: Final = opcodes.named(
    "TypeBool TypeInt TypeFloat TypeVector TypeVectorIdEXT TypeMatrix TypeArray TypeRuntimeArray "
    "TypeStruct"
)


@checks_entry_point
def held_types(cx: Context, entry: EntryPoint) -> None:
    has_encodings = any(len(each.operands) > 1 for each in cx.module.all(Op.TypeFloat))
    for variable in dict.fromkeys(entry.interface):
        is_input_or_output = variable.type.storage in INPUT_OUTPUT and not variable.broken
        if is_input_or_output and (
            has_encodings or not data_type(variable).held_opcodes <= _ORDINARY
        ):
            _check_type(cx, entry, variable)


def _is_unusual(type: Type) -> bool:
    return type.opcode not in _ORDINARY or (type.is_float and len(type.operands) > 1)


def _check_type(cx: Context, entry: EntryPoint, variable: Instruction) -> None:
    part = cx.module.fact_for(holders, _is_unusual).get(data_type(variable))
    if part is None:
        return
    if part.is_float:
        rule = BFLOAT if part.literal(1) == FPEncoding.BFloat16KHR else FLOAT8
    elif part.storage == StorageClass.PhysicalStorageBuffer:
        rule = POINTER
    elif entry.model in LINKED and not has_decoration(variable, Decoration.BuiltIn):
        if part.opcode in opcodes.HANDLES and cx.module.has(Capability.BindlessTextureNV):
            return
        rule = TYPE
    else:
        return
    message = f"{variable} holds {part}, which cannot pass between stages"
    cx.report(rule, variable, message, related=defined_here(part))


@checks(Op.TypeInt, Op.TypeFloat)
def bytes_in_interfaces(cx: Context, scalar: Type) -> None:
    if scalar.width != 8:
        return
    for variable in cx.module.all(*opcodes.VARIABLES):
        is_passed = variable.literal(0) in INPUT_OUTPUT
        held = data_type(variable)
        # A tensor is only a handle, so its element type does not count.
        if is_passed and scalar in held.held_scalars and Op.TypeTensorARM not in held.held_opcodes:
            cx.report(BYTES, variable, f"the input or output {variable} holds {scalar}")
