"""Partial evaluation for sampled invocations and loop iterations.

Whatever depends on run-time data is unknown, so a result holds for a real execution.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Final, final

from spvguard.analysis.constants.folding import ConstantFolder, defaults, part_of
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.chosen_data import ChosenData
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.frames import Frame, Loop, nest
from spvguard.analysis.dataflow.invocations import Invocations, sample_of
from spvguard.analysis.dataflow.lanes import Lane, Lanes
from spvguard.analysis.dataflow.memory import ANY, Path
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.uses import CHAINS, is_copy
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.flow.reachability import switch_cases
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.spirv import stages
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction, Type
from spvguard.spirv.module import Module

_STEPS_PER_INSTRUCTION: Final = 30
_FREE_STEPS: Final = 40_000
#: A module can have many evaluators with chosen data, so their budget does not grow with it.
_STEPS_WITH_DATA: Final = 10_000
_LONGEST_TABLE: Final = 4096
#: A loop that runs longer than this has no known final values.
_LONGEST_FINISHED_LOOP: Final = 64
#: Of a longer outer loop, only this many of the first and of the last iterations are entered.
_OUTER_ITERATIONS: Final = 2
#: A loop that ends on run-time data is followed for this many iterations.
_UNCERTAIN_ITERATIONS: Final = 2
_MOST_LENGTHS: Final = 8
#: The evaluator recurses through this many operands of operands, and then starts afresh from there.
_DEEPEST: Final = 50


@final
class Iteration:
    """One iteration of a loop, within one iteration of each loop around it."""

    __slots__ = ("following", "inner", "loop", "number", "outer", "previous", "running", "values")

    def __init__(
        self, loop: Loop | None, outer: Iteration | None, previous: Iteration | None
    ) -> None:
        #: None for the code outside all loops.
        self.loop = loop
        self.outer = outer
        self.previous = previous
        self.number: int = previous.number + 1 if previous else 0
        #: Which of the lanes that enter the loops get this far. `Evaluator.iterations` sets it.
        self.running: Lanes = True
        self.values: dict[Value, Lanes] = {}
        self.following: Iteration | None = None
        self.inner: dict[Loop, Iteration] = {}

    def first_of(self, loop: Loop) -> Iteration:
        if loop not in self.inner:
            self.inner[loop] = Iteration(loop, self, None)
        return self.inner[loop]

    def next(self) -> Iteration:
        if self.following is None:
            self.following = Iteration(self.loop, self.outer, self)
        return self.following

    def around(self, loop: Loop | None) -> Iteration:
        """The current iteration of this loop or of one around it."""
        iteration = self
        while iteration.loop is not loop and iteration.outer is not None:
            iteration = iteration.outer
        return iteration


class _TooDeep(Exception):
    """Unwinds the evaluator's recursion."""


