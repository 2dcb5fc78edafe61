"""The instructions that apply decorations, and the combinations that one target may have."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_module
from spvguard.engine.wording import applied_here, defined_here, target_name
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import NO_TYPE, Annotation, Instruction, Type
from spvguard.spirv.module import Module

INSTRUCTION: Final = DECORATIONS.rule(
    "decoration-instruction",
    "A decoration with id parameters must be applied by OpDecorateId, or to a member by "
    "OpMemberDecorateIdEXT. Those two instructions cannot apply any other decoration.",
)
PARAMETER_ORDER: Final = DECORATIONS.rule(
    "decoration-parameter-order",
    "An id parameter of a decoration must be defined before the decoration's target.",
)
MEMBER: Final = DECORATIONS.rule(
    "decoration-member", "A member decoration must refer to an existing member of a struct type."
)
GROUP: Final = DECORATIONS.rule(
    "decoration-group",
    "A decoration group can only be named, decorated with OpDecorate, and applied. It cannot be "
    "applied twice to one target, or to another group.",
)
REPEATED: Final = DECORATIONS.rule(
    "decoration-repeated",
    "An id or member can have each decoration only once, except FuncParamAttr and UserSemantic.",
)
CONFLICT: Final = DECORATIONS.rule(
    "decoration-conflict",
    "An id or member cannot have two contradictory decorations, such as RowMajor and ColMajor.",
)

_GROUP_USERS: Final = opcodes.named("Name Decorate DecorateId GroupDecorate GroupMemberDecorate")
#: Only these instructions must not repeat a decoration; groups, strings and ids may.
_APPLY_ONCE: Final = opcodes.named("Decorate MemberDecorate MemberDecorateIdEXT")
_REPEATABLE: Final = frozenset([Decoration.FuncParamAttr, Decoration.UserSemantic])
_EXCLUSIVE: Final = (
    (Decoration.Block, Decoration.BufferBlock),
    (Decoration.RowMajor, Decoration.ColMajor),
    (Decoration.Restrict, Decoration.Aliased),
    (Decoration.RestrictPointer, Decoration.AliasedPointer),
    (Decoration.Offset, Decoration.OffsetIdEXT),
    (Decoration.ArrayStride, Decoration.ArrayStrideIdEXT),
    (Decoration.FPFastMathMode, Decoration.NoContraction),
)


def _name(decoration: int) -> str:
    return grammar.name_of("Decoration", decoration)


def _takes_ids(inst: Instruction) -> bool:
    # SPV_INTEL_function_variants applies ConditionalINTEL with OpDecorate, although it has an id.
    return len(inst.refs) > 1 and inst.literal(1) != Decoration.ConditionalINTEL


@checks(Op.Decorate)
def with_literals(cx: Context, inst: Instruction) -> None:
    if _takes_ids(inst):
        message = f"{_name(inst.literal(1))} takes an id, so it must be applied by OpDecorateId"
        cx.reject(INSTRUCTION, inst, message)


@checks(Op.DecorateId)
def with_ids(cx: Context, inst: Instruction) -> None:
    target, decoration = inst.refs[0], inst.literal(1)
    if not _takes_ids(inst):
        message = f"{_name(decoration)} must be applied by OpDecorate, not by OpDecorateId"
        cx.reject(INSTRUCTION, inst, message)
    elif target.opcode == Op.DecorationGroup:
        cx.reject(GROUP, inst, f"OpDecorateId cannot decorate the group {target}")
    else:
        _check_parameter_order(cx, inst, decoration)


def _check_parameter_order(cx: Context, inst: Instruction, decoration: int) -> None:
    target, *parameters = inst.refs
    for parameter in parameters:
        if parameter.index >= target.index:
            what = f"{parameter}, the parameter of {_name(decoration)}"
            message = f"{what}, must be defined before its target {target}"
            is_from_dxc = decoration == Decoration.CounterBuffer
            help = "with DXC, compile without -fspv-reflect" if is_from_dxc else ""
            cx.report(PARAMETER_ORDER, inst, message, help, defined_here(parameter))


@checks(Op.MemberDecorate)
def of_member(cx: Context, inst: Instruction) -> None:
    _check_member(cx, inst, inst.refs[0], inst.literal(1))


@checks(Op.MemberDecorateIdEXT)
def of_member_with_ids(cx: Context, inst: Instruction) -> None:
    struct, member, decoration = inst.refs[0], inst.literal(1), inst.literal(2)
    _check_member(cx, inst, struct, member)
    if decoration != Decoration.OffsetIdEXT:
        message = f"OpMemberDecorateIdEXT can apply only OffsetIdEXT, not {_name(decoration)}"
        cx.reject(INSTRUCTION, inst, message)
    _check_parameter_order(cx, inst, decoration)


def _check_member(cx: Context, inst: Instruction, struct: Instruction, member: int) -> None:
    if not (isinstance(struct, Type) and struct.is_struct):
        problem = f"needs a struct type, but {struct} is an {struct.opname}"
    elif member >= len(struct.members):
        problem = f"names member {member}, but {struct} has {len(struct.members)} member(s)"
    else:
        return
    cx.reject(MEMBER, inst, f"{inst.opname} {problem}", related=defined_here(struct))


@checks(Op.DecorationGroup)
def group(cx: Context, inst: Instruction) -> None:
    for user in inst.users:
        if user.opcode not in _GROUP_USERS and not user.is_non_semantic:
            message = f"{user.opname} cannot use the decoration group {inst}"
            cx.reject(GROUP, user, message, related=defined_here(inst))
    _check_repeats(cx, inst.decorations)


@checks(Op.GroupDecorate, Op.GroupMemberDecorate)
def group_use(cx: Context, inst: Instruction) -> None:
    used, *targets = inst.refs
    if used.opcode != Op.DecorationGroup:
        message = f"{inst.opname} needs a decoration group, but {used} is an {used.opname}"
        cx.reject(GROUP, inst, message)
    elif inst.opcode == Op.GroupMemberDecorate:
        for struct, member in zip(targets, inst.literals(), strict=True):
            _check_member(cx, inst, struct, member)
    else:
        seen = set()
        for target in targets:
            if target.opcode == Op.DecorationGroup:
                cx.reject(GROUP, inst, f"the target {target} is itself a decoration group")
            elif target in seen:
                cx.reject(GROUP, inst, f"the group {used} is applied to {target} twice")
            seen.add(target)


@checks_module
def combinations(cx: Context, module: Module) -> None:
    for annotations in module.annotations.values():
        if _may_repeat(annotations):
            _check_repeats(cx, annotations)
    for one, other in _EXCLUSIVE:
        if one in module.annotations and other in module.annotations:
            firsts = {
                (annotation.target, annotation.member): annotation
                for annotation in module.annotations[one]
            }
            for second in module.annotations[other]:
                first = firsts.get((second.target, second.member))
                if first and first.inst not in module.broken:
                    message = (
                        f"{target_name(first.target, first.member)} has both {first} and {second}"
                    )
                    related = applied_here(first) + defined_here(first.target)
                    cx.report(CONFLICT, second.inst, message, related=related)


def _may_repeat(annotations: list[Annotation]) -> bool:
    """A fast path: False if each is on another target than the one before, or a later member."""
    target: Instruction = NO_TYPE
    latest: int | None = None
    for annotation in annotations:
        member = annotation.member
        if annotation.target is target and (member is None or latest is None or member <= latest):
            return True
        target, latest = annotation.target, member
    return False


def _check_repeats(cx: Context, annotations: list[Annotation]) -> None:
    firsts: dict[object, Annotation] = {}
    for annotation in annotations:
        inst = annotation.inst
        if inst.opcode in _APPLY_ONCE and inst.refs[0] is annotation.target:
            first = firsts.setdefault(
                (annotation.target, annotation.member, annotation.kind), annotation
            )
            if first is not annotation and annotation.kind not in _REPEATABLE:
                target = target_name(annotation.target, annotation.member)
                message = f"{target} has {annotation} more than once"
                cx.report(
                    REPEATED,
                    inst,
                    message,
                    related=applied_here(first) + defined_here(annotation.target),
                )
