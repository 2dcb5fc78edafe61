"""Ids must be defined, be defined before use, and be the kind of id that their user needs."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Type
from spvguard.spirv.module import Module

_IDS: Final = Topic(
    "ids",
    why="A driver looks up ids without checking them, so a wrong id makes it read garbage or "
    "crash.",
    link=f"{SPIRV_SPEC}#_universal_validation_rules",
)

UNDEFINED: Final = _IDS.rule("id-undefined", "Every id that is used must be defined in the module.")
USED_EARLY: Final = _IDS.rule(
    "id-used-early",
    "An id must be defined before it is used, except in the few instructions that allow forward "
    "references, such as names, decorations, branches, calls and OpPhi.",
)
NOT_A_TYPE: Final = _IDS.rule(
    "id-not-a-type", "The Result Type operand of an instruction must be a type."
)
NOT_A_VALUE: Final = _IDS.rule(
    "id-not-a-value",
    "A type, a label or a string cannot be used where an instruction needs a value.",
)
NON_SEMANTIC: Final = _IDS.rule(
    "id-non-semantic",
    "Only non-semantic instructions can use the result of a non-semantic instruction, so that they "
    "can all be stripped.",
)
FORWARD_FORM: Final = _IDS.rule(
    "id-forward-form",
    "OpExtInstWithForwardRefsKHR is only for non-semantic instructions that have a forward "
    "reference.",
)

#: The operands that may be defined later.
_FORWARD_OPERANDS: Final[dict[int, slice]] = {
    Op.GroupDecorate: slice(1, None),
    Op.GroupMemberDecorate: slice(1, None),
    Op.BranchConditional: slice(1, None),
    Op.Switch: slice(1, None),
    Op.FunctionCall: slice(0, 1),
    Op.ConstantFunctionPointerINTEL: slice(0, 1),
    Op.EnqueueKernel: slice(6, 7),
    Op.GetKernelNDrangeSubGroupCount: slice(1, 2),
    Op.GetKernelNDrangeMaxSubGroupSize: slice(1, 2),
    Op.GetKernelWorkGroupSize: slice(0, 1),
    Op.GetKernelPreferredWorkGroupSizeMultiple: slice(0, 1),
    Op.CooperativeMatrixPerElementOpNV: slice(1, 2),
    Op.CooperativeMatrixReduceNV: slice(2, 3),
    Op.CooperativeMatrixLoadTensorNV: slice(4, None),
}
_DEBUG_FORWARD_OPERANDS: Final = {
    ("OpenCL.DebugInfo.100", "DebugFunction"): slice(9, 10),
    ("OpenCL.DebugInfo.100", "DebugTypeComposite"): slice(9, None),
    ("DebugInfo", "DebugFunction"): slice(9, 10),
    ("DebugInfo", "DebugTypeComposite"): slice(8, None),
}

_DESCRIBERS: Final = opcodes.DEBUG | opcodes.ANNOTATIONS | opcodes.TYPES | opcodes.EXTENDED
_TAKE_TYPES: Final = (
    _DESCRIBERS
    | opcodes.UNTYPED_ACCESS_CHAINS
    | opcodes.named(
        "TypeForwardPointer Function CooperativeMatrixLengthNV CooperativeMatrixLengthKHR "
        "UntypedVariableKHR UntypedArrayLengthKHR UntypedImageTexelPointerEXT ConstantSizeOfEXT "
        "AbortKHR IsNodePayloadValidAMDX AsmINTEL UntypedVariableLengthArrayINTEL "
        "TypeStructContinuedINTEL SizeOf ExecutionModeId"
    )
)
_TAKE_OTHERS: Final = (
    _DESCRIBERS
    | opcodes.BRANCHES
    | opcodes.MERGES
    | opcodes.named(
        "TypeForwardPointer Phi Function AsmINTEL AliasScopeDeclINTEL AliasScopeListDeclINTEL"
    )
)
#: The three exceptions have no type either, yet instructions take them as operands.
_NOT_VALUES: Final = opcodes.WITHOUT_RESULT_TYPE - opcodes.named(
    "AliasScopeListDeclINTEL ConstantStringAMDX SpecConstantStringAMDX"
)


@checks_structure
def definitions(cx: Context, module: Module) -> None:
    if not module.forward_references:
        return
    forward_pointers = module.by_opcode.get(Op.TypeForwardPointer, ())
    forward_declared_at = {inst.refs[0]: inst.index for inst in reversed(forward_pointers)}
    allowed_forward: dict[Instruction, set[Instruction]] = {}
    too_early: dict[Instruction, list[Instruction]] = {}
    undefined: dict[Instruction, list[Instruction]] = {}
    for user, used in module.forward_references:
        if not used.index:
            undefined.setdefault(used, []).append(user)
        if user not in allowed_forward:
            allowed_forward[user] = _forward_operands(user)
        if isinstance(user, Type) and forward_declared_at.get(used, user.index) < user.index:
            continue
        if used not in allowed_forward[user] or used is user.type:
            too_early.setdefault(used, []).append(user)
    for used, users in undefined.items():
        _reject_uses(cx, UNDEFINED, used, too_early.pop(used, []), users)
    for used, users in too_early.items():
        _reject_uses(cx, USED_EARLY, used, users, users)


def _reject_uses(
    cx: Context,
    rule: Rule,
    used: Instruction,
    preferred: list[Instruction],
    users: list[Instruction],
) -> None:
    """Report one error for an id, at the first of the `preferred` uses if there is one."""
    usable = [user for user in preferred if user not in cx.broken] or [
        u for u in users if u not in cx.broken
    ]
    if not usable:
        return
    first = min(usable, key=lambda inst: inst.index)
    if used.index:
        message = f"{first.opname} uses {used} before it is defined"
        notes = defined_here(used)
    else:
        message = f"{first.opname} uses {used}, which is never defined"
        notes = [(user, "it is also used here") for user in users[:4] if user is not first]
    cx.reject(rule, first, message, notes, also=users)


def _forward_operands(inst: Instruction) -> set[Instruction]:
    """The operands of this instruction that may be forward references."""
    if inst.opcode in opcodes.FORWARD_REFERENCING or inst.opcode == Op.ExtInstWithForwardRefsKHR:
        return set(inst.refs)
    if isinstance(inst, ExtInst):
        positions = _DEBUG_FORWARD_OPERANDS.get((inst.family, inst.spec.name))
    else:
        positions = _FORWARD_OPERANDS.get(inst.opcode)
    operands = inst.operands[positions] if positions else []
    return {operand for operand in operands if isinstance(operand, Instruction)}


@checks_structure
def kinds(cx: Context, module: Module) -> None:
    for inst, used in module.bad_result_types:
        message = f"the result type of {inst.opname} must be a type, but {used} is an {used.opname}"
        cx.reject(NOT_A_TYPE, inst, message)
    misuses: list[tuple[Instruction, Instruction]] = []
    for instructions in module.groups:
        spec, opcode = instructions[0].spec, instructions[0].opcode
        if spec.is_type or (spec.has_result and not spec.has_type and opcode in _NOT_VALUES):
            _find_misuses(instructions, misuses)
    if not misuses:
        return
    for used, user in sorted(misuses, key=lambda misuse: misuse[0].index):
        if used not in module.broken:
            what = "a type" if isinstance(used, Type) else f"an {used.opname}"
            name = used.reference
            message = f"{user.opname} needs a value, but {name} is {what}"
            cx.reject(NOT_A_VALUE, user, message, [(used, f"{name} is defined here")])


def _find_misuses(
    instructions: list[Instruction], found: list[tuple[Instruction, Instruction]]
) -> None:
    """Adds the uses as a value of these types, labels or strings, which all have one opcode."""
    are_types = instructions[0].spec.is_type
    allowed = _TAKE_TYPES if are_types else _TAKE_OTHERS
    for used in instructions:
        for user in used.users:
            # The usual users need no look-up.
            spec = user.spec
            if spec.describes or spec.is_type:
                continue
            if not are_types and (spec.is_branch or spec.is_merge or user.opcode == Op.Phi):
                continue
            if user.opcode not in allowed and user.operation not in allowed:
                found.append((used, user))


@checks_structure
def non_semantic_results(cx: Context, module: Module) -> None:
    for used in module.all(Op.ExtInst, Op.ExtInstWithForwardRefsKHR):
        if used.is_non_semantic:
            for user in used.users:
                if user.index > used.index and not user.is_non_semantic:
                    message = f"{user.opname} uses {used}, the result of a non-semantic instruction"
                    cx.reject(NON_SEMANTIC, user, message, defined_here(used))


@checks(Op.ExtInstWithForwardRefsKHR)
def forward_form(cx: Context, inst: Instruction) -> None:
    if not inst.is_non_semantic:
        message = (
            "OpExtInstWithForwardRefsKHR is only for non-semantic instructions, not for "
            f"{inst.opname}"
        )
        cx.report(FORWARD_FORM, inst, message)
    elif all(operand.index < inst.index for operand in inst.refs):
        cx.report(
            FORWARD_FORM,
            inst,
            f"{inst.opname} has no forward reference, so it must be an OpExtInst",
        )
