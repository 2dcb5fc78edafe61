"""Sets aside what depends on the parts of a module that are newer than the grammar."""

from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module, Unknown


def set_aside(module: Module) -> None:
    """Marks as broken each instruction that was not understood, and all that is built on it."""
    unread = [
        part.inst
        for part in module.unknown
        if part.inst and not (part.is_label_only or _is_stage_built_in(part))
    ]
    for inst in unread:
        module.invalidate(inst, *_described_by(inst))
    # The decoder could not give these their type, so `invalidate` does not find them.
    for inst, type in module.bad_result_types:
        if type in module.broken:
            module.invalidate(inst)
    # A value that was reached before its type was broken has kept its users.
    for inst in module.instructions:
        if inst.type in module.broken:
            for user in inst.users:
                if user.opcode != Op.EntryPoint:
                    module.invalidate(user)
    # Its cases may not have been read, and then the function's control flow is not known.
    for switch in module.by_opcode.get(Op.Switch, ()):
        if switch in module.broken and switch.function:
            module.broken.add(switch.function)
    module.drop_facts()


def _is_stage_built_in(part: Unknown) -> bool:
    """A new built-in input or output takes no location, as any other, so all else still holds.

    In another storage class it may be a new kind of variable, as the descriptor heaps were.
    """
    if part.kind != "BuiltIn" or part.inst is None:
        return False
    target = part.inst.refs[0]
    if target.spec.is_variable:
        return target.literal(0) in (StorageClass.Input, StorageClass.Output)
    return target.opcode == Op.TypeStruct


def _described_by(inst: Instruction) -> list[Instruction]:
    """The instructions whose meaning this instruction may change.

    A new decoration can stand in for one that is required, as OffsetIdEXT does for Offset.
    """
    if inst.opcode in (Op.EntryPoint, Op.ConditionalEntryPointINTEL):
        function = inst.refs[0 if inst.opcode == Op.EntryPoint else 1]
        if function.function and function.function.entry_points:
            return []
        return [user for user in function.users if user.opcode in opcodes.EXECUTION_MODES]
    if inst.opcode in opcodes.ANNOTATIONS or inst.spec.is_unknown:
        targets = [target for target in inst.refs[:1] if target.index]
        return [target for target in targets if target.opcode not in (Op.Function, Op.Label)]
    return []
