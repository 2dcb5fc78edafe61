"""The final values of an entry point's outputs, and its live inputs."""

from __future__ import annotations

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.effects import effects_of
from spvguard.analysis.dataflow.evaluation import default_constants
from spvguard.analysis.dataflow.memory import ANY, Path, overlap
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.uses import EMITS
from spvguard.analysis.dataflow.values import SHARED_OUTPUTS, ValueGraph, origins
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module


def final_values(
    module: Module, entry: EntryPoint, variable: Instruction, path: Path
) -> list[tuple[Value, Value]]:
    """An output's value at each return or emitted vertex, with the path condition."""
    graph, conditions = module.fact(ValueGraph), module.fact(Conditions)
    if entry.model in stages.GEOMETRY:
        return [
            (graph.before(frame, emit, variable, path), conditions.runs(frame, emit))
            for emit in module.all(*EMITS)
            for frame in graph.calls.running(emit, entry)
        ]
    root = graph.calls.roots.get(entry)
    if root is None or not root.regions.returns:
        return []
    # With several returns, the value is a MERGE of them.
    returns = root.regions.returns
    end = root.regions.graph.terminators[returns[0] if len(returns) == 1 else 0]
    return [(graph.on_return(root, variable, path), conditions.runs(root, end))]


def is_never_written(module: Module, entry: EntryPoint, variable: Instruction, path: Path) -> bool:
    """Whether one scalar of an output is undefined on every path."""
    if entry.model not in SHARED_OUTPUTS:
        finals = final_values(module, entry, variable, path)
        kinds = {origin.kind for value, _ in finals for origin in origins(value)}
        return kinds == {nodes.UNDEFINED}
    return not variable.refs and not any(
        overlap(
            tuple([ANY if index.value is None else int(index.value) for index in access.indices]),
            path,
        )
        for access in accesses(module, variable)
        if access.writes
    )


def used_inputs(module: Module, entry: EntryPoint) -> list[Value]:
    """The input scalars that reach a side effect, in module order."""
    never_runs = module.fact(default_constants).never_runs
    effects = [effect for effect in effects_of(module) if effect.frame.entry is entry]
    live = [effect for effect in effects if not never_runs(effect.frame, effect.inst)]
    found = list(dict.fromkeys([value for effect in live for value in effect.values]))
    seen = set(found)
    for value in found:
        new = [
            operand
            for operand in dict.fromkeys(value.operands)
            if operand not in seen
            and (operand.kind != nodes.OPERATION or not never_runs(operand.frame, operand.inst))
        ]
        seen.update(new)
        found += new
    reads = [read for read in found if read.kind == nodes.READ]
    inputs = [read for read in reads if read.variable.type.storage == StorageClass.Input]
    inputs.sort(key=lambda read: (read.inst.index, read.path))
    return [read for read in inputs if not never_runs(read.frame, read.inst)]
