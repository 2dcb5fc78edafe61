"""Built-in outputs that a shader writes on some paths only."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.initialization import Initialization, Trace
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.outputs import final_values
from spvguard.analysis.dataflow.paths import are_independent, open_conditions
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.builtins import BuiltInVariable
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_mode
from spvguard.engine.rule import Rule
from spvguard.rules.hazards.outputs import DEPTH, POINT_SIZE, STENCIL, VERTEX_POINT_SIZE
from spvguard.rules.hazards.topics import should_check
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, ExecutionMode, Op
from spvguard.spirv.instruction import EntryPoint
from spvguard.spirv.module import Module

_DISCARDS: Final = (Op.Kill, Op.TerminateInvocation, Op.DemoteToHelperInvocation)
_FRAGMENT_RULES: Final = {BuiltIn.FragDepth: DEPTH, BuiltIn.FragStencilRefEXT: STENCIL}


@checks_mode(ExecutionMode.DepthReplacing, ExecutionMode.StencilRefReplacingEXT)
def depth_is_written_on_all_paths(cx: Context, entry: EntryPoint) -> None:
    for builtin in builtins.used_builtins(cx.module, entry):
        rule = _FRAGMENT_RULES.get(builtin.kind)
        if rule is None or not should_check(cx, rule):
            continue
        if trace := _path_without_write(cx.module, entry, builtin):
            _report_some_paths(cx, rule, entry, builtin, trace)


def check_point_size(cx: Context, entry: EntryPoint, builtin: BuiltInVariable) -> None:
    rule = VERTEX_POINT_SIZE if entry.model in stages.GEOMETRY else POINT_SIZE
    trace = _path_without_write(cx.module, entry, builtin) if should_check(cx, rule) else None
    if trace and cx.device and "maintenance5" in cx.device.features:
        _report_some_paths(cx, rule, entry, builtin, trace)


def _path_without_write(
    module: Module, entry: EntryPoint, builtin: BuiltInVariable
) -> Trace | None:
    writes = _running_writes(module, entry, builtin)
    if not writes:
        return None
    path = () if builtin.member is None else (builtin.member,)
    for value, guard in final_values(module, entry, builtin.variable, path):
        if any(origin.kind == nodes.UNDEFINED for origin in origins(value)):
            trace = Initialization(module, [value]).trace(value, guard, is_strict=False)
            if trace and not trace.first_operation:
                return trace
            if guards := _independent_guards(module, writes):
                branches = [guard.inst for guard in guards if guard.kind == nodes.BRANCH]
                return Trace([value], guards, branches)
    return None


def _independent_guards(module: Module, writes: list[Execution]) -> list[Value]:
    """For each write, a run-time condition that it needs and that can fail with all the others.

    This finds the paths through loops, which a trace does not follow.
    """
    # A shader may discard the fragments for which it has found no depth.
    if not module.by_opcode.keys().isdisjoint(_DISCARDS):
        return []
    chosen: list[Value] = []
    for _, frame, inst in writes:
        needed = open_conditions(module, [module.fact(Conditions).runs(frame, inst)]) or []
        free = [condition for condition in needed if are_independent([condition], [])]
        if not free:
            return []
        chosen.append(free[-1])
    return chosen if are_independent(chosen, []) else []


def _running_writes(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> list[Execution]:
    writes = builtins.writes(module, entry, builtin)
    return [execution for write in writes for execution in executions(module, write.inst, entry)]


def _report_some_paths(
    cx: Context, rule: Rule, entry: EntryPoint, builtin: BuiltInVariable, trace: Trace
) -> None:
    notes = [(branch, "one side of this branch does not write it") for branch in trace.branches[:1]]
    message = f"{entry} writes {builtin.name} here, but not on every path"
    write = _running_writes(cx.module, entry, builtin)[0].inst
    cx.report(rule, write, message, related=notes, entry=entry)
