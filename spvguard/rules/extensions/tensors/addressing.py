"""Tensor layouts and tensor views, which tell a matrix load or store where the elements lie."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import RESULT, Shape, expect_operand, expect_result, of_opcode
from spvguard.rules.shared.operand_roles import (
    ANY_INT32,
    Role,
    expect_declared,
    expect_role,
    is_int32,
)
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type

_ADDRESSING: Final = Topic(
    "tensor addressing",
    why="A layout or a view that lacks a dimension makes loads and stores miss their elements.",
    link=extension_link("SPV_NV_tensor_addressing"),
)

TYPE: Final = _ADDRESSING.rule(
    "tensor-addressing-type",
    "A tensor layout or view has 1 to 5 dimensions. A layout has a known clamp mode, and a view "
    "lists each of its dimensions once.",
    fix="Correct the parameters of tensorLayoutNV or tensorViewNV.",
)
OPERAND: Final = _ADDRESSING.rule(
    "tensor-addressing-operand",
    "Changing a tensor layout or view keeps its type, and takes 32-bit integers: as many as its "
    "dimensions call for.",
)

_MOST_DIMENSIONS: Final = 5
_CLAMP_MODES: Final = grammar.kind("TensorClampMode").enumerants.rows
_TYPE_ROLES: Final = {
    "Dim": Role(
        f"a 32-bit integer from 1 to {_MOST_DIMENSIONS}",
        lambda x: is_int32(x.type) and (x.value is None or 1 <= x.value <= _MOST_DIMENSIONS),
    ),
    "ClampMode": Role(
        "a 32-bit integer that is a TensorClampMode",
        lambda x: is_int32(x.type) and (x.value is None or x.value in _CLAMP_MODES),
    ),
    "HasDimensions": Role("a bool", lambda x: x.type.is_bool),
    "p": ANY_INT32,
}

_LAYOUT: Final = of_opcode(Op.TypeTensorLayoutNV, "a tensor layout")
_VIEW: Final = of_opcode(Op.TypeTensorViewNV, "a tensor view")
#: The result, and the values for each dimension; 0 where the grammar fixes their number.
_INSTRUCTIONS: Final[dict[int, tuple[Shape, int]]] = {
    Op.CreateTensorLayoutNV: (_LAYOUT, 0),
    Op.TensorLayoutSetDimensionNV: (_LAYOUT, 1),
    Op.TensorLayoutSetStrideNV: (_LAYOUT, 1),
    Op.TensorLayoutSetBlockSizeNV: (_LAYOUT, 1),
    Op.TensorLayoutSliceNV: (_LAYOUT, 2),
    Op.TensorLayoutSetClampValueNV: (_LAYOUT, 0),
    Op.CreateTensorViewNV: (_VIEW, 0),
    Op.TensorViewSetDimensionNV: (_VIEW, 1),
    Op.TensorViewSetStrideNV: (_VIEW, 1),
    Op.TensorViewSetClipNV: (_VIEW, 0),
}


@checks(Op.TypeTensorLayoutNV)
def layout_type(cx: Context, type: Type) -> None:
    expect_declared(cx, TYPE, type, _TYPE_ROLES)


@checks(Op.TypeTensorViewNV)
def view_type(cx: Context, type: Type) -> None:
    if not expect_declared(cx, TYPE, type, _TYPE_ROLES):
        return
    dimensions, _, *order = [each.value for each in type.operands]
    known = [each for each in order if each is not None]
    if dimensions is not None and dimensions != len(order):
        cx.reject(TYPE, type, f"the view has {dimensions} dimension(s), but lists {len(order)}")
    elif len(set(known)) < len(known) or not all(0 <= each < len(order) for each in known):
        message = f"the view lists {known}, but must list each of 0 to {len(order) - 1} once"
        cx.reject(TYPE, type, message)


@checks(*_INSTRUCTIONS)
def create_or_change(cx: Context, inst: Instruction) -> None:
    result, per_dimension = _INSTRUCTIONS[inst.opcode]
    if not expect_result(cx, OPERAND, inst, result) or not inst.operands:
        return
    if not expect_operand(cx, OPERAND, inst, 0, RESULT):
        return
    given = len(inst.operands) - 1
    expected = per_dimension * (inst.type.operands[0].value or 0)
    if expected and given != expected:
        cx.report(OPERAND, inst, f"{inst.opname} has {given} value(s), but must have {expected}")
    for position in range(1, given + 1):
        if not expect_role(cx, OPERAND, inst, position, ANY_INT32):
            break
