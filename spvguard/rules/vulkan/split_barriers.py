"""The halves of a split barrier alternate: arrive, then wait."""

from typing import Final

from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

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

_MAY_SYNCHRONIZE: Final = opcodes.named(
    "ControlBarrierArriveEXT ControlBarrierWaitEXT FunctionCall Label"
)


def _arrivals(module: Module) -> set[tuple[EntryPoint, int | None]]:
    """Each entry point with each scope that it arrives at; None where that is not known."""
    return {
        (entry, inst.operands[0].value)
        for inst in module.all(Op.ControlBarrierArriveEXT)
        for entry in (inst.function.entry_points if inst.function else ())
    }


@checks(Op.ControlBarrierArriveEXT, Op.ControlBarrierWaitEXT)
def alternation(cx: Context, inst: Instruction) -> None:
    scope, block = inst.operands[0].value, inst.block
    if scope is None or block is None or not can_run(cx.module, inst):
        return
    is_wait = inst.opcode == Op.ControlBarrierWaitEXT
    position = inst.index - block.label.index - 1
    while block.instructions[position].opcode not in _MAY_SYNCHRONIZE:
        position -= 1
    previous = block.instructions[position]
    if previous.opcode == inst.opcode and previous.operands[0].value == scope:
        rule, twice = (WAITS_AGAIN, "waits") if is_wait else (ARRIVES_AGAIN, "arrives")
        message = f"this {twice} at a split barrier for the second time in a row"
        cx.report(rule, inst, message, related=[(previous, "this is the first time")])
    elif is_wait:
        for entry in block.function.entry_points:
            if cx.module.fact(_arrivals).isdisjoint([(entry, scope), (entry, None)]):
                message = f"{entry} waits at a split barrier, but never arrives at one of its scope"
                cx.report(NEVER_ARRIVED, inst, message, entry=entry)
