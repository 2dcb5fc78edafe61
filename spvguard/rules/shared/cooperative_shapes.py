"""Compares cooperative matrix types. A specialized parameter matches any value."""

from typing import Final

from spvguard.engine.signatures import Shape
from spvguard.spirv.enums import Capability, CooperativeMatrixUse
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

# Operand positions in a cooperative matrix type. The NV type has no Use operand.
SCOPE: Final = 1
ROWS: Final = 2
COLUMNS: Final = 3
USE: Final = 4

ACCUMULATOR: Final = CooperativeMatrixUse.MatrixAccumulatorKHR


def parameter(matrix: Type, which: int) -> int | None:
    """The value of SCOPE, ROWS, COLUMNS or USE; None if it is specialized or absent."""
    operand = matrix.optional_ref(which)
    return operand.int_value if operand else None


def agree(first: Type, of_first: int, second: Type, of_second: int) -> bool:
    """Whether a parameter of one matrix can equal a parameter of another."""
    left, right = parameter(first, of_first), parameter(second, of_second)
    return left is None or right is None or left == right


def same_shape(first: Type, second: Type, *compared: int) -> bool:
    """Whether both are KHR or both NV matrices, and agree in `compared` (default: everything)."""
    return (
        first.is_cooperative_matrix
        and first.opcode == second.opcode
        and all(agree(first, n, second, n) for n in compared or (SCOPE, ROWS, COLUMNS, USE))
    )


def _is_like_result(type: Type, inst: Instruction) -> bool:
    return same_shape(type, inst.type)


COOPERATIVE_MATRIX: Final = Shape("a cooperative matrix", lambda t, _: t.is_cooperative_matrix)
LIKE_RESULT: Final = Shape(
    "a cooperative matrix shaped like {result}", _is_like_result
).only_if_result(COOPERATIVE_MATRIX)


def _is_swapped(type: Type, inst: Instruction) -> bool:
    result = inst.type
    return (
        same_shape(type, result, SCOPE)
        and agree(type, ROWS, result, COLUMNS)
        and agree(type, COLUMNS, result, ROWS)
    )


TRANSPOSED: Final = Shape("with the rows and columns of {result} swapped", _is_swapped)


def may_change_use(module: Module, source: Type, result: Type) -> bool:
    """Whether a conversion may turn an accumulator into an A or B matrix, or the reverse."""
    before, after = parameter(source, USE), parameter(result, USE)
    if module.has(Capability.CooperativeMatrixConversionsEXT):
        return None in (before, after) or (before == ACCUMULATOR) != (after == ACCUMULATOR)
    return module.has(Capability.CooperativeMatrixConversionsNV) and before == ACCUMULATOR
