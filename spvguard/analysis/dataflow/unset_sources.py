"""The sources of undefined values, found without the value graph."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow.early_loads import ALL_SCALARS, Unset, early_loads
from spvguard.analysis.dataflow.uses import OWN_STORAGE, REARRANGING
from spvguard.analysis.types.scalar_bits import ScalarBits, part_type
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

#: rust-gpu fills the unused parts of enums with OpUndef. Following more uses than this would take
#: longer than all other checks together.
_MOST_UNDEFINED_IN_RUST: Final = 200
#: Its generator numbers: that of rspirv, and its own.
_RUST_GPU: Final = (15, 27)


def unset_sources(module: Module) -> list[Instruction]:
    """Early loads and OpUndef, or what is left of them once their parts are replaced or dropped."""
    sources = early_loads(module)
    undefined = module.all(*opcodes.UNDEFINED)
    is_rust = module.generator >> 16 in _RUST_GPU
    if not is_rust or sum([len(inst.users) for inst in undefined]) <= _MOST_UNDEFINED_IN_RUST:
        sources += [(inst, ALL_SCALARS) for inst in undefined]
    return _without_dropped(module.fact(ScalarBits), sources) if sources else []


def _without_dropped(bits: ScalarBits, sources: list[Unset]) -> list[Instruction]:
    """Compilers often build a vector from an undefined one, or pad it with an undefined part."""
    found: dict[Instruction, None] = {}
    pending = list(sources)
    seen = set(pending)
    for value, unset in pending:
        for user in value.users:
            if user.block is None or user.is_non_semantic:
                continue
            passed = _passed_on(bits, user, value, unset)
            if passed is None:
                found[value] = None
            elif passed and (user, passed) not in seen:
                seen.add((user, passed))
                pending.append((user, passed))
    return list(found)


def _passed_on(bits: ScalarBits, user: Instruction, value: Instruction, unset: int) -> int | None:
    """The scalars of `user` that come from the scalars `unset` of a value.

    None unless the user just picks or replaces parts.
    """
    opcode, refs = user.opcode, user.refs
    if opcode == Op.Store:
        # A partly filled struct may be passed on.
        return 0 if value.type.is_struct and refs[0].type.storage not in OWN_STORAGE else None
    if user.decorations or opcode not in REARRANGING:
        return None
    unset &= bits.all_of(value.type)
    if opcode == Op.CompositeExtract:
        start = _start(bits, value.type, user.literals(1))
        return unset >> start & bits.all_of(user.type) if start >= 0 else None
    if opcode == Op.CompositeInsert:
        start = _start(bits, user.type, user.literals(2))
        if start < 0:
            return None
        kept = unset & ~(bits.all_of(refs[0].type) << start) if refs[1] is value else 0
        return kept | unset << start if refs[0] is value else kept
    if opcode not in (Op.CompositeConstruct, Op.VectorShuffle):
        return None
    joined = start = 0
    for part in refs:
        if part is value:
            joined |= unset << start
        start += bits.count(part.type)
    if opcode == Op.CompositeConstruct:
        return joined if start == bits.count(user.type) else None
    if start != refs[0].type.count + refs[1].type.count:
        return None
    return sum([(joined >> pick & 1) << n for n, pick in enumerate(user.literals(2))])


def _start(bits: ScalarBits, composite: Type, path: list[int]) -> int:
    """The first bit of a nested part; -1 if it has none of its own."""
    total = 0
    for index in path:
        start = bits.start(composite, index)
        if start < 0:
            return -1
        total, composite = total + start, part_type(composite, index)
    return total
