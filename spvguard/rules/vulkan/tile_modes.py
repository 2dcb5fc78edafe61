"""SPV_QCOM_tile_shading: its execution modes."""

from typing import Final

from spvguard.analysis.interface.workgroups import size_modes
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import Rule, Topic, extension_link
from spvguard.engine.wording import any_of, defined_here
from spvguard.spirv import modes, opcodes, stages
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint

_TILES: Final = Topic(
    "tile dispatch",
    why="The driver picks the workgroup size from the tile and its shading rate.",
    link=extension_link("SPV_QCOM_tile_shading"),
)
TILE_READ_STAGE: Final = _TILES.rule(
    "mode-tile-stage",
    "NonCoherentTileAttachmentReadQCOM is for fragment shaders.",
    vuid="10687",
    fix="Remove the layout qualifier from this stage.",
)
TILE_RATE_STAGE: Final = TILE_READ_STAGE.tagged(
    "10688", "TileShadingRateQCOM is for compute shaders."
)
TILE_READ_CAPABILITY: Final = _TILES.rule(
    "mode-tile-capability",
    "NonCoherentTileAttachmentReadQCOM needs the TileShadingQCOM capability.",
    vuid="10690",
)
TILE_RATE_CAPABILITY: Final = TILE_READ_CAPABILITY.tagged(
    "10691", "TileShadingRateQCOM needs the TileShadingQCOM capability."
)
TILE_RATE: Final = _TILES.rule(
    "mode-tile-rate",
    "The width and the height of TileShadingRateQCOM are powers of two.",
    fix="Set shading_rate_xQCOM and shading_rate_yQCOM to powers of two, and set no local size.",
)
TILE_RATE_AND_SIZE: Final = TILE_RATE.tagged(
    "10692", "TileShadingRateQCOM is not combined with LocalSize or LocalSizeId."
)
WORKGROUP_SIZE: Final = _TILES.rule(
    "builtin-tile-workgroup-size",
    "With the TileShadingRateQCOM mode, a WorkgroupSize variable is an Input.",
    "10635",
)

_TILE_MODES: Final[dict[int, tuple[Rule, Rule, frozenset[int]]]] = {
    ExecutionMode.NonCoherentTileAttachmentReadQCOM: (
        TILE_READ_CAPABILITY,
        TILE_READ_STAGE,
        stages.FRAGMENT,
    ),
    ExecutionMode.TileShadingRateQCOM: (TILE_RATE_CAPABILITY, TILE_RATE_STAGE, stages.COMPUTE),
}


@checks_mode(*_TILE_MODES)
def tile_modes(cx: Context, entry: EntryPoint) -> None:
    for mode, (capability_rule, stage_rule, allowed) in _TILE_MODES.items():
        inst, name = entry.modes.get(mode), modes.name(mode)
        if inst is None:
            continue
        if not cx.module.has(Capability.TileShadingQCOM):
            cx.reject(capability_rule, inst, f"{name} needs the capability TileShadingQCOM")
        if entry.model not in allowed:
            only = any_of("ExecutionModel", allowed)
            message = f"{name} is for {only} shaders only, but {entry} has it"
            cx.report(stage_rule, inst, message, related=defined_here(entry.inst), entry=entry)


@checks_mode(ExecutionMode.TileShadingRateQCOM)
def shading_rate(cx: Context, entry: EntryPoint) -> None:
    inst = entry.modes[ExecutionMode.TileShadingRateQCOM]
    x, y = inst.literal(2), inst.literal(3)
    if x.bit_count() > 1 or y.bit_count() > 1:
        message = f"the tile shading rate is {x} x {y}, but both must be powers of 2"
        cx.report(TILE_RATE, inst, message)
    for size in size_modes(entry):
        message = (
            f"{entry} has TileShadingRateQCOM, so it cannot have {modes.name(size.literal(1))}"
        )
        cx.report(TILE_RATE_AND_SIZE, size, message, related=defined_here(entry.inst), entry=entry)
    if inst not in cx.broken:
        _check_size_variables(cx, inst)


def _check_size_variables(cx: Context, mode: Instruction) -> None:
    for annotation in cx.module.annotations.get(Decoration.BuiltIn, ()):
        size = annotation.target
        is_size = annotation.value == BuiltIn.WorkgroupSize and size.opcode in opcodes.VARIABLES
        if is_size and size.literal(0) != StorageClass.Input:
            message = f"the WorkgroupSize built-in {size} must be in Input storage"
            cx.report(WORKGROUP_SIZE, size, message, related=[(mode, "this mode requires it")])
