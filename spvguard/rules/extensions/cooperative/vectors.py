"""Loads, stores, products and accumulations of cooperative vectors."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INT,
    INT32,
    NUMBERS,
    Shape,
    bits,
    expect_operand,
    expect_result,
    of_opcode,
)
from spvguard.rules.core.memory.operands import check_memory_operands
from spvguard.rules.extensions.cooperative import STORAGE_CLASSES, VECTORS
from spvguard.rules.shared.named_operands import (
    expect_named,
    value_named,
)
from spvguard.rules.shared.operand_shapes import (
    CONSTANT_BOOL,
    CONSTANT_INT32,
)
from spvguard.spirv.enums import ComponentType, Op
from spvguard.spirv.instruction import Instruction, Type

RESULT_TYPE: Final = VECTORS.rule(
    "cooperative-vector-result",
    "A load returns a cooperative vector. A product returns a cooperative vector of 32-bit "
    "integers, or of 16 or 32-bit floats.",
)
OPERAND_TYPE: Final = VECTORS.rule(
    "cooperative-vector-operand",
    "These instructions take cooperative vectors, pointers to arrays of numbers in buffers or "
    "workgroup memory, integer offsets, and constants that describe the matrix.",
)
SHAPE: Final = VECTORS.rule(
    "cooperative-vector-shape",
    "A product with an MxK matrix returns M components. Its input has K, unless it is packed.",
    fix="Correct M and K, or the lengths of the vectors.",
)

_PACKED: Final = (ComponentType.SignedInt8PackedNV, ComponentType.UnsignedInt8PackedNV)


def _points_to_numbers(pointer: Type, inst: Instruction) -> bool:
    array = pointer.pointee
    is_accessible = pointer.storage in STORAGE_CLASSES
    return is_accessible and array.is_array and NUMBERS.accepts(array.element, inst)


def _is_product(type: Type, inst: Instruction) -> bool:
    widths = (16, 32) if type.component.is_float else (32,)
    return type.opcode == Op.TypeVectorIdEXT and type.width in widths


_VECTOR: Final = of_opcode(Op.TypeVectorIdEXT, "a cooperative vector")
_PRODUCT: Final = Shape(
    "a cooperative vector of 32-bit integers or of 16 or 32-bit floats", _is_product
)
_LIKE_A: Final = Shape(
    "a vector with the component type of {2}",
    lambda t, i: t.component is i.ref(2).type.component,
)
_SHAPES: Final = {
    **dict.fromkeys(
        ["Pointer", "Matrix", "Bias"],
        Shape(
            "a pointer to an array of numbers in a buffer or workgroup memory", _points_to_numbers
        ),
    ),
    **dict.fromkeys(["Offset", "MatrixOffset", "BiasOffset"], INT & bits(32, 64)),
    **dict.fromkeys(["Object", "A", "B", "V"], _VECTOR),
    **dict.fromkeys(
        ["InputInterpretation", "MatrixInterpretation", "BiasInterpretation"], CONSTANT_INT32
    ),
    **dict.fromkeys(["M", "K", "MemoryLayout"], CONSTANT_INT32),
    "Transpose": CONSTANT_BOOL,
}
_OUTER_PRODUCT_SHAPES: Final = _SHAPES | {"MatrixStride": INT32}


@checks(Op.CooperativeVectorLoadNV)
def load(cx: Context, inst: Instruction) -> None:
    has_vector = expect_result(cx, RESULT_TYPE, inst, _VECTOR)
    if has_vector and expect_named(cx, OPERAND_TYPE, inst, _SHAPES) and len(inst.operands) > 2:
        check_memory_operands(cx, inst, 2, reads=inst.ref(0))


@checks(Op.CooperativeVectorStoreNV)
def store(cx: Context, inst: Instruction) -> None:
    if expect_named(cx, OPERAND_TYPE, inst, _SHAPES) and len(inst.operands) > 3:
        check_memory_operands(cx, inst, 3, writes=inst.ref(0))


@checks(Op.CooperativeVectorReduceSumAccumulateNV)
def accumulate_sum(cx: Context, inst: Instruction) -> None:
    expect_named(cx, OPERAND_TYPE, inst, _SHAPES)


@checks(Op.CooperativeVectorOuterProductAccumulateNV)
def accumulate_outer_product(cx: Context, inst: Instruction) -> None:
    if expect_named(cx, OPERAND_TYPE, inst, _OUTER_PRODUCT_SHAPES):
        expect_operand(cx, OPERAND_TYPE, inst, 3, _LIKE_A)


@checks(Op.CooperativeVectorMatrixMulNV, Op.CooperativeVectorMatrixMulAddNV)
def product(cx: Context, inst: Instruction) -> None:
    has_vector = expect_result(cx, RESULT_TYPE, inst, _PRODUCT)
    if not (has_vector and expect_named(cx, OPERAND_TYPE, inst, _SHAPES)):
        return
    _check_length(cx, inst, "the result", inst.type, "M")
    vector = inst.ref(0).type
    interpretation = value_named(inst, "InputInterpretation")
    if interpretation is not None and interpretation not in _PACKED:
        _check_length(cx, inst, "the input", vector, "K")


def _check_length(cx: Context, inst: Instruction, what: str, vector: Type, name: str) -> None:
    expected = value_named(inst, name)
    if vector.is_vector and vector.count and expected is not None and vector.count != expected:
        cx.report(SHAPE, inst, f"{what} has {vector.count} components, but {name} is {expected}")
