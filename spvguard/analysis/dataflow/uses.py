"""Follows pointers and copies from instruction to instruction, without the value graph."""

from __future__ import annotations

from typing import Final

from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction

CHAINS: Final = opcodes.named("AccessChain InBoundsAccessChain")
COPIES: Final = opcodes.named("CopyObject CopyLogical")
#: Each scalar of the result is a scalar of an operand.
REARRANGING: Final = COPIES | opcodes.named(
    "CompositeExtract CompositeInsert CompositeConstruct VectorShuffle"
)
BARRIERS: Final = (Op.ControlBarrier, Op.ControlBarrierArriveEXT, Op.ControlBarrierWaitEXT)
EMITS: Final = (Op.EmitVertex, Op.EmitStreamVertex)
#: The storage classes in which an invocation reads back what it has stored itself.
OWN_STORAGE: Final = (StorageClass.Function, StorageClass.Private, StorageClass.Output)
#: `stored_values` gives up on a variable with more uses than this.
_MOST_USES: Final = 200


def is_copy(inst: Instruction) -> bool:
    """Whether an instruction only moves scalars, and computes nothing."""
    return inst.opcode == Op.Load or inst.opcode in REARRANGING


def is_derived_pointer(inst: Instruction) -> bool:
    """Whether this is an access chain or a copy, whose base is its first operand."""
    is_derived = inst.opcode in CHAINS or inst.opcode == Op.CopyObject
    # A base that comes later is invalid, and could close a cycle.
    return is_derived and inst.refs[0].index < inst.index


def loads_of(variable: Instruction) -> list[Instruction]:
    """The loads of a variable and of its parts, also in the functions that it is passed to."""
    found = []
    pointers = [variable]
    passed: set[Instruction] = set()
    for pointer in pointers:
        for user in pointer.users:
            if user.opcode == Op.Load:
                found.append(user)
            elif user.opcode in CHAINS and user.index > pointer.index:
                pointers.append(user)
            elif user.opcode == Op.FunctionCall:
                parameters = parameters_for(user, pointer)
                pointers += [parameter for parameter in parameters if parameter not in passed]
                passed.update(parameters)
    return found


def is_only_loaded(variable: Instruction) -> bool:
    """Whether code does nothing with a variable but load it or its parts."""
    pointers = [variable]
    for pointer in pointers:
        for user in pointer.users:
            if user.opcode == Op.Load or user.block is None:
                continue
            if not is_derived_pointer(user):
                return False
            pointers.append(user)
    return True


def parameters_for(call: Instruction, argument: Instruction) -> list[Instruction]:
    """The callee's parameters that get this argument."""
    callee = call.refs[0].function
    # The first id of a call is the function.
    passed = call.refs
    return [
        parameter
        for position, parameter in enumerate(callee.parameters if callee else [])
        if position + 1 < len(passed) and passed[position + 1] is argument
    ]


def arguments_for(parameter: Instruction) -> list[Instruction]:
    """What each call passes for a parameter."""
    function = parameter.function
    if function is None:
        return []
    position = 1 + function.parameters.index(parameter)
    return [call.refs[position] for call in function.inst.users if call.opcode == Op.FunctionCall]


def stored_values(variable: Instruction) -> list[Instruction] | None:
    """All that is stored to a variable or to its parts; None if other instructions may write it."""
    found = list(variable.refs)
    pointers = [variable]
    uses = 0
    for pointer in pointers:
        uses += len(pointer.users)
        if uses > _MOST_USES:
            return None
        for user in pointer.users:
            if user.opcode == Op.Load or user.block is None or user.is_non_semantic:
                continue
            if user.opcode == Op.Store and user.refs[0] is pointer:
                found.append(user.refs[1])
            elif is_derived_pointer(user):
                pointers.append(user)
            elif user.opcode == Op.FunctionCall:
                pointers += parameters_for(user, pointer)
            else:
                return None
    return found
