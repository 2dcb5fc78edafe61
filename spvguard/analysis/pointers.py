"""Where a pointer comes from, and which variables an entry point uses."""

from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type
from spvguard.spirv.module import EntryPoint, Function, Module


def base_of(pointer: Instruction) -> Instruction | None:
    """What an access chain or a copy is derived from; None for any other instruction."""
    if pointer.broken:
        return None
    base: Instruction | None = None
    if pointer.opcode in opcodes.TYPED_ACCESS_CHAINS or pointer.opcode == Op.CopyObject:
        base = pointer.operands[0]
    elif pointer.opcode in opcodes.UNTYPED_ACCESS_CHAINS:
        base = pointer.operands[1]
    return base


def root_of(module: Module, pointer: Instruction) -> Instruction:
    """The variable, parameter or other origin behind all access chains and copies."""
    return module.fact(_roots).get(pointer, pointer)


def _roots(module: Module) -> dict[Instruction, Instruction]:
    roots: dict[Instruction, Instruction] = {}
    for inst in module.all(Op.CopyObject, *opcodes.ACCESS_CHAINS):
        if base := base_of(inst):
            roots[inst] = roots.get(base, base)
    return roots


def data_type(variable: Instruction) -> Type:
    """What a typed or untyped variable holds; NO_TYPE if it does not say."""
    if variable.opcode == Op.UntypedVariableKHR and len(variable.operands) > 1:
        declared = variable.operands[1]
        return declared if isinstance(declared, Type) else NO_TYPE
    return variable.type.pointee


def used_globals(module: Module, entry: EntryPoint) -> dict[Instruction, Instruction]:
    """The global variables that an entry point uses statically, each with one use."""
    by_function = module.fact(_globals_by_function)
    used: dict[Instruction, Instruction] = {}
    for function in reversed(entry.functions):
        used.update(by_function.get(function, {}))
    return used


def _globals_by_function(module: Module) -> dict[Function, dict[Instruction, Instruction]]:
    found: dict[Function, dict[Instruction, Instruction]] = {}
    for variable in module.globals:
        for user in variable.users:
            if user.function is not None and not (variable.broken or user.is_non_semantic):
                found.setdefault(user.function, {}).setdefault(variable, user)
    return found
