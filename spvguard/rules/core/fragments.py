"""What only a fragment shader can do: discard, demote and interlock."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import BOOL, expect_result
from spvguard.engine.wording import run_by
from spvguard.spirv import modes, opcodes, stages
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_FRAGMENTS: Final = Topic(
    "fragment instructions",
    why="These instructions act on a fragment and its pixel, which other stages do not have.",
    link=f"{SPIRV_SPEC}#OpKill",
)

STAGE: Final = _FRAGMENTS.rule(
    "fragment-only",
    "Only fragment shaders can discard, demote to a helper invocation, use OpIsHelperInvocationEXT "
    "or use interlocks.",
    fix="Return early instead, or keep the function out of the other stages' call trees.",
)
HELPER_RESULT: Final = _FRAGMENTS.rule(
    "fragment-helper-result", "The result of OpIsHelperInvocationEXT must be a bool."
)
INTERLOCK_MODE: Final = _FRAGMENTS.rule(
    "fragment-interlock-mode",
    "A shader with an interlocked section must declare a pixel, sample or shading-rate interlock "
    "execution mode.",
    fix="Declare the interlock, as in layout(pixel_interlock_ordered) in.",
)

_INTERLOCKING: Final = opcodes.named("BeginInvocationInterlockEXT EndInvocationInterlockEXT")


@checks(
    Op.Kill,
    Op.TerminateInvocation,
    Op.DemoteToHelperInvocation,
    Op.IsHelperInvocationEXT,
    *_INTERLOCKING,
)
def stage(cx: Context, inst: Instruction) -> None:
    cx.require_stage(STAGE, inst, stages.FRAGMENT)


@checks(Op.IsHelperInvocationEXT)
def helper_result(cx: Context, inst: Instruction) -> None:
    expect_result(cx, HELPER_RESULT, inst, BOOL)


@checks(*_INTERLOCKING)
def interlock_mode(cx: Context, inst: Instruction) -> None:
    if inst.function is None:
        return
    for entry in inst.function.entry_points:
        if entry.model in stages.FRAGMENT and entry.modes.keys().isdisjoint(modes.INTERLOCKS):
            message = f"{entry} runs {inst.opname}, but has no interlock execution mode"
            help = "add an execution mode such as PixelInterlockOrderedEXT"
            cx.report(INTERLOCK_MODE, inst, message, help, run_by(inst, entry), entry)
