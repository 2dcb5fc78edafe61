"""What an unknown value depends on: invocation ids, uniform inputs, or each invocation's data."""

from __future__ import annotations

from typing import Final, final

from spvguard.analysis.dataflow import nodes
from spvguard.analysis.dataflow.chosen_data import input_of
from spvguard.analysis.dataflow.conditions import Conditions
from spvguard.analysis.dataflow.invocations import builtin_of
from spvguard.analysis.dataflow.memory import ANY
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.variation import is_group_operation, is_load
from spvguard.analysis.interface.builtins import named
from spvguard.spirv.enums import BuiltIn, StorageClass
from spvguard.spirv.module import Module

# The kinds of dependence, from the simplest on.
#: The same in the whole workgroup.
UNIFORM: Final = 0
#: Computed from invocation ids and uniform values.
COMPUTED: Final = 1
#: Loaded from an address that varies, or the result of an atomic.
DATA: Final = 2
#: From a subgroup operation, or not analyzed.
OPAQUE: Final = 3

_MOST_VALUES: Final = 150
_SAME_FOR_WORKGROUP: Final = named("WorkgroupId NumWorkgroups SubgroupSize NumSubgroups")


@final
class Dependence:
    """Get it as `module.fact_for(Dependence, value)`. The sets are whole up to COMPUTED."""

    def __init__(self, module: Module, value: Value) -> None:
        #: The uniform inputs and the specialization constants.
        self.inputs: set[object] = set()
        #: Those of the inputs that are integers which the application passes.
        self.numbers: set[object] = set()
        self.reads_shared_memory = False
        #: What advances through the work: loop counters, and the id of the workgroup.
        self.progress: set[object] = set()
        self.kind = self._walk(module.fact(Conditions), module.fact(_known_data), value)

    def _walk(self, conditions: Conditions, data: set[Value], value: Value) -> int:
        kind = UNIFORM
        has_gap = has_data = False
        pending = [(value, False, 0)]
        seen = {value}
        seen_as_address: set[Value] = set()
        for position, (node, is_address, _) in enumerate(pending):
            own = DATA if node in data else self._kind_of(node, is_address)
            if own == DATA:
                # All that leads here is data too, which the next walks need not find again.
                while position:
                    position = pending[position][2]
                    if not pending[position][1]:
                        data.add(pending[position][0])
            if own > COMPUTED:
                return own
            kind = max(kind, own)
            has_gap = has_gap or node.kind in (nodes.UNKNOWN, nodes.UNDEFINED)
            has_data = has_data or is_address or node.inst.type.component.is_float
            if len(pending) > _MOST_VALUES:
                # So long a computation with loads or floats is not one on ids alone.
                return DATA if has_data else OPAQUE
            parts = node.operands
            if node.kind == nodes.MERGE:
                parts = parts + conditions.gates(node)
            elif node.kind == nodes.FINAL and (loop := parts[0].loop):
                parts = [*parts, conditions.repeats(loop)]
            leads_to_address = is_address or is_load(node)
            visited = seen_as_address if leads_to_address else seen
            for part in parts:
                if part not in visited and (part.kind != nodes.CONSTANT or part.inst.value is None):
                    visited.add(part)
                    pending.append((part, leads_to_address, position))
        return OPAQUE if has_gap else kind

    def _kind_of(self, node: Value, is_address: bool) -> int:
        """What one node adds, whatever its operands are."""
        if node.kind == nodes.OPERATION:
            if is_group_operation(node.inst):
                return DATA if is_address else OPAQUE
            return DATA if node.inst.spec.name.startswith("OpAtomic") else UNIFORM
        if node.kind == nodes.READ and node.variable.type.storage == StorageClass.Input:
            builtin = builtin_of(node)
            if builtin in (BuiltIn.WorkgroupId, BuiltIn.GlobalInvocationId) and not is_address:
                self.progress.add(BuiltIn.WorkgroupId)
            if builtin not in _SAME_FOR_WORKGROUP:
                return DATA if is_address else COMPUTED
        elif node.kind == nodes.READ:
            self.inputs.add(input_of(node))
            self.reads_shared_memory |= node.variable.type.storage == StorageClass.Workgroup
            if node.inst.type.component.is_int and ANY not in node.path:
                self.numbers.add(input_of(node))
        elif node.inst.is_spec_constant:
            self.inputs.add(input_of(node))
        elif node.kind == nodes.CARRIED and not is_address:
            self.progress.add(node.loop)
        return UNIFORM


def _known_data(_: Module) -> set[Value]:
    return set()


def nearest_sources(value: Value) -> list[Value]:
    """The value and the integers and booleans that it is computed from, as far as is cheap.

    It ends at loads, and at what is computed from floats.
    """
    found = [value]
    seen = {value}
    for node in found:
        if len(found) > _MOST_VALUES:
            break
        is_operation = node.kind == nodes.OPERATION and bool(node.inst.refs)
        if not is_load(node) and not (is_operation and node.inst.refs[0].type.component.is_float):
            for operand in node.operands:
                if operand not in seen:
                    seen.add(operand)
                    found.append(operand)
    return found
