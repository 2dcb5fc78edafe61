"""Loads and stores of cooperative matrices through a tensor layout."""

from typing import Final

from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.signatures import (
    RESULT,
    Shape,
    expect_operand,
    of_opcode,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.cooperative import KHR_MATRIX, MATRICES
from spvguard.rules.extensions.cooperative.callbacks import check_callback
from spvguard.rules.extensions.cooperative.matrix_memory import (
    ACCESS,
    LOADS,
    check_access,
    memory_operands_position,
)
from spvguard.rules.shared.operand_shapes import (
    is_int32,
)
from spvguard.spirv.enums import Op, StorageClass, TensorAddressingOperands
from spvguard.spirv.instruction import Instruction

ADDRESSING: Final = MATRICES.rule(
    "cooperative-matrix-tensor-addressing",
    "The TensorView operand is a tensor view. Only a load has a DecodeFunc. A DecodeVectorFunc "
    "needs a DecodeFunc too, and returns 2, 4 or 8 elements.",
)
DECODED_BLOCK: Final = ADDRESSING.tagged(
    "12429", "The innermost block size is a multiple of the length that DecodeVectorFunc returns."
)
_TENSOR_SHAPES: Final = {
    "Pointer": of_opcode(Op.TypePointer, "a typed pointer"),
    "TensorLayout": of_opcode(Op.TypeTensorLayoutNV, "a tensor layout"),
}


@checks(Op.CooperativeMatrixLoadTensorNV, Op.CooperativeMatrixStoreTensorNV)
def tensor_access(cx: Context, inst: Instruction) -> None:
    is_load = inst.opcode in LOADS
    if not check_access(cx, inst, KHR_MATRIX, _TENSOR_SHAPES):
        return
    if is_load:
        expect_operand(cx, ACCESS, inst, 1, RESULT)
    mask = memory_operands_position(inst)
    given = inst.mask_refs(mask + 1 + sum(map(len, inst.mask_parameters(mask).values())))
    for view in given.get(TensorAddressingOperands.TensorView, ()):
        if view.type.opcode != Op.TypeTensorViewNV:
            message = f"{view} is {view.type}, but TensorView must be a tensor view"
            cx.report(ADDRESSING, inst, message, related=defined_here(view))
    for decoder in given.get(TensorAddressingOperands.DecodeFunc, ()):
        if is_load:
            check_callback(cx, inst, decoder, inst.type.component, _decoder_parameters(inst))
        elif decoder.opcode != Op.Function:  # function-misuse already reports a function here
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
        needed = f"a vector of 2, 4 or 8 {component}"
        message = f"{decoder} returns {returned}, but a DecodeVectorFunc must return {needed}"
        cx.report(ADDRESSING, load, message, related=defined_here(decoder))


def _check_block_size(cx: Context, load: Instruction, decoded: int) -> None:
    _, _, layout = load.ids(3)
    if not (cx.vulkan and decoded and layout.opcode == Op.TensorLayoutSetBlockSizeNV):
        return
    size = layout.ref(-1).int_value
    if size is not None and size % decoded and can_run(cx.module, load):
        message = f"the innermost block size is {size}, but must be a multiple of {decoded}"
        cx.report(DECODED_BLOCK, load, message, related=[(layout, "the block size is set here")])


def _decoder_parameters(load: Instruction) -> list[Shape]:
    _, _, layout = load.ids(3)
    dimensions = layout.type.ref(0).int_value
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
