"""Comparisons, logic on bools, and selection."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    BOOL,
    BOOLS,
    FLOATS,
    INTS,
    RESULT,
    RESULT_COUNT,
    Shape,
    Signature,
    checks_signatures,
    same_as,
)
from spvguard.rules.shared.remedies import compile_for, declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import AddressingModel, Capability, Op
from spvguard.spirv.instruction import Instruction

_LOGICAL: Final = Topic(
    "logical",
    why="Comparisons and selections work component by component, without implicit conversions.",
    link=f"{SPIRV_SPEC}#_relational_and_logical_instructions",
)

RESULT_TYPE: Final = _LOGICAL.rule(
    "logical-result",
    "The result of a comparison or logical instruction must be a bool scalar or vector.",
)
OPERAND_TYPE: Final = _LOGICAL.rule(
    "logical-operand",
    "The operands of a comparison, logical instruction or OpSelect must match each other and the "
    "result in kind, width and component count.",
)
SELECTED_TYPE: Final = _LOGICAL.rule(
    "select-type",
    "OpSelect works on scalars and vectors, and from SPIR-V 1.4 on also on other composites. "
    "Selecting logical pointers needs variable pointers, and selecting images needs bindless "
    "textures.",
    fix="Choose with an if statement around the code that uses the value.",
)

_AS_MANY_FLOATS: Final = FLOATS & RESULT_COUNT
_AS_MANY_INTS: Final = INTS & RESULT_COUNT

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "Any All": Signature(
            BOOL, Shape("a bool vector", lambda t, _: t.is_vector and t.component.is_bool)
        ),
        "IsNan IsInf IsFinite IsNormal SignBitSet": Signature(BOOLS, _AS_MANY_FLOATS),
        "LessOrGreater Ordered Unordered FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual "
        "FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual "
        "FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual": Signature(
            BOOLS, _AS_MANY_FLOATS, same_as(0)
        ),
        "LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot": Signature(
            BOOLS, RESULT, RESULT
        ),
        "IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual ULessThan "
        "SLessThan ULessThanEqual SLessThanEqual": Signature(
            BOOLS,
            _AS_MANY_INTS,
            _AS_MANY_INTS
            & Shape("and as wide as {0}", lambda t, i: t.width == i.refs[0].type.width),
        ),
    },
)

_AGGREGATES: Final = opcodes.named("TypeArray TypeMatrix TypeStruct")
_SELECT_BY_COMPONENT: Final = Signature(None, BOOLS & RESULT_COUNT, RESULT, RESULT)
_SELECT_WHOLE: Final = Signature(None, BOOL, RESULT, RESULT)


@checks(Op.Select)
def select(cx: Context, inst: Instruction) -> None:
    type = inst.type
    if not (type.is_scalar or type.is_vector or _is_selectable(cx, inst)):
        return
    may_take_one_bool = cx.module.version >= (1, 4) and inst.refs[0].type.is_bool
    signature = _SELECT_BY_COMPONENT if type.is_vector and not may_take_one_bool else _SELECT_WHOLE
    signature.check(cx, inst, RESULT_TYPE, OPERAND_TYPE)


def _is_selectable(cx: Context, inst: Instruction) -> bool:
    module, type = cx.module, inst.type
    is_allowed, help = False, ""
    if type.is_pointer:
        is_logical = module.addressing_model == AddressingModel.Logical
        is_allowed = not is_logical or module.has(Capability.VariablePointersStorageBuffer)
        help = declare(Capability.VariablePointers, Capability.VariablePointersStorageBuffer)
    elif type.opcode in opcodes.HANDLES:
        is_allowed = module.has(Capability.BindlessTextureNV)
        help = (
            f"use the resource in each branch of an if, or {declare(Capability.BindlessTextureNV)}"
        )
    elif type.opcode in _AGGREGATES:
        is_allowed = module.version >= (1, 4)
        help = compile_for(cx.module, (1, 4))
    if not is_allowed:
        cx.report(
            SELECTED_TYPE, inst, f"OpSelect cannot choose between values of type {type}", help
        )
    return is_allowed
