"""Outputs that a shader leaves without a value, on all paths or on some."""

from __future__ import annotations

from typing import Final

from spvguard.analysis import builtins
from spvguard.analysis.accesses import accesses
from spvguard.analysis.builtins import BuiltInVariable
from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.initialization import Initialization, Trace
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.outputs import EMITS, final_values
from spvguard.analysis.dataflow.paths import are_independent, open_conditions
from spvguard.analysis.dataflow.values import origins
from spvguard.analysis.interfaces import interface_of
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point, checks_mode
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import OFF, WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint
from spvguard.spirv.module import Module

_OUTPUTS: Final = hazard_topic(
    "An output that is not written is undefined: it has no default. One GPU passes on zero or the "
    "interpolated depth, and another whatever the register held.",
    "interfaces-iointerfaces",
    "Write the output first, on every path. For depth that is gl_FragDepth = gl_FragCoord.z in "
    "GLSL, and the z of SV_Position for SV_Depth in HLSL.",
)

UNWRITTEN: Final = _OUTPUTS.rule(
    "output-unwritten",
    "The last stage before the rasterizer writes Position, and each stage writes the components "
    "that the next one reads.",
    severity=WARNING,
)
DEPTH: Final = UNWRITTEN.tagged(
    "06685", "A shader that writes FragDepth writes it on every path that does not discard."
)
STENCIL: Final = UNWRITTEN.tagged(
    "06686", "A shader that writes FragStencilRefEXT writes it on every path that does not discard."
)
POINT_SIZE: Final = UNWRITTEN.tagged(
    "09190", "With maintenance5, a shader that writes PointSize writes it on every path."
)
VERTEX_POINT_SIZE: Final = UNWRITTEN.tagged(
    "10934", "With maintenance5, a geometry shader that writes PointSize writes it for each vertex."
)
OTHER: Final = _OUTPUTS.rule(
    "output-unwritten-other",
    "A shader writes every output that it declares. That matters only if something reads it.",
    fix="Write the output, or remove it. Look for a local variable of the same name.",
    severity=OFF,
)

POSITION_HELP: Final = "write gl_Position (GLSL), or give an output the SV_Position semantic (HLSL)"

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


@checks_entry_point
def point_size_is_written_on_all_paths(cx: Context, entry: EntryPoint) -> None:
    has_branches = Op.SelectionMerge in cx.module.by_opcode
    if entry.model in stages.FRAGMENT or entry.model in stages.WORKGROUP or not has_branches:
        return
    rule = VERTEX_POINT_SIZE if entry.model in stages.GEOMETRY else POINT_SIZE
    for builtin in builtins.declared_builtins(cx.module, entry):
        is_size = builtin.kind == BuiltIn.PointSize and builtin.storage == StorageClass.Output
        if is_size and not builtin.holds.is_array and should_check(cx, rule):
            is_written = bool(builtins.writes(cx.module, entry, builtin))
            trace = _path_without_write(cx.module, entry, builtin) if is_written else None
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
        if any(each.kind == nodes.UNDEFINED for each in origins(value)):
            trace = Initialization(module, [value]).trace(value, guard, is_strict=False)
            if trace and not trace.first_operation:
                return trace
            if branches := _independent_guards(module, writes):
                return Trace([value], branches)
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
        free = [each for each in needed if are_independent([each], [])]
        if not free:
            return []
        chosen.append(free[-1])
    return chosen if are_independent(chosen, []) else []


def _running_writes(module: Module, entry: EntryPoint, builtin: BuiltInVariable) -> list[Execution]:
    writes = builtins.writes(module, entry, builtin)
    return [each for write in writes for each in executions(module, write.inst, entry)]


def _report_some_paths(
    cx: Context, rule: Rule, entry: EntryPoint, builtin: BuiltInVariable, trace: Trace
) -> None:
    branches = [each.inst for each in trace.conditions if each.kind == nodes.BRANCH]
    notes = [(each, "one side of this branch does not write it") for each in branches[:1]]
    message = f"{entry} writes {builtin.name} here, but not on every path"
    write = _running_writes(cx.module, entry, builtin)[0].inst
    cx.report(rule, write, message, related=notes, entry=entry)


def writes_position(module: Module, entry: EntryPoint) -> bool:
    """Whether Position gets a value: by a store, an initializer or geometry passthrough."""
    return any(
        each.kind == BuiltIn.Position
        and each.storage == StorageClass.Output
        and (each.variable.refs or builtins.writes(module, entry, each))
        for each in builtins.declared_builtins(module, entry)
    ) or module.has(Capability.GeometryShaderPassthroughNV)


@checks_mode(ExecutionMode.OutputVertices)
def geometry_shader_writes_position(cx: Context, entry: EntryPoint) -> None:
    """No stage can follow a geometry shader, so this needs no pipeline."""
    if entry.model not in stages.GEOMETRY or ExecutionMode.Xfb in entry.modes:
        return
    emits = [each for each in cx.module.all(*EMITS) if each.function in entry.functions]
    if emits and should_check(cx, UNWRITTEN) and not writes_position(cx.module, entry):
        message = f"{entry} emits a vertex, but never writes Position"
        cx.report(UNWRITTEN, emits[0], message, POSITION_HELP, entry=entry)


@checks_entry_point
def declared_outputs_are_written(cx: Context, entry: EntryPoint) -> None:
    if not should_check(cx, OTHER):
        return
    functions = set(entry.functions)
    for output in interface_of(cx.module, entry).outputs:
        variable = output.variable
        writes = [each.inst for each in accesses(cx.module, variable) if each.writes]
        if not variable.refs and not any(each.function in functions for each in writes):
            cx.report(OTHER, variable, f"{entry} never writes its output {variable}", entry=entry)
