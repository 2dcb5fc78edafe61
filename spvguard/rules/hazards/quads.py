"""Derivatives in control flow that diverges within a quad."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.frames import CallTree, Frame, block_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.uniformity import Uniformity, uniformity_of
from spvguard.analysis.dataflow.variation import QUAD
from spvguard.analysis.types.images import IMPLICIT_LOD
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.rules.shared.chains import call_notes, chain_notes, source_name
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_NEED_NEIGHBOURS: Final = IMPLICIT_LOD | opcodes.named(
    "DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse ImageQueryLod"
)

#: By frame: calls in which only some invocations of a quad end, each with its condition.
_Discards = dict[Frame, list[tuple[Instruction, Value]]]


def check(cx: Context, entry: EntryPoint, rule: Rule) -> None:
    module = cx.module
    uniformity = uniformity_of(module, entry, QUAD)
    discards = _discarding_calls(module, entry, uniformity)
    never_runs = module.fact(default_constants).never_runs
    for inst in module.all(*_NEED_NEIGHBOURS):
        for frame in module.fact(CallTree).running(inst, entry):
            control = _discard_before(discards, frame, inst) or uniformity.control(frame, inst)
            if uniformity.level(control) and not never_runs(frame, inst):
                chain = uniformity.chain(control)
                message = (
                    f"{inst.opname} needs all invocations of a quad, "
                    f"but the path to it depends on {source_name(chain)}"
                )
                notes = chain_notes(chain) + call_notes(frame)
                cx.report(rule, inst, message, related=notes, entry=entry)
                break


def _discarding_calls(module: Module, entry: EntryPoint, uniformity: Uniformity) -> _Discards:
    """The calls that discard part of a quad. A block's condition covers no callee's discards."""
    found: _Discards = {}
    marked: set[Frame] = set()
    for discard in module.all(Op.Kill, Op.TerminateInvocation):
        for frame in module.fact(CallTree).running(discard, entry):
            control = uniformity.control(frame, discard)
            callee = frame
            while callee.caller and callee not in marked and uniformity.level(control):
                marked.add(callee)
                found.setdefault(callee.caller, []).append((callee.call, control))
                callee = callee.caller
    return found


def _discard_before(discards: _Discards, frame: Frame, inst: Instruction) -> Value | None:
    while discards:
        for call, control in discards.get(frame, ()):
            if call.index < inst.index and frame.regions.dominates(block_of(call), block_of(inst)):
                return control
        if frame.caller is None:
            break
        frame, inst = frame.caller, frame.call
    return None
