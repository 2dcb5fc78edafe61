"""The constants that a shader writes to PrimitiveShadingRateKHR."""

from typing import Final

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface import builtins
from spvguard.engine.context import Context
from spvguard.rules.vulkan.builtins import BUILTINS
from spvguard.rules.vulkan.builtins.uses import BuiltInUse

TWO_HEIGHTS: Final = BUILTINS.rule(
    "builtin-shading-rate-value",
    "A shading rate has at most one of the two vertical flags.",
    "04487",
    fix="Combine at most one vertical flag with at most one horizontal flag.",
)
TWO_WIDTHS: Final = TWO_HEIGHTS.tagged(
    "04488", "A shading rate has at most one of the two horizontal flags."
)
UNKNOWN_BITS: Final = TWO_HEIGHTS.tagged(
    "04489", "A shading rate sets only the four defined flags."
)

_VERTICAL: Final = 0b0011
_HORIZONTAL: Final = 0b1100


def check_values(cx: Context, use: BuiltInUse) -> None:
    for access in builtins.writes(cx.module, use.entry, use.builtin):
        rate = constant_value(cx.module, access.stored) if access.stored else None
        if not isinstance(rate, int) or not can_run(cx.module, access.inst):
            continue
        for rule, is_broken, fault in (
            (TWO_HEIGHTS, rate & _VERTICAL == _VERTICAL, "is both 2 and 4 pixels high"),
            (TWO_WIDTHS, rate & _HORIZONTAL == _HORIZONTAL, "is both 2 and 4 pixels wide"),
            (UNKNOWN_BITS, rate & ~(_VERTICAL | _HORIZONTAL) != 0, "sets undefined bits"),
        ):
            if is_broken:
                use.report(cx, rule, access.inst, f"the shading rate {rate:#x} {fault}")
