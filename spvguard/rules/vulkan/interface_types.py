"""The types that the inputs and outputs of a stage can hold."""

from typing import Final

from spvguard.analysis.interface.interfaces import has_decoration
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.nesting import holders
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_entry_point
from spvguard.engine.rule import Rule
from spvguard.engine.signatures import float_encoding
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
from spvguard.spirv.instruction import Instruction, Type, type_mask
from spvguard.spirv.module import EntryPoint
from spvguard.spirv.storage_classes import INPUT_OUTPUT

TYPE: Final = INTERFACES.rule(
    "interface-type",
    "An input or output holds numbers: alone or in vectors, matrices, arrays and structs.",
    fix="Pass the value as ordinary integers or floats, and convert it in each stage.",
)
POINTER: Final = TYPE.tagged("09557", "An input or output holds no PhysicalStorageBuffer pointer.")
BFLOAT: Final = TYPE.tagged("10370", "An input or output holds no bfloat16.")
FLOAT8: Final = TYPE.tagged("10823", "An input or output holds no E4M3 or E5M2 float.")
BYTES: Final = INTERFACES.rule(
    "small-type-interface",
    "An input or output holds no 8-bit integer or float.",
    "10980",
    fix="Pass the value as a 32-bit number, and convert it inside the shader.",
)
_ENCODING_RULES: Final[dict[int | None, Rule]] = {
    FPEncoding.BFloat16KHR: BFLOAT,
    FPEncoding.Float8E4M3EXT: FLOAT8,
    FPEncoding.Float8E5M2EXT: FLOAT8,
}
#: Includes bool, which the rules on variables already report.
_ORDINARY: Final = opcodes.named(
    "TypeBool TypeInt TypeFloat TypeVector TypeVectorIdEXT TypeMatrix TypeArray TypeRuntimeArray "
    "TypeStruct"
)
_UNUSUAL: Final = ~type_mask(_ORDINARY)


@checks_entry_point
def held_types(cx: Context, entry: EntryPoint) -> None:
    for variable in entry.variables:
        is_unusual = data_type(variable).held_mask & _UNUSUAL
        if is_unusual and variable.type.storage in INPUT_OUTPUT and variable not in cx.broken:
            _check_type(cx, entry, variable)


def _is_unusual(type: Type) -> bool:
    return type.opcode not in _ORDINARY


def _check_type(cx: Context, entry: EntryPoint, variable: Instruction) -> None:
    part = cx.module.fact_for(holders, _is_unusual).get(data_type(variable))
    if part is None:
        return
    if part.storage == StorageClass.PhysicalStorageBuffer:
        _report(cx, POINTER, variable, part)
    elif entry.model in LINKED and not has_decoration(variable, Decoration.BuiltIn):
        is_bindless = part.opcode in opcodes.HANDLES and cx.module.has(Capability.BindlessTextureNV)
        if not is_bindless:
            _report(cx, TYPE, variable, part)


def _report(cx: Context, rule: Rule, variable: Instruction, part: Type) -> None:
    message = f"{variable} holds {part}, which cannot be passed between stages"
    cx.report(rule, variable, message, related=defined_here(part))


@checks(Op.TypeInt, Op.TypeFloat)
def small_scalars(cx: Context, scalar: Type) -> None:
    """These rules cover every Input and Output variable, even if no entry point lists it."""
    if scalar.width > 16:
        return
    rule = _ENCODING_RULES.get(float_encoding(scalar), BYTES if scalar.width == 8 else None)
    if rule is None:
        return
    for variable in cx.module.all(*opcodes.VARIABLES):
        held = data_type(variable)
        # A tensor is only a handle, so its element type does not count.
        holds_scalar = scalar in held.held_scalars and Op.TypeTensorARM not in held.held_opcodes
        if holds_scalar and variable.literal(0) in INPUT_OUTPUT:
            _report(cx, rule, variable, scalar)
