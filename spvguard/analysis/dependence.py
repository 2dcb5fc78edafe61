"""Which values are certainly computed from some others. Control flow is not followed."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: Their result holds an operand beside other things.
_GATHERS: Final = opcodes.named("CompositeConstruct CompositeInsert VectorInsertDynamic")
#: Their result may leave out the part of an operand that matters.
_PICKS: Final = opcodes.named("CompositeExtract VectorShuffle VectorExtractDynamic")
_OWN_STORAGE: Final = (StorageClass.Function, StorageClass.Private)


def dependents(module: Module, sources: Iterable[Instruction]) -> set[Instruction]:
    """The sources, and the values and pointers that are computed from them."""
    # For each, whether all of its parts depend on a source.
    wholly = dict.fromkeys(sources, True)
    pending = list(wholly)
    while pending:
        value = pending.pop()
        for user in value.users:
            may_leave_out = user.opcode in _PICKS and not wholly[value]
            if user.broken or user.function is None or may_leave_out:
                continue
            for result in _results(module, user, value):
                if result not in wholly:
                    mixes = user.opcode in _GATHERS or user.opcode == Op.VectorShuffle
                    wholly[result] = wholly[value] and not mixes
                    pending.append(result)
    return set(wholly)


def _results(module: Module, user: Instruction, value: Instruction) -> list[Instruction]:
    if user.opcode == Op.Store:
        return _loads_of_only_store(module, user) if user.operands[1] is value else []
    if user.opcode == Op.VectorShuffle and not _is_picked(user, value):
        return []
    # What a callee does with an argument is unknown, and an insertion may overwrite it.
    overwritten = user.opcode == Op.CompositeInsert and user.operands[0] is not value
    is_unknown = user.opcode == Op.FunctionCall or overwritten or user.is_non_semantic
    return [user] if user.type.id and not is_unknown else []


def _is_picked(shuffle: Instruction, value: Instruction) -> bool:
    first, second, *picks = shuffle.operands
    return any((first if pick < first.type.count else second) is value for pick in picks)


def _loads_of_only_store(module: Module, store: Instruction) -> list[Instruction]:
    """Unoptimized code keeps each named value in a variable that is written once."""
    variable = store.operands[0]
    if variable.opcode != Op.Variable or variable.operands[0] not in _OWN_STORAGE:
        return []
    found = accesses(module, variable)
    if any(each.writes and each.inst is not store for each in found):
        return []
    return [each.inst for each in found if each.inst.opcode == Op.Load and not each.indices]
