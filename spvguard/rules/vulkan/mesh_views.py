"""What a mesh shader must not compute from ViewIndex."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow.executions import Execution, executions, loads_and_stores
from spvguard.analysis.dataflow.nodes import Value
from spvguard.analysis.dataflow.paths import signature
from spvguard.analysis.dataflow.uniformity import uniformity_of
from spvguard.analysis.dataflow.variation import VIEWS
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.meshes import output_settings
from spvguard.analysis.pointers import used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.rules.shared.chains import chain_notes
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv.enums import BuiltIn, Capability, Op, StorageClass
from spvguard.spirv.module import EntryPoint, Module

COUNTS: Final = MESH.rule(
    "mesh-view-dependence",
    "A mesh has the same number of vertices and primitives in every view.",
    "07108",
    fix="Use the view's index only to compute positions and other attributes.",
)
PRIMITIVE_PLACE: Final = COUNTS.tagged(
    "07109", "The view does not choose which primitive's vertex indices are written."
)
PRIMITIVE_VALUE: Final = COUNTS.tagged(
    "07110", "A primitive is made of the same vertices in every view."
)
# A warning, because compilers keep tables of constants in Private variables.
MEMORY_INDEX: Final = COUNTS.tagged(
    "07111", "A mesh shader does not index Workgroup or Private variables by the view.", WARNING
)

_INDEX_ARRAYS: Final = builtins.named(
    "PrimitivePointIndicesEXT PrimitiveLineIndicesEXT PrimitiveTriangleIndicesEXT"
)


class _Demand(NamedTuple):
    """Values that must be the same in all views."""

    rule: Rule
    execution: Execution
    values: list[Value]
    #: How a message names them.
    role: str


@checks_capability(Capability.MeshShadingEXT)
def views(cx: Context, module: Module) -> None:
    for entry, settings in module.fact(output_settings).items():
        used = builtins.used_builtins(module, entry)
        if not (any(each.kind == BuiltIn.ViewIndex for each in used) and is_sound(cx)):
            continue
        counts = [each for inst in settings for each in executions(module, inst, entry)]
        for position, noun in enumerate(("vertex", "primitive")):
            role = f"the {noun} count"
            found = [_Demand(COUNTS, e, e.values(e.inst.refs[position]), role) for e in counts]
            _check_results(cx, found)
        for builtin in used:
            if builtin.kind in _INDEX_ARRAYS:
                _check_primitives(cx, entry, builtin)
        for variable in used_globals(module, entry):
            if variable.type.storage in (StorageClass.Workgroup, StorageClass.Private):
                for store in loads_and_stores(module, entry, variable):
                    role = f"an index into {variable}"
                    _check(cx, _Demand(MEMORY_INDEX, store, store.address(), role))


def _check_primitives(cx: Context, entry: EntryPoint, builtin: builtins.BuiltInVariable) -> None:
    stored = []
    for store in loads_and_stores(cx.module, entry, builtin.variable):
        role = f"an index into {builtin.variable}"
        _check(cx, _Demand(PRIMITIVE_PLACE, store, store.address(), role))
        if store.inst.opcode == Op.Store:
            role = f"what is stored in {builtin}"
            stored.append(_Demand(PRIMITIVE_VALUE, store, store.values(store.inst.refs[1]), role))
    _check_results(cx, stored)


def _check_results(cx: Context, demands: list[_Demand]) -> None:
    """A result also depends on the view if that decides whether its instruction runs."""
    by_effect: dict[object, list[_Demand]] = {}
    for demand in demands:
        if not _check(cx, demand):
            address = demand.execution.address() if demand.rule is PRIMITIVE_VALUE else []
            effect = tuple(map(signature, address + demand.values))
            by_effect.setdefault(effect, []).append(demand)
    for demand, *alike in by_effect.values():
        # Both sides of a branch may do the same.
        if not alike:
            module, frame, inst = demand.execution
            control = uniformity_of(module, frame.entry, VIEWS).control(frame, inst)
            _check(cx, demand._replace(values=[control]))


def _check(cx: Context, demand: _Demand) -> bool:
    """Reports the first value that depends on the view, and returns whether there is one."""
    module, frame, inst = demand.execution
    uniformity = uniformity_of(module, frame.entry, VIEWS)
    for value in demand.values:
        if uniformity.level(value):
            message = f"{demand.role} depends on ViewIndex, but must be the same in every view"
            notes = chain_notes(uniformity.chain(value), between="views")
            cx.report(demand.rule, inst, message, related=notes, entry=frame.entry)
            return True
    return False
