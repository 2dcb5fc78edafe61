"""OpLifetimeStart and OpLifetimeStop."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import Shape, expect_operand
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction

_LIFETIMES: Final = Topic(
    "lifetimes",
    why="Compilers reuse the stack space of an object outside its lifetime.",
    link=f"{SPIRV_SPEC}#OpLifetimeStart",
)

OPERANDS: Final = _LIFETIMES.rule(
    "lifetime-operands",
    "The pointer of a lifetime instruction must be in Function storage. Its size must be 0, unless "
    "the module has the Addresses capability.",
)

_LOCAL_POINTER: Final = Shape(
    "a pointer into Function storage",
    lambda t, _: t.opcode == Op.TypePointer and t.storage == StorageClass.Function,
)


@checks(Op.LifetimeStart, Op.LifetimeStop)
def lifetime(cx: Context, inst: Instruction) -> None:
    size = inst.literal(1)
    expect_operand(cx, OPERANDS, inst, 0, _LOCAL_POINTER)
    if size and not cx.module.has(Capability.Addresses):
        message = f"the size of {inst.opname} is {size}, but must be 0"
        cx.report(OPERANDS, inst, message, help=declare(Capability.Addresses))
