"""Which code can run, with specialization constants at their defaults.

Only constant branch conditions count, which is cheap enough for every run. The hazards also follow
variables and arguments, through `Evaluator.never_runs`, at the cost of the value graph.
"""

from __future__ import annotations

from spvguard.analysis.constants.folding import ConstantFolder, defaults
from spvguard.analysis.flow.control_flow import labels_of, terminator_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Block, Function, Module


def can_run(module: Module, inst: Instruction) -> bool:
    """False if no entry point reaches the instruction, given the constant branch conditions."""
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


def _taken(folder: ConstantFolder, block: Block) -> list[Block]:
    branch = _branch_of(block)
    if branch is None:
        return []
    value = None if branch.opcode == Op.Branch else _decided(folder, branch.refs[0])
    return _targets(branch, value)


def _branch_of(block: Block) -> Instruction | None:
    terminator = terminator_of(block)
    return terminator if terminator and terminator.opcode in opcodes.BRANCHES else None


def _targets(branch: Instruction, value: object) -> list[Block]:
    """Where a branch can go, given the value of its condition or selector (None if unknown)."""
    labels = labels_of(branch)
    if branch.opcode == Op.BranchConditional and isinstance(value, bool):
        if_true, if_false = labels
        labels = (if_true if value else if_false,)
    elif branch.opcode == Op.Switch and isinstance(value, int):
        case = value % (1 << branch.refs[0].type.width)
        labels = (switch_cases(branch).get(case, branch.refs[1]),)
    return [label.block for label in labels if label.opcode == Op.Label and label.block]


def switch_cases(switch: Instruction) -> dict[int, Instruction]:
    """The label of each case, by its unsigned value."""
    modulus = 1 << switch.refs[0].type.width
    cases = zip(switch.literals(), switch.refs[2:], strict=False)
    return {literal % modulus: label for literal, label in cases}


def _decided(folder: ConstantFolder, condition: Instruction) -> object:
    """The value of a condition. `a && b` compiles to an OpPhi, which a constant `a` can decide."""
    if condition.opcode == Op.Phi and len(condition.operands) == 4:
        pairs = zip(condition.refs[::2], condition.refs[1::2], strict=True)
        first, parent = min(pairs, key=lambda pair: pair[1].index)
        if parent.block is None or condition.block is None:
            return None
        branch = _branch_of(parent.block)
        if branch is None or branch.opcode != Op.BranchConditional:
            return None
        skips_second = _targets(branch, folder.value(branch.refs[0])) == [condition.block]
        merge = parent.block.instructions[-2]
        is_selection = merge.opcode == Op.SelectionMerge and merge.refs[0].block is condition.block
        if not (skips_second and is_selection):
            return None
        condition = first
    return folder.value(condition)
