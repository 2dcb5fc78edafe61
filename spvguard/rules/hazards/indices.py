"""Indices that are certainly outside their array, vector or matrix."""

from __future__ import annotations

from functools import partial
from typing import Final

from spvguard.analysis.constants.placeholders import likely_constants
from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.estimates import Estimates
from spvguard.analysis.dataflow.evaluation import Evaluator
from spvguard.analysis.dataflow.frames import Frame
from spvguard.analysis.dataflow.index_bounds import DoubtfulIndex
from spvguard.analysis.dataflow.intervals import WIDE
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.parallel.bounds_checks import is_guarded
from spvguard.analysis.dataflow.parallel.overruns import Overrun, OverrunSearch
from spvguard.analysis.dataflow.parallel.scenarios import sampled, switched
from spvguard.analysis.dataflow.parallel.switches import folder_with, switches
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.uses import CHAINS
from spvguard.analysis.dataflow.values import ValueGraph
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
_COUNTER: Final = "the counter gets that far if every invocation that can add to it does"
_LIMIT: Final = "this limit allows it"
_SPECIALIZE: Final = (
    "the length is a specialization constant; if the application always sets it, "
    "list its values in a [[specialization]] with defaults = false"
)


def check(cx: Context, indices: list[DoubtfulIndex]) -> None:
    if not should_check(cx, OUT_OF_BOUNDS, ASSUMED):
        return
    # Iterative deepening, so that long loops cannot use up the evaluator's budget before the
    # short ones are checked.
    for most in (_FEW_ITERATIONS, _MOST_ITERATIONS):
        indices = [index for index in indices if not _is_settled(cx, index, most)]


def _is_settled(cx: Context, doubtful: DoubtfulIndex, most: int) -> bool:
    """Reports the index if it can. False if more than `most` iterations might show a fault."""
    unfinished: list[Frame] = []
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
    unfinished: list[Frame],
    subgroup: int,
) -> SizeFault | None:
    """Adds the frame to `unfinished` if a loop runs longer than it was followed."""
    sampler = sampled(module, frame.entry, subgroup)
    length = module.fact(likely_constants).count(doubtful.composite)
    cuts = sampler.loops_cut_short
    fault = _fault_with(module, sampler, doubtful, frame, length, most)
    if sampler.loops_cut_short > cuts:
        unfinished.append(frame)
    others = module.fact(switches) if fault is None and doubtful.is_shared else []
    if not others or not sampler.never_runs(frame, doubtful.inst):
        return fault
    for switch in others:
        sampler = switched(module, frame.entry, subgroup, switch)
        length = module.fact_for(folder_with, switch).count(doubtful.composite)
        if length and (fault := _fault_with(module, sampler, doubtful, frame, length, most)):
            return fault._replace(message=switch.premise() + fault.message)
    return None


def _fault_with(
    module: Module,
    sampler: Evaluator,
    doubtful: DoubtfulIndex,
    frame: Frame,
    length: int,
    most: int,
) -> SizeFault | None:
    inst, index, composite = doubtful.inst, doubtful.selector, doubtful.composite
    most = min(most, max(_USUAL_ITERATIONS, length + 1 if length < _MOST_ITERATIONS else 0))
    graph = module.fact(ValueGraph)
    for use in _uses(inst):
        value = graph.operand(frame, use, index)
        guard = module.fact(Conditions).runs(frame, use)
        if is_guarded(module, sampler, doubtful, value, guard, length):
            continue
        search = OverrunSearch(module, frame, use, value, length, doubtful.is_shared)
        witness = search.find(sampler, most, module.fact(Estimates).at(inst, index) == WIDE)
        if witness is None:
            continue
        name = graph.variable(frame, inst.refs[0]) if inst.opcode in CHAINS else inst.refs[0]
        where = f"the {_noun(composite)} of length {length} in {name}"
        if composite in (name.type, name.type.pointee):
            where = f"{name}, which has the length {length}"
        number = wrap(witness.value, index.type.width, signed=True)
        message = f"the index {number} is outside {where}{_when(sampler, witness, value)}"
        notes = _source_notes(value) + call_notes(frame)
        if witness.limit is not None:
            message = f"the index can reach {number}, which is outside {where}"
            is_counter = witness.limit.opcode == Op.AtomicIAdd
            notes.insert(0, (witness.limit, _COUNTER if is_counter else _LIMIT))
        if _is_only_selected(use):
            notes.append((use, "the load happens even where a select drops its value"))
        return SizeFault(
            OUT_OF_BOUNDS, inst, message, notes, "" if composite.count else _SPECIALIZE
        )
    return None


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


def _when(sampler: Evaluator, witness: Overrun, index: Value) -> str:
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
