"""Indices that are certainly outside their array, vector or matrix."""

from __future__ import annotations

from functools import partial
from typing import Final, NamedTuple

from spvguard.analysis.constants.placeholders import likely_constants
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import ORDERINGS, Conditions, conjuncts, ordering
from spvguard.analysis.dataflow.estimates import Estimates
from spvguard.analysis.dataflow.evaluation import Evaluator, Iteration
from spvguard.analysis.dataflow.frames import Frame, block_of
from spvguard.analysis.dataflow.index_bounds import DoubtfulIndex
from spvguard.analysis.dataflow.intervals import WIDE
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.dependence import COMPUTED, UNIFORM, Dependence
from spvguard.analysis.dataflow.parallel.guards import ENOUGH_WORK, Assumption, Guards
from spvguard.analysis.dataflow.parallel.scenarios import sampled
from spvguard.analysis.dataflow.paths import backward_slice, open_conditions, signature
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.engine.context import Context
from spvguard.engine.wording import Note
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.subgroup_sizes import ASSUMED, SizeFault, report_any_size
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
    if not should_check(cx, OUT_OF_BOUNDS, ASSUMED):
        return
    # Iterative deepening, so that long loops cannot use up the evaluator's budget before the
    # short ones are checked.
    for most in (_FEW_ITERATIONS, _MOST_ITERATIONS):
        indices = [index for index in indices if not _is_settled(cx, index, most)]


def _is_settled(cx: Context, doubtful: DoubtfulIndex, most: int) -> bool:
    """Reports the index if it can. False if more than `most` iterations might show a fault."""
    unfinished: list[Value] = []
    for frame in cx.module.fact(ValueGraph).calls.running(doubtful.inst):
        find = partial(_fault, cx.module, doubtful, frame, most, unfinished)
        if report_any_size(cx, frame.entry, find):
            return True
    return not unfinished


def _fault(
    module: Module,
    doubtful: DoubtfulIndex,
    frame: Frame,
    most: int,
    unfinished: list[Value],
    subgroup: int,
) -> SizeFault | None:
    """Adds the index to `unfinished` if one of its loops runs longer than it was followed."""
    inst, index, composite = doubtful
    length = module.fact(likely_constants).count(composite)
    most = min(most, max(_USUAL_ITERATIONS, length + 1 if length < _MOST_ITERATIONS else 0))
    graph, sampler = module.fact(ValueGraph), sampled(module, frame.entry, subgroup)
    for use in _uses(inst):
        value = graph.operand(frame, use, index)
        if _is_guarded(module, doubtful, value, module.fact(Conditions).runs(frame, use), length):
            continue
        cuts = sampler.loops_cut_short
        witness = _find_witness(module, sampler, frame, use, value, length, index.type, most)
        if value.loop and sampler.loops_cut_short > cuts:
            unfinished.append(value)
        if witness is None:
            continue
        name = graph.variable(frame, inst.refs[0]) if inst.opcode in CHAINS else inst.refs[0]
        where = f"the {_noun(composite)} of length {length} in {name}"
        if composite in (name.type, name.type.pointee):
            where = f"{name}, which has the length {length}"
        message = f"the index {witness.value} is outside {where}{_when(sampler, witness, value)}"
        notes = _source_notes(value) + call_notes(frame)
        if _is_only_selected(use):
            notes.append((use, "the load happens even where a select drops its value"))
        return SizeFault(
            OUT_OF_BOUNDS, inst, message, notes, "" if composite.count else _SPECIALIZE
        )
    return None


def _is_guarded(
    module: Module, doubtful: DoubtfulIndex, index: Value, guard: Value, length: int
) -> bool:
    """Whether a test closes the one open end of the index's range, as in scans and reductions.

    That is `if (i < N) a[i]` or `if (i >= step) a[i - step]`, and needs no loop to be followed.
    """
    selector, estimate = doubtful.selector, module.fact(Estimates).at
    low, high = estimate(doubtful.inst, selector) or WIDE
    is_difference = selector.opcode == Op.ISub and index.inst is selector and high < length
    if low < 0 and not (
        is_difference and all((estimate(selector, term) or WIDE)[0] >= 0 for term in selector.refs)
    ):
        return False
    for conjunct in conjuncts(guard):
        if (comparison := ordering(conjunct)) is None:
            continue
        smaller, larger, gap = comparison
        is_limit = 0 < (larger.inst.int_value or 0) < length + gap
        if low >= 0 and is_limit and signature(smaller) == signature(index):
            return True
        if low < 0 and [signature(larger), signature(smaller)] == [*map(signature, index.operands)]:
            return True
    return False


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
        elif pointer.opcode not in CHAINS:
            found.append(pointer)
    return found[:_MOST_USES]


def _is_only_selected(inst: Instruction) -> bool:
    """`mix` and older HLSL compute both sides of `i < n ? a[i] : 0`, and drop one."""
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
    first = sampler.first(index)
    if first is None:
        return _witness_among_choices(module, sampler, guard, index, length, type)
    count = max(1, len(sampler.invocations.indices))
    if index.loop is None and not _lanes_beyond(lanes.spread(first, count), length):
        return None
    for iteration in sampler.iterations(frame.loop_at(block_of(use)), most if index.loop else 1):
        indices = sampler.at(index, iteration)
        values = lanes.spread(indices, count)
        beyond = [] if indices is None else _lanes_beyond(values, length)
        if not beyond:
            continue
        runs = lanes.spread(sampler.at(guard, iteration), count)
        running = lanes.spread(iteration.running, count)
        for lane in beyond:
            if runs[lane] is False or running[lane] is not True:
                continue
            path = Guards(module, sampler, lane)
            if not path.meet(guard, iteration):
                return None
            if any(_may_guard(module, assumption, index) for assumption in path.assumptions):
                return None
            found = wrap(int(values[lane] or 0), type.width, signed=True)
            return _Witness(found, iteration, lane if isinstance(indices, list) else None)
    return None


def _lanes_beyond(indices: list[Lane], length: int) -> list[int]:
    return [lane for lane, index in enumerate(indices) if index is not None and index >= length]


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


def _may_guard(module: Module, assumption: Assumption, index: Value) -> bool:
    """Whether a run-time condition may be what keeps an index in bounds."""
    if not _is_related(module, assumption.test, index):
        return False
    position = module.fact_for(Dependence, assumption.position)
    own = module.fact_for(Dependence, index)
    if max(position.kind, own.kind) > COMPUTED:
        return True
    # A bound on all of the work is larger than a tile that each workgroup or iteration reuses.
    if assumption.kind == ENOUGH_WORK and position.progress - own.progress:
        return False
    return (
        position.kind == COMPUTED or own.kind != COMPUTED or bool(position.progress & own.progress)
    )


def _is_related(module: Module, condition: Value, index: Value) -> bool:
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
        or test.kind == nodes.UNKNOWN
        or (test.kind == nodes.MERGE and _may_record(module, test, index))
        or (has_ids and (builtin_of(test) >= 0 or test.inst.spec.name.startswith("OpGroup")))
        for test in tests
    )


def _may_record(module: Module, merge: Value, index: Value) -> bool:
    """Whether a merge may record the outcome of a test of the index."""
    own = module.fact_for(Dependence, index)
    for gate in module.fact(Conditions).gates(merge):
        tested = module.fact_for(Dependence, gate)
        is_by_local_id = tested.kind != UNIFORM and tested.progress <= own.progress
        if is_by_local_id or not tested.progress.isdisjoint(own.progress):
            return True
    return False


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
