"""Undefined values that reach an output, a buffer, a branch or an index."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.effects import Effect, effects_of
from spvguard.analysis.dataflow.evaluation import constants, default_constants
from spvguard.analysis.dataflow.feasibility.models import Budget
from spvguard.analysis.dataflow.initialization import Initialization, Trace
from spvguard.analysis.dataflow.memory import scalars
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import backward_slice
from spvguard.analysis.dataflow.unset_reads import suspects
from spvguard.analysis.dataflow.uses import parameters_for
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import Note, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv.enums import ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_UNINITIALIZED: Final = hazard_topic(
    "A variable starts with whatever its register or memory held before. That is often zero on "
    "one GPU, and garbage or NaN on another.",
    "shaders-scope-invocation",
    "Give the variable a value first: vec4 sum = vec4(0.0) in GLSL, float4 sum = 0 in HLSL. A "
    "parameter that the function reads must be inout, not out.",
)

UNINITIALIZED: Final = _UNINITIALIZED.rule(
    "read-uninitialized",
    "No undefined value reaches an output, a buffer, an image, a branch or an index.",
    severity=WARNING,
)
COMPONENT: Final = _UNINITIALIZED.rule(
    "read-uninitialized-component",
    "A vector that is stored to an output, a buffer or an image has a value in every component.",
    fix="Give the remaining components a value: vec4(rgb, 1.0) in GLSL, float4(rgb, 1) in HLSL.",
    severity=WARNING,
)

_COMPONENTS: Final = "xyzw"
_MOST_BRANCHES: Final = 2
#: How DXC names the copies that it makes of arguments. glslang calls them all `param`.
_TEMPORARIES: Final = ("param.var.", "temp.var.")
_OUT_HELP: Final = (
    "write all of the parameter on every path through the function, or declare it inout to keep "
    "the caller's value"
)


class _Fault(NamedTuple):
    rule: Rule
    effect: Effect
    trace: Trace


def check(cx: Context, sources: list[Instruction]) -> None:
    if should_check(cx, UNINITIALIZED, COMPONENT):
        results, unset = suspects(cx.module, sources)
        if results:
            check_suspects(cx, results, unset)


def check_suspects(
    cx: Context, results: set[Instruction], unset: set[Instruction] | None = None
) -> None:
    """Reports those of these results that are undefined where they have an effect."""
    module = cx.module
    module.fact(Budget).widen()
    effects = effects_of(module, results)
    used = [value for effect in effects for value in effect.values]
    initialization = Initialization(module, used, results, unset)
    reported: set[tuple[Instruction, ...]] = set()
    culprits: set[Value | None] = set()
    for effect in effects:
        # Tracing each use of one undefined sum back to its start would take quadratic time.
        if culprits.issuperset(map(initialization.culprits.get, effect.values)):
            continue
        for fault in _faults(module, initialization, effect):
            if culprit := initialization.culprits.get(fault.trace.steps[-1]):
                culprits.add(culprit)
            key = _cause(fault)
            if key not in reported and cx.wants(fault.rule):
                reported.add(key)
                _report(cx, fault)


def _cause(fault: _Fault) -> tuple[Instruction, ...]:
    """Faults with one cause are reported once."""
    source = fault.trace.steps[0].inst
    if source.opcode == Op.Variable:
        return (source,)
    # One OpUndef stands for all undefined values of its type. An optimizer splits an array into
    # many of them, which the same branches leave unset.
    return (source, *(fault.trace.branches[:_MOST_BRANCHES] or [_first_use(fault)]))


def _faults(module: Module, initialization: Initialization, effect: Effect) -> list[_Fault]:
    frame, inst = effect.frame, effect.inst
    guard = module.fact(Conditions).runs(frame, inst)
    traces = [trace for value in effect.values if (trace := initialization.trace(value, guard))]
    if traces and module.fact(default_constants).never_runs(frame, inst):
        # What no path writes is a fault for whichever specialization runs this code.
        can_run = not module.fact(constants).never_runs(frame, inst)
        traces = [
            trace for trace in traces if can_run and initialization.is_always(trace.steps[-1])
        ]
    found = []
    for trace in traces:
        if trace.first_operation or not effect.is_store:
            rule: Rule | None = UNINITIALIZED
        else:
            rule = _rule_for_copy(effect, trace, is_whole=len(traces) == len(effect.values))
        if rule and not _is_overwritten(module, effect, trace.steps[-1]):
            found.append(_Fault(rule, effect, trace))
    return found


def _rule_for_copy(effect: Effect, trace: Trace, is_whole: bool) -> Rule | None:
    """The rule for storing an undefined value unchanged; None where that is usually harmless.

    Shaders pass partly filled structs around, and leave out the members that nobody reads.
    """
    source, stored = trace.steps[0].inst, effect.operand.type
    if source.type.storage == StorageClass.Output:
        return None
    if effect.inst.opcode != Op.Store and is_whole:
        return UNINITIALIZED
    if Op.TypeStruct in (source.type.pointee.held_opcodes | stored.held_opcodes) or stored.is_array:
        return None
    if effect.storage == StorageClass.Workgroup and not is_whole:
        return None
    return UNINITIALIZED if is_whole else COMPONENT


def _is_overwritten(module: Module, effect: Effect, value: Value) -> bool:
    """Whether a later store replaces what this one puts into an output."""
    entry = effect.frame.entry
    if effect.storage != StorageClass.Output or entry.model == ExecutionModel.Geometry:
        return False
    graph = module.fact(ValueGraph)
    variable, root = graph.variable(effect.frame, effect.inst.refs[0]), graph.calls.roots[entry]
    finals = [graph.on_return(root, variable, path) for path in scalars(variable.type.pointee)]
    kept = {
        part
        for final in finals
        for origin in origins(final)
        for part in backward_slice(origin) or [value]
    }
    return kept.isdisjoint([value, *origins(value)])


def _first_use(fault: _Fault) -> Instruction:
    operation = fault.trace.first_operation
    return operation.inst if operation else fault.effect.inst


def _report(cx: Context, fault: _Fault) -> None:
    rule, effect, trace = fault
    source, use = trace.steps[0], _first_use(fault)
    parameter = _out_parameter(source.inst)
    notes: list[Note] = []
    if parameter:
        notes.append((parameter[1], "it is passed here"))
    elif source.inst.opcode == Op.Variable:
        notes += defined_here(source.inst)
    for branch in trace.branches[:_MOST_BRANCHES]:
        notes.append((branch, "one side of this branch leaves it without a value"))
    if use is not effect.inst:
        notes.append((effect.inst, f"the result reaches {effect.role} here"))
    state = "can be read" if trace.conditions else "is read"
    name = _part_name(source, rule is COMPONENT)
    subject, help = f"{source.inst}{name} {state} before it is written", ""
    if parameter:
        owner = parameter[0].function
        subject = f"the out parameter {parameter[0]}{name} of {owner} {state} before it is written"
        help = _OUT_HELP
    if source.inst.opcode != Op.Variable:
        subject = "an uninitialized value is used"
    message = f"{subject}, and reaches {effect.role}"
    cx.report(rule, use, message, help, notes, effect.frame.entry)


def _out_parameter(variable: Instruction) -> tuple[Instruction, Instruction] | None:
    """The parameter and the call, if a compiler made the variable for an `out` argument."""
    if variable.opcode != Op.Variable:
        return None
    uses = [user for user in variable.users if user.block and not user.is_non_semantic]
    name = variable.name or "param"
    is_temporary = name == "param" or name.startswith(_TEMPORARIES)
    if not (is_temporary and uses and uses[0].opcode == Op.FunctionCall):
        return None
    parameters = parameters_for(uses[0], variable)
    return (parameters[0], uses[0]) if parameters else None


def _part_name(source: Value, names_component: bool) -> str:
    type, parts = source.inst.type.pointee, []
    for index in source.path:
        if type.is_struct and 0 <= index < len(type.members):
            parts.append(f".{type.member_names.get(index, index)}")
            type = type.members[index]
        elif type.is_array and index >= 0:
            parts.append(f"[{index}]")
            type = type.element
        else:
            if type.is_vector and names_component and 0 <= index < len(_COMPONENTS):
                parts.append(f".{_COMPONENTS[index]}")
            break
    return "".join(parts)
