"""The halves of a split barrier alternate: arrive, then wait."""

from typing import Final

from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.memory import Memory
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_SPLIT_BARRIERS: Final = Topic(
    "barriers",
    why="The hardware counts arrivals, and a wait for a count that never comes hangs the device.",
    link=extension_link("SPV_EXT_split_barrier"),
    fix="Pair each arrival with one wait of the same execution scope.",
)

NEVER_ARRIVED: Final = _SPLIT_BARRIERS.rule(
    "barrier-split-order",
    "A wait at a split barrier follows an arrival of the same scope.",
    "13559",
)
WAITS_AGAIN: Final = NEVER_ARRIVED.tagged("13560", "An arrival lies between two waits of a scope.")
ARRIVES_AGAIN: Final = NEVER_ARRIVED.tagged("13561", "A wait lies between two arrivals of a scope.")


@checks_capability(Capability.SplitBarrierEXT)
def alternation(cx: Context, module: Module) -> None:
    halves = module.all(Op.ControlBarrierArriveEXT, Op.ControlBarrierWaitEXT)
    scopes = dict.fromkeys([half.refs[0].int_value for half in halves])
    # A scope that is a specialization constant may equal any other.
    if None in scopes or not is_sound(cx):
        return
    for scope in scopes:
        own = [half for half in halves if half.refs[0].int_value == scope]
        marker = module.fact(Memory).track(own)
        for inst in own:
            for execution in executions(module, inst):
                _check_half(cx, execution, execution.last_events(marker) or [])


def _check_half(cx: Context, execution: Execution, previous: list[Instruction | None]) -> None:
    inst, entry = execution.inst, execution.frame.entry
    is_wait = inst.opcode == Op.ControlBarrierWaitEXT
    if not previous or any(half and half.opcode != inst.opcode for half in previous):
        return
    earlier = [half for half in previous if half]
    if len(earlier) == len(previous):
        rule, twice = (WAITS_AGAIN, "waits") if is_wait else (ARRIVES_AGAIN, "arrives")
        message = f"this {twice} at a split barrier for the second time in a row"
        cx.report(rule, inst, message, related=[(earlier[0], "this is the first time")])
    elif is_wait:
        message = f"{entry} waits at a split barrier without having arrived at one of its scope"
        cx.report(NEVER_ARRIVED, inst, message, entry=entry)
