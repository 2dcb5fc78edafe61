"""The calling contexts of an instruction, and its operands in each."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow import lanes, nodes
from spvguard.analysis.dataflow.conditions import Conditions, conjuncts
from spvguard.analysis.dataflow.evaluation import constants, default_constants, sampler_of
from spvguard.analysis.dataflow.frames import CallTree, Frame
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.values import ValueGraph, origins
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

_PLAIN_ACCESSES: Final = opcodes.named("Load Store")


class Execution(NamedTuple):
    """An instruction in one of its frames."""

    module: Module
    frame: Frame
    inst: Instruction

    def values(self, operand: Instruction) -> list[Value]:
        return self.module.fact(ValueGraph).operands(self.frame, self.inst, operand)

    def address(self) -> list[Value]:
        """The indices that lead from the variable to what a load or a store accesses."""
        return self.module.fact(ValueGraph).address(self.frame, self.inst, self.inst.refs[0])

    def known(self, values: list[Value]) -> list[Lane]:
        """Each value as a constant, or None if run-time data or a specialization can change it."""
        return list(map(self.module.fact(constants).invariant, values))

    def constants(self, operand: Instruction) -> list[Lane]:
        return self.known(self.values(operand))

    def last_events(self, marker: Instruction) -> list[Instruction | None] | None:
        """The events of a `Memory.track` marker that can be the last before this instruction.

        The list holds None if some path has no event. The result is None if the graph cannot tell.
        """
        found = origins(self.module.fact(ValueGraph).before(self.frame, self.inst, marker))
        if not found or any(origin.kind not in (nodes.EVENT, nodes.UNDEFINED) for origin in found):
            return None
        return [origin.inst if origin.kind == nodes.EVENT else None for origin in found]

    def is_certain(self, given: Execution | None = None) -> bool:
        """Whether some invocation runs it unconditionally, or whenever `given` runs."""
        sampler = sampler_of(self.module, self.frame.entry)
        granted = set(given._conditions()) if given else set()
        holds: lanes.Lanes = True
        for condition in self._conditions():
            if condition not in granted or condition.kind == nodes.UNKNOWN:
                holds = lanes.both(holds, sampler.first(condition))
        return True in lanes.spread(holds, 1)

    def _conditions(self) -> list[Value]:
        return conjuncts(self.module.fact(Conditions).runs(self.frame, self.inst))


def executions(
    module: Module, inst: Instruction, entry: EntryPoint | None = None
) -> list[Execution]:
    """An instruction in each frame where it is not dead at the default specialization."""
    never_runs = module.fact(default_constants).never_runs
    return [
        Execution(module, frame, inst)
        for frame in module.fact(CallTree).running(inst, entry)
        if not never_runs(frame, inst)
    ]


def loads_and_stores(module: Module, entry: EntryPoint, variable: Instruction) -> list[Execution]:
    graph = module.fact(ValueGraph)
    return [
        execution
        for access in accesses(module, variable)
        if access.inst.opcode in _PLAIN_ACCESSES
        for execution in executions(module, access.inst, entry)
        if graph.variable(execution.frame, execution.inst.refs[0]) is variable
    ]
