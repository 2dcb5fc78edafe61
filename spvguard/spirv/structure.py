"""Ties decoded instructions together: names, decorations, functions and entry points."""

from typing import Final

from spvguard.spirv import grammar
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_INSTRUCTIONS, Annotation, Instruction, Type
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
    variables = module.all(Op.Variable, Op.UntypedVariableKHR)
    module.globals = [variable for variable in variables if variable.function is None]


def _read_mode_settings(module: Module) -> None:
    declarations = module.all(Op.Capability, Op.ConditionalCapabilityINTEL)
    pending = [inst.literal(-1) for inst in declarations]
    enumerants = grammar.kind("Capability").enumerants
    while pending:
        capability = pending.pop()
        if capability not in module.capabilities and (entry := enumerants.get(capability)):
            module.capabilities.add(capability)
            pending += entry.capabilities
    for inst in module.all(Op.Extension, Op.ConditionalExtensionINTEL):
        module.extensions.add(inst.string(-1))
    if models := module.by_opcode.get(Op.MemoryModel):
        module.addressing_model, module.memory_model = models[0].literal(0), models[0].literal(1)


def _apply_names(module: Module) -> None:
    for inst in module.by_opcode.get(Op.Name, NO_INSTRUCTIONS):
        target = inst.refs[0]
        # glslang names a constant again for each `const` that copies it.
        if not (target.name and target.is_spec_constant):
            target.name = _cut(inst.string(1))
    for inst in module.by_opcode.get(Op.MemberName, NO_INSTRUCTIONS):
        struct = inst.refs[0]
        if isinstance(struct, Type) and struct.is_struct:
            struct.member_names[inst.literal(1)] = _cut(inst.string(2))


def _cut(name: str) -> str:
    return name if len(name) <= _MAX_NAME_LENGTH else name[:_MAX_NAME_LENGTH]


def _apply_decorations(module: Module) -> None:
    targets: list[Instruction] = []
    for inst in _decoration_section(module):
        if inst.spec.is_decoration:
            is_own = inst.opcode in (Op.Decorate, Op.DecorateId, Op.DecorateString)
            _apply(Annotation(inst, inst.refs[0], None if is_own else inst.literal(1)), targets)
    if Op.DecorationGroup in module.by_opcode:
        _apply_groups(module, targets)
    for target in targets:
        if target.opcode == Op.DecorationGroup:
            continue
        for annotation in target.decorations:
            module.annotations.setdefault(annotation.kind, []).append(annotation)
        if isinstance(target, Type):
            target.decorations_by_member = {}
            for decoration in target.decorations:
                target.decorations_by_member.setdefault(decoration.member, []).append(decoration)


def _decoration_section(module: Module) -> list[Instruction]:
    """The instructions from the first decoration to the last."""
    start, end = len(module.instructions), 0
    for group in module.groups:
        if group[0].spec.is_decoration:
            start, end = min(start, group[0].index - 1), max(end, group[-1].index)
    return module.instructions[start:end]


def _apply(annotation: Annotation, targets: list[Instruction]) -> None:
    """`targets` collects the decorated ids."""
    target = annotation.target
    if target.decorations:
        target.decorations.append(annotation)
    else:
        target.decorations = [annotation]
        targets.append(target)


def _apply_groups(module: Module, decorated: list[Instruction]) -> None:
    passed_on = {group: _first_few(group.decorations) for group in module.all(Op.DecorationGroup)}
    for inst in module.all(Op.GroupDecorate, Op.GroupMemberDecorate):
        group, *targets = inst.refs
        if group.opcode != Op.DecorationGroup:
            continue
        # Only OpGroupMemberDecorate has literals: one member index for each target.
        members: list[int | None] = [*inst.literals()] or [None] * len(targets)
        for target, member in zip(targets, members, strict=True):
            if target.opcode != Op.DecorationGroup:
                for annotation in passed_on.get(group, ()):
                    _apply(Annotation(annotation.inst, target, member), decorated)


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
    labels = module.by_opcode.get(Op.Label, NO_INSTRUCTIONS)
    passed = 0
    for number, first in enumerate(marks):
        if first.opcode != Op.Function:
            continue
        following = marks[number + 1] if number + 1 < len(marks) else None
        # An instruction's position in the list is its index less 1.
        start, end = first.index - 1, following.index - 1 if following else len(instructions)
        is_closed = following is not None and following.opcode == Op.FunctionEnd
        function = Function(instructions[start : end + 1 if is_closed else end])
        function.instructions[-1].function = function
        bounds = []
        while passed < len(labels) and labels[passed].index <= end:
            if labels[passed].index > start:
                bounds.append(labels[passed].index - 1)
            passed += 1
        bounds.append(end)
        for inst in instructions[start : bounds[0]]:
            inst.function = function
            if inst.opcode == Op.FunctionParameter:
                function.parameters.append(inst)
        for position in range(1, len(bounds)):
            block = Block(function, instructions[bounds[position - 1] : bounds[position]])
            function.blocks.append(block)
            for inst in block.instructions:
                inst.function = function
                inst.block = block
        module.functions.append(function)


def _find_callees(module: Module) -> None:
    for callee in module.functions:
        for user in callee.inst.users:
            caller = user.function
            is_call = user.opcode == Op.FunctionCall and user.refs[0] is callee.inst
            if is_call and caller and not (caller.callees and caller.callees[-1] is callee):
                caller.callees.append(callee)


def _find_entry_points(module: Module) -> None:
    modes: dict[Instruction, dict[int, Instruction]] = {}
    for inst in module.all(Op.ExecutionMode, Op.ExecutionModeId):
        modes.setdefault(inst.refs[0], {}).setdefault(inst.literal(1), inst)
    for inst in module.all(Op.EntryPoint, Op.ConditionalEntryPointINTEL):
        target = inst.refs[0 if inst.opcode == Op.EntryPoint else 1]
        if target.opcode != Op.Function or target.function is None:
            continue
        entry = EntryPoint(inst, target.function)
        if module.unknown and not grammar.kind("ExecutionModel").enumerants.get(entry.model):
            continue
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
