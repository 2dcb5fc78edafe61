"""Divergence analysis: which values and conditions differ within a scope, and why.

Unlike in a compiler, an unknown value counts as uniform, so that doubt causes no finding.
"""

from __future__ import annotations

from collections import deque
from math import prod
from typing import Final, final

from spvguard.analysis.constants.folding import ConstantFolder, defaults
from spvguard.analysis.dataflow import nodes, variation
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.evaluation import Evaluator, default_constants
from spvguard.analysis.dataflow.frames import Frame, Loop, block_of
from spvguard.analysis.dataflow.invocations import Invocations, Size, all_of
from spvguard.analysis.dataflow.lanes import spread
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.sums import without_common_terms
from spvguard.analysis.dataflow.values import is_marked_non_uniform, origins
from spvguard.analysis.dataflow.variation import LOADED, UNIFORM, VARYING
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

#: Shaders that assume a subgroup size assume this one or a multiple of it.
_USUAL_SUBGROUP: Final = 32
#: Stands in for a width that the application specializes and that has no default of its own.
_USUAL_WIDTH: Final = 64
_MOST_ITERATIONS: Final = 128
#: A comparison with a constant is tried in at most this many workgroups besides the first.
_MOST_WORKGROUPS: Final = 8
#: Shaders use these to turn an invocation's id into that of its subgroup, row or tile.
_COARSENING: Final = opcodes.named("UDiv SDiv ShiftRightLogical ShiftRightArithmetic")
_COMPARING: Final = opcodes.named(
    "IEqual INotEqual ULessThan SLessThan ULessThanEqual SLessThanEqual UGreaterThan SGreaterThan "
    "UGreaterThanEqual SGreaterThanEqual"
)


