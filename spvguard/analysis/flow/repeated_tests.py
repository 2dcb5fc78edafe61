"""Rules out the paths that need both outcomes of one test, without the value graph.

Shaders often write a variable under a condition, and read it later under the same one, or
under a flag that records it.
"""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.flow.control_flow import Graph
from spvguard.analysis.flow.reachability import switch_cases
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

#: One search follows this many edges at most, and learns nothing from a switch that has more.
_MOST_EDGES: Final = 150
#: A condition is split into this many parts at most.
_MOST_PARTS: Final = 16
#: A variable with more uses than this is not followed from one load to the next.
_MOST_USES: Final = 200
_OPPOSITES: Final[dict[int, int]] = {
    Op.INotEqual: Op.IEqual,
    Op.UGreaterThanEqual: Op.ULessThan,
    Op.SGreaterThanEqual: Op.SLessThan,
    Op.ULessThanEqual: Op.UGreaterThan,
    Op.SLessThanEqual: Op.SGreaterThan,
}
_COMPARISONS: Final = opcodes.named(
    "IEqual ULessThan SLessThan UGreaterThan SGreaterThan FOrdEqual FOrdNotEqual FUnordNotEqual "
    "FOrdLessThan FOrdLessThanEqual FOrdGreaterThan FOrdGreaterThanEqual"
)

#: A comparison, or OpNop for a plain boolean; its two sides; and its outcome. A side is a result,
#: a variable that stands for its content, or an integer.
_Outcome = tuple[int, object, object, bool]


@final
class RepeatedTests:
    """Searches one function backwards, with a bit for each thing that can be written."""

    def __init__(self, graph: Graph, written_in: dict[int, int], written_after: list[int]) -> None:
        """For each block: the bits that it writes, and those that all paths to its end write."""
        self._graph = graph
        self._written_in = written_in
        self._written_after = written_after
        self._edges: dict[tuple[int, int], list[_Outcome]] = {}
        #: The sides to which each block gives a new value.
        self._changed: dict[int, set[object]] = {}
        #: For each variable, the last store in each block; None if it has other uses.
        self._stores: dict[Instruction, dict[int, Instruction] | None] = {}
        #: The outcomes that the constants stored in each block rule out at its end.
        self._ruled_out: dict[int, set[_Outcome]] = {}

    def are_written_before(self, start: int, bits: int) -> bool:
        """Whether each path to a block writes the bits, or contradicts a test on the way to it."""
        graph = self._graph
        nothing: frozenset[_Outcome] = frozenset()
        pending = [(start, bits, nothing)]
        seen = set(pending)
        edges = 0
        while pending:
            block, wanted, known = pending.pop()
            sources = graph.predecessors[block]
            edges += len(sources)
            if not block or edges > _MOST_EDGES:
                return False
            # Learning from every branch would multiply the paths.
            learns = graph.structural_dominators.dominates(block, start)
            for source in sources:
                if not wanted & ~self._written_after[source]:
                    continue
                if source in self._ruled_out and not known.isdisjoint(self._ruled_out[source]):
                    continue
                outcomes = self._outcomes(source, block) if known or learns else []
                if outcomes and _contradict(outcomes, known):
                    continue
                earlier = self._at_start(source, known.union(outcomes) if learns else known)
                state = source, wanted & ~self._written_in.get(source, 0), earlier
                if state not in seen:
                    seen.add(state)
                    pending.append(state)
        return True

    def _at_start(self, block: int, known: frozenset[_Outcome]) -> frozenset[_Outcome]:
        """Those of the outcomes at the end of a block that also hold at its start."""
        changed = self._changed.get(block)
        if changed is None:
            return known
        return frozenset([test for test in known if changed.isdisjoint((test[1], test[2]))])

    def _outcomes(self, source: int, target: int) -> list[_Outcome]:
        """What holds at the end of `source` if it goes to `target`."""
        if len(self._graph.successors[source]) < 2:
            return []
        found = self._edges.get((source, target))
        if found is None:
            branch, label = self._graph.terminators[source], self._graph.blocks[target].label
            refs = branch.refs
            found = []
            if branch.opcode == Op.BranchConditional and refs[1] is not refs[2]:
                found = self._split(source, refs[0], refs[1] is label)
            elif branch.opcode == Op.Switch and refs[1] is not label and len(refs) < _MOST_EDGES:
                cases = [case for case, taken in switch_cases(branch).items() if taken is label]
                if len(cases) == 1:
                    found.append((Op.IEqual, self._side(source, refs[0]), cases[0], True))
            self._edges[source, target] = found
        return found

    def _split(self, block: int, condition: Instruction, outcome: bool) -> list[_Outcome]:
        found: list[_Outcome] = []
        parts = [(condition, outcome)]
        for test, holds in parts:
            if len(parts) > _MOST_PARTS:
                break
            opcode, refs = _OPPOSITES.get(test.opcode, test.opcode), test.refs
            if opcode == Op.LogicalNot:
                parts.append((refs[0], not holds))
            elif opcode == (Op.LogicalAnd if holds else Op.LogicalOr):
                parts += [(part, holds) for part in refs]
            elif opcode in _COMPARISONS:
                left, right = self._side(block, refs[0]), self._side(block, refs[1])
                found.append((opcode, left, right, holds == (opcode == test.opcode)))
            else:
                found.append((Op.Nop, self._side(block, test), None, holds))
        return found

    def _side(self, block: int, value: Instruction) -> object:
        """What stands for a value at the end of a block."""
        home = value.block
        if home is None:
            return value.value if value.type.is_int and value.value is not None else value
        if value.opcode == Op.Load and home.number == block:
            stores = self._stores_to(value.refs[0])
            if stores is not None and (block not in stores or stores[block].index < value.index):
                return value.refs[0]
        self._changed.setdefault(home.number, set()).add(value)
        return value

    def _stores_to(self, pointer: Instruction) -> dict[int, Instruction] | None:
        if pointer not in self._stores:
            stores = self._stores[pointer] = _last_stores(pointer)
            if stores is not None:
                for block, store in stores.items():
                    self._note_store(block, pointer, store.refs[1])
        return self._stores[pointer]

    def _note_store(self, block: int, variable: Instruction, stored: Instruction) -> None:
        self._changed.setdefault(block, set()).add(variable)
        if stored.value is None:
            return
        if stored.type.is_bool:
            self._ruled_out.setdefault(block, set()).add((Op.Nop, variable, None, not stored.value))
        elif stored.type.is_int:
            self._ruled_out.setdefault(block, set()).add((Op.IEqual, variable, stored.value, False))


def _contradict(outcomes: list[_Outcome], known: frozenset[_Outcome]) -> bool:
    opposites = [(opcode, left, right, not holds) for opcode, left, right, holds in outcomes]
    return not known.isdisjoint(opposites)


def _last_stores(pointer: Instruction) -> dict[int, Instruction] | None:
    """None unless this is a local variable that is only loaded and stored as a whole."""
    if pointer.opcode != Op.Variable or not pointer.function or len(pointer.users) > _MOST_USES:
        return None
    found: dict[int, Instruction] = {}
    for user in pointer.users:
        block = user.block
        if block is None or user.opcode == Op.Load:
            continue
        if user.opcode == Op.Store and user.refs[1] is not pointer:
            if found.setdefault(block.number, user).index < user.index:
                found[block.number] = user
        elif not user.is_non_semantic:
            return None
    return found
