"""Tensor layouts and tensor views, which tell a matrix load or store where the elements are."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    BOOL,
    INT32,
    RESULT,
    Shape,
    expect_operand,
    expect_result,
    of_opcode,
    operand_shape,
)
from spvguard.rules.shared.named_operands import (
    expect_declared,
)
from spvguard.rules.shared.operand_shapes import (
    is_int32,
)
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type

_ADDRESSING: Final = Topic(
    "tensor addressing",
    why="A layout or view with a missing dimension makes loads and stores use wrong addresses.",
    link=extension_link("SPV_NV_tensor_addressing"),
)

TYPE: Final = _ADDRESSING.rule(
    "tensor-addressing-type",
    "A tensor layout or view has 1 to 5 dimensions. A layout has a known clamp mode, and a view "
    "has a permutation that lists each of its dimensions once.",
    fix="Correct the parameters of tensorLayoutNV or tensorViewNV.",
)
OPERAND: Final = _ADDRESSING.rule(
    "tensor-addressing-operand",
    "An instruction that modifies a tensor layout or view returns the same type, and takes 32-bit "
    "integers. Dimensions, strides and block sizes take one per dimension, and a slice two.",
)

_MOST_DIMENSIONS: Final = 5
_CLAMP_MODES: Final = grammar.kind("TensorClampMode").enumerants.rows
_TYPE_SHAPES: Final = {
    "Dim": operand_shape(
        f"a 32-bit integer from 1 to {_MOST_DIMENSIONS}",
        lambda x, _: (
            is_int32(x.type) and (x.int_value is None or 1 <= x.int_value <= _MOST_DIMENSIONS)
        ),
    ),
    "ClampMode": operand_shape(
        "a 32-bit integer that is a TensorClampMode",
        lambda x, _: is_int32(x.type) and (x.int_value is None or x.int_value in _CLAMP_MODES),
    ),
    "HasDimensions": BOOL,
    "p": INT32,
}

_LAYOUT: Final = of_opcode(Op.TypeTensorLayoutNV, "a tensor layout")
_VIEW: Final = of_opcode(Op.TypeTensorViewNV, "a tensor view")
#: The result type, and how many operands each dimension takes; 0 where their number is fixed.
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
    expect_declared(cx, TYPE, type, _TYPE_SHAPES)


@checks(Op.TypeTensorViewNV)
def view_type(cx: Context, type: Type) -> None:
    if not expect_declared(cx, TYPE, type, _TYPE_SHAPES):
        return
    dimensions, _, *order = [operand.int_value for operand in type.refs]
    known = [dimension for dimension in order if dimension is not None]
    if dimensions is not None and dimensions != len(order):
        message = f"the view has {dimensions} dimension(s), but its permutation lists {len(order)}"
        cx.reject(TYPE, type, message)
    elif len(set(known)) < len(known) or not all(
        0 <= dimension < len(order) for dimension in known
    ):
        message = (
            f"the view's permutation is {known}, but must list 0 to {len(order) - 1} once each"
        )
        cx.reject(TYPE, type, message)


@checks(*_INSTRUCTIONS)
def create_or_modify(cx: Context, inst: Instruction) -> None:
    result, per_dimension = _INSTRUCTIONS[inst.opcode]
    if not expect_result(cx, OPERAND, inst, result) or not inst.operands:
        return
    if not expect_operand(cx, OPERAND, inst, 0, RESULT):
        return
    given = len(inst.operands) - 1
    expected = per_dimension * (inst.type.ref(0).int_value or 0)
    if expected and given != expected:
        cx.report(OPERAND, inst, f"{inst.opname} is given {given} integer(s), but needs {expected}")
    for position in range(1, given + 1):
        if not expect_operand(cx, OPERAND, inst, position, INT32):
            break
