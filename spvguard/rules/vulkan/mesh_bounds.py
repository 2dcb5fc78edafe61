"""Constant indices in a mesh shader's outputs, against the counts that it sets."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.dataflow.executions import Execution, executions, loads_and_stores
from spvguard.analysis.dataflow.lanes import Lane
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.meshes import declared_count, output_settings
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.rules.extensions.mesh.instructions import COUNT_LIMITS, check_count
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv.enums import BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.numbers import wrap

PRIMITIVE_INDEX: Final = MESH.rule(
    "mesh-primitive-index",
    "A per-primitive output is written only below the primitive count that the shader sets.",
    "12333",
    fix="Raise the primitive count that SetMeshOutputs gets, or correct the index.",
)
VERTEX_INDEX: Final = MESH.rule(
    "mesh-vertex-index",
    "A primitive is made of vertices below the vertex count that the shader sets.",
    fix="Raise the vertex count that SetMeshOutputs gets, or correct the index.",
)
GUARDED_INDEX: Final = MESH.rule(
    "mesh-index-guarded",
    "Code that may not run has a constant index beyond the counts that the shader sets. That is "
    "sound only if its condition never holds, as in the unused steps of an unrolled loop.",
    fix="Raise the count that SetMeshOutputs gets, or remove the write.",
    severity=WARNING,
)


class _IndexArrayRules(NamedTuple):
    #: For the element of the array that is written, and for the vertex indices stored there.
    element: Rule
    content: Rule


_INDEX_ARRAYS: Final = {
    getattr(BuiltIn, name): _IndexArrayRules(
        PRIMITIVE_INDEX.tagged(place, f"{name} is written only below the primitive count."),
        VERTEX_INDEX.tagged(value, f"{name} holds only indices below the vertex count."),
    )
    for name, place, value in (
        ("PrimitivePointIndicesEXT", "07045", "12335"),
        ("PrimitiveLineIndicesEXT", "07051", "12336"),
        ("PrimitiveTriangleIndicesEXT", "07057", "12337"),
    )
}


class _Bound(NamedTuple):
    """The highest count of vertices or of primitives that an entry point can set."""

    most: int
    noun: str
    setting: Execution
    #: The execution mode that gives the bound, if the count is not a constant.
    mode: Instruction | None = None

    def check(self, cx: Context, rule: Rule, write: Execution, indices: list[Lane]) -> None:
        beyond = [index for index in indices if isinstance(index, int) and index >= self.most]
        if not beyond:
            return
        entry = write.frame.entry
        limit = f"sets a {self.noun} count of {self.most}"
        note = self.setting.inst, "the count is set here"
        if self.mode:
            limit = f"declares a {self.noun} count of at most {self.most}"
            note = self.mode, "that is declared here"
        message = f"this writes {self.noun} {wrap(beyond[0], 32, True)}, but {entry} {limit}"
        rule = rule if write.is_certain(given=self.setting) else GUARDED_INDEX
        cx.report(rule, write.inst, message, related=[note], entry=entry)


@checks_capability(Capability.MeshShadingEXT)
def bounds(cx: Context, module: Module) -> None:
    if not is_sound(cx):
        return
    for entry, instructions in module.fact(output_settings).items():
        settings = [
            execution for inst in instructions for execution in executions(module, inst, entry)
        ]
        if not settings:
            continue
        for setting in settings:
            _check_counts(cx, setting)
        vertices = _bound(settings, 0, "vertex") or _declared_vertices(entry, settings[0])
        primitives = _bound(settings, 1, "primitive")
        for variable in used_globals(module, entry):
            if variable.type.storage == StorageClass.Output:
                _check_output(cx, entry, variable, vertices, primitives)


def _check_counts(cx: Context, setting: Execution) -> None:
    """Checks counts propagated through variables. The instruction's check covers constants."""
    for operand, limit in zip(setting.inst.refs, COUNT_LIMITS, strict=True):
        [count] = setting.constants(operand)
        if isinstance(count, int) and operand.value is None:
            check_count(cx, setting.inst, setting.frame.entry, limit, count)


def _bound(settings: list[Execution], position: int, noun: str) -> _Bound | None:
    """The highest count that is set; None unless every count is a constant."""
    found = []
    for setting in settings:
        [count] = setting.constants(setting.inst.refs[position])
        if not isinstance(count, int):
            return None
        found.append(_Bound(count, noun, setting))
    return max(found, key=lambda bound: bound.most)


def _declared_vertices(entry: EntryPoint, setting: Execution) -> _Bound | None:
    most = declared_count(entry, ExecutionMode.OutputVertices)
    mode = entry.modes.get(ExecutionMode.OutputVertices)
    return _Bound(most, "vertex", setting, mode) if most else None


def _check_output(
    cx: Context,
    entry: EntryPoint,
    variable: Instruction,
    vertices: _Bound | None,
    primitives: _Bound | None,
) -> None:
    module = cx.module
    held = module.fact(builtins.builtins_by_variable).get(variable)
    rules = _INDEX_ARRAYS.get(held[0].kind) if held and held[0].member is None else None
    if not data_type(variable).is_array or not (rules or _is_per_primitive(variable)):
        return
    for write in loads_and_stores(module, entry, variable):
        address = write.address() if write.inst.opcode == Op.Store else []
        if primitives and address:
            rule = rules.element if rules else PRIMITIVE_INDEX
            primitives.check(cx, rule, write, write.known(address[:1]))
        if vertices and rules and address:
            vertices.check(cx, rules.content, write, write.constants(write.inst.refs[1]))


def _is_per_primitive(variable: Instruction) -> bool:
    decorations = [*variable.decorations, *data_type(variable).element.decorations]
    return any(decoration.kind == Decoration.PerPrimitiveEXT for decoration in decorations)
