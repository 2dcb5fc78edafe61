"""SPV_QCOM_cooperative_matrix_conversion: arrays that hold the rows or columns of a matrix."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INT32,
    Shape,
    Signature,
    checks_signatures,
    float_encoding,
    of_opcode,
)
from spvguard.rules.core.conversions import BITCAST_SIZE, CONVERSIONS, OPERAND_TYPE, RESULT_TYPE
from spvguard.rules.extensions.cooperative import KHR_MATRIX
from spvguard.rules.shared.cooperative_shapes import (
    ACCUMULATOR,
    COLUMNS,
    ROWS,
    SCOPE,
    USE,
    parameter,
)
from spvguard.rules.shared.operand_shapes import (
    is_uint32,
)
from spvguard.spirv.enums import CooperativeMatrixUse, Op, Scope
from spvguard.spirv.instruction import Instruction, Type

MATRIX_LINE: Final = CONVERSIONS.rule(
    "conversion-matrix-line",
    "An array that is converted to or from a cooperative matrix holds exactly one row (one column "
    "for a B matrix), as components or packed into u32. For A and B matrices that is 256 bits.",
)

_A_OR_B_LINE_BITS: Final = 256


def _is_convertible(scalar: Type, integer_width: int) -> bool:
    """Whether this is f16, f32 or an integer of the given width."""
    if scalar.is_float:
        return scalar.width in (16, 32) and float_encoding(scalar) is None
    return scalar.is_int and scalar.width == integer_width


_ARRAY: Final = of_opcode(Op.TypeArray, "an array")
_CONVERTIBLE_ARRAY: Final = _ARRAY & Shape(
    "of i32, u32, f16 or f32", lambda t, _: _is_convertible(t.element, 32)
)
_SUBGROUP_MATRIX: Final = KHR_MATRIX & Shape(
    "with the scope Subgroup", lambda t, _: parameter(t, SCOPE) in (None, Scope.Subgroup)
)
_ARRAY_CAST: Final = Signature(_CONVERTIBLE_ARRAY, _CONVERTIBLE_ARRAY)
_LINE_SIGNATURES: Final[dict[int, Signature]] = {
    Op.CompositeConstructCoopMatQCOM: Signature(_SUBGROUP_MATRIX, _ARRAY),
    Op.CompositeExtractCoopMatQCOM: Signature(_ARRAY, _SUBGROUP_MATRIX),
}

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "ExtractSubArrayQCOM": Signature(
            _CONVERTIBLE_ARRAY,
            _ARRAY
            & Shape("with the element type of {result}", lambda t, i: t.element is i.type.element),
            INT32,
        ),
    },
)


@checks(Op.BitCastArrayQCOM)
def array_bitcast(cx: Context, inst: Instruction) -> None:
    if _ARRAY_CAST.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        source, result = inst.ref(0).type, inst.type
        before, after = source.element.width * source.count, result.element.width * result.count
        if before and after and before != after:
            cx.report(BITCAST_SIZE, inst, f"{source} has {before} bits, but {result} has {after}")


@checks(*_LINE_SIGNATURES)
def matrix_line(cx: Context, inst: Instruction) -> None:
    if not _LINE_SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    matrix, array = inst.type, inst.ref(0).type
    if inst.opcode == Op.CompositeExtractCoopMatQCOM:
        matrix, array = array, matrix
    if fault := _line_fault(matrix, array):
        cx.report(MATRIX_LINE, inst, f"{inst.opname} {fault}")


def _line_fault(matrix: Type, array: Type) -> str:
    use, element = parameter(matrix, USE), array.element
    if element is not matrix.component and not is_uint32(element):
        return f"needs an array of {matrix.component} or u32, not {array}"
    if use is None:
        return ""
    integer_width = 32 if use == ACCUMULATOR else 8
    if not _is_convertible(matrix.component, integer_width):
        return (
            f"needs a matrix of f16, f32 or {integer_width}-bit integers, not of {matrix.component}"
        )
    is_b = use == CooperativeMatrixUse.MatrixBKHR
    line, length = "column" if is_b else "row", parameter(matrix, ROWS if is_b else COLUMNS)
    if length is None:
        return ""
    line_bits = length * matrix.width
    if use != ACCUMULATOR and line_bits != _A_OR_B_LINE_BITS:
        return f"needs {line}s of {_A_OR_B_LINE_BITS} bits, but those of {matrix} have {line_bits}"
    array_bits = array.count * element.width
    if array_bits and line_bits != array_bits:
        return f"needs an array of {line_bits} bits for one {line}, but {array} has {array_bits}"
    return ""
