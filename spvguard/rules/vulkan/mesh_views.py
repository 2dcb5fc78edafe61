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


class _Requirement(NamedTuple):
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
        if not (any(builtin.kind == BuiltIn.ViewIndex for builtin in used) and is_sound(cx)):
            continue
        counts = [execution for inst in settings for execution in executions(module, inst, entry)]
        for position, noun in enumerate(("vertex", "primitive")):
            role = f"the {noun} count"
            found = [
                _Requirement(COUNTS, count, count.values(count.inst.refs[position]), role)
                for count in counts
            ]
            _check_results(cx, found)
        for builtin in used:
            if builtin.kind in _INDEX_ARRAYS:
                _check_primitives(cx, entry, builtin)
        for variable in used_globals(module, entry):
            if variable.type.storage in (StorageClass.Workgroup, StorageClass.Private):
                for access in loads_and_stores(module, entry, variable):
                    role = f"an index into {variable}"
                    _check(cx, _Requirement(MEMORY_INDEX, access, access.address(), role))


def _check_primitives(cx: Context, entry: EntryPoint, builtin: builtins.BuiltInVariable) -> None:
    stored = []
    for access in loads_and_stores(cx.module, entry, builtin.variable):
        role = f"an index into {builtin.variable}"
        _check(cx, _Requirement(PRIMITIVE_PLACE, access, access.address(), role))
        if access.inst.opcode == Op.Store:
            role = f"what is stored in {builtin}"
            stored.append(
                _Requirement(PRIMITIVE_VALUE, access, access.values(access.inst.refs[1]), role)
            )
    _check_results(cx, stored)


def _check_results(cx: Context, requirements: list[_Requirement]) -> None:
    """Also reports results that are control-dependent on ViewIndex."""
    by_effect: dict[object, list[_Requirement]] = {}
    for requirement in requirements:
        if not _check(cx, requirement):
            address = requirement.execution.address() if requirement.rule is PRIMITIVE_VALUE else []
            effect = tuple(map(signature, address + requirement.values))
            by_effect.setdefault(effect, []).append(requirement)
    for requirement, *alike in by_effect.values():
        # Both sides of a branch may write the same value.
        if not alike:
            module, frame, inst = requirement.execution
            control = uniformity_of(module, frame.entry, VIEWS).control(frame, inst)
            _check(cx, requirement._replace(values=[control]))


def _check(cx: Context, requirement: _Requirement) -> bool:
    """Reports the first value that depends on the view, and returns whether there is one."""
    module, frame, inst = requirement.execution
    uniformity = uniformity_of(module, frame.entry, VIEWS)
    for value in requirement.values:
        if uniformity.level(value):
            message = f"{requirement.role} depends on ViewIndex, but must be the same in every view"
            notes = chain_notes(uniformity.chain(value), between="views")
            cx.report(requirement.rule, inst, message, related=notes, entry=frame.entry)
            return True
    return False
