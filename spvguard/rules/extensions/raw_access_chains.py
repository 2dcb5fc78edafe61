"""SPV_NV_raw_access_chains: pointers made from a byte offset."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import INT32, Shape, Signature, operand_shape
from spvguard.spirv.enums import Op, RawAccessChainOperands, StorageClass
from spvguard.spirv.instruction import Instruction

_RAW: Final = Topic(
    "raw access chains",
    why="The driver computes an address and its bounds check directly from these operands.",
    link=extension_link("SPV_NV_raw_access_chains"),
)

RESULT: Final = _RAW.rule(
    "raw-access-chain-result",
    "A raw access chain returns a pointer into a buffer, but not to an array, matrix or struct.",
)
OPERAND: Final = _RAW.rule(
    "raw-access-chain-operand",
    "A raw access chain has a constant integer stride, and a 32-bit index and offset.",
)
ROBUSTNESS: Final = _RAW.rule(
    "raw-access-chain-robustness",
    "Robustness is either per component or per element. Per-element robustness needs a stride "
    "above 0, and a PhysicalStorageBuffer pointer has no robustness.",
)

_BUFFERS: Final = (
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.Uniform,
)
_AGGREGATES: Final = (Op.TypeArray, Op.TypeMatrix, Op.TypeStruct)
_SIGNATURE: Final = Signature(
    Shape(
        "a typed pointer into a buffer, but not to an array, matrix or struct",
        lambda t, _: (
            t.opcode == Op.TypePointer
            and t.storage in _BUFFERS
            and t.pointee.opcode not in _AGGREGATES
        ),
    ),
    None,
    operand_shape("an integer OpConstant", lambda x, _: x.opcode == Op.Constant and x.type.is_int),
    INT32,
    INT32,
)


@checks(Op.RawAccessChainNV)
def raw_access_chain(cx: Context, inst: Instruction) -> None:
    if not _SIGNATURE.check(cx, inst, RESULT, OPERAND):
        return
    _, stride = inst.ids(2)
    robustness = inst.mask_parameters(4)
    if len(robustness) > 1:
        problem = "both per component and per element"
    elif robustness and inst.type.storage == StorageClass.PhysicalStorageBuffer:
        problem = "on a PhysicalStorageBuffer pointer, which has no bounds"
    elif RawAccessChainOperands.RobustnessPerElementNV in robustness and not stride.value:
        problem = "per element, but its stride is 0"
    else:
        return
    cx.report(ROBUSTNESS, inst, f"{inst.opname} asks for bounds checks {problem}")
