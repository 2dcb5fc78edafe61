"""Shader stages and execution modes that need a feature or are bounded by a limit."""

from typing import Final

from spvguard.device.limits import MESH_EXT, MESH_NV
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, LIMITS, PORTABILITY, Needs
from spvguard.rules.device.requirements import Within
from spvguard.spirv import grammar, modes, stages
from spvguard.spirv.enums import ExecutionMode as Mode
from spvguard.spirv.enums import ExecutionModel as Model
from spvguard.spirv.module import EntryPoint, Module

GEOMETRY: Final = FEATURES.rule(
    "device-stage", "Geometry, tessellation, mesh and task shaders each need a feature.", "00704"
)
TESSELLATION: Final = GEOMETRY.tagged("00705")
MESH: Final = GEOMETRY.tagged("02091")
TASK: Final = GEOMETRY.tagged("02092")
ISOLINES: Final = FEATURES.rule(
    "device-tessellation-mode",
    "On a portability device, isolines and point mode each need a feature.",
    "06326",
)
POINT_MODE: Final = ISOLINES.tagged("06327")
EARLY_AND_LATE: Final = FEATURES.rule(
    "device-early-and-late-tests",
    "AMD's modes for early and late fragment tests need shaderEarlyAndLateFragmentTests.",
    "06767",
)
MESH_DERIVATIVES: Final = FEATURES.rule(
    "device-mesh-derivatives",
    "Derivative groups in mesh and task shaders need meshAndTaskShaderDerivatives.",
    "10153",
)
PATCH_SIZE: Final = LIMITS.rule(
    "device-patch-size", "A patch has from one to maxTessellationPatchSize vertices.", "00713"
)
GEOMETRY_VERTICES: Final = LIMITS.rule(
    "device-geometry-vertices",
    "A geometry shader declares from one to maxGeometryOutputVertices output vertices.",
    "00714",
)
GEOMETRY_INVOCATIONS: Final = LIMITS.rule(
    "device-geometry-invocations",
    "A geometry shader runs from one to maxGeometryShaderInvocations times for a primitive.",
    "00715",
)
MESH_VERTICES: Final = LIMITS.rule(
    "device-mesh-vertices", "A mesh has at most maxMeshOutputVertices vertices.", "07115"
)
MESH_PRIMITIVES: Final = LIMITS.rule(
    "device-mesh-primitives", "A mesh has at most maxMeshOutputPrimitives primitives.", "07116"
)

_STAGE_FEATURES: Final = {
    Model.Geometry: (GEOMETRY, "geometryShader"),
    Model.TessellationControl: (TESSELLATION, "tessellationShader"),
    Model.TessellationEvaluation: (TESSELLATION, "tessellationShader"),
    Model.MeshEXT: (MESH, "VkPhysicalDeviceMeshShaderFeaturesEXT.meshShader"),
    Model.MeshNV: (MESH, "VkPhysicalDeviceMeshShaderFeaturesNV.meshShader"),
    Model.TaskEXT: (TASK, "VkPhysicalDeviceMeshShaderFeaturesEXT.taskShader"),
    Model.TaskNV: (TASK, "VkPhysicalDeviceMeshShaderFeaturesNV.taskShader"),
}
#: The rule, the feature, and what a device must have for the rule to hold.
_MODE_FEATURES: Final = {
    Mode.Isolines: (ISOLINES, "tessellationIsolines", f"tessellationShader+{PORTABILITY}"),
    Mode.PointMode: (POINT_MODE, "tessellationPointMode", f"tessellationShader+{PORTABILITY}"),
    **{
        mode: (rule, "shaderEarlyAndLateFragmentTests", "")
        for mode, rule in {
            Mode.EarlyAndLateFragmentTestsAMD: EARLY_AND_LATE,
            Mode.StencilRefUnchangedFrontAMD: EARLY_AND_LATE.tagged("06768"),
            Mode.StencilRefUnchangedBackAMD: EARLY_AND_LATE.tagged("06769"),
            Mode.StencilRefGreaterFrontAMD: EARLY_AND_LATE.tagged("06770"),
            Mode.StencilRefGreaterBackAMD: EARLY_AND_LATE.tagged("06771"),
            Mode.StencilRefLessFrontAMD: EARLY_AND_LATE.tagged("06772"),
            Mode.StencilRefLessBackAMD: EARLY_AND_LATE.tagged("06773"),
        }.items()
    },
}
_MODE_LIMITS: Final = {
    (Model.TessellationControl, Mode.OutputVertices): (PATCH_SIZE, "maxTessellationPatchSize"),
    (Model.TessellationEvaluation, Mode.OutputVertices): (PATCH_SIZE, "maxTessellationPatchSize"),
    (Model.Geometry, Mode.OutputVertices): (GEOMETRY_VERTICES, "maxGeometryOutputVertices"),
    (Model.Geometry, Mode.Invocations): (GEOMETRY_INVOCATIONS, "maxGeometryShaderInvocations"),
    (Model.MeshEXT, Mode.OutputVertices): (MESH_VERTICES, f"{MESH_EXT}maxMeshOutputVertices"),
    (Model.MeshEXT, Mode.OutputPrimitivesEXT): (
        MESH_PRIMITIVES,
        f"{MESH_EXT}maxMeshOutputPrimitives",
    ),
    (Model.MeshNV, Mode.OutputVertices): (
        MESH_VERTICES.tagged("07113"),
        f"{MESH_NV}maxMeshOutputVertices",
    ),
    (Model.MeshNV, Mode.OutputPrimitivesEXT): (
        MESH_PRIMITIVES.tagged("07114"),
        f"{MESH_NV}maxMeshOutputPrimitives",
    ),
}


@checks_device()
def stages_and_modes(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        if entry.model in _STAGE_FEATURES:
            rule, feature = _STAGE_FEATURES[entry.model]
            needs.any_of(rule, entry.inst, str(entry), feature, entry)
        if entry.model == Model.Geometry and Mode.OutputVertices not in entry.modes:
            message = f"{entry} lacks the OutputVertices execution mode"
            needs.never(GEOMETRY_VERTICES, entry.inst, message, "maxGeometryOutputVertices", entry)
        _modes(needs, entry)


def _modes(needs: Needs, entry: EntryPoint) -> None:
    for mode, inst in entry.modes.items():
        if mode in _MODE_FEATURES:
            rule, feature, when = _MODE_FEATURES[mode]
            needs.any_of(rule, inst, _named(mode), feature, entry, when)
        elif mode in modes.DERIVATIVE_GROUPS and entry.model in stages.MESH | stages.TASK:
            what = f"{_named(mode)} of {entry}"
            needs.any_of(MESH_DERIVATIVES, inst, what, "meshAndTaskShaderDerivatives=", entry)
        elif (entry.model, mode) in _MODE_LIMITS:
            rule, key = _MODE_LIMITS[entry.model, mode]
            count = inst.literal(2)
            what = f"{_named(mode)} of {entry} is {count}"
            if count:
                needs.within(rule, inst, what, Within(key, count), entry)
            elif entry.model not in stages.MESH:
                needs.never(rule, inst, f"{what}, but must be at least 1", key, entry)


def _named(mode: int) -> str:
    return f"the {grammar.name_of('ExecutionMode', mode)} mode"
