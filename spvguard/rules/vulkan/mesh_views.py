"""What a mesh shader must not compute from ViewIndex."""

from __future__ import annotations

from typing import Final

from spvguard.analysis import builtins
from spvguard.analysis.accesses import accesses
from spvguard.analysis.dependence import dependents
from spvguard.analysis.meshes import first_set_by, output_settings
from spvguard.analysis.pointers import used_globals
from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.spirv.enums import BuiltIn, Op, StorageClass
from spvguard.spirv.instruction import Instruction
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

# An instruction, an operand of it that must be the same in all views, and what that is.
_Demand = tuple[Rule, Instruction, Instruction, str]


@checks(Op.SetMeshOutputsEXT)
def views(cx: Context, inst: Instruction) -> None:
    module = cx.module
    for entry in first_set_by(module, inst):
        loads = [
            access.inst
            for builtin in builtins.used_builtins(module, entry)
            if builtin.kind == BuiltIn.ViewIndex
            for access in builtins.reads(module, entry, builtin)
            if access.inst.type.is_int
        ]
        if not loads:
            continue
        by_view, functions = dependents(module, loads), set(entry.functions)
        for rule, user, operand, role in _demands(module, entry):
            if operand in by_view and user.function in functions and can_run(module, user):
                message = f"{role} is computed from ViewIndex, but must be the same in every view"
                related = [(operand, f"{operand} is computed here")]
                cx.report(rule, user, message, related=related, entry=entry)


def _demands(module: Module, entry: EntryPoint) -> list[_Demand]:
    found: list[_Demand] = [
        (COUNTS, inst, count, f"the {noun} count")
        for inst in module.fact(output_settings)[entry]
        for count, noun in zip(inst.operands, ("vertex", "primitive"), strict=True)
    ]
    for builtin in builtins.used_builtins(module, entry):
        if builtin.kind in _INDEX_ARRAYS:
            found += _indices(module, PRIMITIVE_PLACE, builtin.variable)
            found += [
                (PRIMITIVE_VALUE, each.inst, each.stored, f"what is stored in {builtin}")
                for each in builtins.writes(module, entry, builtin)
                if each.stored
            ]
    for variable in used_globals(module, entry):
        if variable.operands[0] in (StorageClass.Workgroup, StorageClass.Private):
            found += _indices(module, MEMORY_INDEX, variable)
    return found


def _indices(module: Module, rule: Rule, variable: Instruction) -> list[_Demand]:
    role = f"an index into {variable}"
    return [(rule, a.inst, index, role) for a in accesses(module, variable) for index in a.indices]
