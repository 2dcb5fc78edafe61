"""Loads and stores of cooperative matrices."""

from typing import Final

from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import NUMBERS, RESULT, Shape, expect_operand, expect_result
from spvguard.engine.wording import any_of, defined_here
from spvguard.rules.core.memory.operands import check_memory_operands
from spvguard.rules.extensions.cooperative import KHR_MATRIX, MATRICES, NV_MATRIX, STORAGE_CLASSES
from spvguard.rules.extensions.cooperative.callbacks import check_callback
from spvguard.rules.shared.cooperative_shapes import COLUMNS, ROWS, parameter
from spvguard.rules.shared.operand_roles import (
    ANY_INT,
    CONSTANT_BOOL,
    CONSTANT_INT32,
    Role,
    expect_roles,
    is_int32,
    operand_named,
    value_named,
)
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import CooperativeMatrixLayout, Op, StorageClass, TensorAddressingOperands
from spvguard.spirv.instruction import Instruction, Type

ACCESS: Final = MATRICES.rule(
    "cooperative-matrix-access",
    "A matrix load or store moves a matrix of its own extension through a pointer to numbers, "
    "with an integer stride and a constant layout, or with a tensor layout.",
)
STORAGE: Final = MATRICES.rule(
    "cooperative-matrix-storage",
    "Matrices are loaded from and stored to storage buffers or workgroup memory.",
    fix="Copy the data into a storage buffer or a shared array first.",
)
VULKAN_STORAGE: Final = STORAGE.tagged("08973")
LAYOUT: Final = MATRICES.rule(
    "cooperative-matrix-layout",
    "A row-major, column-major or blocked layout comes with a stride. In a blocked layout that "
    "is the constant 1, 2 or 4, and the matrix is made of whole groups of blocks.",
    fix="Change the stride, or the dimensions of the matrix.",
)
ADDRESSING: Final = MATRICES.rule(
    "cooperative-matrix-tensor-addressing",
    "TensorView names a tensor view, only a load has a DecodeFunc, and a DecodeVectorFunc "
    "stands beside one and returns 2, 4 or 8 elements.",
)
DECODED_BLOCK: Final = ADDRESSING.tagged(
    "12429", "The innermost block size is a multiple of what DecodeVectorFunc decodes at once."
)

