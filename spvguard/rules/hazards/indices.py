"""Indices that are certainly outside their array, vector or matrix."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import ORDERINGS, Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration, sampler_of
from spvguard.analysis.dataflow.executions import Execution
from spvguard.analysis.dataflow.frames import Frame, block_of
from spvguard.analysis.dataflow.index_bounds import DoubtfulIndex
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import backward_slice, open_conditions
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.engine.context import Context
from spvguard.engine.wording import Note
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.rules.shared.chains import call_notes, source_name
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import wrap

_BOUNDS: Final = hazard_topic(
    "Robust buffer access does not cover local arrays, shared memory or arrays of descriptors. One "
    "GPU returns zero, another overwrites the neighbouring variable, and a third loses the device.",
    "shaders-execution-memory-access-bounds",
    "Correct the bound of the loop, guard the access with if (i < N), or make the array larger. "
    "The length is a.length() in GLSL; in HLSL, name it with a static const.",
)

OUT_OF_BOUNDS: Final = _BOUNDS.rule(
    "index-out-of-bounds",
    "An index lies within its array, vector or matrix, in every invocation and iteration.",
    severity=WARNING,
)

#: A loop is followed this far, and further only to reach the end of a longer array.
_USUAL_ITERATIONS: Final = 260
_MOST_ITERATIONS: Final = 4100
_FEW_ITERATIONS: Final = 40
#: An access chain is judged where it is used, at this many places at most.
_MOST_USES: Final = 4
_SPECIALIZE: Final = (
    "the length is a specialization constant; if the application always sets it, "
    "list its values in a [[specialization]] with defaults = false"
)


class _Witness(NamedTuple):
    """An execution with an index that is out of bounds."""

    value: int
    iteration: Iteration
    #: None if all lanes have this index.
    lane: int | None


def check(cx: Context, indices: list[DoubtfulIndex]) -> None:
    if not should_check(cx, OUT_OF_BOUNDS):
        return
    # Iterative deepening, so that long loops cannot use up the evaluator's budget before the
    # short ones are checked.
    for most in (_FEW_ITERATIONS, _MOST_ITERATIONS):
        indices = [index for index in indices if not _check_index(cx, index, most)]


def _check_index(cx: Context, doubtful: DoubtfulIndex, most: int) -> bool:
    """Follows loops for at most `most` iterations, and returns whether it reported the index."""
    module, (inst, index, composite) = cx.module, doubtful
    length = default_count(module, composite)
    most = min(most, max(_USUAL_ITERATIONS, length + 1 if length < _MOST_ITERATIONS else 0))
    graph = module.fact(ValueGraph)
    for frame in graph.calls.running(inst):
        sampler = sampler_of(module, frame.entry)
        for use in _uses(inst):
            value = graph.operand(frame, use, index)
            witness = _find_witness(module, sampler, frame, use, value, length, index.type, most)
            if witness:
                _report(cx, Execution(module, frame, inst), composite, value, witness)
                return True
    return False


def _report(
    cx: Context, execution: Execution, composite: Type, index: Value, witness: _Witness
) -> None:
    module, frame, inst = execution
    length, name = default_count(module, composite), inst.refs[0]
    if inst.opcode in CHAINS:
        name = module.fact(ValueGraph).variable(frame, name)
    where = f"the {_noun(composite)} of length {length} in {name}"
    if composite in (name.type, name.type.pointee):
        where = f"{name}, which has the length {length}"
    when = _when(sampler_of(module, frame.entry), witness, index)
    message = f"the index {witness.value} is outside {where}{when}"
    help = "" if composite.count else _SPECIALIZE
    notes = _source_notes(index) + call_notes(frame)
    cx.report(OUT_OF_BOUNDS, inst, message, help, notes, frame.entry)


def _noun(composite: Type) -> str:
    if composite.is_array:
        return "array"
    return "matrix" if composite.is_matrix else "vector"


def _uses(inst: Instruction) -> list[Instruction]:
    """Where the indexed pointer is used, since compilers may compute it before its guard."""
    pending, found = [inst], []
    for pointer in pending:
        if pointer.opcode in CHAINS and len(pending) <= _MOST_USES:
            pending += [user for user in pointer.users if user.block and not user.is_non_semantic]
        elif pointer.opcode not in CHAINS and not _is_only_selected(pointer):
            found.append(pointer)
    return found[:_MOST_USES]


def _is_only_selected(inst: Instruction) -> bool:
    """HLSL computes both sides of `i < n ? a[i] : 0`, and drops one."""
    users = [user for user in inst.users if user.block]
    return bool(users) and all(user.opcode == Op.Select for user in users)


def _find_witness(
    module: Module,
    sampler: Evaluator,
    frame: Frame,
    use: Instruction,
    index: Value,
    length: int,
    type: Type,
    most: int,
) -> _Witness | None:
    guard = module.fact(Conditions).runs(frame, use)
    if sampler.first(index) is None:
        return _witness_among_choices(module, sampler, guard, index, length, type)
    count = max(1, len(sampler.invocations.indices))
    for iteration in sampler.iterations(frame.loop_at(block_of(use)), most if index.loop else 1):
        indices = sampler.at(index, iteration)
        values = lanes.spread(indices, count)
        beyond = [
            lane for lane, number in enumerate(values) if number is not None and number >= length
        ]
        if not beyond:
            continue
        runs = lanes.spread(sampler.at(guard, iteration), count)
        running = lanes.spread(iteration.running, count)
        for lane in beyond:
            if runs[lane] is False or running[lane] is not True:
                continue
            results = [(conjunct, sampler.at(conjunct, iteration)) for conjunct in conjuncts(guard)]
            unknown = [
                conjunct for conjunct, holds in results if lanes.spread(holds, count)[lane] is None
            ]
            if any(_may_guard(conjunct, index) for conjunct in unknown):
                return None
            found = wrap(int(values[lane] or 0), type.width, signed=True)
            return _Witness(found, iteration, lane if isinstance(indices, list) else None)
    return None


def _witness_among_choices(
    module: Module, sampler: Evaluator, guard: Value, index: Value, length: int, type: Type
) -> _Witness | None:
    """For an index that a run-time condition chooses from constants which are all too large."""
    is_select = index.kind == nodes.OPERATION and index.inst.opcode == Op.Select
    choices = index.operands[1:] if is_select else origins(index)
    values = [
        sampler.first(choice) if choice.kind == nodes.CONSTANT else None for choice in choices
    ]
    beyond = [value for value in values if isinstance(value, int) and value >= length]
    if not beyond or len(beyond) < len(values) or open_conditions(module, [guard]) != []:
        return None
    return _Witness(wrap(min(beyond), type.width, signed=True), sampler.start, None)


def _may_guard(condition: Value, index: Value) -> bool:
    """Whether a run-time condition may be what keeps an index in bounds."""
    tests, parts = backward_slice(condition), backward_slice(index)
    if tests is None or parts is None:
        return True
    counters = {part for part in parts if part.kind == nodes.CARRIED}
    has_ids = any(builtin_of(part) >= 0 for part in parts)
    if not counters and not has_ids:
        # In an unrolled loop, a comparison of the count guards each constant index.
        return any(test.inst.opcode in ORDERINGS or test.kind == nodes.UNKNOWN for test in tests)
    return any(
        test in counters
        or test.kind in (nodes.UNKNOWN, nodes.MERGE)
        or (has_ids and (builtin_of(test) >= 0 or test.inst.spec.name.startswith("OpGroup")))
        for test in tests
    )


def _when(sampler: Evaluator, witness: _Witness, index: Value) -> str:
    lane = "" if witness.lane is None else f" for {sampler.invocations.name(witness.lane)}"
    number = witness.iteration.around(index.loop).number + 1
    when = f"{lane} in iteration {number} of the loop" if index.loop else lane
    return f",{when}" if when else ""


def _source_notes(index: Value) -> list[Note]:
    notes = []
    for part in backward_slice(index) or ():
        if part.kind == nodes.READ:
            notes.append((part.inst, f"the index depends on {source_name([part])}"))
        elif part.kind == nodes.CARRIED:
            header = part.frame.regions.graph.merges[part.block]
            notes.append((header, "the index depends on the counter of this loop"))
    return notes[:2]
