"""Shifts, masks and bit fields."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    INT,
    INTS,
    RESULT,
    RESULT_COUNT,
    RESULT_WIDTH,
    Signature,
    checks_signatures,
)
from spvguard.engine.wording import defined_here
from spvguard.model.options import ALLOW_VULKAN_32_BIT_BITWISE
from spvguard.rules.shared.remedies import enable_feature
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_BITWISE: Final = Topic(
    "bitwise",
    why="Bit instructions work component by component, so widths and component counts must match.",
    link=f"{SPIRV_SPEC}#_bit_instructions",
)

RESULT_TYPE: Final = _BITWISE.rule(
    "bitwise-result", "The result of a bit instruction must be an integer scalar or vector."
)
OPERAND_TYPE: Final = _BITWISE.rule(
    "bitwise-operand",
    "The operands of a bit instruction must be integers with the width and component count of its "
    "result. Shift amounts, offsets and counts can have any width.",
)
BASE_WIDTH: Final = _BITWISE.rule(
    "bitwise-width",
    "Without the maintenance9 feature, Vulkan allows OpBitCount, OpBitReverse and the bit-field "
    "instructions only on 32-bit integers.",
    vuid="10824",
    fix="Convert the value to 32 bits, or work on each half of a 64-bit one, or enable "
    "maintenance9.",
)

_AS_MANY: Final = INTS & RESULT_COUNT
_SAME_BITS: Final = RESULT | _AS_MANY & RESULT_WIDTH

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical": Signature(
            INTS, _SAME_BITS, _AS_MANY
        ),
        "BitwiseOr BitwiseXor BitwiseAnd Not": Signature(INTS, _SAME_BITS, _SAME_BITS),
        "BitFieldInsert": Signature(INTS, RESULT, RESULT, INT, INT),
        "BitFieldSExtract BitFieldUExtract": Signature(INTS, RESULT, INT, INT),
        "BitReverse": Signature(INTS, RESULT),
        "BitCount": Signature(INTS, _AS_MANY),
    },
)


@checks(Op.BitFieldInsert, Op.BitFieldSExtract, Op.BitFieldUExtract, Op.BitReverse, Op.BitCount)
def base_width(cx: Context, inst: Instruction) -> None:
    base = inst.refs[0]
    is_other_width = base.type.width != 32 and INTS.accepts(base.type, inst)
    if cx.vulkan and is_other_width and not cx.allows(ALLOW_VULKAN_32_BIT_BITWISE):
        cx.report(
            BASE_WIDTH,
            inst,
            f"{base} is {base.type}, but Vulkan allows only 32-bit integers in {inst.opname}",
            help=enable_feature(
                cx, "maintenance9", ALLOW_VULKAN_32_BIT_BITWISE, "work on 32 bits at a time"
            ),
            related=defined_here(base),
            cause="maintenance9",
        )