@final
class Uniformity:
    def __init__(self, module: Module, entry: EntryPoint, scope: int) -> None:
        self._module = module
        self._scope = scope
        self._conditions = module.fact(Conditions)
        self._levels: dict[Value, int] = {}
        self._causes: dict[Value, Value] = {}
        self._controls: dict[Loop, Value] = {}
        self._folder = module.fact(defaults)
        self._size: Size | None = None
        self._evaluators: dict[Size, Evaluator] = {}
        self._has_subgroups = False
        declared = workgroup_size(module, entry) if entry.model in stages.WORKGROUP else None
        if declared and scope != variation.VIEWS:
            self._size = declared.size
            is_large = prod(declared.size) > _USUAL_SUBGROUP and not declared.specializable
            self._has_subgroups = is_large and scope >= variation.WORKGROUP
            if declared.size[0] == 1 and (given := _assumed_width(module, declared.inst)):
                self._folder, self._size = (
                    ConstantFolder(module, given),
                    (_USUAL_WIDTH, *declared.size[1:]),
                )

    def control(self, frame: Frame, inst: Instruction) -> Value:
        """The condition that is uniform if all invocations run `inst` together."""
        runs, loop = self._conditions.runs(frame, inst), frame.loop_at(block_of(inst))
        if loop is None:
            return runs
        return Value(nodes.ALL, frame, inst, (), loop).with_operands([runs, self._repeats(loop)])

    def _repeats(self, innermost: Loop) -> Value:
        """Whether an invocation stays in a loop and in all those around it."""
        missing = []
        loop: Loop | None = innermost
        while loop is not None and loop not in self._controls:
            missing.append(loop)
            loop = loop.outer
        for loop in reversed(missing):
            parts = [self._controls[loop.outer]] if loop.outer else []
            control = Value(nodes.ALL, loop.frame, loop.frame.call, (), loop)
            self._controls[loop] = control.with_operands([*parts, self._conditions.repeats(loop)])
        return self._controls[innermost]

    def level(self, value: Value) -> int:
        """UNIFORM, or the value's level of divergence."""
        if value not in self._levels:
            self._solve(value)
        return self._levels[value]

    def chain(self, value: Value) -> list[Value]:
        """The def-use chain from the source of divergence to this value."""
        found = {value: None}
        while value in self._causes and self._causes[value] not in found:
            value = self._causes[value]
            found[value] = None
        return list(found)[::-1]

    def _solve(self, wanted: Value) -> None:
        levels = self._levels
        levels[wanted] = UNIFORM
        new = [wanted]
        users: dict[Value, list[Value]] = {}
        pending: deque[Value] = deque()
        for value in new:
            is_suspect = value.kind in (nodes.READ, nodes.OPERATION) and self._own_level(value) > 0
            for operand in self._inputs(value):
                if operand not in levels:
                    levels[operand] = UNIFORM
                    new.append(operand)
                is_suspect = is_suspect or levels[operand] > UNIFORM
                users.setdefault(operand, []).append(value)
            if is_suspect:
                pending.append(value)
        waiting = set(pending)
        while pending:
            value = pending.popleft()
            waiting.remove(value)
            level, cause = self._judge(value)
            if level > levels[value] and not self._lanes_agree(value):
                levels[value] = level
                if cause is not None:
                    self._causes[value] = cause
                found = [
                    user for user in dict.fromkeys(users.get(value, ())) if user not in waiting
                ]
                waiting.update(found)
                pending += found

    def _own_level(self, value: Value) -> int:
        return variation.of_source(value, self._scope, self._has_subgroups)

    def _inputs(self, value: Value) -> list[Value]:
        if value.kind == nodes.MERGE:
            return value.operands + self._conditions.gates(value)
        if value.kind == nodes.FINAL and (loop := value.operands[0].loop):
            return [*value.operands, self._conditions.repeats(loop)]
        if value.kind == nodes.OPERATION and value.inst.opcode in _COMPARING:
            return without_common_terms(value.operands)
        if value.kind == nodes.OPERATION and self._scope != variation.VIEWS:
            if value.inst.opcode == Op.GroupNonUniformShuffle:
                return value.operands[-1:]
            if variation.is_shared_by_subgroup(value.inst, self._scope):
                return value.operands if self._has_subgroups else []
        return value.operands

    def _judge(self, value: Value) -> tuple[int, Value | None]:
        """The transfer function: a value's level, and the input that causes it."""
        inputs = self._varying_inputs(value)
        cause = max(inputs, key=self._levels.__getitem__, default=None)
        level = self._levels[cause] if cause else UNIFORM
        if variation.is_load(value):
            level = min(level, LOADED)
        own = self._own_level(value)
        if own > level:
            level, cause = own, None
        if level and value.kind == nodes.OPERATION and is_marked_non_uniform(value.inst):
            level = VARYING
        return level, cause

    def _varying_inputs(self, value: Value) -> list[Value]:
        levels = self._levels
        invariant = self._module.fact(default_constants).invariant
        if value.kind == nodes.MERGE:
            choices = zip(value.operands, self._conditions.gates(value), strict=True)
            possible = [(choice, gate) for choice, gate in choices if invariant(gate) is not False]
            found = [choice for choice, _ in possible if levels[choice]]
            # Gates are exclusive. If only one diverges, invocations that fail it skip the phi.
            contested = {choice: gate for choice, gate in possible if levels[gate]}
            if len(contested) > 1 and len(set(map(signature, origins(value)))) > 1:
                found += contested.values()
            return found
        inputs = self._inputs(value)
        if value.kind == nodes.FINAL and [origin.loop for origin in origins(value)] == [None]:
            # The value is loop-invariant, so the trip count does not matter.
            inputs = value.operands
        if value.kind == nodes.FINAL and variation.is_group_operation(value.inst):
            # spirv-opt moves the body of a waterfall loop into the loop's merge block.
            inputs = value.operands
        varying = [operand for operand in inputs if levels[operand]]
        if varying and value.kind == nodes.ALL:
            return [] if invariant(value) is False else varying
        return varying

    def _lanes_agree(self, value: Value) -> bool:
        """Whether a value is uniform although it is computed from invocation ids."""
        if self._size is None or value.kind not in (nodes.READ, nodes.OPERATION):
            return False
        agree = self._agree_in((0, 0, 0), value)
        if agree is None:
            is_offset = value.inst.opcode == Op.ISub and all(map(self._levels.get, value.operands))
            return is_offset or value.inst.opcode in _COARSENING
        if agree and value.inst.type.component.is_bool:
            # `global_id < 1000` diverges in only one workgroup.
            width, height, depth = self._size
            for limit in map(self._evaluator((0, 0, 0)).first, value.operands):
                if isinstance(limit, int) and limit > 1:
                    workgroup = limit // width, limit // height, limit // depth
                    is_new = workgroup not in self._evaluators
                    if not (is_new and len(self._evaluators) > _MOST_WORKGROUPS):
                        agree = agree and self._agree_in(workgroup, value) is not False
        return agree

    def _agree_in(self, workgroup: Size, value: Value) -> bool | None:
        evaluator = self._evaluator(workgroup)
        count = len(evaluator.invocations.indices)
        if not count or evaluator.first(value) is None:
            return None
        group = count if self._scope >= variation.WORKGROUP else _USUAL_SUBGROUP
        # Most values diverge in the first iteration, so test that first.
        for most in (1, _MOST_ITERATIONS):
            for iteration in evaluator.iterations(value.loop, most):
                results = evaluator.at(value, iteration)
                if results is None:
                    return None
                if not isinstance(results, list):
                    continue
                running = spread(iteration.running, count)
                seen = {(n // group, results[n]) for n in range(count) if running[n] is not False}
                if len(seen) > len({number for number, _ in seen}):
                    return False
        return True

    def _evaluator(self, workgroup: Size) -> Evaluator:
        if workgroup not in self._evaluators:
            invocations = all_of(self._size) if self._size else Invocations()
            invocations = invocations._replace(workgroup=workgroup)
            self._evaluators[workgroup] = Evaluator(self._module, invocations, self._folder)
        return self._evaluators[workgroup]


def uniformity_of(module: Module, entry: EntryPoint, scope: int) -> Uniformity:
    """`scope` is one of those in `variation`."""
    return module.fact_for(Uniformity, entry, scope)


def _assumed_width(module: Module, declaration: Instruction) -> dict[Instruction, int]:
    """A value for the specialization constant that gives the workgroup's width, if one does."""
    sizes = declaration.refs if declaration.id else declaration.refs[1:]
    spec_id = sizes[0].decoration(Decoration.SpecId) if sizes else None
    if spec_id is None:
        return {}
    sharing = module.annotations[Decoration.SpecId]
    return {
        annotation.target: _USUAL_WIDTH
        for annotation in sharing
        if annotation.value == spec_id.value
    }
