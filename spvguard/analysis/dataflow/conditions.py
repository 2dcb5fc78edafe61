"""Path conditions: when an invocation reaches a block, as nodes of the value graph.

Invocations that diverge at a header reconverge at its merge block, unless some exit early.
"""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.frames import Frame, Loop, block_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.regions import OUTSIDE, Regions
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import NO_TYPE, Instruction
from spvguard.spirv.module import Module

#: `conjuncts` gives up after this many conditions.
_MOST_CONJUNCTS: Final = 256
_MOST_NEGATIONS: Final = 8
#: For each comparison: whether it holds for the smaller operand first, and whether it is strict.
ORDERINGS: Final = opcodes.expand(
    {
        "ULessThan SLessThan": (True, True),
        "ULessThanEqual SLessThanEqual": (True, False),
        "UGreaterThan SGreaterThan": (False, True),
        "UGreaterThanEqual SGreaterThanEqual": (False, False),
    }
)


@final
class Conditions:
    """Get it as `module.fact(Conditions)`."""

    def __init__(self, module: Module) -> None:
        self._values = module.fact(ValueGraph)
        self._reach: dict[tuple[Frame, int, int], Value] = {}
        self._branches: dict[tuple[Frame, int, int], Value] = {}
        self._guarded: dict[Regions, list[int]] = {}
        self._repeats: dict[Loop, Value] = {}
        self._gates: dict[Value, list[Value]] = {}
        module.on_release.append(self._release)

    def _release(self) -> None:
        for condition in [*self._branches.values(), *self._reach.values()]:
            condition.release()

    def runs(self, frame: Frame, inst: Instruction) -> Value:
        """The path condition of `inst`, within the current iteration of its loops."""
        return self._reaches(frame, block_of(inst), OUTSIDE)

    def enters(self, loop: Loop) -> Value:
        """The path condition of a loop's first iteration."""
        return self._reaches(loop.frame, loop.header, OUTSIDE)

    def repeats(self, loop: Loop) -> Value:
        """The condition for taking a loop's back edge."""
        if loop not in self._repeats:
            frame, header = loop.frame, loop.header
            latch = frame.regions.latch(header)
            self._repeats[loop] = (
                Value(nodes.SOME, frame, NO_TYPE)
                if latch == OUTSIDE
                else self._takes(frame, latch, header, header)
            )
        return self._repeats[loop]

    def gates(self, merge: Value) -> list[Value]:
        """For each operand of a MERGE, the condition that selects it."""
        if merge not in self._gates:
            frame, block = merge.frame, merge.block
            start = 0 if block == OUTSIDE else frame.regions.dominator[block]
            gates = [self._takes(frame, source, block, start) for source in merge.sources]
            self._gates[merge] = [gate.seen_from(merge.loop) for gate in gates]
        return self._gates[merge]

    def before_merge(self, merge: Value) -> Value:
        """The path condition of the header whose branches a MERGE joins."""
        frame, block = merge.frame, merge.block
        header = 0 if block == OUTSIDE else frame.regions.dominator[block]
        return self._reaches(frame, header, OUTSIDE)

    def _takes(self, frame: Frame, source: int, target: int, start: int) -> Value:
        """The condition for taking an edge, from the block `start`."""
        reaches = self._reaches(frame, source, start)
        branch = self._branch(frame, source, target)
        if branch is None:
            return reaches
        return Value(nodes.ALL, frame, NO_TYPE, (), branch.loop).with_operands([reaches, branch])

    def _branch(self, frame: Frame, source: int, target: int) -> Value | None:
        graph = frame.regions.graph
        if len(frame.regions.successors[source]) < 2:
            return None
        key = frame, source, target
        if key not in self._branches:
            terminator, loop = graph.terminators[source], frame.loop_at(source)
            branch = Value(nodes.BRANCH, frame, terminator, (), loop, self._condition)
            branch.block = target
            self._branches[key] = branch
        return self._branches[key]

    def _condition(self, branch: Value) -> list[Value]:
        return [self._values.operand(branch.frame, branch.inst, branch.inst.refs[0])]

    def _reaches(self, frame: Frame, block: int, start: int) -> Value:
        """Whether an invocation gets to `block` from its dominator `start`.

        If `start` is OUTSIDE, the invocation starts at the entry point.
        """
        regions = frame.regions
        block = self._nearest_guarded(regions)[block]
        if start != OUTSIDE and regions.dominates(block, start):
            block = start = 0
        key = frame, block, start
        reach = self._reach.get(key)
        if reach is None:
            loop = frame.loops[block].outer if block in frame.loops else frame.loop_at(block)
            expand = None if block == start else self._steps
            reach = self._reach[key] = Value(nodes.ALL, frame, NO_TYPE, (start,), loop, expand)
            reach.block = block
        return reach

    def _nearest_guarded(self, regions: Regions) -> list[int]:
        """For each block, its highest control-equivalent dominator."""
        if regions not in self._guarded:
            nearest = self._guarded[regions] = [0] * len(regions.live)
            for block in regions.order[1:]:
                above = regions.dominator[block]
                if regions.is_join(block):
                    follows = not regions.bypasses(block)
                else:
                    targets = regions.successors[above]
                    follows = len(targets) == 1 and targets[0] == block
                nearest[block] = nearest[above] if follows else block
        return self._guarded[regions]

    def _steps(self, reach: Value) -> list[Value]:
        """The operands of a `_reaches` node: get to the block's dominator, and on from there."""
        frame, block, start = reach.frame, reach.block, reach.path[0]
        if block == 0:
            return [self.runs(frame.caller, frame.call)] if frame.caller else []
        regions = frame.regions
        above, sources = regions.dominator[block], regions.entries(block)
        found = [self._reaches(frame, above, start)]
        if len(sources) == 1 and block not in regions.ended_loop:
            found.append(self._takes(frame, sources[0], block, above))
        elif regions.is_join(block):
            for source, target in regions.bypasses(block):
                leaves = self._takes(frame, source, target, above)
                found.append(
                    Value(nodes.NOT, frame, NO_TYPE, (), reach.loop).with_operands([leaves])
                )
        else:
            edges = [self._takes(frame, source, block, above) for source in sources]
            found.append(Value(nodes.SOME, frame, NO_TYPE, (), reach.loop).with_operands(edges))
        return found


