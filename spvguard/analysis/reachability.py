"""Which code can run, with specialization constants at their defaults."""

from __future__ import annotations

from typing import Any

from spvguard.analysis.constants import Folder, defaults
from spvguard.analysis.control_flow import labels_of, terminator_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Block, Function, Module


def can_run(module: Module, inst: Instruction) -> bool:
    """False where no entry point gets to, or only past a condition that never lets it."""
    if inst.function is None:
        return True
    return (inst.block or inst.function) in module.fact(_live)


def _live(module: Module) -> set[Block | Function]:
    folder = module.fact(defaults)
    # Callbacks count too, so any mention of a function is taken as a call.
    mentioned: dict[Block, list[Function]] = {}
    for function in module.functions:
        for user in function.inst.users:
            if user.block is not None and not user.is_non_semantic:
                mentioned.setdefault(user.block, []).append(function)
    live: set[Block | Function] = set()
    pending: list[Block | Function] = [entry.function for entry in module.entry_points]
    while pending:
        code = pending.pop()
        if code in live:
            continue
        live.add(code)
        if isinstance(code, Function):
            pending += code.blocks[:1]
        else:
            pending += mentioned.get(code, ())
            pending += _taken(folder, code)
    return live


def _taken(folder: Folder, block: Block) -> list[Block]:
    branch = _branch_of(block)
    if branch is None:
        return []
    value = None if branch.opcode == Op.Branch else _decided(folder, branch.operands[0])
    return _targets(branch, value)


def _branch_of(block: Block) -> Instruction | None:
    terminator = terminator_of(block)
    return terminator if terminator and terminator.opcode in opcodes.BRANCHES else None


def _targets(branch: Instruction, value: Any) -> list[Block]:
    """Where a branch can go when its condition or selector has this value, or any for None."""
    operands = branch.operands
    labels = labels_of(branch)
    if branch.opcode == Op.BranchConditional and isinstance(value, bool):
        labels = [operands[1 if value else 2]]
    elif branch.opcode == Op.Switch and isinstance(value, int):
        mask = (1 << operands[0].type.width) - 1
        cases = zip(operands[2::2], operands[3::2], strict=False)
        matching = [label for literal, label in cases if not (literal ^ value) & mask]
        labels = matching or [operands[1]]
    return [label.block for label in labels if label.opcode == Op.Label and label.block]


def _decided(folder: Folder, condition: Instruction) -> Any:
    """The value of a condition. `a && b` compiles to an OpPhi, which a constant `a` can decide."""
    if condition.opcode == Op.Phi and len(condition.operands) == 4:
        operands = condition.operands
        pairs = [(operands[0], operands[1]), (operands[2], operands[3])]
        first, parent = min(pairs, key=lambda pair: pair[1].index)
        branch = _branch_of(parent.block) if parent.block else None
        if branch is None or branch.opcode != Op.BranchConditional or not condition.block:
            return None
        skips_second = _targets(branch, folder.value(branch.operands[0])) == [condition.block]
        merge = parent.block.instructions[-2]
        is_selection = (
            merge.opcode == Op.SelectionMerge and merge.operands[0].block is condition.block
        )
        if not (skips_second and is_selection):
            return None
        condition = first
    return folder.value(condition)
