"""The stages and execution modes in which derivatives are available."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import defined_here
from spvguard.spirv import modes, stages
from spvguard.spirv.instruction import Instruction

_GROUPED: Final = stages.named("GLCompute MeshEXT TaskEXT")
_STAGES: Final = stages.FRAGMENT | _GROUPED


def require_derivatives(cx: Context, rule: Rule, inst: Instruction) -> None:
    if inst.function is None:
        return
    cx.require_stage(rule, inst, _STAGES)
    for entry in inst.function.entry_points:
        if entry.model in _GROUPED and entry.modes.keys().isdisjoint(modes.DERIVATIVE_GROUPS):
            message = f"{inst.opname} needs derivatives, but {entry} declares no derivative group"
            help = "add the execution mode DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR"
            notes = [(inst.function.inst, "in this function"), *defined_here(entry.inst)]
            cx.report(rule, inst, message, help, notes, entry)
