"""Buffer addresses that advance by less than the alignment that an access promises."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel import scenarios
from spvguard.analysis.dataflow.parallel.dependence import UNIFORM, Dependence
from spvguard.analysis.dataflow.parallel.guards import OWN_DATA, Assumption, Guards, are_compatible
from spvguard.analysis.dataflow.parallel.sites import Site
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.pointers import indexed_type
from spvguard.engine.context import Context
from spvguard.model.diagnostic import WARNING
from spvguard.rules.core.memory.operands import ALIGNMENT
from spvguard.rules.hazards.topics import should_check
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

SHORT_STEP: Final = ALIGNMENT.topic.rule(
    "memory-operand-alignment-step",
    "A buffer address that differs between invocations or iterations moves in multiples of the "
    "Aligned operand of each access through it.",
    vuid="06315",
    fix="Declare a smaller alignment, or advance the address in multiples of the declared one.",
    severity=WARNING,
)

#: These keep the low bits of their first scalar.
_CASTS: Final = opcodes.named("ConvertUToPtr ConvertPtrToU Bitcast UConvert SConvert")
_DEEPEST: Final = 24
_ITERATIONS: Final = 2
_LANES: Final = 3


def check(cx: Context, accesses: list[tuple[Instruction, int]]) -> None:
    """`accesses` are loads and stores, each with its alignment."""
    if not should_check(cx, SHORT_STEP):
        return
    module = cx.module
    for inst, alignment in accesses:
        for frame in module.fact(ValueGraph).calls.running(inst):
            if step := _short_step(module, Site(frame, inst), alignment):
                message = (
                    f"{inst.opname} is Aligned {alignment}, but two of its addresses are "
                    f"{step} bytes apart, so one of them is misaligned"
                )
                help = (
                    f"declare an alignment of {step & -step}, as with buffer_reference_align in "
                    f"GLSL, or advance the address in multiples of {alignment}"
                )
                cx.report(SHORT_STEP, inst, message, help, entry=frame.entry)
                break


def _short_step(module: Module, site: Site, alignment: int) -> int:
    """The distance of two addresses that is no multiple of the alignment; else 0."""
    sampler = scenarios.sampled(module, site.frame.entry, 0)
    pointer = module.fact(ValueGraph).operand(site.frame, site.inst, site.inst.refs[0])
    found = [
        (offset, when, lane)
        for when in sampler.iterations(site.loop, _ITERATIONS)
        for lane in range(max(1, min(_LANES, len(sampler.invocations.indices))))
        if (offset := _Offsets(module, sampler, lane).of(pointer, when, 0)) is not None
    ]
    if len({offset % alignment for offset, _, _ in found}) < 2:
        return 0
    first: tuple[int, list[Assumption]] | None = None
    for offset, when, lane in found:
        path = Guards(module, sampler, lane)
        if not path.reach(site.frame, site.inst, when):
            continue
        if any(assumption.kind == OWN_DATA for assumption in path.assumptions):
            continue
        if first is None:
            first = offset, path.assumptions
        elif (offset - first[0]) % alignment and are_compatible(module, first[1], path.assumptions):
            return abs(wrap(offset - first[0], 32, signed=True))
    return 0


@final
class _Offsets:
    """An address, less the terms that are the same in all invocations and iterations."""

    def __init__(self, module: Module, sampler: Evaluator, lane: int) -> None:
        self._module = module
        self._sampler = sampler
        self._lane = lane
        self._steps = 8 * _DEEPEST

    def _known(self, value: Value, when: Iteration) -> int | None:
        number = lanes.of_lane(self._sampler.at(value, when), self._lane)
        return number if isinstance(number, int) else None

    def of(self, value: Value, when: Iteration, depth: int) -> int | None:
        known = self._known(value, when)
        self._steps -= 1
        if known is not None or depth > _DEEPEST or self._steps < 0:
            return known
        if value.kind == nodes.CARRIED:
            previous = when.around(value.loop).previous
            return self.of(value.operands[1 if previous else 0], previous or when, depth + 1)
        if value.kind == nodes.OPERATION and (factors := self._factors(value, when)):
            total = 0
            for operand, factor in zip(value.operands, factors, strict=False):
                term = self.of(operand, when, depth + 1) if factor else 0
                if term is None:
                    return None
                total += factor * term
            return total
        dependence = self._module.fact_for(Dependence, value)
        is_fixed = (
            value.loop is None
            or (value.kind == nodes.READ and not value.operands)
            or not _has_counter(value)
        )
        return 0 if dependence.kind == UNIFORM and is_fixed else None

    def _factors(self, value: Value, when: Iteration) -> list[int]:
        """If the value is a weighted sum of its operands, their weights."""
        inst, opcode = value.inst, value.inst.opcode
        if opcode in _CASTS:
            return [1]
        if opcode in (Op.IAdd, Op.ISub):
            return [1, 1 if opcode == Op.IAdd else -1]
        if opcode in CHAINS or opcode == Op.PtrAccessChain:
            return _strides(inst)
        if opcode in (Op.IMul, Op.ShiftLeftLogical):
            left, right = [self._sampler.invariant(operand) for operand in value.operands]
            if isinstance(right, int):
                return [right if opcode == Op.IMul else 1 << right % 64]
            if isinstance(left, int) and opcode == Op.IMul:
                return [0, left]
        return []


def _has_counter(value: Value) -> bool:
    parts = [value]
    for part in parts:
        if part.kind > nodes.OPERATION or len(parts) > _DEEPEST:
            return True
        parts += [operand for operand in part.operands if operand.loop is not None]
    return False


def _strides(chain: Instruction) -> list[int]:
    """The weight of the base, and of each index. A constant index moves all addresses alike."""
    found, indices = [1], chain.refs[1:]
    type = chain.refs[0].type
    if chain.opcode != Op.PtrAccessChain:
        type = type.pointee
    for index in indices:
        stride = type.decoration(Decoration.ArrayStride)
        if stride is None and index.value is None:
            return []
        found.append(stride.value if stride else 0)
        type = type.pointee if type.is_pointer else indexed_type(type, index)
    return found