@final
class Evaluator:
    def __init__(
        self,
        module: Module,
        invocations: Invocations,
        folder: ConstantFolder | None,
        unset: frozenset[Instruction] = frozenset(),
        data: ChosenData | None = None,
    ) -> None:
        """Without a folder, all specialization constants are unknown; else those in `unset`."""
        self._unset = unset
        self._data = data
        self._graph = module.fact(ValueGraph)
        self.invocations = invocations
        self.start = Iteration(None, None, None)
        #: How often `iterations` has stopped at its limit, unless it was asked for the first alone.
        self.loops_cut_short = 0
        self._conditions = module.fact(Conditions)
        self._firsts: dict[Loop | None, Iteration] = {}
        self._folder = folder or module.fact(defaults)
        self._knows_specializations = folder is not None
        self._steps = _STEPS_PER_INSTRUCTION * len(module.instructions) + _FREE_STEPS
        if data is not None:
            self._steps = _STEPS_WITH_DATA
        #: What `_TooDeep` has interrupted, the innermost first.
        self._interrupted: list[tuple[Value, Iteration]] = []
        module.on_release.append(self._release)

    def with_data(self, module: Module, data: ChosenData) -> Evaluator:
        """For the same invocations and constants, and one choice of the run-time data."""
        return Evaluator(module, self.invocations, self._folder, self._unset, data)

    def with_invocations(self, module: Module, invocations: Invocations) -> Evaluator:
        return Evaluator(module, invocations, self._folder, self._unset)

    def _release(self) -> None:
        pending = [self.start]
        for iteration in pending:
            pending += iteration.inner.values()
            if iteration.following is not None:
                pending.append(iteration.following)
            iteration.inner, iteration.following = {}, None

    def at(self, value: Value, iteration: Iteration) -> Lanes:
        """The value in an iteration of its own loop, or of a loop within that."""
        try:
            return self._at(value, iteration, 0)
        except _TooDeep:
            self._finish_interrupted()
            return self._at(value, iteration, 0)

    def _finish_interrupted(self) -> None:
        """Computing a value again finds the operands that were finished the first time."""
        pending: list[tuple[Value, Iteration]] = []
        while pending or self._interrupted:
            pending += reversed(self._interrupted)
            self._interrupted = []
            value, iteration = pending.pop()
            with suppress(_TooDeep):
                self._finish(value, iteration, 0)

    def _at(self, value: Value, iteration: Iteration, depth: int) -> Lanes:
        if iteration.loop is not value.loop:
            iteration = self.start if value.loop is None else iteration.around(value.loop)
        if value in iteration.values:
            return iteration.values[value]
        if self._data is not None and (chosen := self._data.of(value)) is not None:
            return chosen
        if value.kind <= nodes.READ:
            result = iteration.values[value] = self._leaf(value)
            return result
        if self._steps <= 0:
            return None
        self._steps -= 1
        # A value is unknown while it is being computed, which ends any cycle.
        iteration.values[value] = None
        return self._finish(value, iteration, depth + 1)

    def _finish(self, value: Value, iteration: Iteration, depth: int) -> Lanes:
        try:
            if depth > _DEEPEST:
                raise _TooDeep
            kind = value.kind
            if kind >= nodes.BRANCH:
                result = self._condition(value, iteration, depth)
            elif kind == nodes.OPERATION:
                result = self._operation(value, iteration, depth)
            elif kind == nodes.MERGE:
                result = self._merge(value, iteration, depth)
            elif kind == nodes.FINAL:
                result = self._final(value.operands[0], iteration, depth)
            elif kind == nodes.CARRIED:
                result = self._carried(value, iteration, depth)
            elif not self.invocations.indices:
                # Only the addresses of a workgroup are worth following through local arrays.
                result = None
            elif kind == nodes.ELEMENT:
                result = self._element(value, iteration, depth)
            else:
                result = self._old_or_new(value, iteration, depth)
        except _TooDeep:
            self._interrupted.append((value, iteration))
            raise
        iteration.values[value] = result
        return result

    def first(self, value: Value) -> Lanes:
        """The value in the first iteration of its loops."""
        iteration = self._firsts.get(value.loop)
        if iteration is None:
            iteration = self.start
            for loop in nest(value.loop):
                iteration = iteration.first_of(loop)
            self._firsts[value.loop] = iteration
        if value in iteration.values:
            return iteration.values[value]
        return self.at(value, iteration)

    def invariant(self, value: Value) -> Lane:
        """The value if it is the same for all lanes and in all iterations; else None."""
        result = self.first(value)
        if result is None or isinstance(result, list):
            return None
        return result if value.loop is None or self._is_loop_invariant(value) else None

    def _is_loop_invariant(self, value: Value) -> bool:
        """Whether the value is loop-invariant."""
        pending, seen = [value], {value}
        while pending and self._steps > 0:
            self._steps -= 1
            node = pending.pop()
            if node.kind == nodes.CARRIED:
                return False
            deciding = node.operands
            if node.kind == nodes.MERGE:
                deciding = deciding + self._conditions.gates(node)
            elif node.kind == nodes.ALL and self.first(node) is False:
                deciding = [operand for operand in deciding if self.first(operand) is False][:1]
            found = [operand for operand in deciding if operand.loop and operand not in seen]
            seen.update(found)
            pending += found
        return not pending

    def never_runs(self, frame: Frame, inst: Instruction) -> bool:
        """Whether the instruction is dead code in this calling context."""
        return self.invariant(self._conditions.runs(frame, inst)) is False

    def iterations(self, loop: Loop | None, most: int, tests_entry: bool = True) -> list[Iteration]:
        """The iterations of a loop that some lane may run, at most `most` for each entry.

        A caller that tests its own path condition in the end can save the test of the entry.
        """
        found = [self.start]
        for level in nest(loop):
            if len(found) > 2 * _OUTER_ITERATIONS:
                later = self._last_entering(level, found[_OUTER_ITERATIONS:], _OUTER_ITERATIONS)
                found = found[:_OUTER_ITERATIONS] + later
            if tests_entry:
                found = [outer for outer in found if self.may_enter(level, outer)]
            found = [inner for outer in found for inner in self.within(level, outer, most)]
        return found

    def may_enter(self, loop: Loop, outer: Iteration) -> bool:
        return self.at(self._conditions.enters(loop), outer) is not False

    def _last_entering(self, loop: Loop, outers: list[Iteration], most: int) -> list[Iteration]:
        """Leaves out those that skip the loop, such as the one that only tests for the end."""
        found: list[Iteration] = []
        for outer in reversed(outers):
            if len(found) < most and self.may_enter(loop, outer):
                found.append(outer)
        return found[::-1]

    def last_entry(self, loop: Loop) -> Iteration | None:
        """The last iteration of the loops around `loop` that may enter it.

        Of a loop whose end is not known, it takes the first iteration.
        """
        if loop.outer is None:
            return self.start
        outer = self.last_entry(loop.outer)
        if outer is None:
            return None
        iteration: Iteration | None = self.last(loop.outer, outer) or outer.first_of(loop.outer)
        while iteration is not None and not self.may_enter(loop, iteration):
            iteration = iteration.previous
        return iteration

    def within(self, loop: Loop, outer: Iteration, most: int) -> list[Iteration]:
        """The first iterations of a loop, in one iteration of the loops around it."""
        repeats = self._conditions.repeats(loop)
        iteration = outer.first_of(loop)
        iteration.running = outer.running
        found = [iteration]
        while len(found) < most:
            running = lanes.both(iteration.running, self.at(repeats, iteration))
            is_certain = running is True or (isinstance(running, list) and True in running)
            if running is False or (not is_certain and len(found) >= _UNCERTAIN_ITERATIONS):
                return found
            iteration = iteration.next()
            iteration.running = running
            found.append(iteration)
        self.loops_cut_short += most > 1
        return found

    def last(self, loop: Loop, outer: Iteration) -> Iteration | None:
        """The iteration in which all lanes leave a loop, if that is known."""
        iteration = outer.first_of(loop)
        while iteration.number < _LONGEST_FINISHED_LOOP:
            repeats = self.at(self._conditions.repeats(loop), iteration)
            if repeats is not True:
                return iteration if repeats is False else None
            iteration = iteration.next()
        return None

    def _leaf(self, value: Value) -> Lanes:
        if value.kind == nodes.READ:
            return self.invocations.ids(value)
        inst = value.inst
        if value.kind != nodes.CONSTANT or ANY in value.path:
            return None
        if inst.value is not None:
            return lanes.unsigned(inst.value, inst.type.width)
        if not self._knows_specializations and self._folder.is_specializable(inst):
            return None
        if inst in self._unset:
            return None
        constant = self._folder.value(inst)
        for index in value.path:
            constant = part_of(constant, index)
        return lanes.unsigned(constant, inst.type.width or 64)

    def _operation(self, value: Value, iteration: Iteration, depth: int) -> Lanes:
        inst = value.inst
        if is_copy(inst):
            return self._at(value.operands[0], iteration, depth)
        if not lanes.is_computable(inst):
            return self.invocations.elected() if inst.opcode == Op.GroupNonUniformElect else None
        operands = []
        for operand in value.operands:
            result = self._at(operand, iteration, depth)
            if result is None and self._data is None and not lanes.tolerates_unknown(inst):
                return None
            operands.append(result)
        if self._data is not None and None in operands and not lanes.tolerates_unknown(inst):
            return self._data.at_limit(inst, operands)
        return lanes.compute(inst, operands)

    def _element(self, element: Value, iteration: Iteration, depth: int) -> Lanes:
        """A load from a local array or a constant table, at indices that are known."""
        frame, load = element.frame, element.inst
        place = self._graph.memory.place(load.refs[0])
        count = len(self.invocations.indices)
        indices: list[list[Lane]] = []
        for index in place.indices:
            known = self._at(self._graph.operand(frame, load, index), iteration, depth)
            if known is None:
                return None
            indices.append(lanes.spread(known, count))
        contents: dict[Path, Lanes] = {}
        results: list[Lane] = []
        for lane in range(count):
            path = tuple([_as_step(index[lane]) for index in indices])
            if path not in contents:
                content = self._graph.before(frame, load, place.root, path + element.path)
                contents[path] = self._at(content, iteration, depth)
            results.append(lanes.of_lane(contents[path], lane))
        return lanes.packed(results)

    def _old_or_new(self, either: Value, iteration: Iteration, depth: int) -> Lanes:
        """An element after a store that hits it only for some indices."""
        store, path = either.inst, either.path
        if either.kind != nodes.EITHER or store.opcode != Op.Store or ANY in path:
            return None
        is_hit: Lanes = True
        for position, index in enumerate(self._graph.memory.place(store.refs[0]).indices):
            known = self._at(self._graph.operand(either.frame, store, index), iteration, depth)
            if known is None or position >= len(path):
                return None
            is_hit = lanes.both(is_hit, lanes.equal(known, path[position]))
        old, new = either.operands
        before = None if is_hit is True else self._at(old, iteration, depth)
        return (
            before
            if is_hit is False
            else lanes.select(is_hit, self._at(new, iteration, depth), before)
        )

    def _carried(self, value: Value, iteration: Iteration, depth: int) -> Lanes:
        if iteration.previous is None:
            return self._at(value.operands[0], iteration, depth)
        return self._at(value.operands[1], iteration.previous, depth)

    def _merge(self, merge: Value, iteration: Iteration, depth: int) -> Lanes:
        operands = merge.operands
        if operands.count(operands[0]) == len(operands):
            return self._at(operands[0], iteration, depth)
        result: Lanes = None
        for position, gate in enumerate(self._conditions.gates(merge)):
            operand = operands[position]
            chosen = self._at(gate, iteration, depth)
            if chosen is True:
                return self._at(operand, iteration, depth)
            if chosen is None:
                # The gates exclude each other, so no later one is certain either.
                break
            if isinstance(chosen, list):
                result = lanes.select(chosen, self._at(operand, iteration, depth), result)
        return result

    def _final(self, value: Value, outer: Iteration, depth: int) -> Lanes:
        if value.loop is None:
            return None
        repeats = self._conditions.repeats(value.loop)
        iteration = outer.first_of(value.loop)
        # A later iteration may fill an element that is still undefined.
        is_element = bool(self.invocations.indices) and value.inst.type.pointee.is_array
        while iteration.number < _LONGEST_FINISHED_LOOP:
            goes_on = self._at(repeats, iteration, depth)
            result = self._at(value, iteration, depth)
            if goes_on is not True or (result is None and not is_element):
                return result if goes_on is False else None
            iteration = iteration.next()
        return None

    def _condition(self, value: Value, iteration: Iteration, depth: int) -> Lanes:
        if value.kind == nodes.BRANCH:
            return _is_taken(value, self._at(value.operands[0], iteration, depth))
        if value.kind == nodes.NOT:
            return lanes.negated(self._at(value.operands[0], iteration, depth))
        is_conjunction = value.kind == nodes.ALL
        result: Lanes = is_conjunction
        for operand in value.operands:
            holds = self._at(operand, iteration, depth)
            if holds is is_conjunction:
                continue
            result = lanes.both(result, holds) if is_conjunction else lanes.either(result, holds)
            if result is (not is_conjunction):
                break
        return result


