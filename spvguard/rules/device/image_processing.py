"""The limits on the regions that block matching and box filtering cover."""

from math import ceil, isfinite
from typing import Final

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.engine.registry import checks_device
from spvguard.engine.rule import Rule
from spvguard.rules.device.needs import LIMITS, Needs
from spvguard.rules.device.requirements import Within
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

BLOCK_SIZE: Final = LIMITS.rule(
    "image-block-size", "A matched block is no larger than maxBlockMatchRegion.", vuid="06988"
)
SEARCHED_BLOCK_SIZE: Final = BLOCK_SIZE.tagged("09225")
BOX_SIZE: Final = LIMITS.rule(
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
BLOCK_MATCHES: Final = frozenset(_BLOCK_RULES)


@checks_device(
    Capability.TextureBlockMatchQCOM,
    Capability.TextureBlockMatch2QCOM,
    Capability.TextureBoxFilterQCOM,
)
def image_regions(needs: Needs, module: Module) -> None:
    for inst in needs.all(_BLOCK_RULES):
        for axis, length in enumerate(_certain_size(module, inst)):
            what = f"the block of {inst.opname} is {length} texels along {'xy'[axis]}"
            limit = Within("maxBlockMatchRegion", max(0, ceil(length)), axis)
            needs.within(_BLOCK_RULES[inst.opcode], inst, what, limit)
    for inst in module.all(Op.ImageBoxFilterQCOM):
        for height in _certain_size(module, inst)[1:]:
            what = f"the box is {height} texels high"
            if height < 1:
                needs.never(
                    BOX_SIZE, inst, f"{what}, but must be at least 1", "maxBoxFilterBlockSize[1]"
                )
            else:
                needs.within(BOX_SIZE, inst, what, Within("maxBoxFilterBlockSize", ceil(height), 1))


def _certain_size(module: Module, inst: Instruction) -> tuple[float, ...]:
    """The width and height in the last operand, if they are constant and the instruction runs."""
    size = constant_value(module, inst.ref(-1))
    if not (isinstance(size, tuple) and len(size) == 2 and can_run(module, inst)):
        return ()
    return size if all(isinstance(n, int | float) and isfinite(n) for n in size) else ()