_LOADS: Final = opcodes.named(
    "CooperativeMatrixLoadNV CooperativeMatrixLoadKHR CooperativeMatrixLoadTensorNV"
)
_TO_NUMBERS: Final = Role(
    "a pointer to an integer or float scalar or vector",
    lambda x: x.type.opcode == Op.TypeUntypedPointerKHR or NUMBERS.accepts(x.type.pointee, x),
)
_STRIDED_ROLES: Final = {
    "Pointer": _TO_NUMBERS,
    "Stride": ANY_INT,
    "Column Major": CONSTANT_BOOL,
    "MemoryLayout": CONSTANT_INT32,
}
_TENSOR_ROLES: Final = {
    "Pointer": Role("a typed pointer", lambda x: x.type.opcode == Op.TypePointer),
    "TensorLayout": Role("a tensor layout", lambda x: x.type.opcode == Op.TypeTensorLayoutNV),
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
    matrix: Type = inst.type if inst.opcode in _LOADS else inst.operands[1].type
    return matrix


def _access(cx: Context, inst: Instruction, matrix: Shape, roles: dict[str, Role]) -> bool:
    """What all loads and stores share; whether their operands have the right types."""
    is_load = inst.opcode in _LOADS
    if is_load:
        has_matrix = expect_result(cx, ACCESS, inst, matrix)
    else:
        has_matrix = expect_operand(cx, ACCESS, inst, 1, matrix)
    if not (has_matrix and expect_roles(cx, ACCESS, inst, roles)):
        return False
    pointer: Instruction = inst.operands[0]
    is_khr = inst.opcode in (Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR)
    if pointer.type.storage not in STORAGE_CLASSES and (cx.vulkan or not is_khr):
        allowed = any_of("StorageClass", STORAGE_CLASSES)
        message = f"{pointer} is {pointer.type}, but {inst.opname} needs {allowed} storage"
        rule = VULKAN_STORAGE if is_khr else STORAGE
        cx.report(rule, inst, message, related=defined_here(pointer))
    mask = _mask_position(inst)
    if mask < len(inst.operands):
        reads, writes = (pointer, None) if is_load else (None, pointer)
        check_memory_operands(cx, inst, mask, reads=reads, writes=writes)
    return True


def _mask_position(inst: Instruction) -> int:
    return [each.kind.name for each in inst.spec.operands].index("MemoryAccess")


@checks(Op.CooperativeMatrixLoadNV, Op.CooperativeMatrixStoreNV)
def nv_access(cx: Context, inst: Instruction) -> None:
    _access(cx, inst, NV_MATRIX, _STRIDED_ROLES)


@checks(Op.CooperativeMatrixLoadKHR, Op.CooperativeMatrixStoreKHR)
def khr_access(cx: Context, inst: Instruction) -> None:
    layout = value_named(inst, "MemoryLayout")
    if not _access(cx, inst, KHR_MATRIX, _STRIDED_ROLES) or layout not in _WITH_STRIDE:
        return
    name = grammar.name_of("CooperativeMatrixLayout", layout)
    stride = operand_named(inst, "Stride")
    if stride is None:
        cx.report(LAYOUT, inst, f"{inst.opname} has the layout {name}, but no stride")
    elif layout in _BLOCKED:
        if not stride.is_constant or stride.value not in (None, 1, 2, 4):
            message = f"the stride is {stride}, but {name} needs the constant 1, 2 or 4"
            cx.report(LAYOUT, inst, message)
        elif stride.value:
            _whole_blocks(cx, inst, layout, stride.value)


def _whole_blocks(cx: Context, inst: Instruction, layout: int, stride: int) -> None:
    matrix = _matrix_of(inst)
    steps = {ROWS: _BLOCK_ROWS, COLUMNS: max(1, _BLOCK_ROW_BITS // matrix.width)}
    steps[COLUMNS if layout == CooperativeMatrixLayout.RowBlockedInterleavedARM else ROWS] *= stride
    for which, what in ((ROWS, "rows"), (COLUMNS, "columns")):
        found = parameter(matrix, which)
        if found is not None and found % steps[which]:
            needed = f"this layout and stride need a multiple of {steps[which]}"
            cx.report(LAYOUT, inst, f"the matrix has {found} {what}, but {needed}")


@checks(Op.CooperativeMatrixLoadTensorNV, Op.CooperativeMatrixStoreTensorNV)
def tensor_access(cx: Context, inst: Instruction) -> None:
    is_load = inst.opcode in _LOADS
    if not _access(cx, inst, KHR_MATRIX, _TENSOR_ROLES):
        return
    if is_load:
        expect_operand(cx, ACCESS, inst, 1, RESULT)
    mask = _mask_position(inst)
    given = inst.mask_parameters(mask + 1 + sum(map(len, inst.mask_parameters(mask).values())))
    for view in given.get(TensorAddressingOperands.TensorView, ()):
        if view.type.opcode != Op.TypeTensorViewNV:
            message = f"{view} is {view.type}, but TensorView must be a tensor view"
            cx.report(ADDRESSING, inst, message, related=defined_here(view))
    for decoder in given.get(TensorAddressingOperands.DecodeFunc, ()):
        if is_load:
            check_callback(cx, inst, decoder, inst.type.component, _decoder_parameters(inst))
        elif decoder.opcode != Op.Function:  # the rule function-misuse has the others
            cx.report(ADDRESSING, inst, f"{inst.opname} cannot have a DecodeFunc")
    for decoder in given.get(TensorAddressingOperands.DecodeVectorFunc, ()):
        if is_load and TensorAddressingOperands.DecodeFunc in given:
            _check_vector_decoder(cx, inst, decoder)
        else:
            cx.report(ADDRESSING, inst, "DecodeVectorFunc needs a load that has a DecodeFunc too")


def _check_vector_decoder(cx: Context, load: Instruction, decoder: Instruction) -> None:
    returned, component = decoder.type, load.type.component
    if returned.is_vector and returned.element is component and returned.count in (0, 2, 4, 8):
        check_callback(cx, load, decoder, returned, _decoder_parameters(load))
        _check_block_size(cx, load, returned.count)
    else:
        message = f"{decoder} returns {returned}, but DecodeVectorFunc needs 2, 4 or 8 {component}"
        cx.report(ADDRESSING, load, message, related=defined_here(decoder))


def _check_block_size(cx: Context, load: Instruction, decoded: int) -> None:
    layout: Instruction = load.operands[2]
    if not (cx.vulkan and decoded and layout.opcode == Op.TensorLayoutSetBlockSizeNV):
        return
    size = layout.operands[-1].value
    if isinstance(size, int) and size % decoded and can_run(cx.module, load):
        message = f"the innermost block size is {size}, but must be a multiple of {decoded}"
        cx.report(DECODED_BLOCK, load, message, related=[(layout, "the block size is set here")])


def _decoder_parameters(load: Instruction) -> list[Shape]:
    dimensions = load.operands[2].type.operands[0].value
    block = Shape(
        "a PhysicalStorageBuffer pointer",
        lambda t, _: t.storage == StorageClass.PhysicalStorageBuffer,
    )
    coordinates = Shape(
        "an array with a 32-bit integer for each dimension of the tensor",
        lambda t, _: (
            t.opcode == Op.TypeArray
            and is_int32(t.element)
            and (dimensions is None or t.count in (0, dimensions))
        ),
    )
    return [block, coordinates, coordinates]
