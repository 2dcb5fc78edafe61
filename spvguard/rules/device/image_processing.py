"""The limits on the regions that block matching and box filtering cover."""

from typing import Final

from spvguard.analysis.constants import constant_value
from spvguard.analysis.reachability import can_run
from spvguard.device.limits import limit_of
from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import VULKAN_SPEC, Rule, Topic
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_LIMITS: Final = Topic(
    "image processing limits",
    why="The texture unit covers a region of limited size, and gives no error for a larger one.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-runtime",
    fix="Cover the region in several steps, or raise the limit in the profile if the device "
    "allows it.",
)

BLOCK_SIZE: Final = _LIMITS.rule(
    "image-block-size", "A matched block is no larger than maxBlockMatchRegion.", vuid="06988"
)
SEARCHED_BLOCK_SIZE: Final = BLOCK_SIZE.tagged("09225")
BOX_SIZE: Final = _LIMITS.rule(
    "image-box-size",
    "The box of a box filter is at least one texel high, and within maxBoxFilterBlockSize.",
    vuid="06989",
)

_BLOCK_RULES: Final[dict[int, Rule]] = {
    **dict.fromkeys(opcodes.named("ImageBlockMatchSSDQCOM ImageBlockMatchSADQCOM"), BLOCK_SIZE),
    **dict.fromkeys(
        opcodes.named(
            "ImageBlockMatchWindowSSDQCOM ImageBlockMatchWindowSADQCOM "
            "ImageBlockMatchGatherSSDQCOM ImageBlockMatchGatherSADQCOM"
        ),
        SEARCHED_BLOCK_SIZE,
    ),
}


@checks(*_BLOCK_RULES)
def block_size(cx: Context, inst: Instruction) -> None:
    size = _certain_size(cx, inst)
    limit = cx.device and limit_of(cx.device, "maxBlockMatchRegion")
    if size and limit and (size[0] > limit[0] or size[1] > limit[1]):
        message = (
            f"the block of {inst.opname} is {size[0]}x{size[1]}, but maxBlockMatchRegion is "
            f"{limit[0]}x{limit[1]}"
        )
        cx.report(_BLOCK_RULES[inst.opcode], inst, message)


@checks(Op.ImageBoxFilterQCOM)
def box_size(cx: Context, inst: Instruction) -> None:
    size = _certain_size(cx, inst)
    limit = cx.device and limit_of(cx.device, "maxBoxFilterBlockSize")
    if size and size[1] < 1:
        cx.report(BOX_SIZE, inst, f"the box is {size[1]} texels high, but must be at least 1")
    elif size and limit and size[1] > limit[1]:
        message = f"the box is {size[1]} texels high, but maxBoxFilterBlockSize allows {limit[1]}"
        cx.report(BOX_SIZE, inst, message)


def _certain_size(cx: Context, inst: Instruction) -> tuple[float, ...] | None:
    """The width and height in the last operand, if they are constant and the instruction runs."""
    size = constant_value(cx.module, inst.operands[-1])
    is_pair = isinstance(size, tuple) and [isinstance(n, int | float) for n in size] == [True] * 2
    return size if is_pair and can_run(cx.module, inst) else None
