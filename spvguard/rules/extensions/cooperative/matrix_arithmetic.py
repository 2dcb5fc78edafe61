"""Products, reductions, per-element functions and lengths of cooperative matrices."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INT32,
    INT_VECTOR,
    OF_RESULT_COMPONENTS,
    RESULT,
    UINT32,
    Shape,
    Signature,
    bits,
    components,
    expect_operand,
    expect_result,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.cooperative import KHR_MATRIX, MATRICES, NV_MATRIX
from spvguard.rules.extensions.cooperative.callbacks import check_callback, exactly
from spvguard.rules.shared.cooperative_shapes import COLUMNS, ROWS, SCOPE, USE, agree, parameter
from spvguard.rules.shared.operand_shapes import (
    defined_by,
)
from spvguard.spirv import grammar
from spvguard.spirv.enums import CooperativeMatrixReduce, CooperativeMatrixUse, Op
from spvguard.spirv.instruction import Instruction, Type

RESULT_TYPE: Final = MATRICES.rule(
    "cooperative-matrix-result",
    "A product or a per-element operation returns a cooperative matrix, and a reduction returns an "
    "accumulator. A length is a 32-bit unsigned integer, and a coordinate two 32-bit integers.",
)
OPERAND_TYPE: Final = MATRICES.rule(
    "cooperative-matrix-operand",
    "KHR instructions take KHR cooperative matrices, and NV instructions NV ones. Each operand has "
    "the Use (A, B or Accumulator) that the instruction expects.",
)
SHAPE: Final = MATRICES.rule(
    "cooperative-matrix-shape",
    "The matrices of a product are MxK, KxN and MxN. A reduction keeps the dimension that it does "
    "not reduce, or halves both. All share one scope.",
    fix="Correct the rows, columns or scope in the types of the matrices.",
)
REDUCTION: Final = MATRICES.rule(
    "cooperative-matrix-reduction",
    "A matrix is reduced along its rows, its columns or both, or else in blocks of 2x2.",
)


def _used_as(use: int) -> Shape:
    return Shape(
        f"with the Use {grammar.name_of('CooperativeMatrixUse', use)}",
        lambda t, _: parameter(t, USE) == use,
    )


_ACCUMULATOR: Final = KHR_MATRIX & _used_as(CooperativeMatrixUse.MatrixAccumulatorKHR)
_PRODUCTS: Final[dict[int, Signature]] = {
    Op.CooperativeMatrixMulAddNV: Signature(NV_MATRIX, NV_MATRIX, NV_MATRIX, NV_MATRIX),
    Op.CooperativeMatrixMulAddKHR: Signature(
        KHR_MATRIX,
        KHR_MATRIX & _used_as(CooperativeMatrixUse.MatrixAKHR),
        KHR_MATRIX & _used_as(CooperativeMatrixUse.MatrixBKHR),
        _ACCUMULATOR,
    ),
}
_REDUCE: Final = Signature(_ACCUMULATOR, _ACCUMULATOR & OF_RESULT_COMPONENTS)
_PER_ELEMENT: Final = Signature(KHR_MATRIX, RESULT)
_COORDINATE: Final = Signature(INT_VECTOR & components(2) & bits(32), KHR_MATRIX, INT32)
_MEASURED: Final = {
    Op.CooperativeMatrixLengthNV: defined_by("an NV matrix type", Op.TypeCooperativeMatrixNV),
    Op.CooperativeMatrixLengthKHR: defined_by("a KHR matrix type", Op.TypeCooperativeMatrixKHR),
}
_PARAMETER_NAMES: Final = {SCOPE: "scope", ROWS: "rows", COLUMNS: "columns"}
_BOTH_AXES: Final = CooperativeMatrixReduce.Row | CooperativeMatrixReduce.Column
_BLOCKS: Final = grammar.kind("CooperativeMatrixReduce").enumerants.numbers()["2x2"]

# The name of a matrix in messages, its type, and the parameter to compare.
_Parameter = tuple[str, Type, int]


def _all_agree(cx: Context, inst: Instruction, *compared: _Parameter) -> bool:
    for later, (name, matrix, which) in enumerate(compared, 1):
        for other_name, other, other_which in compared[later:]:
            if not agree(matrix, which, other, other_which):
                message = (
                    f"the {_PARAMETER_NAMES[which]} of {name} ({parameter(matrix, which)}) must "
                    f"equal the {_PARAMETER_NAMES[other_which]} of {other_name} "
                    f"({parameter(other, other_which)})"
                )
                cx.report(SHAPE, inst, message)
                return False
    return True


@checks(*_PRODUCTS)
def product(cx: Context, inst: Instruction) -> None:
    if not _PRODUCTS[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    a, b, c = [(name, operand.type) for name, operand in zip("ABC", inst.ids(3), strict=True)]
    result = ("the result", inst.type)
    for compared in (
        [(*a, SCOPE), (*b, SCOPE), (*c, SCOPE), (*result, SCOPE)],
        [(*a, ROWS), (*c, ROWS), (*result, ROWS)],
        [(*b, COLUMNS), (*c, COLUMNS), (*result, COLUMNS)],
        [(*a, COLUMNS), (*b, ROWS)],
    ):
        _all_agree(cx, inst, *compared)


@checks(Op.CooperativeMatrixReduceNV)
def reduction(cx: Context, inst: Instruction) -> None:
    if not _REDUCE.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    operand, combine = inst.ids(2)
    matrix, how = operand.type, inst.literal(1)
    kept = [SCOPE]
    if how == CooperativeMatrixReduce.Row:
        kept.append(ROWS)
    elif how == CooperativeMatrixReduce.Column:
        kept.append(COLUMNS)
    elif how == _BLOCKS:
        _check_halved(cx, inst, matrix)
    elif how != _BOTH_AXES:
        found = grammar.name_of("CooperativeMatrixReduce", how)
        message = f"the reduction is {found}, but must be Row, Column, both of them, or 2x2"
        cx.report(REDUCTION, inst, message)
    for which in kept:
        _all_agree(cx, inst, ("the matrix", matrix, which), ("the result", inst.type, which))
    component = exactly(matrix.component)
    check_callback(cx, inst, combine, matrix.component, [component, component])


def _check_halved(cx: Context, inst: Instruction, matrix: Type) -> None:
    for which in (ROWS, COLUMNS):
        whole, half = parameter(matrix, which), parameter(inst.type, which)
        if whole is not None and half is not None and whole != 2 * half:
            message = f"a 2x2 reduction halves the {whole} {_PARAMETER_NAMES[which]} of the matrix"
            cx.report(SHAPE, inst, f"{message}, but the result has {half}")


@checks(Op.CooperativeMatrixPerElementOpNV)
def per_element(cx: Context, inst: Instruction) -> None:
    if not _PER_ELEMENT.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    component = inst.type.component
    parameters = [INT32, INT32, exactly(component)]
    _, function, *extras = inst.refs
    for extra in extras:
        is_matrix = extra.type.opcode == Op.TypeCooperativeMatrixKHR
        if is_matrix and extra.type is not inst.type:
            message = f"{extra} is {extra.type}, but every matrix operand must be {inst.type}"
            cx.report(OPERAND_TYPE, inst, message, related=defined_here(extra))
            return
        parameters.append(exactly(component if is_matrix else extra.type))
    check_callback(cx, inst, function, component, parameters)


@checks(*_MEASURED)
def length(cx: Context, inst: Instruction) -> None:
    if expect_result(cx, RESULT_TYPE, inst, UINT32):
        expect_operand(cx, OPERAND_TYPE, inst, 0, _MEASURED[inst.opcode])


@checks(Op.CooperativeMatrixGetCoordinateEXT)
def coordinate(cx: Context, inst: Instruction) -> None:
    _COORDINATE.check(cx, inst, RESULT_TYPE, OPERAND_TYPE)
