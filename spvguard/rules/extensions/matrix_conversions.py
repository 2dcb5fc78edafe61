"""Conversions of a cooperative matrix to another use, and to and from arrays."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.cooperative_shapes import (
    COLUMNS,
    ROWS,
    SCOPE,
    USE,
    agree,
    parameter,
    same_shape,
)
from spvguard.rules.core.conversions import BITCAST_SIZE, CONVERSIONS, OPERAND_TYPE, RESULT_TYPE
from spvguard.rules.registry import checks
from spvguard.rules.signatures import (
    INT32,
    Shape,
    Signature,
    checks_signatures,
    float_encoding,
    of_opcode,
)
from spvguard.spirv.enums import CooperativeMatrixUse, Op, Scope
from spvguard.spirv.instruction import Instruction, Type

MATRIX_LINE: Final = CONVERSIONS.rule(
    "conversion-matrix-line",
    "An array that stands for a line of a cooperative matrix holds exactly that line, as its own "
    "components or packed into u32. Lines of the factors A and B have 256 bits.",
)

_FACTOR_LINE_BITS: Final = 256
_ACCUMULATOR: Final = CooperativeMatrixUse.MatrixAccumulatorKHR


def _is_plain(scalar: Type, integer_width: int) -> bool:
    if scalar.is_float:
        return scalar.width in (16, 32) and float_encoding(scalar) is None
    return scalar.is_int and scalar.width == integer_width


def _is_transposed(type: Type, inst: Instruction) -> bool:
    result = inst.type
    return (
        same_shape(type, result, SCOPE)
        and agree(type, ROWS, result, COLUMNS)
        and agree(type, COLUMNS, result, ROWS)
    )


def _differs_only_in_use(type: Type, inst: Instruction) -> bool:
    """The signedness of integers may change as well."""
    source, result = type.component, inst.type.component
    are_alike = source is result or (
        source.is_int and result.is_int and source.width == result.width
    )
    return are_alike and same_shape(type, inst.type, SCOPE, ROWS, COLUMNS)


def _used_as(text: str, *uses: int) -> Shape:
    return Shape(text, lambda t, _: parameter(t, USE) in (None, *uses))


_MATRIX: Final = of_opcode(Op.TypeCooperativeMatrixKHR, "a cooperative matrix")
_SOURCE: Final = _MATRIX & _used_as("that is an accumulator", _ACCUMULATOR)
_ARRAY: Final = of_opcode(Op.TypeArray, "an array")
_PLAIN_ARRAY: Final = _ARRAY & Shape(
    "of i32, u32, f16 or f32", lambda t, _: _is_plain(t.element, 32)
)
_SUBGROUP_MATRIX: Final = _MATRIX & Shape(
    "with the scope Subgroup", lambda t, _: parameter(t, SCOPE) in (None, Scope.Subgroup)
)
_ARRAY_CAST: Final = Signature(_PLAIN_ARRAY, _PLAIN_ARRAY)
_LINE_SIGNATURES: Final[dict[int, Signature]] = {
    Op.CompositeConstructCoopMatQCOM: Signature(_SUBGROUP_MATRIX, _ARRAY),
    Op.CompositeExtractCoopMatQCOM: Signature(_ARRAY, _SUBGROUP_MATRIX),
}

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "CooperativeMatrixConvertNV": Signature(
            _MATRIX & Shape("for use as A or B", lambda t, _: parameter(t, USE) != _ACCUMULATOR),
            _SOURCE & Shape("with the size and the components of {result}", _differs_only_in_use),
        ),
        "CooperativeMatrixTransposeNV": Signature(
            _MATRIX & _used_as("for use as B", CooperativeMatrixUse.MatrixBKHR),
            _SOURCE & Shape("whose rows are the columns of {result}", _is_transposed),
        ),
        "ExtractSubArrayQCOM": Signature(
            _PLAIN_ARRAY,
            _ARRAY
            & Shape("with the elements of {result}", lambda t, i: t.element is i.type.element),
            INT32,
        ),
    },
)


@checks(Op.BitCastArrayQCOM)
def array_cast(cx: Context, inst: Instruction) -> None:
    if _ARRAY_CAST.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        source, result = inst.operands[0].type, inst.type
        before, after = source.element.width * source.count, result.element.width * result.count
        if before and after and before != after:
            cx.report(BITCAST_SIZE, inst, f"{source} has {before} bits, but {result} has {after}")


@checks(*_LINE_SIGNATURES)
def matrix_line(cx: Context, inst: Instruction) -> None:
    if not _LINE_SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    matrix, array = inst.type, inst.operands[0].type
    if inst.opcode == Op.CompositeExtractCoopMatQCOM:
        matrix, array = array, matrix
    if fault := _line_fault(matrix, array):
        cx.report(MATRIX_LINE, inst, f"{inst.opname} {fault}")


def _line_fault(matrix: Type, array: Type) -> str:
    use, element = parameter(matrix, USE), array.element
    if element is not matrix.component and not (
        element.is_int and element.width == 32 and not element.signed
    ):
        return f"needs an array of {matrix.component} or u32, not {array}"
    if use is None:
        return ""
    integer_width = 32 if use == _ACCUMULATOR else 8
    if not _is_plain(matrix.component, integer_width):
        return f"needs f16, f32 or {integer_width}-bit integers here, not {matrix.component}"
    length = parameter(matrix, ROWS if use == CooperativeMatrixUse.MatrixBKHR else COLUMNS)
    if length is None:
        return ""
    line_bits = length * matrix.width
    if use != _ACCUMULATOR and line_bits != _FACTOR_LINE_BITS:
        return f"needs lines of {_FACTOR_LINE_BITS} bits, but those of {matrix} have {line_bits}"
    array_bits = array.count * element.width
    if array_bits and line_bits != array_bits:
        return f"has {array} of {array_bits} bits for a line of {line_bits}"
    return ""
