"""The execution modes that Vulkan forbids or restricts."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.spirv import modes
from spvguard.spirv.enums import ExecutionMode, ExecutionModel
from spvguard.spirv.module import EntryPoint

_MODES: Final = Topic(
    "execution modes in Vulkan",
    why="Vulkan drivers implement only some of SPIR-V's execution modes.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

LOWER_LEFT: Final = _MODES.rule(
    "mode-opengl-convention",
    "In Vulkan, the origin of fragment coordinates is the upper left corner.",
    vuid="04653",
    fix="Compile for Vulkan rather than OpenGL, and adjust gl_FragCoord in the shader if needed.",
)
INTEGER_CENTER: Final = LOWER_LEFT.tagged(
    "04654", "In Vulkan, pixel centres are at half-integer coordinates."
)
NO_VERTICES: Final = _MODES.rule(
    "mode-empty-mesh",
    "A mesh shader declares a maximum of at least one vertex.",
    vuid="07330",
    fix="Set max_vertices and max_primitives to 1 or more.",
)
NO_PRIMITIVES: Final = NO_VERTICES.tagged(
    "07331", "A mesh shader declares a maximum of at least one primitive."
)

_FORBIDDEN: Final[dict[int, Rule]] = {
    ExecutionMode.OriginLowerLeft: LOWER_LEFT,
    ExecutionMode.PixelCenterInteger: INTEGER_CENTER,
}
_MESH_COUNTS: Final[dict[int, Rule]] = {
    ExecutionMode.OutputVertices: NO_VERTICES,
    ExecutionMode.OutputPrimitivesEXT: NO_PRIMITIVES,
}


@checks_mode(*_FORBIDDEN)
def opengl_conventions(cx: Context, entry: EntryPoint) -> None:
    for mode, rule in _FORBIDDEN.items():
        if inst := entry.modes.get(mode):
            message = f"{entry} has {modes.name(mode)}, which Vulkan does not support"
            cx.report(rule, inst, message, entry=entry)


@checks_mode(*_MESH_COUNTS)
def empty_mesh(cx: Context, entry: EntryPoint) -> None:
    for mode, rule in _MESH_COUNTS.items():
        inst = entry.modes.get(mode)
        if inst and inst.literal(2) == 0 and entry.model == ExecutionModel.MeshEXT:
            cx.report(rule, inst, f"{modes.name(mode)} is 0, but must be at least 1", entry=entry)
