"""ViewportRelativeNV modifies the Layer output of a pre-rasterization stage."""

from typing import Final

from spvguard.analysis.interface.builtins import used_builtins
from spvguard.analysis.interface.interfaces import has_decoration
from spvguard.analysis.pointers import used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.rule import Topic, extension_link
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Decoration
from spvguard.spirv.instruction import Annotation

_VIEWPORT_RELATIVE: Final = Topic(
    "viewport-relative layers",
    why="The decoration adds the viewport's index to the layer, and means nothing anywhere else.",
    link=extension_link("SPV_NV_viewport_array2"),
    fix="Put the viewport_relative qualifier only on the gl_Layer output.",
)

TARGET: Final = _VIEWPORT_RELATIVE.rule(
    "decoration-viewport-relative",
    "ViewportRelativeNV is on the Layer built-in of a vertex, tessellation evaluation or geometry "
    "shader.",
    "04672",
)
NO_VIEWPORT: Final = _VIEWPORT_RELATIVE.rule(
    "interface-viewport-relative",
    "An entry point with a ViewportRelativeNV layer also uses ViewportIndex or ViewportMaskNV.",
    "04673",
    fix="Write the viewport index or mask, or remove the viewport_relative qualifier.",
)

_STAGES: Final = stages.named("Vertex TessellationEvaluation Geometry")
_VIEWPORTS: Final = (BuiltIn.ViewportIndex, BuiltIn.ViewportMaskNV)


@checks_decoration(Decoration.ViewportRelativeNV)
def on_layer(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    built_in = target.decoration(Decoration.BuiltIn, annotation.member)
    if built_in is None or built_in.value != BuiltIn.Layer:
        message = f"ViewportRelativeNV is on {target}, which is not the Layer built-in"
        cx.report(TARGET, annotation.inst, message)
        return
    for user in target.users:
        cx.require_stage(TARGET, user, _STAGES, "ViewportRelativeNV")


@checks_decoration(Decoration.ViewportRelativeNV)
def with_viewport(cx: Context, annotation: Annotation) -> None:
    module = cx.module
    if annotation is not module.annotations[Decoration.ViewportRelativeNV][0]:
        return
    for entry in module.entry_points:
        if any(builtin.kind in _VIEWPORTS for builtin in used_builtins(module, entry)):
            continue
        for variable in used_globals(module, entry):
            if has_decoration(variable, Decoration.ViewportRelativeNV):
                message = (
                    f"{variable} is ViewportRelativeNV, but {entry} does not select a viewport"
                )
                cx.report(NO_VIEWPORT, variable, message, entry=entry)
