"""NVIDIA's built-ins that hold one value for each view."""

from typing import Final

from spvguard.analysis.interface import builtins
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.vulkan.builtins import BUILTINS, DECORATION
from spvguard.rules.vulkan.builtins.shapes import SHAPES
from spvguard.rules.vulkan.builtins.table import TYPE
from spvguard.rules.vulkan.builtins.uses import BuiltInUse
from spvguard.spirv.enums import BuiltIn, Decoration

_MAX_VIEWS: Final = 32

TOO_MANY_VIEWS: Final = TYPE.tagged(
    "04415", f"ViewportMaskPerViewNV has at most {_MAX_VIEWS} elements."
)
POSITIONS: Final = TYPE.tagged(
    "04325", "PositionPerViewNV is an array of vectors of four 32-bit floats."
)
VIEW_INDEX: Final = BUILTINS.rule(
    "builtin-view-index",
    "PositionPerViewNV is indexed by constants.",
    "04326",
    fix="Write each view's element with a constant index, or unroll the loop over the views.",
    severity=WARNING,
)

_CONSTANT_INDEX: Final = {
    BuiltIn.PositionPerViewNV: VIEW_INDEX,
    BuiltIn.ViewportMaskPerViewNV: VIEW_INDEX.tagged(
        "04417", "ViewportMaskPerViewNV is indexed by constants."
    ),
}
_DECORATED: Final = {
    getattr(BuiltIn, name): DECORATION.tagged(vuid, f"{name} is decorated PerViewNV.")
    for name, vuid in (
        ("ClipDistancePerViewNV", "04194"),
        ("CullDistancePerViewNV", "04203"),
        ("LayerPerViewNV", "04279"),
    )
}


def check_use(cx: Context, use: BuiltInUse) -> None:
    builtin = use.builtin
    if builtin.kind in _DECORATED:
        if not builtin.has(Decoration.PerViewNV):
            message = f"{builtin} lacks the PerViewNV decoration"
            use.report(cx, _DECORATED[builtin.kind], builtin.annotation.target, message)
        return
    is_nested = builtin.member is None and builtin.type.element.is_array
    views = builtin.type.element if is_nested else builtin.type
    is_position = SHAPES["vec4"].accepts(views.element, use.inst)
    if builtin.kind == BuiltIn.PositionPerViewNV and not (views.is_array and is_position):
        message = f"{builtin} is {builtin.type}, but must be an array of vec4<f32>"
        use.report(cx, POSITIONS, builtin.annotation.target, message)
    if not views.is_array:
        return
    if builtin.kind == BuiltIn.ViewportMaskPerViewNV and views.count > _MAX_VIEWS:
        message = f"{builtin} has {views.count} elements, but may have at most {_MAX_VIEWS}"
        use.report(cx, TOO_MANY_VIEWS, builtin.annotation.target, message)
    position = int(is_nested) if builtin.member is None else builtin.holds.is_array + 1
    for access in builtins.accesses_of(cx.module, use.entry, builtin):
        if len(access.indices) > position and not access.indices[position].is_constant:
            message = f"{builtin} is indexed by {access.indices[position]}, not by a constant"
            use.report(cx, _CONSTANT_INDEX[builtin.kind], access.inst, message)
