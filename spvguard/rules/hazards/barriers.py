"""Workgroup barriers in divergent control flow."""

from typing import Final

from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.frames import CallTree
from spvguard.analysis.dataflow.uniformity import uniformity_of
from spvguard.analysis.dataflow.variation import WORKGROUP
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes, chain_notes, source_name
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import EntryPoint, Instruction

_BARRIERS: Final = hazard_topic(
    "Some GPUs stop counting an invocation that has returned. Others wait for it until the device "
    "is lost, or let the rest run ahead.",
    "shaders-scope-workgroup",
    "Let every invocation reach barrier() (GLSL) or GroupMemoryBarrierWithGroupSync() (HLSL): "
    "in place of an early return, put the condition around the loads and stores, and give loops "
    "the same bounds in the whole workgroup.",
)

DIVERGENT: Final = _BARRIERS.rule(
    "barrier-divergent",
    "Either all invocations of a workgroup reach a workgroup barrier, or none does.",
    severity=WARNING,
)
SPLIT_DIVERGENT: Final = DIVERGENT.tagged(
    "13558", "All invocations of a workgroup reach each half of a split barrier together."
)


def check(cx: Context, entry: EntryPoint, barriers: list[Instruction]) -> None:
    if should_check(cx, DIVERGENT, SPLIT_DIVERGENT):
        branches: set[Instruction] = set()
        for barrier in barriers:
            _check_barrier(cx, entry, barrier, branches)


def _check_barrier(
    cx: Context, entry: EntryPoint, barrier: Instruction, reported: set[Instruction]
) -> None:
    """One early return affects all later barriers, so each branch is reported once."""
    uniformity = uniformity_of(cx.module, entry, WORKGROUP)
    for frame in cx.module.fact(CallTree).running(barrier, entry):
        control = uniformity.control(frame, barrier)
        if not uniformity.level(control):
            continue
        chain = uniformity.chain(control)
        notes = chain_notes(chain)
        branch, _ = notes[-1]
        if branch in reported or cx.module.fact(default_constants).never_runs(frame, barrier):
            continue
        reported.add(branch)
        message = (
            "some invocations of a workgroup can miss this barrier, "
            f"because the path to it depends on {source_name(chain)}"
        )
        rule = DIVERGENT if barrier.opcode == Op.ControlBarrier else SPLIT_DIVERGENT
        cx.report(rule, barrier, message, related=notes + call_notes(frame), entry=entry)
        return
