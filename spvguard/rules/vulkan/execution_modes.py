"""The execution modes that Vulkan forbids or narrows."""

from typing import Final

from spvguard.analysis.workgroups import size_modes
from spvguard.rules.context import Context
from spvguard.rules.registry import checks_entry_point
from spvguard.rules.rule import VULKAN_SPEC, Rule, Topic
from spvguard.rules.wording import any_of, defined_here
from spvguard.spirv import modes, stages
from spvguard.spirv.enums import Capability, ExecutionMode, ExecutionModel
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint

_MODES: Final = Topic(
    "execution modes in Vulkan",
    why="Vulkan drivers implement only some of what SPIR-V can ask of a stage.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

LOWER_LEFT: Final = _MODES.rule(
    "mode-opengl-convention",
    "In Vulkan, the origin of fragment coordinates is the upper left corner.",
    vuid="04653",
    fix="Compile for Vulkan rather than OpenGL, and adjust gl_FragCoord in the shader if needed.",
)
INTEGER_CENTER: Final = LOWER_LEFT.tagged(
    "04654", "In Vulkan, the centre of a pixel lies halfway between whole coordinates."
)
NO_VERTICES: Final = _MODES.rule(
    "mode-empty-mesh",
    "A mesh shader has room for at least one vertex.",
    vuid="07330",
    fix="Set max_vertices and max_primitives to 1 or more.",
)
NO_PRIMITIVES: Final = NO_VERTICES.tagged(
    "07331", "A mesh shader has room for at least one primitive."
)
TILE_READ_STAGE: Final = _MODES.rule(
    "mode-tile-stage",
    "NonCoherentTileAttachmentReadQCOM is for fragment shaders.",
    vuid="10687",
    fix="Remove the layout qualifier from this stage.",
)
TILE_RATE_STAGE: Final = TILE_READ_STAGE.tagged(
    "10688", "TileShadingRateQCOM is for compute shaders."
)
TILE_READ_CAPABILITY: Final = _MODES.rule(
    "mode-tile-capability",
    "NonCoherentTileAttachmentReadQCOM needs the TileShadingQCOM capability.",
    vuid="10690",
)
TILE_RATE_CAPABILITY: Final = TILE_READ_CAPABILITY.tagged(
    "10691", "TileShadingRateQCOM needs the TileShadingQCOM capability."
)
TILE_RATE: Final = _MODES.rule(
    "mode-tile-rate",
    "The width and the height of TileShadingRateQCOM are powers of two.",
    fix="Give shading_rate_xQCOM and shading_rate_yQCOM a power of two each, and no local size.",
)
TILE_RATE_AND_SIZE: Final = TILE_RATE.tagged(
    "10692", "TileShadingRateQCOM takes the place of LocalSize and LocalSizeId."
)

_FORBIDDEN: Final[dict[int, Rule]] = {
    ExecutionMode.OriginLowerLeft: LOWER_LEFT,
    ExecutionMode.PixelCenterInteger: INTEGER_CENTER,
}
_MESH_COUNTS: Final[dict[int, Rule]] = {
    ExecutionMode.OutputVertices: NO_VERTICES,
    ExecutionMode.OutputPrimitivesEXT: NO_PRIMITIVES,
}
_TILE_MODES: Final[dict[int, tuple[Rule, Rule, frozenset[int]]]] = {
    ExecutionMode.NonCoherentTileAttachmentReadQCOM: (
        TILE_READ_CAPABILITY,
        TILE_READ_STAGE,
        stages.FRAGMENT,
    ),
    ExecutionMode.TileShadingRateQCOM: (TILE_RATE_CAPABILITY, TILE_RATE_STAGE, stages.COMPUTE),
}


@checks_entry_point
def execution_modes(cx: Context, entry: EntryPoint) -> None:
    for mode, inst in entry.modes.items():
        if mode in _FORBIDDEN:
            message = f"{entry} has {modes.name(mode)}, which Vulkan does not support"
            cx.report(_FORBIDDEN[mode], inst, message, entry=entry)
        elif mode in _MESH_COUNTS:
            if entry.model == ExecutionModel.MeshEXT and inst.operands[2] == 0:
                message = f"{modes.name(mode)} is 0, but must be at least 1"
                cx.report(_MESH_COUNTS[mode], inst, message, entry=entry)
        elif mode in _TILE_MODES:
            _tile_mode(cx, entry, mode, inst)


def _tile_mode(cx: Context, entry: EntryPoint, mode: int, inst: Instruction) -> None:
    notes = defined_here(entry.inst)
    capability_rule, stage_rule, allowed = _TILE_MODES[mode]
    if not cx.module.has(Capability.TileShadingQCOM):
        cx.reject(capability_rule, inst, f"{modes.name(mode)} needs the capability TileShadingQCOM")
    if entry.model not in allowed:
        only = any_of("ExecutionModel", allowed)
        message = f"{modes.name(mode)} is for {only} shaders only, but {entry} has it"
        cx.report(stage_rule, inst, message, related=notes, entry=entry)
    if mode != ExecutionMode.TileShadingRateQCOM:
        return
    x, y = inst.operands[2:4]
    if x & x - 1 or y & y - 1:
        cx.report(
            TILE_RATE, inst, f"the tile shading rate is {x} x {y}, but both must be powers of 2"
        )
    for size in size_modes(entry):
        message = f"{entry} has TileShadingRateQCOM, which rules out {modes.name(size.operands[1])}"
        cx.report(TILE_RATE_AND_SIZE, size, message, related=notes, entry=entry)
