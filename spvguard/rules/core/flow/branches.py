"""The operands of individual branches and merge instructions."""

from typing import Final

from spvguard.analysis.flow.control_flow import labels_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import BOOL, INT, expect_operand
from spvguard.engine.wording import defined_here
from spvguard.spirv import grammar
from spvguard.spirv.enums import LoopControl, Op
from spvguard.spirv.instruction import Instruction

_BRANCHES: Final = Topic(
    "branches",
    why="A driver builds its control-flow graph from these instructions without checking them.",
    link=f"{SPIRV_SPEC}#_control_flow_instructions",
)

TARGET: Final = _BRANCHES.rule(
    "branch-target",
    "Branches and merge instructions must refer to blocks of their own function. No branch can "
    "target the function's entry block.",
)
CONDITION: Final = _BRANCHES.rule(
    "branch-condition",
    "The condition of OpBranchConditional must be a bool, and the selector of OpSwitch must be an "
    "integer scalar.",
)
WEIGHTS: Final = _BRANCHES.rule(
    "branch-weights", "OpBranchConditional must have either two branch weights or none."
)
SAME_TARGETS: Final = _BRANCHES.rule(
    "branch-same-targets", "From SPIR-V 1.6 on, the two targets of OpBranchConditional must differ."
)
MERGE_POSITION: Final = _BRANCHES.rule(
    "branch-merge-position",
    "OpSelectionMerge must come directly before OpBranchConditional or OpSwitch, and OpLoopMerge "
    "directly before OpBranch or OpBranchConditional.",
)
LOOP_BLOCKS: Final = _BRANCHES.rule(
    "branch-loop-blocks",
    "The merge block of a loop cannot also be its header or its continue target.",
)
LOOP_CONTROL: Final = _BRANCHES.rule(
    "branch-loop-control",
    "DontUnroll cannot be combined with Unroll, PeelCount or PartialCount, and IterationMultiple "
    "must be at least 1.",
    fix="Remove the conflicting attribute, such as [[unroll]] or [[dont_unroll]], from the loop.",
)

_UNROLLING: Final = LoopControl.Unroll | LoopControl.PeelCount | LoopControl.PartialCount


@checks(Op.Branch, Op.BranchConditional, Op.Switch, Op.SelectionMerge, Op.LoopMerge)
def targets(cx: Context, inst: Instruction) -> None:
    for label in labels_of(inst):
        block = label.block
        if label.opcode != Op.Label or block is None:
            fault = f"which is an {label.opname}, not a label"
        elif block.function is not inst.function:
            fault = f"which is a block of another function, {block.function}"
        elif block.number == 0 and inst.spec.is_branch:
            fault = "but the entry block of a function cannot be a branch target"
        else:
            continue
        notes = defined_here(label)
        if inst.function:
            notes.append((inst.function.inst, "in this function"))
        cx.report(TARGET, inst, f"{inst.opname} targets {label}, {fault}", related=notes)
        return


@checks(Op.BranchConditional)
def conditional_branch(cx: Context, inst: Instruction) -> None:
    condition, if_true, if_false = inst.refs
    weights = len(inst.operands) - 3
    if not condition.type.is_bool:
        expect_operand(cx, CONDITION, inst, 0, BOOL)
    if weights not in (0, 2):
        message = f"OpBranchConditional has {weights} weight(s), but needs 2 or none"
        cx.report(WEIGHTS, inst, message)
    if if_true is if_false and cx.module.version >= (1, 6):
        message = f"both targets of OpBranchConditional are {if_true}, but they must differ"
        cx.report(SAME_TARGETS, inst, message, help="use OpBranch")


@checks(Op.Switch)
def selector(cx: Context, inst: Instruction) -> None:
    expect_operand(cx, CONDITION, inst, 0, INT)


@checks(Op.SelectionMerge, Op.LoopMerge)
def merge_position(cx: Context, inst: Instruction) -> None:
    if inst.function is None or inst.function in cx.broken:
        return
    following = cx.module.instructions[inst.index]
    other = Op.Branch if inst.opcode == Op.LoopMerge else Op.Switch
    if following.opcode not in (Op.BranchConditional, other):
        message = (
            f"{inst.opname} is followed by {following.opname}, but must come directly before "
            f"OpBranchConditional or {grammar.opcode_name(other)}"
        )
        cx.report(MERGE_POSITION, inst, message, hides_dependents=True)
        # The function's constructs cannot be determined, so skip the checks that need them.
        cx.broken.add(inst.function)


@checks(Op.LoopMerge)
def loop(cx: Context, inst: Instruction) -> None:
    merge, continue_target, control = inst.refs[0], inst.refs[1], inst.literal(2)
    if merge is continue_target or (inst.block and merge is inst.block.label):
        role = "continue target" if merge is continue_target else "header"
        message = f"{merge} is both the merge block of the loop and its {role}"
        cx.report(LOOP_BLOCKS, inst, message, hides_dependents=True)
        if inst.function:
            cx.broken.add(inst.function)
    if control & LoopControl.DontUnroll and control & _UNROLLING:
        conflicting = grammar.name_of("LoopControl", control & _UNROLLING)
        cx.report(LOOP_CONTROL, inst, f"the loop has both DontUnroll and {conflicting}")
    if control and inst.mask_literal(2, LoopControl.IterationMultiple) == 0:
        cx.report(LOOP_CONTROL, inst, "IterationMultiple is 0, but must be at least 1")
