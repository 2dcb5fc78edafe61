"""The instructions that read or write a variable, and the part of it that each one reaches."""

from typing import Final, final

from spvguard.analysis.pointers import base_of, chain_start
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module

#: Enough for a component of a vector in an array in a block in an array.
KEPT_INDICES: Final = 4
_COPIES: Final = opcodes.named("CopyMemory CopyMemorySized")
_STORES: Final = opcodes.named("Store AtomicStore")
_LOADS: Final = opcodes.named("Load AtomicLoad")

Indices = tuple[Instruction, ...]


@final
class Access:
    __slots__ = ("indices", "inst", "reads", "writes")

    def __init__(self, inst: Instruction, indices: Indices, reads: bool, writes: bool) -> None:
        self.inst = inst
        #: The outermost indices that lead from the variable to what is accessed.
        self.indices = indices
        self.reads = reads
        self.writes = writes

    @property
    def stored(self) -> Instruction | None:
        """The value of a plain store."""
        return self.inst.refs[1] if self.inst.opcode == Op.Store else None


def accesses(module: Module, variable: Instruction) -> list[Access]:
    """In module order; found through access chains, copies and the arguments of calls."""
    return module.fact_for(_find, variable)


def _find(module: Module, variable: Instruction) -> list[Access]:
    found: list[Access] = []
    seen = {variable}
    pending: list[tuple[Instruction, Indices]] = [(variable, ())]
    while pending:
        pointer, indices = pending.pop()
        for user in dict.fromkeys(pointer.users):
            if user.function is None or user in module.broken:
                continue
            for derived, further in _derived_pointers(module, user, pointer):
                if derived not in seen:
                    seen.add(derived)
                    pending.append((derived, (*indices, *further)[:KEPT_INDICES]))
            reads, writes = _effect(user, pointer)
            if reads or writes:
                found.append(Access(user, indices, reads, writes))
    return sorted(found, key=lambda access: access.inst.index)


def _derived_pointers(
    module: Module, user: Instruction, pointer: Instruction
) -> list[tuple[Instruction, list[Instruction]]]:
    if base_of(module, user) is pointer:
        return [(user, [] if user.opcode == Op.CopyObject else list(chain_start(user)[1]))]
    if user.opcode == Op.FunctionCall and user.refs[0].opcode == Op.Function:
        callee = user.refs[0].function
        passed = zip(callee.parameters if callee else (), user.refs[1:], strict=False)
        return [(parameter, []) for parameter, argument in passed if argument is pointer]
    return []


def _effect(user: Instruction, pointer: Instruction) -> tuple[bool, bool]:
    """Whether the user reads through the pointer, and whether it writes."""
    first = user.operands[0] is pointer if user.operands else False
    if user.opcode in _LOADS:
        return first, False
    if user.opcode in _STORES:
        return False, first
    if user.opcode in _COPIES:
        return user.operands[1] is pointer, first
    if isinstance(user, ExtInst):
        name = user.spec.name if user.family == "GLSL.std.450" else ""
        return name.startswith("InterpolateAt"), name in ("Modf", "Frexp")
    modifies = first and user.opname.startswith("OpAtomic")
    return modifies, modifies
