"""The sources of undefined values, found without the value graph."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow.early_loads import ALL_COMPONENTS, Unset, early_loads
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

#: rust-gpu fills the unused parts of enums with OpUndef. Following more uses than this would take
#: longer than all other checks together.
_MOST_UNDEFINED_IN_RUST: Final = 200
#: Its generator numbers: that of rspirv, and its own.
_RUST_GPU: Final = (15, 27)
_LONGEST_VECTOR: Final = 4


def unset_sources(module: Module) -> list[Instruction]:
    """Early loads and OpUndef, or what is left of them once their components are replaced."""
    sources = early_loads(module)
    undefined = module.all(*opcodes.UNDEFINED)
    is_rust = module.generator >> 16 in _RUST_GPU
    if not is_rust or sum([len(inst.users) for inst in undefined]) <= _MOST_UNDEFINED_IN_RUST:
        sources += [(inst, ALL_COMPONENTS) for inst in undefined]
    return _without_filled_vectors(sources) if sources else []


def _without_filled_vectors(sources: list[Unset]) -> list[Instruction]:
    """Compilers often build a vector by inserting every component into an undefined one."""
    found: dict[Instruction, None] = {}
    pending = list(sources)
    seen = set(pending)
    for value, unset in pending:
        for user in value.users:
            if user.block is None or user.is_non_semantic:
                continue
            passed = _passed_on(user, value, unset)
            if passed is None:
                found[value] = None
            elif passed and (user, passed) not in seen:
                seen.add((user, passed))
                pending.append((user, passed))
    return list(found)


def _passed_on(user: Instruction, vector: Instruction, unset: int) -> int | None:
    """The components of `user` that come from the components `unset` of a vector, a bit for each.

    None unless the user just picks or replaces components.
    """
    count, refs = vector.type.count, user.refs
    if user.decorations or not vector.type.is_vector or count > _LONGEST_VECTOR:
        return None
    unset &= (1 << count) - 1
    if user.opcode == Op.CompositeExtract:
        return unset >> user.literal(1) & 1
    if user.opcode == Op.CompositeInsert and refs[0] is not vector:
        return unset & ~(1 << user.literal(2))
    if user.opcode != Op.VectorShuffle:
        return None
    choices = unset if refs[0] is vector else 0
    if refs[1] is vector:
        choices |= unset << refs[0].type.count
    return sum([(choices >> pick & 1) << n for n, pick in enumerate(user.literals(2))])
