"""The workgroup size of a shader that is dispatched by tiles."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.registry import checks
from spvguard.rules.rule import Topic, extension_link
from spvguard.spirv import opcodes
from spvguard.spirv.enums import BuiltIn, Decoration, ExecutionMode, Op, StorageClass
from spvguard.spirv.instruction import Instruction

_TILES: Final = Topic(
    "tile dispatch",
    why="The driver picks the workgroup size from the tile and its shading rate.",
    link=extension_link("SPV_QCOM_tile_shading"),
)

WORKGROUP_SIZE: Final = _TILES.rule(
    "builtin-tile-workgroup-size",
    "With the TileShadingRateQCOM mode, a WorkgroupSize variable is an Input.",
    "10635",
)


@checks(Op.ExecutionMode)
def tile_shading_rate(cx: Context, inst: Instruction) -> None:
    if inst.operands[1] != ExecutionMode.TileShadingRateQCOM:
        return
    for annotation in cx.module.annotations.get(Decoration.BuiltIn, ()):
        size = annotation.target
        is_size = annotation.value == BuiltIn.WorkgroupSize and size.opcode in opcodes.VARIABLES
        if is_size and size.operands[0] != StorageClass.Input:
            message = f"the WorkgroupSize built-in {size} must be in Input storage"
            cx.report(WORKGROUP_SIZE, size, message, related=[(inst, "because of this mode")])
