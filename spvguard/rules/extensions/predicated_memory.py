"""Loads and stores that happen only if a condition holds."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import BOOL, NUMBERS, POINTER, RESULT, Signature
from spvguard.engine.wording import defined_here
from spvguard.rules.core.memory.operands import check_memory_operands
from spvguard.spirv.enums import MemoryAccess, Op
from spvguard.spirv.instruction import NO_TYPE, Instruction

_PREDICATED: Final = Topic(
    "predicated loads and stores",
    why="Each maps to one hardware instruction, which transfers only numbers and may be skipped.",
    link=extension_link("SPV_INTEL_predicated_io"),
)

TYPE: Final = _PREDICATED.rule(
    "predicated-type",
    "A predicated load or store transfers an integer or float scalar or vector of its pointer's "
    "pointee type, and its predicate is a bool.",
)
VOLATILE: Final = _PREDICATED.rule(
    "predicated-volatile", "A predicated load or store is not Volatile."
)

_MEMORY_OPERANDS: Final = 3
_LOAD: Final = Signature(NUMBERS, POINTER, BOOL, RESULT)
_STORE: Final = Signature(None, POINTER, NUMBERS, BOOL)


@checks(Op.PredicatedLoadINTEL, Op.PredicatedStoreINTEL)
def predicated_access(cx: Context, inst: Instruction) -> None:
    is_load = inst.opcode == Op.PredicatedLoadINTEL
    if not (_LOAD if is_load else _STORE).check(cx, inst, TYPE, TYPE):
        return
    pointer = inst.ref(0)
    moved = inst.type if is_load else inst.ref(1).type
    if pointer.type.pointee not in (moved, NO_TYPE):
        message = f"{inst.opname} transfers {moved}, but {pointer} points to {pointer.type.pointee}"
        cx.report(TYPE, inst, message, related=defined_here(pointer))
    if MemoryAccess.Volatile in inst.mask_parameters(_MEMORY_OPERANDS):
        cx.report(VOLATILE, inst, f"{inst.opname} cannot be Volatile")
    reads, writes = (pointer, None) if is_load else (None, pointer)
    check_memory_operands(cx, inst, _MEMORY_OPERANDS, reads, writes, moved)
