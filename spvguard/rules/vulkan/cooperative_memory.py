"""The alignment of cooperative matrices and vectors in memory, where constants determine it."""

from typing import Final

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.rules.shared.cooperative_shapes import COLUMNS, ROWS, parameter
from spvguard.rules.shared.named_operands import operand_named, value_named
from spvguard.spirv import grammar
from spvguard.spirv.enums import (
    ComponentType,
    CooperativeMatrixLayout,
    CooperativeVectorMatrixLayout,
    Op,
)
from spvguard.spirv.instruction import Instruction

_MEMORY: Final = Topic(
    "cooperative memory",
    why="Matrix hardware fetches whole aligned blocks, so misaligned data is read wrongly.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="Pad the data, so that the stride or offset is a multiple of the alignment.",
)

KHR_STRIDE: Final = _MEMORY.rule(
    "cooperative-matrix-alignment",
    "The stride of a matrix in memory is a multiple of 16 bytes, or of the size of one row or "
    "column if that is less.",
    vuid="08986",
)
NV_STRIDE: Final = KHR_STRIDE.tagged("06324")
MATRIX_STRIDE: Final = _MEMORY.rule(
    "cooperative-vector-alignment",
    "The stride of a row-major or column-major matrix in a product is a multiple of 16 bytes.",
    vuid="10096",
)
MATRIX_OFFSET: Final = MATRIX_STRIDE.tagged(
    "10097", "The matrix of a product starts at a multiple of 64 bytes."
)
BIAS_OFFSET: Final = MATRIX_STRIDE.tagged(
    "10098", "The bias of a product starts at a multiple of 16 bytes."
)
VECTOR_OFFSET: Final = MATRIX_STRIDE.tagged(
    "10099", "A cooperative vector is loaded and stored at a multiple of 16 bytes."
)
SUM_OFFSET: Final = MATRIX_STRIDE.tagged(
    "10100", "A sum of vectors is accumulated at a multiple of 16 bytes."
)
OUTER_PRODUCT_OFFSET: Final = MATRIX_STRIDE.tagged(
    "10101", "An outer product is accumulated at a multiple of 64 bytes."
)
FLOAT8_LAYOUT: Final = _MEMORY.rule(
    "cooperative-vector-float8-layout",
    "A matrix of 8-bit floats is in one of the optimal layouts.",
    vuid="10090",
    fix="Convert the matrix with vkConvertCooperativeVectorMatrixNV, and pass that layout.",
)
SUB_ARRAY_START: Final = _MEMORY.rule(
    "cooperative-sub-array-start",
    "A sub-array starts at a multiple of its own length.",
    vuid="12354",
    fix="Change the start index, or the length of the sub-array.",
)

_MATRIX_ALIGNMENT: Final = 16
_OFFSETS: Final[dict[int, list[tuple[Rule, str, int]]]] = {
    Op.CooperativeVectorLoadNV: [(VECTOR_OFFSET, "Offset", 16)],
    Op.CooperativeVectorStoreNV: [(VECTOR_OFFSET, "Offset", 16)],
    Op.CooperativeVectorReduceSumAccumulateNV: [(SUM_OFFSET, "Offset", 16)],
    Op.CooperativeVectorOuterProductAccumulateNV: [(OUTER_PRODUCT_OFFSET, "Offset", 64)],
    Op.CooperativeVectorMatrixMulNV: [(MATRIX_OFFSET, "MatrixOffset", 64)],
    Op.CooperativeVectorMatrixMulAddNV: [
        (MATRIX_OFFSET, "MatrixOffset", 64),
        (BIAS_OFFSET, "BiasOffset", 16),
    ],
}
_PLAIN_LAYOUTS: Final = (
    CooperativeVectorMatrixLayout.RowMajorNV,
    CooperativeVectorMatrixLayout.ColumnMajorNV,
)
_FLOAT8: Final = (ComponentType.FloatE4M3NV, ComponentType.FloatE5M2NV)
#: The dimension that is contiguous in memory. NV's "Column Major" bool has the same values.
_CONTIGUOUS: Final[dict[int | None, int]] = {
    CooperativeMatrixLayout.RowMajorKHR: COLUMNS,
    CooperativeMatrixLayout.ColumnMajorKHR: ROWS,
}


def _expect_multiple(
    cx: Context, rule: Rule, inst: Instruction, name: str, multiple: int, scale: int = 1
) -> None:
    """`scale` is the size in bytes of one unit of the operand."""
    operand = operand_named(inst, name)
    value = constant_value(cx.module, operand) if operand and operand.type.is_int else None
    if isinstance(value, int) and value * scale % multiple and can_run(cx.module, inst):
        found = f"{value}" if scale == 1 else f"{value} ({value * scale} bytes)"
        needed = f"{multiple}" if scale == 1 else f"{multiple} bytes"
        message = f"'{name}' of {inst.opname} is {found}, but must be a multiple of {needed}"
        cx.report(rule, inst, message)


@checks(
    Op.CooperativeMatrixLoadKHR,
    Op.CooperativeMatrixStoreKHR,
    Op.CooperativeMatrixLoadNV,
    Op.CooperativeMatrixStoreNV,
)
def matrix_stride(cx: Context, inst: Instruction) -> None:
    matrix = inst.type if inst.id else inst.ref(1).type
    is_khr = matrix.opcode == Op.TypeCooperativeMatrixKHR
    contiguous = _CONTIGUOUS.get(value_named(inst, "MemoryLayout" if is_khr else "Column Major"))
    if not matrix.is_cooperative_matrix or contiguous is None:
        return
    line_bytes = (parameter(matrix, contiguous) or 0) * matrix.width // 8
    unit = inst.ref(0).type.pointee
    # The specification does not say whether a three-component vector is padded to four here.
    if line_bytes > 0 and unit.count != 3:
        rule, alignment = KHR_STRIDE if is_khr else NV_STRIDE, min(line_bytes, _MATRIX_ALIGNMENT)
        _expect_multiple(cx, rule, inst, "Stride", alignment, unit.count * unit.width // 8)


@checks(*_OFFSETS)
def vector_offsets(cx: Context, inst: Instruction) -> None:
    for rule, name, alignment in _OFFSETS[inst.opcode]:
        _expect_multiple(cx, rule, inst, name, alignment)


@checks(Op.CooperativeVectorMatrixMulNV, Op.CooperativeVectorMatrixMulAddNV)
def plain_layout(cx: Context, inst: Instruction) -> None:
    layout = value_named(inst, "MemoryLayout")
    if layout not in _PLAIN_LAYOUTS:
        return
    _expect_multiple(cx, MATRIX_STRIDE, inst, "MatrixStride", _MATRIX_ALIGNMENT)
    if value_named(inst, "MatrixInterpretation") in _FLOAT8:
        name = grammar.name_of("CooperativeVectorMatrixLayout", layout)
        message = f"a matrix of 8-bit floats has the layout {name}, but needs an optimal one"
        cx.report(FLOAT8_LAYOUT, inst, message)


@checks(Op.ExtractSubArrayQCOM)
def sub_array_start(cx: Context, inst: Instruction) -> None:
    if inst.type.is_array and inst.type.count:
        _expect_multiple(cx, SUB_ARRAY_START, inst, "index", inst.type.count)
