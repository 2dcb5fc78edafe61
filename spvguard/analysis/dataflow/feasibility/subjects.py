"""What a condition tests. Conditions without a common subject are taken to be independent."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.feasibility import arithmetic
from spvguard.analysis.dataflow.feasibility.choices import is_counter, is_select
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.dataflow.variation import is_load
from spvguard.spirv.module import Module

#: A programmer who relies on two tests being related has them this close to a common value.
NEAREST_OPERATIONS: Final = 3
_MOST_SUBJECTS: Final = 120
_LONGEST_DERIVATION: Final = 4
#: `inputs` looks at this many values.
_MOST_INPUTS: Final = 40


@final
class ConditionSubjects:
    """Get it as `module.fact(ConditionSubjects)`."""

    def __init__(self, module: Module) -> None:
        self._conditions = module.fact(Conditions)
        self._names: dict[Value, Value] = {}
        self._by_signature: dict[tuple[object, ...], Value] = {}
        self._direct: dict[Value, set[Value]] = {}
        self._recorded: dict[Value, set[Value]] = {}
        self._are_records: dict[Value, bool] = {}
        self._inputs: dict[Value, set[Value]] = {}

    def name(self, value: Value) -> Value:
        """The first value seen that is computed alike from the same inputs."""
        if value.kind != nodes.READ and value.kind != nodes.OPERATION:
            return value
        name = self._names.get(value)
        if name is None:
            name = self._names[value] = self._by_signature.setdefault(signature(value), value)
        return name

    def direct(self, test: Value) -> set[Value]:
        """The values that a test compares, and their nearest operands."""
        found = self._direct.get(test)
        if found is None:
            found = self._direct[test] = self._collect(test, False)
        return found

    def recorded(self, test: Value) -> set[Value]:
        """Also the subjects of the branches that its flags record, or the nearest of them."""
        found = self._recorded.get(test)
        if found is None:
            found = self._recorded[test] = self._collect(test, True)
        return found

    def are_related(self, tests: list[Value], others: list[Value]) -> bool:
        """Whether one of each list may have a common subject."""
        tested = {subject for test in tests for subject in self.recorded(test)}
        return any(
            other.kind == nodes.UNKNOWN or not tested.isdisjoint(self.recorded(other))
            for other in others
        )

    def follows_from(self, value: Value, names: set[Value]) -> bool:
        """Whether a few operations compute a value from these and from constants alone."""
        level = value.operands
        is_related = False
        for _ in range(_LONGEST_DERIVATION):
            below: list[Value] = []
            for operand in level:
                if operand.kind == nodes.CONSTANT:
                    continue
                if self.name(operand) in names:
                    is_related = True
                elif operand.kind != nodes.OPERATION or is_load(operand):
                    return False
                else:
                    below += operand.operands
            level = list(dict.fromkeys(below))
        return is_related and not level

    def inputs(self, value: Value) -> set[Value]:
        """A value and the nearest that decide it, however they do so, without addresses."""
        if value not in self._inputs:
            found = [value]
            seen = {value}
            for node in found:
                if len(found) < _MOST_INPUTS and not is_load(node):
                    gates = self._conditions.gates(node) if node.kind == nodes.MERGE else []
                    new = [part for part in node.operands + gates if part not in seen]
                    found += [part for part in new if part.kind != nodes.CONSTANT]
                    seen.update(new)
            self._inputs[value] = {self.name(node) if is_load(node) else node for node in found}
        return self._inputs[value]

    def _collect(self, test: Value, follows_flags: bool) -> set[Value]:
        found: set[Value] = set()
        known = self._recorded if follows_flags else self._direct
        rooms = {test: NEAREST_OPERATIONS}
        pending = [test]
        for value in pending:
            kind, room = value.kind, rooms[value]
            if kind == nodes.CONSTANT or kind == nodes.UNDEFINED:
                continue
            if kind >= nodes.BRANCH and value in known:
                found |= known[value]
                continue
            if kind < nodes.BRANCH:
                is_leaf = room <= 0 or not arithmetic.is_evaluable(value.inst)
                found.add(self.name(value) if is_leaf else value)
                if len(found) > _MOST_SUBJECTS:
                    break
            for operand, left in self._below(value, room, follows_flags):
                if rooms.get(operand, -1) < left:
                    rooms[operand] = left
                    pending.append(operand)
        return found

    def _below(self, value: Value, room: int, follows_flags: bool) -> list[tuple[Value, int]]:
        """The next subjects, each with the number of operations that may follow it."""
        kind, afresh = value.kind, NEAREST_OPERATIONS
        if kind >= nodes.BRANCH:
            return [(operand, afresh) for operand in value.operands]
        if kind == nodes.OPERATION and not is_load(value):
            if value.inst.type.component.is_bool or is_select(value):
                return [(operand, afresh) for operand in value.operands]
            left = room - 1 if arithmetic.is_evaluable(value.inst) else 0
            return [(operand, left) for operand in value.operands] if room else []
        if kind < nodes.MERGE or not follows_flags or is_counter(value):
            return []
        if value not in self._are_records:
            self._are_records[value] = _records_branches(value)
        if self._are_records[value]:
            tests = [(test, afresh) for test in self._deciding(value)]
            return tests + [(operand, room) for operand in value.operands]
        return [(operand, 0) for operand in value.operands] if room == afresh else []

    def _deciding(self, phi: Value) -> list[Value]:
        if phi.kind == nodes.MERGE:
            return self._conditions.gates(phi)
        loop = phi.operands[0].loop if phi.kind == nodes.FINAL else None
        return [self._conditions.repeats(loop)] if loop else []


def _records_branches(value: Value) -> bool:
    """Whether it is a flag, or a boolean phi such as that of `a && b`."""
    return any(
        origin.kind == nodes.CONSTANT or origin.inst.type.component.is_bool
        for origin in origins(value)
    )
