"""Derivatives that need values from invocations which have gone another way."""

from __future__ import annotations

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.model.diagnostic import OFF
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv.enums import ExecutionMode
from spvguard.spirv.instruction import EntryPoint

_DERIVATIVES: Final = hazard_topic(
    "A derivative is the difference to a neighbouring invocation. If that has gone another way, "
    "the result is undefined, which shows as wrong mip levels along the edge of the branch.",
    "shaders-derivative-operations",
    "Sample before the branch, or take dFdx and dFdy there and use textureGrad or textureLod "
    "(GLSL); in HLSL, ddx and ddy with SampleGrad or SampleLevel.",
)

# Off by default: it is true of many shaders, and harmless where a texture has one mip level.
DIVERGENT: Final = _DERIVATIVES.rule(
    "derivative-divergent",
    "All four invocations of a quad reach a derivative, or a sample that computes its own level "
    "of detail.",
    severity=OFF,
)


@checks_mode(
    ExecutionMode.OriginUpperLeft,
    ExecutionMode.DerivativeGroupQuadsKHR,
    ExecutionMode.DerivativeGroupLinearKHR,
)
def quads_stay_together(cx: Context, entry: EntryPoint) -> None:
    if not should_check(cx, DIVERGENT):
        return
    # Every fragment shader loads this file, but few runs turn the rule on.
    from spvguard.rules.hazards import quads

    quads.check(cx, entry, DIVERGENT)