def _as_step(index: Lane) -> int:
    return index if isinstance(index, int) and index < _LONGEST_TABLE else ANY


def _is_taken(branch: Value, condition: Lanes) -> Lanes:
    inst = branch.inst
    if condition is None:
        return None
    target = branch.frame.function.blocks[branch.block].label
    if inst.opcode == Op.BranchConditional:
        return condition if inst.refs[1] is target else lanes.negated(condition)
    cases = switch_cases(inst)

    def selects_target(selector: Lane) -> Lane:
        return None if selector is None else cases.get(int(selector), inst.refs[1]) is target

    return lanes.each_lane(selects_target, [condition])


def constants(module: Module) -> Evaluator:
    """For `module.fact`: an evaluator of the constants that no specialization can change."""
    return Evaluator(module, Invocations(), None)


def default_constants(module: Module) -> Evaluator:
    """For `module.fact`: an evaluator with the specialization constants at their defaults."""
    return Evaluator(module, Invocations(), module.fact(defaults))


def sampler_of(module: Module, entry: EntryPoint) -> Evaluator:
    """An evaluator of the default constants, and of some invocations of the first workgroup."""
    return module.fact_for(_entry_sampler, entry)


def _entry_sampler(module: Module, entry: EntryPoint) -> Evaluator:
    size = workgroup_size(module, entry) if entry.model in stages.WORKGROUP else None
    return module.fact_for(_sampler, size.size if size else None)


def _sampler(module: Module, size: tuple[int, int, int] | None) -> Evaluator:
    if size is None:
        # Following loops must not use up the budget of the shared evaluator, which finds dead code.
        return default_constants(module)
    return Evaluator(module, sample_of(size, module.fact(marks_of)), module.fact(defaults))


def marks_of(module: Module) -> set[int]:
    """For `module.fact`: the numbers of invocations that the module's arrays make special."""
    folder = module.fact(defaults)
    arrays = module.by_opcode.get(Op.TypeArray, [])[:_MOST_LENGTHS]
    lengths = {folder.count(array) for array in arrays if isinstance(array, Type)}
    # A shared element at a constant index is likely written by the invocation of that number.
    shared = [inst for inst in module.globals if inst.type.storage == StorageClass.Workgroup]
    chains = [user for variable in shared for user in variable.users if user.opcode in CHAINS]
    elements = dict.fromkeys([chain.refs[-1].int_value or 0 for chain in chains])
    lengths.update(list(elements)[:_MOST_LENGTHS])
    return lengths
