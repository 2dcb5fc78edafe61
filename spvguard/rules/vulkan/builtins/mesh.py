"""The built-in outputs of mesh shaders that have one element for each primitive."""

from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import constant_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.builtins import BuiltInVariable
from spvguard.analysis.interface.meshes import declared_count
from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.rules.vulkan.builtins import BUILTINS, DECORATION, EXECUTION_MODE, UNPORTABLE
from spvguard.rules.vulkan.builtins.table import ROWS, TYPE
from spvguard.rules.vulkan.builtins.uses import BuiltInUse
from spvguard.spirv import grammar
from spvguard.spirv.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel
from spvguard.spirv.module import EntryPoint, Module

ARRAY_SIZE: Final = BUILTINS.rule(
    "builtin-array-size",
    "A per-primitive built-in has as many elements as the mesh shader declares primitives.",
    fix="Size the array by the shader's max_primitives, or leave the size to the compiler.",
)
REPEATED: Final = BUILTINS.rule(
    "builtin-repeated", "An entry point declares CullPrimitiveEXT once.", "10591"
)
VERTEX_INDEX: Final = BUILTINS.rule(
    "builtin-vertex-index",
    "PrimitiveIndicesNV holds only indices below the number of output vertices.",
    "04341",
    fix="Raise max_vertices, or correct the index.",
)


class _PerPrimitiveRules(NamedTuple):
    decoration: Rule
    form: Rule
    array_size: Rule
    block_array_size: Rule


def _attribute(name: str, vuids: str) -> _PerPrimitiveRules:
    decoration, form, array_size, block_array_size = vuids.split()
    where = "In a MeshEXT shader,"
    form_rule = ROWS[name].type_rule
    if form != form_rule.vuid_number:
        form_rule = TYPE.tagged(
            form, f"{where} {name} is an array of integers or a block's member."
        )
    return _PerPrimitiveRules(
        DECORATION.tagged(decoration, f"{where} {name} is decorated PerPrimitiveEXT."),
        form_rule,
        ARRAY_SIZE.tagged(array_size, f"{where} a {name} array has one element per primitive."),
        ARRAY_SIZE.tagged(block_array_size, f"{where} there is one {name} block per primitive."),
    )


_ATTRIBUTES: Final = {
    getattr(BuiltIn, name): _attribute(name, vuids)
    for name, vuids in (
        ("CullPrimitiveEXT", "07038 07036 10589 10590"),
        ("Layer", "07039 10592 10593 10594"),
        ("PrimitiveId", "07040 10595 10596 10597"),
        ("PrimitiveShadingRateKHR", "07059 10598 10599 10600"),
        ("ViewportIndex", "07060 10601 10602 10603"),
    )
}
#: For each index array: the topology mode that it needs, that rule, and the rule for its size.
_INDICES: Final = {
    getattr(BuiltIn, name): (
        getattr(ExecutionMode, mode),
        EXECUTION_MODE.tagged(mode_vuid, f"A shader that uses {name} has the {mode} mode."),
        ARRAY_SIZE.tagged(size_vuid, f"{name} has one element per primitive."),
    )
    for name, mode, mode_vuid, size_vuid in (
        ("PrimitivePointIndicesEXT", "OutputPoints", "07042", "07046"),
        ("PrimitiveLineIndicesEXT", "OutputLinesEXT", "07048", "07052"),
        ("PrimitiveTriangleIndicesEXT", "OutputTrianglesEXT", "07054", "07058"),
    )
}
#: For each topology, its vertices per primitive and the rule for the size of PrimitiveIndicesNV.
_FLAT_INDICES: Final = {
    getattr(ExecutionMode, mode): (
        corners,
        ARRAY_SIZE.tagged(
            vuid, f"With {mode}, PrimitiveIndicesNV has {corners} index(es) per primitive."
        ),
    )
    for mode, corners, vuid in (
        ("OutputPoints", 1, "04342"),
        ("OutputLinesEXT", 2, "04343"),
        ("OutputTrianglesEXT", 3, "04344"),
    )
}


def check_use(cx: Context, use: BuiltInUse) -> None:
    kind = use.builtin.kind
    if kind in _INDICES:
        _check_indices(cx, use)
    elif kind == BuiltIn.PrimitiveIndicesNV:
        _check_flat_indices(cx, use)
    elif kind in _ATTRIBUTES and use.entry.model == ExecutionModel.MeshEXT:
        _check_attribute(cx, use, _ATTRIBUTES[kind])
        if kind == BuiltIn.CullPrimitiveEXT:
            _check_single(cx, use)


