"""Tensor types, and the reads, writes and size queries of tensors."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    INT,
    Shape,
    expect_operand,
    expect_result,
    operand_shape,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.shared.named_operands import (
    expect_declared,
)
from spvguard.rules.shared.operand_shapes import (
    CONSTANT_INT,
    NOT_ZERO,
    SCALAR_TYPE,
)
from spvguard.spirv import grammar
from spvguard.spirv.enums import Op, TensorOperands
from spvguard.spirv.instruction import Instruction, Type

_TENSORS: Final = Topic(
    "tensors",
    why="The driver computes the address of an element from the tensor's type alone.",
    link=extension_link("SPV_ARM_tensors"),
)

TYPE: Final = _TENSORS.rule(
    "tensor-type",
    "A tensor holds scalars. Its rank is a constant above 0, and its shape a constant array with "
    "a size above 0 for each dimension.",
)
ACCESS: Final = _TENSORS.rule(
    "tensor-access",
    "A read or write takes a tensor that has a rank, and one integer coordinate for each "
    "dimension. It transfers one element or an array of elements.",
)
OPERANDS: Final = _TENSORS.rule(
    "tensor-operands",
    "Only a read has MakeElementVisibleARM or OutOfBoundsValueARM, whose value has the element "
    "type. Only a write has MakeElementAvailableARM. Making an element visible or available needs "
    "NonPrivateElementARM.",
)
QUERY: Final = _TENSORS.rule(
    "tensor-query",
    "A size query returns an integer, and its dimension is a constant below the tensor's rank.",
    fix="Count dimensions from 0.",
)


def _rank(tensor: Type) -> int | None:
    return tensor.ref(1).int_value


def _has_rank_elements(array: Type, tensor: Type) -> bool:
    """Whether this is an array with an integer for each dimension."""
    is_of_integers = array.opcode == Op.TypeArray and array.element.is_int
    return is_of_integers and (not array.count or _rank(tensor) in (None, array.count))


def _holds_elements(type: Type, inst: Instruction) -> bool:
    element = type.element if type.opcode == Op.TypeArray else type
    return element is inst.ref(0).type.element


_TYPE_SHAPES: Final = {
    "Element Type": SCALAR_TYPE,
    "Rank": CONSTANT_INT & NOT_ZERO,
    "Shape": operand_shape("a constant", lambda x, _: x.is_constant),
}
_RANKED: Final = Shape(
    "a tensor with a rank", lambda t, _: t.opcode == Op.TypeTensorARM and len(t.operands) > 1
)
_COORDINATES: Final = Shape(
    "an array with an integer for each dimension of {0}",
    lambda t, i: _has_rank_elements(t, i.ref(0).type),
)
_ELEMENTS: Final = Shape("the element type of {0}, or an array of that", _holds_elements)
_FORBIDDEN: Final = {
    Op.TensorReadARM: TensorOperands.MakeElementAvailableARM,
    Op.TensorWriteARM: TensorOperands.MakeElementVisibleARM | TensorOperands.OutOfBoundsValueARM,
}
_ORDERING: Final = TensorOperands.MakeElementAvailableARM | TensorOperands.MakeElementVisibleARM


@checks(Op.TypeTensorARM)
def tensor_type(cx: Context, type: Type) -> None:
    if not expect_declared(cx, TYPE, type, _TYPE_SHAPES) or len(type.operands) < 3:
        return
    _, _, shape = type.ids(3)
    if not _has_rank_elements(shape.type, type):
        message = f"the shape {shape} is {shape.type}, but must have an integer for each dimension"
        cx.reject(TYPE, type, message, related=defined_here(shape))
    elif any(size.value == 0 for size in shape.refs):
        message = f"the shape {shape} has a dimension of size 0"
        cx.reject(TYPE, type, message, related=defined_here(shape))


@checks(Op.TensorReadARM, Op.TensorWriteARM)
def access(cx: Context, inst: Instruction) -> None:
    if not expect_operand(cx, ACCESS, inst, 0, _RANKED):
        return
    expect_operand(cx, ACCESS, inst, 1, _COORDINATES)
    if inst.opcode == Op.TensorReadARM:
        expect_result(cx, ACCESS, inst, _ELEMENTS)
    else:
        expect_operand(cx, ACCESS, inst, 2, _ELEMENTS)
    position = len(inst.spec.operands) - 1
    if position < len(inst.operands):
        _tensor_operands(cx, inst, position)


def _tensor_operands(cx: Context, inst: Instruction, position: int) -> None:
    mask, element = inst.literal(position), inst.ref(0).type.element
    if forbidden := mask & _FORBIDDEN[inst.opcode]:
        name = grammar.name_of("TensorOperands", forbidden)
        cx.report(OPERANDS, inst, f"{inst.opname} cannot have {name}")
    elif mask & _ORDERING and not mask & TensorOperands.NonPrivateElementARM:
        name = grammar.name_of("TensorOperands", mask & _ORDERING)
        cx.report(OPERANDS, inst, f"{inst.opname} has {name} without NonPrivateElementARM")
    elif mask & TensorOperands.OutOfBoundsValueARM:
        value = inst.ref(position + 1)
        if value.type is not element:
            message = f"the out-of-bounds value {value} is {value.type}, but must be {element}"
            cx.report(OPERANDS, inst, message, related=defined_here(value))


@checks(Op.TensorQuerySizeARM)
def query_size(cx: Context, inst: Instruction) -> None:
    expect_result(cx, QUERY, inst, INT)
    has_tensor = expect_operand(cx, QUERY, inst, 0, _RANKED)
    if has_tensor and expect_operand(cx, QUERY, inst, 1, CONSTANT_INT):
        tensor, index = inst.ids(2)
        rank, dimension = _rank(tensor.type), index.int_value
        if rank is not None and dimension is not None and not 0 <= dimension < rank:
            cx.report(QUERY, inst, f"a tensor of rank {rank} has no dimension {dimension}")
