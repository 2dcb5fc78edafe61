"""ViewportRelativeNV modifies the layer that a stage before the rasterizer selects."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.registry import checks_decoration
from spvguard.rules.rule import Topic, extension_link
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

_STAGES: Final = stages.named("Vertex TessellationEvaluation Geometry")


@checks_decoration(Decoration.ViewportRelativeNV)
def viewport_relative(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    built_in = target.decoration(Decoration.BuiltIn, annotation.member)
    if built_in is None or built_in.value != BuiltIn.Layer:
        message = f"ViewportRelativeNV is on {target}, which is not the Layer built-in"
        cx.report(TARGET, annotation.inst, message)
        return
    for user in target.users:
        cx.require_stage(TARGET, user, _STAGES, "ViewportRelativeNV")
