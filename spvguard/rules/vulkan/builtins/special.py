"""What some built-ins need beyond their table row: a decoration, a mode or a capability."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface import builtins
from spvguard.engine.context import Context
from spvguard.engine.wording import Note
from spvguard.rules.shared.remedies import declare
from spvguard.rules.vulkan.builtins import BUILTINS, DECORATION, EXECUTION_MODE
from spvguard.rules.vulkan.builtins.uses import BuiltInUse
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode
from spvguard.spirv.instruction import Annotation

NOT_IN_VULKAN: Final = BUILTINS.rule(
    "builtin-not-in-vulkan",
    "VertexId exists only in OpenGL. Vulkan has VertexIndex instead.",
    "04668",
    fix="Write gl_VertexIndex, not gl_VertexID, and compile for Vulkan (glslang -V, not -G).",
)
AS_MEMBER: Final = BUILTINS.rule(
    "builtin-as-member", "Subgroup and descriptor heap built-ins are variables, not block members."
)
NOT_CONSTANT: Final = BUILTINS.rule(
    "builtin-not-constant",
    "WorkgroupSize decorates a constant or a specialization constant.",
    "04426",
)
CAPABILITY: Final = BUILTINS.rule(
    "builtin-capability",
    "A fragment shader that uses PrimitiveId declares Geometry, Tessellation or mesh shading.",
    "04333",
    fix="In the shader source, enable the extension that adds the built-in to this stage.",
)

_NEVER_MEMBERS: Final = builtins.named(
    "SubgroupSize NumSubgroups SubgroupId SubgroupLocalInvocationId SubgroupEqMask SubgroupGeMask "
    "SubgroupGtMask SubgroupLeMask SubgroupLtMask SamplerHeapEXT ResourceHeapEXT"
)
_LEVELS: Final = builtins.named("TessLevelInner TessLevelOuter")
_BEFORE_GEOMETRY: Final = stages.named("Vertex TessellationEvaluation")
#: The stages in which a built-in needs one of some capabilities.
_CAPABILITIES: Final = {
    BuiltIn.PrimitiveId: (
        stages.FRAGMENT,
        (
            Capability.Geometry,
            Capability.Tessellation,
            Capability.MeshShadingNV,
            Capability.MeshShadingEXT,
        ),
        CAPABILITY,
    ),
    BuiltIn.Layer: (
        _BEFORE_GEOMETRY,
        (Capability.ShaderLayer, Capability.ShaderViewportIndexLayerEXT),
        CAPABILITY.tagged("04273", "Layer needs a capability in vertex and tessellation shaders."),
    ),
    BuiltIn.ViewportIndex: (
        _BEFORE_GEOMETRY,
        (Capability.ShaderViewportIndex, Capability.ShaderViewportIndexLayerEXT),
        CAPABILITY.tagged(
            "04405", "ViewportIndex needs a capability in vertex and tessellation shaders."
        ),
    ),
}
_VIEW_ARRAYS: Final = builtins.named(
    "PositionPerViewNV ViewportMaskPerViewNV ClipDistancePerViewNV CullDistancePerViewNV "
    "LayerPerViewNV"
)


def decorated(annotation: Annotation) -> list[Note]:
    return [(annotation.inst, "the BuiltIn decoration is here")]


def check_declaration(cx: Context, annotation: Annotation) -> bool:
    """Checks the decoration's target. Returns whether to check the table row as well."""
    kind, target = annotation.value, annotation.target
    if kind == BuiltIn.WorkgroupSize:
        if not target.is_constant:
            message = f"{builtins.label(annotation)} must be a constant"
            cx.report(NOT_CONSTANT, target, message, related=decorated(annotation))
        return target.is_constant
    if kind == BuiltIn.VertexId:
        message = f"{builtins.label(annotation)} does not exist in Vulkan"
        help = "write gl_VertexIndex, and compile with glslang -V, not -G"
        cx.report(NOT_IN_VULKAN, target, message, help, decorated(annotation))
    elif kind in _NEVER_MEMBERS and annotation.member is not None:
        message = f"{builtins.label(annotation)} must be a variable, not a block member"
        cx.report(AS_MEMBER, target, message, related=decorated(annotation))
    elif kind in _LEVELS and not any(d.kind == Decoration.Patch for d in target.decorations):
        message = f"{builtins.label(annotation)} lacks the Patch decoration"
        cx.report(DECORATION, target, message, related=decorated(annotation))
    return not target.is_constant


def check_use(cx: Context, use: BuiltInUse) -> None:
    """Checks a use of the built-in in a stage that allows it."""
    kind, entry = use.builtin.kind, use.entry
    if kind == BuiltIn.FragDepth and ExecutionMode.DepthReplacing not in entry.modes:
        message = f"{entry} uses {use.builtin} without the DepthReplacing execution mode"
        use.report(cx, EXECUTION_MODE, use.inst, message)
    elif kind in _CAPABILITIES:
        models, capabilities, rule = _CAPABILITIES[kind]
        if entry.model in models and not cx.module.has(*capabilities):
            message = f"{entry} uses {use.builtin} without the capability for that stage"
            use.report(cx, rule, use.inst, message, declare(*capabilities))
    elif kind == BuiltIn.PrimitiveShadingRateKHR:
        from spvguard.rules.vulkan.builtins import shading_rate

        shading_rate.check_values(cx, use)
    elif kind in _VIEW_ARRAYS:
        from spvguard.rules.vulkan.builtins import per_view

        per_view.check_use(cx, use)
    if entry.model in stages.MESH:
        from spvguard.rules.vulkan.builtins import mesh

        mesh.check_use(cx, use)