def _check_attribute(cx: Context, use: BuiltInUse, rules: _PerPrimitiveRules) -> None:
    builtin = use.builtin
    target, is_member = builtin.annotation.target, builtin.member is not None
    if not any(decoration.kind == Decoration.PerPrimitiveEXT for decoration in target.decorations):
        use.report(cx, rules.decoration, target, f"{builtin} lacks the PerPrimitiveEXT decoration")
    if is_member and not target.decoration(Decoration.Block):
        use.report(cx, rules.form, target, f"{builtin} is in {target}, which is not a Block")
    else:
        _check_form(cx, use, rules.form)
    _check_size(cx, use, rules.block_array_size if is_member else rules.array_size)


def _check_form(cx: Context, use: BuiltInUse, rule: Rule) -> None:
    builtin = use.builtin
    is_flag, is_member = builtin.kind == BuiltIn.CullPrimitiveEXT, builtin.member is not None
    scalar = builtin.type.element if builtin.type.is_array else builtin.type
    has_right_scalar = scalar.is_bool if is_flag else scalar.is_int
    if has_right_scalar and builtin.type.is_array != is_member and (is_flag or scalar.width == 32):
        return
    tolerated = has_right_scalar and (is_member or builtin.type.is_array)
    noun = "bool" if is_flag else "32-bit integer"
    expected = f"a {noun}" if is_member else f"an array of {noun}s, one for each primitive"
    message = f"{builtin} is {builtin.type}, but in {use.entry} it must be {expected}"
    use.report(cx, UNPORTABLE if tolerated else rule, builtin.annotation.target, message)


def _check_size(cx: Context, use: BuiltInUse, rule: Rule, per_primitive: int = 1) -> None:
    array = use.builtin.holds
    primitives = declared_count(use.entry, ExecutionMode.OutputPrimitivesEXT)
    if array.is_array and array.count and primitives and array.count != primitives * per_primitive:
        message = (
            f"{use.builtin} has {array.count} element(s), but needs {primitives * per_primitive}, "
            f"since {use.entry} declares {primitives} primitive(s)"
        )
        use.report(cx, rule, use.builtin.variable, message)


def _check_single(cx: Context, use: BuiltInUse) -> None:
    first_used, flags = cx.module.fact(_cull_flags)[use.entry]
    if len(flags) > 1 and use.builtin is first_used:
        message = (
            f"{use.entry} declares CullPrimitiveEXT {len(flags)} times, but only once is allowed"
        )
        use.report(cx, REPEATED, flags[1].annotation.target, message)


def _cull_flags(
    module: Module,
) -> dict[EntryPoint, tuple[BuiltInVariable | None, list[BuiltInVariable]]]:
    """For each entry point, the first CullPrimitiveEXT that it uses and all that it declares."""

    def flags(among: list[BuiltInVariable]) -> list[BuiltInVariable]:
        return [builtin for builtin in among if builtin.kind == BuiltIn.CullPrimitiveEXT]

    return {
        entry: (
            next(iter(flags(builtins.used_builtins(module, entry))), None),
            flags(builtins.declared_builtins(module, entry)),
        )
        for entry in module.entry_points
    }


def _check_indices(cx: Context, use: BuiltInUse) -> None:
    mode, mode_rule, size_rule = _INDICES[use.builtin.kind]
    if mode not in use.entry.modes:
        name = grammar.name_of("ExecutionMode", mode)
        message = f"{use.entry} uses {use.builtin} without the {name} execution mode"
        use.report(cx, mode_rule, use.inst, message)
    _check_size(cx, use, size_rule)


def _check_flat_indices(cx: Context, use: BuiltInUse) -> None:
    for mode, (corners, rule) in _FLAT_INDICES.items():
        if mode in use.entry.modes:
            _check_size(cx, use, rule, corners)
    vertices = declared_count(use.entry, ExecutionMode.OutputVertices)
    for access in builtins.writes(cx.module, use.entry, use.builtin) if vertices else ():
        index = constant_value(cx.module, access.stored) if access.stored else None
        if isinstance(index, int) and not 0 <= index < vertices and can_run(cx.module, access.inst):
            message = f"{use.builtin} is set to {index}, but there are only {vertices} vertices"
            use.report(cx, VERTEX_INDEX, access.inst, message)
