"""Accesses through a buffer address that is a constant."""

from typing import Final

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.rules.core.memory.operands import ALIGNMENT
from spvguard.spirv.enums import MemoryAccess, Op, StorageClass
from spvguard.spirv.instruction import Instruction

MISALIGNED: Final = ALIGNMENT.tagged(
    "06315", "A buffer address is a multiple of the Aligned operand of each access through it."
)

_MASK_POSITIONS: Final = {Op.Load: 1, Op.Store: 2}


@checks(Op.ConvertUToPtr)
def constant_address(cx: Context, pointer: Instruction) -> None:
    address = constant_value(cx.module, pointer.ref(0))
    if not isinstance(address, int) or pointer.type.storage != StorageClass.PhysicalStorageBuffer:
        return
    for user in pointer.users:
        if user.opcode not in _MASK_POSITIONS or user.ref(0) is not pointer:
            continue
        alignment = user.mask_literal(_MASK_POSITIONS[user.opcode], MemoryAccess.Aligned) or 0
        if alignment.bit_count() == 1 and address % alignment and can_run(cx.module, user):
            message = f"{user.opname} is Aligned {alignment}, but accesses the address {address:#x}"
            cx.report(MISALIGNED, user, message, related=[(pointer, "the pointer is created here")])
