"""Where an image instruction can work out a level of detail by itself."""

from typing import Final

from spvguard.rules.context import Context
from spvguard.rules.core.images.texels import STAGE
from spvguard.spirv import stages
from spvguard.spirv.enums import ExecutionMode
from spvguard.spirv.instruction import Instruction

_GROUPED_STAGES: Final = stages.named("GLCompute MeshEXT TaskEXT")
_STAGES: Final = stages.FRAGMENT | _GROUPED_STAGES
_GROUPINGS: Final = frozenset(
    [ExecutionMode.DerivativeGroupQuadsKHR, ExecutionMode.DerivativeGroupLinearKHR]
)


def require_derivatives(cx: Context, inst: Instruction) -> None:
    cx.require_stage(STAGE, inst, _STAGES)
    for entry in inst.function.entry_points if inst.function else ():
        if entry.model in _GROUPED_STAGES and _GROUPINGS.isdisjoint(entry.modes):
            cx.report(
                STAGE,
                inst,
                f"{inst.opname} needs derivatives, but {entry} does not group its invocations",
                help="declare the DerivativeGroupQuadsKHR or DerivativeGroupLinearKHR mode",
                related=[(entry.inst, "the entry point is declared here")],
                entry=entry,
            )
