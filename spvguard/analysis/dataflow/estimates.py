"""Interval analysis on the instructions, without the value graph.

It is flow-insensitive, except for induction variables. An interval covers every value that
`evaluation` can compute, so what it rules out needs no evaluation.
"""

from __future__ import annotations

from math import prod
from typing import Final, final

from spvguard.analysis.constants.operations import COMPONENTWISE
from spvguard.analysis.constants.placeholders import INTEGER_ORDERINGS, likely_constants, size_with
from spvguard.analysis.dataflow import intervals
from spvguard.analysis.dataflow.counters import BELOW, LoopCounter, counter_of
from spvguard.analysis.dataflow.intervals import CLAMPS, REMAINDERS, WIDE, Range
from spvguard.analysis.dataflow.uses import (
    OWN_STORAGE,
    REARRANGING,
    arguments_for,
    is_derived_pointer,
    loads_of,
    stored_values,
)
from spvguard.spirv import opcodes
from spvguard.spirv.enums import BuiltIn, Decoration, Op, StorageClass
from spvguard.spirv.instruction import ExtInst, Instruction
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

#: An estimate gives up below this many operands of operands, which bounds the recursion.
_DEEPEST: Final = 12
#: It also gives up on a variable with more uses than this.
_MOST_USES: Final = 200
_OTHER_OPERATIONS: Final = opcodes.named(
    "VectorTimesScalar BitFieldUExtract BitFieldInsert BitCount BitReverse"
)
_SCALING: Final = opcodes.named("IAdd IMul UDiv SDiv FAdd FMul FDiv")
_SUBGROUP_NUMBERS: Final = (
    BuiltIn.SubgroupSize,
    BuiltIn.NumSubgroups,
    BuiltIn.SubgroupId,
    BuiltIn.SubgroupLocalInvocationId,
)
_INVOCATION_IDS: Final = (BuiltIn.LocalInvocationId, BuiltIn.GlobalInvocationId)


