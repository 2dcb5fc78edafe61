"""Outputs that a geometry shader does not write again after it has emitted a vertex."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import Access, accesses
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.executions import Execution, executions
from spvguard.analysis.dataflow.initialization import Initialization, Trace
from spvguard.analysis.dataflow.memory import Memory
from spvguard.analysis.dataflow.values import ValueGraph
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

#: PrimitiveId, like a flat output, is taken from one vertex, and PointSize has its own rule.
_FOR_EACH_VERTEX: Final = builtins.named("Position Layer ViewportIndex ClipDistance CullDistance")
_HELP: Final = "write it before every EmitVertex (GLSL) or Append (HLSL)"


def check(cx: Context, entry: EntryPoint, rule: Rule) -> None:
    module = cx.module
    emits = module.all(Op.EmitVertex)
    running = [execution for emit in emits for execution in executions(module, emit, entry)]
    for name, writes in _written_outputs(module, entry).items():
        marker = module.fact(Memory).track([*emits, *writes])
        for emit in running:
            if trace := _path_from_earlier_emit(emit, marker):
                message = f"{entry} emits a vertex without writing {name} again"
                notes = [
                    (writes[0], "it is written here"),
                    (trace.steps[0].inst, "emitting a vertex leaves all outputs undefined"),
                ]
                cx.report(rule, emit.inst, message, _HELP, notes, entry)
                break


def _written_outputs(module: Module, entry: EntryPoint) -> dict[str, list[Instruction]]:
    found: dict[str, list[Access]] = {}
    for builtin in builtins.declared_builtins(module, entry):
        if builtin.kind in _FOR_EACH_VERTEX and builtin.storage == StorageClass.Output:
            found[builtin.name] = builtins.writes(module, entry, builtin)
    for output in interface_of(module, entry).outputs:
        variable = output.variable
        # An integer is always flat in the next stage.
        if not (variable.decoration(Decoration.Flat) or output.type.component.is_int):
            found[f"{variable}"] = [use for use in accesses(module, variable) if use.writes]
    return {name: [write.inst for write in writes] for name, writes in found.items() if writes}


def _path_from_earlier_emit(emit: Execution, marker: Instruction) -> Trace | None:
    module, frame, inst = emit
    earlier = {event for event in emit.last_events(marker) or [] if event}
    spoilers = {event for event in earlier if event.opcode == Op.EmitVertex}
    if not spoilers:
        return None
    value = module.fact(ValueGraph).before(frame, inst, marker)
    guard = module.fact(Conditions).runs(frame, inst)
    return Initialization(module, [value], sources=spoilers).trace(value, guard)
