"""Tracks undefined values from uninitialized variables to their uses."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import Final, NamedTuple, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import are_independent, open_conditions
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.dataflow.variation import is_group_operation
from spvguard.analysis.types.images import image_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Dim, Op
from spvguard.spirv.instruction import NO_TYPE, Block, Instruction
from spvguard.spirv.module import Module

_CHOICES: Final = (nodes.MERGE, nodes.CARRIED, nodes.EITHER)
#: One defined operand can decide the result.
_SHORT_CIRCUITS: Final = opcodes.named("LogicalAnd LogicalOr")
#: These take a matrix for the elements that they do not replace, which are usually none.
_REFILLING: Final = opcodes.named("CooperativeMatrixLoadTensorNV CooperativeMatrixPerElementOpNV")
_DIMENSIONS: Final = {Dim.Dim2D: 2, Dim.Rect: 2, Dim.Dim3D: 3, Dim.Cube: 3}
#: A path that needs more run-time conditions than this is likely infeasible.
_MOST_CONDITIONS: Final = 4
#: A search for one path to an undefined value looks at this many values.
_LONGEST_SEARCH: Final = 200
#: All searches in a module look at this many, and at one more for every so many instructions.
_FREE_STEPS: Final = 2000
_INSTRUCTIONS_PER_STEP: Final = 4


class Trace(NamedTuple):
    """The def-use chain from an undefined value to a use."""

    #: The UNDEFINED value comes first, and the used one last.
    steps: list[Value]
    #: The run-time conditions under which it does; empty if it is undefined on every path.
    conditions: list[Value]
    #: Whether the first use is undefined on every path, so that no path had to be searched for.
    is_certain: bool = False

    @property
    def first_operation(self) -> Value | None:
        for step in self.steps:
            # A sum is first used where its loop adds to it, although the shortest way skips that.
            is_sum = step.kind == nodes.CARRIED and self.is_certain
            candidates = origins(step) if is_sum else [step]
            for candidate in candidates:
                if candidate.kind == nodes.OPERATION:
                    return candidate
        return None


@final
class _SearchBudget:
    """The steps left for a module's searches. Get it as `module.fact(_SearchBudget)`.

    Rust compiles enums to thousands of undefined values that no path can use.
    """

    def __init__(self, module: Module) -> None:
        self.steps = _FREE_STEPS + len(module.instructions) // _INSTRUCTIONS_PER_STEP


@final
class Initialization:
    """Judges the given values and all that they are computed from."""

    def __init__(
        self,
        module: Module,
        wanted: Iterable[Value],
        suspects: Container[Instruction] | None = None,
    ) -> None:
        """With `suspects`, the results of all other operations count as defined."""
        self._suspects = suspects
        self._module = module
        self._conditions = module.fact(Conditions)
        self._constants = module.fact(default_constants)
        self._inputs: dict[Value, list[Value]] = {}
        self._users: dict[Value, list[Value]] = {}
        self._collect(wanted)
        sources = [node for node in self._inputs if node.kind == nodes.UNDEFINED]
        # The next three map each value that they hold to the input that makes it undefined.
        #: Undefined on some path, which may be infeasible.
        self._sometimes = self._spread(sources)
        certain = self._find_certain()
        #: Undefined on every path.
        self._always = self._spread(sources, certain)
        operations = [node for node in self._always if self._is_computed(node)]
        #: May hold the result of an operation that is undefined whenever it runs.
        self._tainted = self._spread(operations)
        #: What to blame for each value in `_always` or `_tainted`: the variable's undefined
        #: content, or the first user of an OpUndef, which stands for all such values of its type.
        self.culprits: dict[Value, Value] = {}
        for value, cause in [*self._always.items(), *self._tainted.items()]:
            if cause in self.culprits:
                self.culprits.setdefault(value, self.culprits[cause])
            elif value.inst.opcode not in opcodes.UNDEFINED:
                self.culprits.setdefault(value, value)

    def trace(self, value: Value, guard: Value, is_strict: bool = True) -> Trace | None:
        """How an undefined value reaches this one; None unless the path is known to be feasible.

        `guard` is the path condition of the use. A strict search allows one run-time condition, and
        assumes that a switch is exhaustive.
        """
        if value in self._always:
            return Trace(_steps(self._always, value), [], True)
        if value in self._tainted:
            onward = _steps(self._tainted, value)
            return Trace(_steps(self._always, onward[0]) + onward[1:], [], True)
        if value in self._sometimes:
            return self._search(value, guard, is_strict)
        return None

    def _collect(self, wanted: Iterable[Value]) -> None:
        pending = list(wanted)
        while pending:
            value = pending.pop()
            if value not in self._inputs:
                inputs = self._inputs[value] = self._deciding(value)
                pending += inputs
                for operand in inputs:
                    self._users.setdefault(operand, []).append(value)

    def _deciding(self, value: Value) -> list[Value]:
        """The operands that propagate undefinedness to a value."""
        if value.kind == nodes.ELEMENT:
            return value.operands[:1]
        if value.kind != nodes.OPERATION:
            return [] if value.kind == nodes.READ else value.operands
        if self._suspects is not None and value.inst not in self._suspects:
            return []
        operands, inst = value.operands, value.inst
        if inst.opcode in _REFILLING:
            return []
        if inst.opcode == Op.BitFieldInsert:
            return operands[1:]
        if inst.spec.name.startswith("OpImage"):
            # The image, and the coordinates that it needs. Further components may be left over.
            image = image_of(inst.refs[0].type)
            return operands[: 1 + (_DIMENSIONS.get(image.dim, 1) if image else 1)]
        if inst.opcode in (Op.BitwiseAnd, Op.BitwiseOr, Op.IMul):
            masks = [
                self._constants.first(operand)
                for operand in operands
                if operand.kind == nodes.CONSTANT
            ]
            if masks and (inst.opcode != Op.IMul or 0 in masks):
                return []
        return operands

    def _spread(
        self, sources: list[Value], within: set[Value] | None = None
    ) -> dict[Value, Value | None]:
        causes: dict[Value, Value | None] = dict.fromkeys(sources)
        found = list(sources)
        for value in found:
            for user in self._users.get(value, ()):
                if user not in causes and (within is None or user in within):
                    causes[user] = value
                    found.append(user)
        return causes

    def _find_certain(self) -> set[Value]:
        """The values that are undefined on every path.

        This is a greatest fixed point, so that an accumulator which only adds to itself is
        included.
        """
        certain = set(self._sometimes)
        pending = list(self._sometimes)
        while pending:
            value = pending.pop()
            if value in certain and not self._follows_from(value, certain):
                certain.remove(value)
                pending += self._users.get(value, ())
        return certain

    def _follows_from(self, value: Value, undefined: set[Value]) -> bool:
        inputs = self._inputs[value]
        if value.kind == nodes.UNDEFINED:
            return True
        if _is_select(value):
            return inputs[0] in undefined or undefined.issuperset(inputs[1:])
        if value.kind in _CHOICES or value.inst.opcode in _SHORT_CIRCUITS:
            return undefined.issuperset(inputs)
        return not undefined.isdisjoint(inputs)

    def _is_computed(self, value: Value) -> bool:
        if value.kind != nodes.OPERATION or _is_select(value):
            return False
        return not self._constants.never_runs(value.frame, value.inst)

    def _search(self, used: Value, guard: Value, is_strict: bool) -> Trace | None:
        """Searches for a feasible path to an undefined value."""
        pending = [Trace([used], [])]
        allowance = self._module.fact(_SearchBudget)
        for _ in range(_LONGEST_SEARCH):
            if not pending or allowance.steps <= 0:
                break
            allowance.steps -= 1
            steps, gates, _ = pending.pop()
            value = steps[0]
            if value in self._always:
                conditions = self._conditions_of(steps, gates, guard, is_strict)
                if conditions is not None:
                    return Trace(_steps(self._always, value) + steps[1:], conditions)
                continue
            for source, gate in self._incoming(value):
                if source in self._sometimes and source not in steps:
                    pending.append(Trace([source, *steps], [*gates, *gate]))
        return None

    def _incoming(self, value: Value) -> list[tuple[Value, list[Value]]]:
        """Each input that can propagate undefinedness, with its path conditions."""
        inputs = self._inputs[value]
        if value.kind == nodes.MERGE:
            gates = self._conditions.gates(value)
            # Nothing that a demoted invocation computes has an effect.
            demoted = self._module.fact(_demoting_blocks)
            blocks = [value.frame.function.blocks[source] for source in value.sources]
            ways = zip(inputs, gates, blocks, strict=True)
            return [(operand, [gate]) for operand, gate, block in ways if block not in demoted]
        if value.kind == nodes.CARRIED:
            return [(inputs[0], [])]
        if _is_select(value):
            otherwise = Value(nodes.NOT, value.frame, NO_TYPE, (), value.loop)
            otherwise.with_operands(inputs[:1])
            return [(inputs[0], []), (inputs[1], inputs[:1]), (inputs[2], [otherwise])]
        # A subgroup operation may read only the invocations that have a value.
        if value.kind != nodes.OPERATION or is_group_operation(value.inst):
            return []
        return [] if value.inst.opcode in _SHORT_CIRCUITS else [(operand, []) for operand in inputs]

    def _conditions_of(
        self, steps: list[Value], gates: list[Value], guard: Value, is_strict: bool
    ) -> list[Value] | None:
        """The run-time conditions of a path; None if it may be infeasible."""
        choice = next((step for step in steps if step.kind in _CHOICES or _is_select(step)), None)
        if choice is None:
            return None
        if choice.kind == nodes.MERGE:
            start = self._conditions.before_merge(choice)
        elif choice.kind == nodes.CARRIED and choice.loop:
            start = self._conditions.enters(choice.loop)
        else:
            start = self._conditions.runs(choice.frame, choice.inst)
        earlier = open_conditions(self._module, [start])
        needed = open_conditions(self._module, [*gates, guard])
        if earlier is None or needed is None:
            return None
        granted = set(earlier)
        own = [conjunct for conjunct in needed if conjunct not in granted]
        most = 1 if is_strict else _MOST_CONDITIONS
        if len(own) > most or (own and choice.kind == nodes.CARRIED):
            return None
        return own if are_independent(own, earlier, trusts_switches=is_strict) else None


def _demoting_blocks(module: Module) -> set[Block | None]:
    """The blocks that demote the invocation, or call a function which always does."""
    blocks = [inst.block for inst in module.all(Op.DemoteToHelperInvocation) if inst.block]
    callees = {block.function for block in blocks if block.number == 0}
    return {*blocks, *[call.block for callee in callees for call in callee.inst.users]}


def _is_select(value: Value) -> bool:
    is_operation = value.kind == nodes.OPERATION
    return is_operation and value.inst.opcode == Op.Select and len(value.operands) == 3


def _steps(causes: dict[Value, Value | None], value: Value) -> list[Value]:
    found = [value]
    while cause := causes[found[-1]]:
        found.append(cause)
    return found[::-1]