@final
class Estimates:
    """Get it as `module.fact(Estimates)`.

    One range covers all scalars of a value. None means that all of them depend on run-time data.
    """

    def __init__(self, module: Module, reads_limits: bool = False) -> None:
        """With `reads_limits`, data goes up to the limits that the shader states for it."""
        self._module = module
        self._reads_limits = reads_limits
        self._folder = module.fact(likely_constants)
        #: For a pointer, the range of what it points to.
        self._known: dict[Instruction, Range | None] = {}

    def at(self, user: Instruction, value: Instruction, depth: int = 0) -> Range | None:
        """The range of a value, or of a variable's content, where `user` takes it."""
        if value.opcode == Op.Phi or value.opcode == Op.Variable:
            counter = self._module.fact_for(counter_of, value)
            if counter and depth < _DEEPEST and counter.is_tested_at(user):
                return self._of_counter(counter, depth + 1)
        return self._of(value, depth + 1)

    def _of(self, value: Instruction, depth: int) -> Range | None:
        if value not in self._known:
            unknown = None if self._reads_limits else WIDE
            if depth > _DEEPEST:
                return unknown
            # This is the answer for a value that depends on itself.
            self._known[value] = unknown
            estimate = self._work_out(value, depth)
            if self._reads_limits:
                estimate = intervals.union([estimate, self._any_of(_compared_with(value), depth)])
            self._known[value] = estimate
        return self._known[value]

    def _any_of(self, values: list[Instruction], depth: int) -> Range | None:
        return intervals.union([self._of(value, depth + 1) for value in values])

    def _work_out(self, inst: Instruction, depth: int) -> Range | None:
        opcode, refs = inst.opcode, inst.refs
        if inst.type.is_pointer:
            return self._of_content(inst, depth)
        if opcode == Op.Load:
            return self.at(inst, refs[0], depth)
        if opcode in REARRANGING or opcode == Op.ConstantComposite:
            return self._any_of(list(refs), depth)
        if inst.is_constant:
            number = self._folder.value(inst) if inst.type.is_int else None
            if not isinstance(number, int):
                return WIDE
            number = wrap(number, inst.type.width, signed=True)
            return intervals.checked((number, number))
        if opcode == Op.Phi or opcode == Op.Select:
            return self._any_of(list(refs[::2] if opcode == Op.Phi else refs[1:]), depth)
        if opcode == Op.FunctionParameter:
            return self._any_of(arguments_for(inst), depth)
        if opcode == Op.FunctionCall or inst.type.component.is_bool:
            return WIDE
        if opcode in COMPONENTWISE or opcode in _OTHER_OPERATIONS or isinstance(inst, ExtInst):
            return self._of_operation(inst, depth)
        if self._reads_limits and opcode == Op.AtomicIAdd:
            last, step = self._ids(True), self._of(refs[-1], depth + 1)
            return intervals.result(Op.IMul, last, step) if last and step else None
        return None

    def _of_operation(self, inst: Instruction, depth: int) -> Range | None:
        ranges = []
        for operand in inst.refs:
            estimate = self.at(inst, operand, depth)
            if estimate is None:
                return self._of_limited(inst, depth) if self._reads_limits else None
            ranges.append(estimate)
        types = [operand.type.component for operand in (inst, *inst.refs)]
        if not all(type.is_int and type.width == 32 for type in types):
            return WIDE
        if inst.opcode == Op.Bitcast:
            return ranges[0]
        return intervals.result(inst.opcode, *ranges) if len(ranges) == 2 else WIDE

    def _of_limited(self, inst: Instruction, depth: int) -> Range | None:
        """For an operation on data. Unless it limits the data, that is taken to change nothing."""
        name = inst.spec.name
        refs = inst.refs[-1:] if name in CLAMPS or inst.opcode in REMAINDERS else inst.refs
        is_limit = intervals.limits_data(inst)
        if not is_limit and inst.opcode not in _SCALING:
            return None
        # A constant that scales data, or shifts it, does not limit it.
        ranges = [self.at(inst, ref, depth) for ref in refs if is_limit or not ref.is_constant]
        if inst.opcode in REMAINDERS and (modulus := ranges[0]):
            return 0, modulus[1] - 1
        found = intervals.union(ranges)
        return found if found is None or inst.type.component.is_int else WIDE

    def _of_counter(self, counter: LoopCounter, depth: int) -> Range | None:
        start, limit = self._any_of(counter.starts, depth), self._of(counter.test.refs[1], depth)
        if start is None or limit is None:
            return None
        if start[0] < 0 or limit[0] < 0 or counter.test.refs[0].type.width != 32:
            return WIDE
        return start[0], max(start[0], limit[1] - (counter.test.opcode in BELOW))

    def _of_content(self, pointer: Instruction, depth: int) -> Range | None:
        storage = pointer.type.storage
        if storage not in OWN_STORAGE and storage != StorageClass.Input:
            return None
        if is_derived_pointer(pointer):
            return self._of(pointer.refs[0], depth + 1)
        if pointer.opcode == Op.FunctionParameter:
            return self._any_of(arguments_for(pointer), depth)
        if pointer.opcode != Op.Variable:
            return WIDE
        if storage == StorageClass.Input:
            return self._of_input(pointer)
        stored = stored_values(pointer)
        return WIDE if stored is None else self._any_of(stored, depth)

    def _of_input(self, variable: Instruction) -> Range | None:
        """Only the ids of the first workgroup are known."""
        decoration = variable.decoration(Decoration.BuiltIn)
        builtin = decoration.value if decoration else -1
        if builtin == BuiltIn.WorkgroupId:
            return 0, 0
        if builtin in _SUBGROUP_NUMBERS:
            return WIDE
        if builtin != BuiltIn.LocalInvocationIndex and builtin not in _INVOCATION_IDS:
            return None
        last = self._ids(builtin == BuiltIn.LocalInvocationIndex)
        # The application sets the width of such a workgroup.
        return None if self._reads_limits and last == (0, 0) else last

    def _ids(self, is_flat: bool) -> Range | None:
        module, folder = self._module, self._folder
        sizes = [
            size for entry in module.entry_points if (size := size_with(module, entry, folder))
        ]
        counts = [prod(axes) if is_flat else max(axes) for axes in sizes]
        return intervals.checked((0, max(counts) - 1)) if counts else None


def stated_limits(module: Module) -> Estimates:
    """For `module.fact`."""
    return Estimates(module, True)


def _compared_with(value: Instruction) -> list[Instruction]:
    """The constants that a value, or what is loaded from a variable, is compared with."""
    if value.is_constant or len(value.users) > _MOST_USES:
        return []
    loads = loads_of(value) if value.opcode in (Op.Variable, Op.FunctionParameter) else []
    return [
        side
        for compared in (value, *loads)
        for test in compared.users
        if test.opcode in INTEGER_ORDERINGS
        for side in test.refs
        if side.is_constant
    ]
