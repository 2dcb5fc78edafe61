"""Ties decoded instructions together: names, decorations, functions and entry points."""

from bisect import bisect_left
from itertools import pairwise
from typing import Final

from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import Block, EntryPoint, Function, Module

#: Names are cut to this length, because any number of messages may repeat one.
_MAX_NAME_LENGTH: Final = 1000
#: A group applies at most this many decorations of one kind; no rule needs to see more.
_MAX_GROUP_REPEATS: Final = 8


def link(module: Module) -> None:
    for type in module.types:
        # The decoder has settled the scalars.
        if not type.is_scalar:
            type.settle()
    _read_mode_settings(module)
    _apply_names(module)
    _apply_decorations(module)
    _split_functions(module)
    _find_callees(module)
    _find_entry_points(module)
    module.globals = [inst for inst in module.all(*opcodes.VARIABLES) if inst.function is None]


def _read_mode_settings(module: Module) -> None:
    declarations = module.all(Op.Capability, Op.ConditionalCapabilityINTEL)
    pending = [inst.literal(-1) for inst in declarations]
    enumerants = grammar.kind("Capability").enumerants
    while pending:
        capability = pending.pop()
        if capability not in module.capabilities:
            module.capabilities.add(capability)
            pending += enumerants[capability].capabilities
    for inst in module.all(Op.Extension, Op.ConditionalExtensionINTEL):
        module.extensions.add(inst.string(-1))
    for inst in module.all(Op.MemoryModel)[:1]:
        module.addressing_model, module.memory_model = inst.literals()


def _apply_names(module: Module) -> None:
    for inst in module.all(Op.Name):
        inst.refs[0].name = inst.string(1)[:_MAX_NAME_LENGTH]
    for inst in module.all(Op.MemberName):
        struct = inst.refs[0]
        if isinstance(struct, Type):
            struct.member_names[inst.literal(1)] = inst.string(2)[:_MAX_NAME_LENGTH]


def _apply_decorations(module: Module) -> None:
    applied: dict[Instruction, list[Annotation]] = {}
    for inst in module.all(*opcodes.DECORATE, *opcodes.MEMBER_DECORATE):
        target = inst.refs[0]
        member = None if inst.opcode in opcodes.DECORATE else inst.literal(1)
        applied.setdefault(target, []).append(Annotation(inst, target, member))
    if Op.DecorationGroup in module.by_opcode:
        _apply_groups(module, applied)
    for target, annotations in applied.items():
        target.decorations = annotations
        if target.opcode == Op.DecorationGroup:
            continue
        for annotation in annotations:
            module.annotations.setdefault(annotation.kind, []).append(annotation)
        if isinstance(target, Type):
            for decoration in annotations:
                target.decorations_by_member.setdefault(decoration.member, []).append(decoration)


def _apply_groups(module: Module, applied: dict[Instruction, list[Annotation]]) -> None:
    passed_on = {inst: _first_few(applied.get(inst, [])) for inst in module.all(Op.DecorationGroup)}
    for inst in module.all(Op.GroupDecorate, Op.GroupMemberDecorate):
        group, *targets = inst.refs
        if group.opcode != Op.DecorationGroup:
            continue
        # Only OpGroupMemberDecorate has literals: one member index for each target.
        members: list[int | None] = [*inst.literals()] or [None] * len(targets)
        for target, member in zip(targets, members, strict=True):
            if target.opcode != Op.DecorationGroup:
                applied.setdefault(target, []).extend(
                    Annotation(annotation.inst, target, member)
                    for annotation in passed_on.get(group, ())
                )


def _first_few(annotations: list[Annotation]) -> list[Annotation]:
    counts: dict[int, int] = {}
    kept = []
    for annotation in annotations:
        counts[annotation.kind] = counts.get(annotation.kind, 0) + 1
        if counts[annotation.kind] <= _MAX_GROUP_REPEATS:
            kept.append(annotation)
    return kept


def _split_functions(module: Module) -> None:
    instructions = module.instructions
    marks = module.all(Op.Function, Op.FunctionEnd)
    # An instruction's position in the list is its index less 1.
    labels = [inst.index - 1 for inst in module.all(Op.Label)]
    for first, following in zip(marks, [*marks[1:], None], strict=False):
        if first.opcode != Op.Function:
            continue
        start = first.index - 1
        end = len(instructions) if following is None else following.index - 1
        is_closed = following is not None and following.opcode == Op.FunctionEnd
        function = Function(instructions[start : end + is_closed])
        bounds = [*labels[bisect_left(labels, start) : bisect_left(labels, end)], end]
        head = instructions[start : bounds[0]]
        for inst in [*head, function.instructions[-1]]:
            inst.function = function
        function.parameters = [inst for inst in head if inst.opcode == Op.FunctionParameter]
        for label, block_end in pairwise(bounds):
            block = Block(function, instructions[label:block_end])
            function.blocks.append(block)
            for inst in block.instructions:
                inst.function, inst.block = function, block
        module.functions.append(function)


def _find_callees(module: Module) -> None:
    for callee in module.functions:
        calls = [
            user
            for user in callee.inst.users
            if user.opcode == Op.FunctionCall and user.refs[0] is callee.inst
        ]
        for caller in dict.fromkeys([call.function for call in calls]):
            if caller is not None:
                caller.callees.append(callee)


def _find_entry_points(module: Module) -> None:
    modes: dict[Instruction, dict[int, Instruction]] = {}
    for inst in module.all(*opcodes.EXECUTION_MODES):
        modes.setdefault(inst.refs[0], {}).setdefault(inst.literal(1), inst)
    for inst in module.all(Op.EntryPoint, Op.ConditionalEntryPointINTEL):
        target = inst.refs[0 if inst.opcode == Op.EntryPoint else 1]
        if target.opcode != Op.Function or target.function is None:
            continue
        entry = EntryPoint(inst, target.function)
        entry.modes = modes.get(target, {})
        module.entry_points.append(entry)
        pending = [entry.function]
        while pending:
            function = pending.pop()
            if not function.entry_points or function.entry_points[-1] is not entry:
                function.entry_points.append(entry)
                function.stages.setdefault(entry.model, entry)
                entry.functions.append(function)
                pending += function.callees
