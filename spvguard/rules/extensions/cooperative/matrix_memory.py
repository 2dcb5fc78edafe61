"""Loads and stores of cooperative matrices."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    INT,
    NUMBERS,
    Shape,
    expect_operand,
    expect_result,
)
from spvguard.engine.wording import any_of, defined_here
from spvguard.rules.core.memory.operands import check_memory_operands
from spvguard.rules.extensions.cooperative import KHR_MATRIX, MATRICES, NV_MATRIX, STORAGE_CLASSES
from spvguard.rules.shared.cooperative_shapes import COLUMNS, ROWS, parameter
from spvguard.rules.shared.named_operands import (
    expect_named,
    operand_named,
    value_named,
)
from spvguard.rules.shared.operand_shapes import (
    CONSTANT_BOOL,
    CONSTANT_INT32,
)
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import CooperativeMatrixLayout, Op
from spvguard.spirv.instruction import Instruction, Type

ACCESS: Final = MATRICES.rule(
    "cooperative-matrix-access",
    "A KHR load or store transfers a KHR matrix, and an NV one an NV matrix. It takes a pointer to "
    "numbers, and either a constant layout with an integer stride, or a tensor layout.",
)
STORAGE: Final = MATRICES.rule(
    "cooperative-matrix-storage",
    "Matrices are loaded from and stored to storage buffers or workgroup memory.",
    fix="Copy the data into a storage buffer or a shared array first.",
)
VULKAN_STORAGE: Final = STORAGE.tagged("08973")
LAYOUT: Final = MATRICES.rule(
    "cooperative-matrix-layout",
    "A row-major, column-major or blocked layout needs a stride. A blocked layout's stride is "
    "the constant 1, 2 or 4, and the matrix divides evenly into groups of that many blocks.",
    fix="Change the stride, or the dimensions of the matrix.",
)

LOADS: Final = opcodes.named(
    "CooperativeMatrixLoadNV CooperativeMatrixLoadKHR CooperativeMatrixLoadTensorNV"
)
_TO_NUMBERS: Final = Shape(
    "a pointer to an integer or float scalar or vector",
    lambda t, i: t.opcode == Op.TypeUntypedPointerKHR or NUMBERS.accepts(t.pointee, i),
)
_STRIDED_SHAPES: Final = {
    "Pointer": _TO_NUMBERS,
    "Stride": INT,
    "Column Major": CONSTANT_BOOL,
    "MemoryLayout": CONSTANT_INT32,
}
_BLOCKED: Final = (
    CooperativeMatrixLayout.RowBlockedInterleavedARM,
    CooperativeMatrixLayout.ColumnBlockedInterleavedARM,
)
_WITH_STRIDE: Final = (
    CooperativeMatrixLayout.RowMajorKHR,
    CooperativeMatrixLayout.ColumnMajorKHR,
    *_BLOCKED,
)
_BLOCK_ROWS: Final = 4
_BLOCK_ROW_BITS: Final = 128


def _matrix_of(inst: Instruction) -> Type:
    return inst.type if inst.opcode in LOADS else inst.ref(1).type


def check_access(cx: Context, inst: Instruction, matrix: Shape, shapes: dict[str, Shape]) -> bool:
    """The checks common to all loads and stores. Returns whether the operand types are valid."""
    is_load = inst.opcode in LOADS
    if is_load:
        has_matrix = expect_result(cx, ACCESS, inst, matrix)
    else:
        has_matrix = expect_operand(cx, ACCESS, inst, 1, matrix)
    if not (has_matrix and expect_named(cx, ACCESS, inst, shapes)):
        return False
    pointer = inst.ref(0)
    is_khr = inst.opcode in (Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR)
    if pointer.type.storage not in STORAGE_CLASSES and (cx.vulkan or not is_khr):
        allowed = any_of("StorageClass", STORAGE_CLASSES)
        message = f"{pointer} is {pointer.type}, but {inst.opname} needs {allowed} storage"
        rule = VULKAN_STORAGE if is_khr else STORAGE
        cx.report(rule, inst, message, related=defined_here(pointer))
    mask = memory_operands_position(inst)
    if mask < len(inst.operands):
        reads, writes = (pointer, None) if is_load else (None, pointer)
        check_memory_operands(cx, inst, mask, reads=reads, writes=writes)
    return True


def memory_operands_position(inst: Instruction) -> int:
    return [operand.kind.name for operand in inst.spec.operands].index("MemoryAccess")


@checks(Op.CooperativeMatrixLoadNV, Op.CooperativeMatrixStoreNV)
def nv_access(cx: Context, inst: Instruction) -> None:
    check_access(cx, inst, NV_MATRIX, _STRIDED_SHAPES)


@checks(Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR)
def khr_access(cx: Context, inst: Instruction) -> None:
    layout = value_named(inst, "MemoryLayout")
    if not check_access(cx, inst, KHR_MATRIX, _STRIDED_SHAPES) or layout not in _WITH_STRIDE:
        return
    name = grammar.name_of("CooperativeMatrixLayout", layout)
    stride = operand_named(inst, "Stride")
    if stride is None:
        cx.report(LAYOUT, inst, f"{inst.opname} has the layout {name}, but no stride")
    elif layout in _BLOCKED:
        if not stride.is_constant or stride.int_value not in (None, 1, 2, 4):
            message = f"the stride is {stride}, but {name} needs the constant 1, 2 or 4"
            cx.report(LAYOUT, inst, message)
        elif stride.int_value:
            _check_whole_blocks(cx, inst, layout, stride.int_value)


def _check_whole_blocks(cx: Context, inst: Instruction, layout: int, stride: int) -> None:
    matrix = _matrix_of(inst)
    steps = {ROWS: _BLOCK_ROWS, COLUMNS: max(1, _BLOCK_ROW_BITS // matrix.width)}
    steps[COLUMNS if layout == CooperativeMatrixLayout.RowBlockedInterleavedARM else ROWS] *= stride
    for which, what in ((ROWS, "rows"), (COLUMNS, "columns")):
        found = parameter(matrix, which)
        if found is not None and found % steps[which]:
            needed = f"this layout and stride need a multiple of {steps[which]}"
            cx.report(LAYOUT, inst, f"the matrix has {found} {what}, but {needed}")
