"""Constant indices in a mesh shader's outputs, against the counts that it sets."""

from __future__ import annotations

from typing import Final

from spvguard.analysis import builtins
from spvguard.analysis.accesses import Access, accesses
from spvguard.analysis.constants import constant_value, part_of
from spvguard.analysis.control_flow import graph_of
from spvguard.analysis.meshes import first_set_by, output_settings
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.extensions.mesh import MESH
from spvguard.spirv.enums import BuiltIn, Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Block, EntryPoint, Module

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

_INDEX_ARRAYS: Final = {
    getattr(BuiltIn, name): (
        PRIMITIVE_INDEX.tagged(place, f"{name} is written only below the primitive count."),
        VERTEX_INDEX.tagged(value, f"{name} holds only indices below the vertex count."),
    )
    for name, place, value in (
        ("PrimitivePointIndicesEXT", "07045", "12335"),
        ("PrimitiveLineIndicesEXT", "07051", "12336"),
        ("PrimitiveTriangleIndicesEXT", "07057", "12337"),
    )
}


class _Bound:
    """The highest count of vertices or of primitives that an entry point can set."""

    def __init__(self, entry: EntryPoint, inst: Instruction, count: int, noun: str) -> None:
        self.entry = entry
        self.inst = inst
        self.count = count
        self.noun = noun

    def check(self, cx: Context, rule: Rule, access: Access, indices: list[object]) -> None:
        beyond = [i for i in indices if isinstance(i, int) and not 0 <= i < self.count]
        if beyond and can_run(cx.module, access.inst):
            message = (
                f"this writes {self.noun} {beyond[0]}, "
                f"but {self.entry} sets a {self.noun} count of {self.count}"
            )
            related = [(self.inst, "the count is set here")]
            rule = rule if self._is_certain(cx.module, access.inst) else GUARDED_INDEX
            cx.report(rule, access.inst, message, related=related, entry=self.entry)

    def _is_certain(self, module: Module, write: Instruction) -> bool:
        """Whether no condition can let the count be set and skip the write."""
        return write.block is self.inst.block or (
            write.function is self.entry.function and write.block in module.fact(_unavoidable)
        )


def _unavoidable(module: Module) -> set[Block]:
    """The blocks that lie on every path through their function."""
    found: set[Block] = set()
    for function in module.functions:
        graph = graph_of(module, function)
        if graph is None:
            continue
        tree = graph.dominators
        exits = [block for block in tree.order if not graph.successors[block]]
        common = exits[0] if exits else 0
        for block in exits:
            while not tree.dominates(common, block):
                common = tree.immediate[common]
        while common >= 0:
            found.add(function.blocks[common])
            common = tree.immediate[common]
    return found


@checks(Op.SetMeshOutputsEXT)
def bounds(cx: Context, inst: Instruction) -> None:
    module = cx.module
    for entry in first_set_by(module, inst):
        vertices = _bound(module, entry, 0, "vertex")
        primitives = _bound(module, entry, 1, "primitive")
        for variable in used_globals(module, entry) if vertices or primitives else ():
            if variable.operands[0] == StorageClass.Output:
                _check_output(cx, entry, variable, vertices, primitives)


def _bound(module: Module, entry: EntryPoint, position: int, noun: str) -> _Bound | None:
    """None unless every count is a constant."""
    settings = [each for each in module.fact(output_settings)[entry] if can_run(module, each)]
    counts = [constant_value(module, each.operands[position]) for each in settings]
    if not counts or not all(isinstance(count, int) for count in counts):
        return None
    return _Bound(entry, settings[counts.index(max(counts))], max(counts), noun)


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
    functions = set(entry.functions)
    for access in accesses(module, variable):
        if not access.writes or access.inst.function not in functions:
            continue
        if primitives and access.indices:
            index = constant_value(module, access.indices[0])
            primitives.check(cx, rules[0] if rules else PRIMITIVE_INDEX, access, [index])
        if vertices and rules and access.stored and access.indices:
            vertices.check(cx, rules[1], access, _components(module, access.stored))


def _is_per_primitive(variable: Instruction) -> bool:
    decorations = [*variable.decorations, *data_type(variable).element.decorations]
    return any(each.kind == Decoration.PerPrimitiveEXT for each in decorations)


def _components(module: Module, value: Instruction) -> list[object]:
    constant = constant_value(module, value)
    if value.type.is_vector and constant is not None:
        return [part_of(constant, index) for index in range(min(value.type.count, 3))]
    return [constant]
