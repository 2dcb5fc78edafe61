"""What the outputs of an entry point hold when they are passed on, and which inputs it uses."""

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
    """What an output holds wherever it is passed on, each with the condition for getting there."""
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
    # With several returns, the value itself tells them apart.
    returns = root.regions.returns
    end = root.regions.graph.terminators[returns[0] if len(returns) == 1 else 0]
    return [(graph.on_return(root, variable, path), conditions.runs(root, end))]


def is_never_written(module: Module, entry: EntryPoint, variable: Instruction, path: Path) -> bool:
    """Whether one scalar of an output is undefined on every path."""
    if entry.model not in SHARED_OUTPUTS:
        finals = final_values(module, entry, variable, path)
        kinds = {each.kind for value, _ in finals for each in origins(value)}
        return kinds == {nodes.UNDEFINED}
    return not variable.refs and not any(
        overlap(
            tuple([ANY if index.value is None else int(index.value) for index in indices]), path
        )
        for _, indices, _, writes in accesses(module, variable)
        if writes
    )


def used_inputs(module: Module, entry: EntryPoint) -> list[Value]:
    """The scalars that are read from inputs and go on to have an effect, in the module's order."""
    never_runs = module.fact(default_constants).never_runs
    effects = [each for each in effects_of(module) if each.frame.entry is entry]
    live = [each for each in effects if not never_runs(each.frame, each.inst)]
    found = list(dict.fromkeys([value for each in live for value in each.values]))
    seen = set(found)
    for value in found:
        new = [
            each
            for each in dict.fromkeys(value.operands)
            if each not in seen
            and (each.kind != nodes.OPERATION or not never_runs(each.frame, each.inst))
        ]
        seen.update(new)
        found += new
    reads = [each for each in found if each.kind == nodes.READ]
    inputs = [read for read in reads if read.variable.type.storage == StorageClass.Input]
    inputs.sort(key=lambda read: (read.inst.index, read.path))
    return [each for each in inputs if not never_runs(each.frame, each.inst)]
