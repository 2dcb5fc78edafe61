"""A function is its parameters, then blocks that each end in a terminator, then OpFunctionEnd."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.wording import defined_here
from spvguard.rules.core.module_layout import LAYOUT, MISPLACED, ORDER
from spvguard.rules.core.module_layout.debug_info import marks_position
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Block, Function, Module

FUNCTION_END: Final = LAYOUT.rule(
    "module-function-end", "Each function must end with OpFunctionEnd."
)
BLOCK_END: Final = LAYOUT.rule(
    "module-block-end",
    "A block must start with a label and end with exactly one terminator, such as a branch or a "
    "return.",
)


def check_functions(cx: Context, module: Module) -> None:
    defined = None
    are_blocks_sound = _has_only_final_terminators(module)
    for function in module.functions:
        _function(cx, function, are_blocks_sound)
        if function.blocks:
            defined = defined or function
        elif defined and function not in module.broken:
            message = f"{function} has no body, so it must precede the functions that have one"
            cx.report(ORDER, function.instructions[-1], message, related=defined_here(defined.inst))


def _has_only_final_terminators(module: Module) -> bool:
    """A fast path: whether each block ends in a terminator, and there are no others."""
    spare = 0
    for instructions in module.groups:
        if instructions[0].spec.is_terminator:
            spare += len(instructions)
    for function in module.functions:
        spare -= len(function.blocks)
        for block in function.blocks:
            if not block.instructions[-1].spec.is_terminator:
                return False
    return spare == 0


def _function(cx: Context, function: Function, are_blocks_sound: bool) -> None:
    instructions = function.instructions
    closed = instructions[-1].opcode == Op.FunctionEnd
    if not closed:
        cx.broken.add(function)
        following = _after(cx.module, instructions[-1])
        notes = [(following, "the next function starts here")] if following else []
        message = f"{function} has no OpFunctionEnd"
        cx.report(FUNCTION_END, function.inst, message, related=notes, hides_dependents=True)
    body = len(instructions) - closed
    if function.blocks:
        body = function.blocks[0].label.index - function.inst.index
    if body > 1 + len(function.parameters):
        head = [inst for inst in instructions[1:body] if inst.opcode != Op.FunctionParameter]
        _outside_blocks(cx, function, head)
    if are_blocks_sound:
        return
    for block in function.blocks:
        _block(cx, block, is_cut_short=not closed and block is function.blocks[-1])


def _block(cx: Context, block: Block, is_cut_short: bool) -> None:
    instructions = block.instructions
    for inst in instructions:
        if inst.spec.is_terminator:
            if inst is not instructions[-1]:
                rest = instructions[inst.index - block.label.index + 1 :]
                _outside_blocks(cx, block.function, rest)
            return
    cx.broken.add(block.function)
    following = _after(cx.module, instructions[-1])
    if following and not (is_cut_short or instructions[-1].spec.is_unknown):
        message = f"block {block} ends without a branch, a return or another terminator"
        notes = defined_here(block.label)
        cx.report(BLOCK_END, following, message, related=notes, hides_dependents=True)


def _outside_blocks(cx: Context, function: Function, instructions: list[Instruction]) -> None:
    strays = [inst for inst in instructions if not marks_position(inst)]
    if strays:
        cx.broken.add(function)
        first = strays[0]
        if first.block is None:
            message = f"{first.opname} comes before the first label of {function}"
            cx.report(MISPLACED, first, message, hides_dependents=True)
        else:
            message = (
                f"{first.opname} follows the terminator of block {first.block}, but no label "
                "starts a new block"
            )
            cx.report(BLOCK_END, first, message, hides_dependents=True)
    for stray in strays:
        cx.module.invalidate(stray)


def _after(module: Module, inst: Instruction) -> Instruction | None:
    return module.instructions[inst.index] if inst.index < len(module.instructions) else None
