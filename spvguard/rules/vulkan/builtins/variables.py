"""Checks each built-in against its row of the table."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.builtins import BuiltInVariable
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.wording import Note, defined_here, storage_name
from spvguard.rules.vulkan.builtins import UNPORTABLE, special
from spvguard.rules.vulkan.builtins.shapes import SHAPES
from spvguard.rules.vulkan.builtins.table import ROWS, BuiltInRow, Restriction
from spvguard.rules.vulkan.builtins.uses import BuiltInUse, first_use_by_entry_point, uses_of
from spvguard.spirv import grammar, stages
from spvguard.spirv.enums import BuiltIn, Decoration, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import Module

_PER_VERTEX: Final = builtins.named("Position PointSize ClipDistance CullDistance")
_PER_PRIMITIVE: Final = builtins.named("PrimitiveId Layer ViewportIndex")
#: glslang puts these in gl_PerVertex for stages that lack them, so only an access counts.
_PER_VIEW: Final = builtins.named(
    "PositionPerViewNV ViewportMaskNV ViewportMaskPerViewNV ClipDistancePerViewNV "
    "CullDistancePerViewNV LayerPerViewNV"
)
_IN_MESH_ARRAYS: Final = _PER_PRIMITIVE | builtins.named("PrimitiveShadingRateKHR CullPrimitiveEXT")
_MAY_BE_ARRAYED: Final = _PER_VERTEX | _IN_MESH_ARRAYS
#: Some stages have an array of these, so their type is checked for each stage.
_TYPED_BY_STAGE: Final = _MAY_BE_ARRAYED | _PER_VIEW
_MANY_VERTICES: Final = stages.TESSELLATION | stages.GEOMETRY | stages.MESH
_TOLERATED_STAGES: Final[dict[int, frozenset[int]]] = {
    BuiltIn.ViewIndex: stages.ALL - stages.COMPUTE,
    BuiltIn.NumWorkgroups: stages.WORKGROUP,
}
_NV_SHADING_RATE_NAMES: Final = {
    "FragSizeEXT": "FragmentSizeNV",
    "FragInvocationCountEXT": "InvocationsPerPixelNV",
}


@checks_decoration(Decoration.BuiltIn)
def builtin(cx: Context, annotation: Annotation) -> None:
    holders = cx.module.fact(_holders).get(annotation)
    if holders is None or not special.check_declaration(cx, annotation):
        return
    row = _row_of(cx.module, annotation.value)
    if row is None:
        return
    if annotation.value not in _TYPED_BY_STAGE:
        _check_declared_type(cx, row, annotation)
    if annotation.target.is_constant:
        _check_constant_stages(cx, row, annotation.target)
        return
    for holder in holders:
        _check_variable(cx, row, holder)
    if annotation.member is not None and row.storage:
        checked = {holder.storage for holder in holders}
        for pointer in cx.module.fact_for(_pointers_to, annotation.target):
            if pointer.literal(0) not in checked:
                _check_class(cx, row.storage, annotation, pointer, pointer.literal(0), [])


def _row_of(module: Module, kind: int) -> BuiltInRow | None:
    name = grammar.name_of("BuiltIn", kind)
    # Two extensions share these enumerants, and Vulkan has separate VUIDs for each name.
    if (
        name in _NV_SHADING_RATE_NAMES
        and "SPV_EXT_fragment_invocation_density" not in module.extensions
    ):
        name = _NV_SHADING_RATE_NAMES[name]
    return ROWS.get(name)


def _holders(module: Module) -> dict[Annotation, list[BuiltInVariable]]:
    """The variables that each valid BuiltIn decoration applies to, ignoring repeated ones."""
    sound = [
        annotation
        for annotation in module.annotations[Decoration.BuiltIn]
        if builtins.is_sound(module, annotation)
    ]
    firsts = {(annotation.target, annotation.value): annotation for annotation in reversed(sound)}
    found: dict[Annotation, list[BuiltInVariable]] = {
        annotation: [] for annotation in firsts.values()
    }
    for held in module.fact(builtins.builtins_by_variable).values():
        for builtin in held:
            if builtin.annotation in found:
                found[builtin.annotation].append(builtin)
    return found


def _check_declared_type(cx: Context, row: BuiltInRow, annotation: Annotation) -> None:
    declared = builtins.declared_type(annotation)
    if row.shape and declared.id and not row.shape.accepts(declared, annotation.inst):
        message = f"{builtins.label(annotation)} is {declared}, but must be {row.shape.text}"
        cx.report(row.type_rule, annotation.target, message, related=special.decorated(annotation))


def _check_unused_type(cx: Context, row: BuiltInRow, holder: BuiltInVariable) -> None:
    """An unused built-in has no stage, so its type is wrong only if no stage accepts it."""
    shape, type, annotation = row.shape, holder.type, holder.annotation
    if shape is None or not type.id or shape.accepts(type, annotation.inst):
        return
    if not (type.is_array and shape.accepts(type.element, annotation.inst)):
        message = f"{holder} is {type}, but must be {shape.text}"
        cx.report(row.type_rule, annotation.target, message, related=special.decorated(annotation))


def _check_constant_stages(cx: Context, row: BuiltInRow, constant: Instruction) -> None:
    """A constant is also used through the constants that are computed from it."""
    if row.stage is None or all(
        entry.model in row.stage.allowed for entry in cx.module.entry_points
    ):
        return
    derived, users = {constant}, list(constant.users)
    for user in users:
        if user.is_constant and user not in derived:
            derived.add(user)
            users += user.users
    for entry, user in first_use_by_entry_point(users).items():
        if entry.model not in row.stage.allowed:
            message = f"{row.name} is for {row.stage.text} shaders only, but {entry} uses it"
            cx.report(row.stage.rule, user, message, "", defined_here(constant), entry)


def _pointers_to(_: Module, block: Instruction) -> list[Instruction]:
    """The pointer types to a block or to arrays of it. They count even without a variable."""
    types, found = [block], []
    for type in types:
        for user in dict.fromkeys([user for user in type.users if user.spec.is_type]):
            if user.opcode == Op.TypeArray:
                types.append(user)
            elif user.opcode == Op.TypePointer:
                found.append(user)
    return found


def _check_class(
    cx: Context,
    restriction: Restriction,
    annotation: Annotation,
    holder: Instruction,
    storage: int,
    related: list[Note],
) -> bool:
    if storage in restriction.allowed:
        return True
    found = storage_name(storage)
    label = builtins.label(annotation)
    message = f"{label} is in {found} storage, but must be in {restriction.text}"
    cx.report(restriction.rule, holder, message, related=related + special.decorated(annotation))
    return False


def _check_variable(cx: Context, row: BuiltInRow, holder: BuiltInVariable) -> None:
    uses = uses_of(holder)
    if holder.kind in _PER_VIEW and holder.member is not None:
        uses = [use for use in uses if builtins.accesses_of(cx.module, use.entry, holder)]
    storage_fits = _check_storage(cx, row, holder, uses)
    if not uses and holder.kind in _MAY_BE_ARRAYED:
        _check_unused_type(cx, row, holder)
    for use in uses:
        in_its_stage = _check_stage(cx, row, use)
        if holder.kind in _TYPED_BY_STAGE and holder.type.id:
            _check_type_in_stage(cx, row, use, in_its_stage)
        if in_its_stage:
            if storage_fits:
                _check_direction(cx, row, use)
            special.check_use(cx, use)


def _check_storage(
    cx: Context, row: BuiltInRow, holder: BuiltInVariable, uses: list[BuiltInUse]
) -> bool:
    restriction = row.storage
    if restriction is None or holder.storage in restriction.allowed:
        return True
    if not restriction.rule.vuid_number and uses:
        restriction = row.directions.get(uses[0].entry.model, restriction)
    variable = holder.variable
    related: list[Note] = []
    if holder.member is not None:
        related.append((variable.type, "its pointer type is here"))
    return _check_class(cx, restriction, holder.annotation, variable, holder.storage, related)


def _check_stage(cx: Context, row: BuiltInRow, use: BuiltInUse) -> bool:
    model = use.entry.model
    if row.stage is None or model in row.stage.allowed:
        return True
    tolerated = model in _TOLERATED_STAGES.get(use.builtin.kind, ())
    message = f"{use.builtin} is for {row.stage.text} shaders only, but {use.entry} uses it"
    use.report(cx, UNPORTABLE if tolerated else row.stage.rule, use.inst, message)
    return False


def _check_direction(cx: Context, row: BuiltInRow, use: BuiltInUse) -> None:
    restriction = row.directions.get(use.entry.model)
    if restriction and use.builtin.storage not in restriction.allowed:
        found = storage_name(use.builtin.storage)
        needed = f"in {use.entry} it must be an {restriction.text}"
        message = f"{use.builtin} is an {found}, but {needed}"
        use.report(cx, restriction.rule, use.builtin.variable, message)


def _check_type_in_stage(cx: Context, row: BuiltInRow, use: BuiltInUse, in_its_stage: bool) -> None:
    holder, model = use.builtin, use.entry.model
    has_mesh_form = holder.kind in _IN_MESH_ARRAYS and model == ExecutionModel.MeshEXT
    if row.shape is None or has_mesh_form or holder.kind == BuiltIn.CullPrimitiveEXT:
        return
    # glslang gives each view a whole array of masks.
    has_masks = holder.kind == BuiltIn.ViewportMaskPerViewNV and model == ExecutionModel.MeshNV
    if has_masks and SHAPES["int[][]"].accepts(holder.type, use.inst):
        return
    wants_array = holder.member is None and _has_outer_array(holder, model)
    is_single = row.shape.accepts(holder.type, use.inst)
    is_array = holder.type.is_array and row.shape.accepts(holder.type.element, use.inst)
    has_expected_type = is_array if wants_array else is_single
    if has_expected_type:
        return
    tolerated = is_single or (is_array and holder.member is None and _may_be_array(holder, model))
    if tolerated and not in_its_stage:
        return
    expected = f"an array, with each element {row.shape.text}" if wants_array else row.shape.text
    message = f"{holder} is {holder.type}, but in {use.entry} it must be {expected}"
    use.report(cx, UNPORTABLE if tolerated else row.type_rule, holder.annotation.target, message)


def _has_outer_array(holder: BuiltInVariable, model: int) -> bool:
    """Whether the built-in is arrayed per vertex or per primitive in this stage."""
    if model in stages.MESH:
        return holder.kind != BuiltIn.PrimitiveShadingRateKHR
    if holder.kind in _IN_MESH_ARRAYS or model not in _MANY_VERTICES:
        return False
    return holder.storage == StorageClass.Input or model == ExecutionModel.TessellationControl


def _may_be_array(holder: BuiltInVariable, model: int) -> bool:
    return holder.kind in _PER_PRIMITIVE or (holder.kind in _PER_VERTEX and model in _MANY_VERTICES)
