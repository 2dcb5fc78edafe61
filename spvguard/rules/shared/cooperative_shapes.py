"""Compares the shapes of cooperative matrices. What a specialization may change agrees with all."""

from typing import Final

from spvguard.engine.signatures import Shape
from spvguard.spirv.enums import Capability, CooperativeMatrixUse
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

# The operands of a cooperative matrix type; the NV one has no use.
SCOPE: Final = 1
ROWS: Final = 2
COLUMNS: Final = 3
USE: Final = 4

ACCUMULATOR: Final = CooperativeMatrixUse.MatrixAccumulatorKHR


def parameter(matrix: Type, which: int) -> int | None:
    """SCOPE, ROWS, COLUMNS or USE, if a plain constant gives it."""
    value = matrix.operands[which].value if which < len(matrix.operands) else None
    return value if isinstance(value, int) else None


def agree(first: Type, of_first: int, second: Type, of_second: int) -> bool:
    """Whether a parameter of one matrix can equal a parameter of another."""
    left, right = parameter(first, of_first), parameter(second, of_second)
    return left is None or right is None or left == right


def same_shape(first: Type, second: Type, *compared: int) -> bool:
    """Whether both are cooperative matrices of one kind that agree in these parameters, or all."""
    return (
        first.is_cooperative_matrix
        and first.opcode == second.opcode
        and all(agree(first, n, second, n) for n in compared or (SCOPE, ROWS, COLUMNS, USE))
    )


def _is_like_result(type: Type, inst: Instruction) -> bool:
    return same_shape(type, inst.type)


COOPERATIVE_MATRIX: Final = Shape("a cooperative matrix", lambda t, _: t.is_cooperative_matrix)
LIKE_RESULT: Final = Shape("a cooperative matrix shaped like {result}", _is_like_result)


def _is_swapped(type: Type, inst: Instruction) -> bool:
    result = inst.type
    return (
        same_shape(type, result, SCOPE)
        and agree(type, ROWS, result, COLUMNS)
        and agree(type, COLUMNS, result, ROWS)
    )


TRANSPOSED: Final = Shape("whose rows are the columns of {result}", _is_swapped)


def may_change_use(module: Module, source: Type, result: Type) -> bool:
    """Whether a conversion can make a factor of an accumulator, or the other way round."""
    before, after = parameter(source, USE), parameter(result, USE)
    if module.has(Capability.CooperativeMatrixConversionsEXT):
        return None in (before, after) or (before == ACCUMULATOR) != (after == ACCUMULATOR)
    return module.has(Capability.CooperativeMatrixConversionsNV) and before == ACCUMULATOR