def conjuncts(condition: Value) -> list[Value]:
    """The conjuncts of a condition, or one UNKNOWN if there are too many. Do not change it."""
    if condition.kind != nodes.ALL:
        return [condition]
    if condition.conjuncts is None:
        condition.conjuncts = _flattened(condition)
    return condition.conjuncts


def _flattened(condition: Value) -> list[Value]:
    found = [condition]
    seen = {condition}
    for conjunct in found:
        if conjunct.kind == nodes.ALL:
            if len(found) > _MOST_CONJUNCTS:
                return [Value(nodes.UNKNOWN, condition.frame, NO_TYPE)]
            for operand in conjunct.operands:
                if operand not in seen:
                    seen.add(operand)
                    found.append(operand)
    return [conjunct for conjunct in found if conjunct.kind != nodes.ALL]


def tested(conjunct: Value) -> tuple[Value, bool]:
    """The boolean that a simple condition tests, and the outcome that it requires."""
    outcome = True
    for _ in range(_MOST_NEGATIONS):
        inst = conjunct.inst
        if conjunct.kind == nodes.BRANCH and inst.opcode == Op.BranchConditional:
            outcome ^= block_of(inst.refs[1]) != conjunct.block
            conjunct = conjunct.operands[0]
        elif conjunct.kind == nodes.NOT or inst.opcode == Op.LogicalNot:
            outcome, conjunct = not outcome, conjunct.operands[0]
        elif conjunct.kind == nodes.ALL and len(parts := conjuncts(conjunct)) == 1:
            conjunct = parts[0]
        else:
            break
    return conjunct, outcome


def ordering(conjunct: Value) -> tuple[Value, Value, int] | None:
    """If a condition compares integers: the smaller, the larger, and their least difference."""
    test, outcome = tested(conjunct)
    return sides_of(test, outcome)


def sides_of(test: Value, outcome: bool) -> tuple[Value, Value, int] | None:
    """As `ordering`, for a boolean with this outcome."""
    kind = ORDERINGS.get(test.inst.opcode) if test.kind == nodes.OPERATION else None
    if kind is None or len(test.operands) != 2:
        return None
    is_ascending, is_strict = kind
    first, second = test.operands
    smaller, larger = (first, second) if is_ascending == outcome else (second, first)
    return smaller, larger, int(is_strict == outcome)
