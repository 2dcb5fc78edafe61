"""The decorations of the inputs and outputs of a stage."""

from typing import Final

from spvguard.analysis.interface.builtins import BuiltInVariable, builtins_by_variable
from spvguard.analysis.interface.interfaces import has_decoration
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration, checks_entry_point, checks_structure
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import any_of, applied_here, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.rules.vulkan.locations import INTERPOLATION
from spvguard.spirv.enums import (
    Decoration,
    ExecutionModel,
    StorageClass,
)
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

INTERFACES: Final = Topic(
    "stage interfaces",
    why="Fixed-function hardware carries data between stages, and supports only some forms of it.",
    link=f"{VULKAN_SPEC}#interfaces-iointerfaces",
)

BUILTIN_LOCATION: Final = INTERFACES.rule(
    "interface-builtin-location", "A built-in has no Location and no Component.", "04915"
)
INPUT_REPEATED: Final = INTERFACES.rule(
    "interface-builtin-repeated", "An entry point lists each built-in input only once.", "09658"
)
OUTPUT_REPEATED: Final = INPUT_REPEATED.tagged(
    "09659", "An entry point lists each built-in output only once."
)
STORAGE: Final = INTERFACES.rule("interface-decoration-storage", "Index is for Output variables.")
LOCATION_STORAGE: Final = STORAGE.tagged(
    "06672",
    "Location and Component are for inputs, outputs, tile images and the data that ray tracing "
    "stages exchange.",
)
INTERPOLATION_STORAGE: Final = STORAGE.tagged(
    "04670", "Flat, NoPerspective, Sample and Centroid are for Input and Output variables."
)
FRAGMENT_OUTPUT: Final = INTERFACES.rule(
    "interface-interpolation",
    "Fragment outputs have no Flat, NoPerspective, Sample or Centroid decoration.",
    "06201",
    fix="Remove the interpolation qualifier.",
)
VERTEX_INPUT: Final = FRAGMENT_OUTPUT.tagged(
    "06202",
    "Vertex inputs have no Flat, NoPerspective, Sample or Centroid decoration.",
)
NOT_FLAT: Final = INTERFACES.rule(
    "interface-not-flat",
    "A fragment input of integers or 64-bit floats cannot be interpolated, so it is Flat.",
    "04744",
    fix="Declare it as flat in GLSL, or as nointerpolation in HLSL.",
)
PART_NOT_FLAT: Final = INTERFACES.rule(
    "interface-part-not-flat",
    "Integers and 64-bit floats inside a fragment input cannot be interpolated either. The "
    "validation layers accept this, but a driver may not.",
    fix=NOT_FLAT.fix,
    severity=WARNING,
)
PER_VERTEX: Final = INTERFACES.rule(
    "interface-per-vertex", "PerVertexKHR is for the inputs of a fragment shader.", "06777"
)
PER_VERTEX_ARRAY: Final = PER_VERTEX.tagged(
    "06778", "A PerVertexKHR input is an array, with an element for each vertex."
)

_WITH_LOCATION: Final = (
    *INPUT_OUTPUT,
    StorageClass.RayPayloadKHR,
    StorageClass.IncomingRayPayloadKHR,
    StorageClass.HitAttributeKHR,
    StorageClass.CallableDataKHR,
    StorageClass.IncomingCallableDataKHR,
    StorageClass.ShaderRecordBufferKHR,
    StorageClass.HitObjectAttributeNV,
    StorageClass.HitObjectAttributeEXT,
    StorageClass.TileImageEXT,
)
_UNINTERPOLATED: Final = (
    Decoration.Flat,
    Decoration.PerVertexKHR,
    Decoration.PerPrimitiveEXT,
    Decoration.ExplicitInterpAMD,
    Decoration.BuiltIn,
)
_STORAGES: Final[dict[int, tuple[Rule, tuple[int, ...]]]] = {
    Decoration.Location: (LOCATION_STORAGE, _WITH_LOCATION),
    Decoration.Component: (LOCATION_STORAGE, _WITH_LOCATION),
    Decoration.Index: (STORAGE, (StorageClass.Output,)),
    Decoration.PerVertexKHR: (PER_VERTEX, (StorageClass.Input,)),
    **dict.fromkeys(INTERPOLATION, (INTERPOLATION_STORAGE, INPUT_OUTPUT)),
}
_NOT_INTERPOLATED: Final[dict[tuple[int, int], Rule]] = {
    (ExecutionModel.Vertex, StorageClass.Input): VERTEX_INPUT,
    (ExecutionModel.Fragment, StorageClass.Output): FRAGMENT_OUTPUT,
}


@checks_decoration(*_STORAGES)
def storage(cx: Context, annotation: Annotation) -> None:
    rule, allowed = _STORAGES[annotation.kind]
    target = annotation.target
    if annotation.member is None and target.type.storage not in allowed:
        wanted = any_of("StorageClass", allowed[:2])
        wanted += " variables and ray tracing data" if len(allowed) > 2 else " variables"
        message = f"{annotation} is for {wanted}, but {target} is {target.type}"
        cx.reject(rule, annotation.inst, message, related=defined_here(target))


@checks_structure
def storage_without_pointer(cx: Context, module: Module) -> None:
    """A variable without a pointer type is rejected later, and its decorations are then skipped."""
    for variable in module.globals:
        if not variable.type.is_pointer and (location := variable.decoration(Decoration.Location)):
            storage(cx, location)


@checks_entry_point
def interpolation(cx: Context, entry: EntryPoint) -> None:
    for variable in entry.variables:
        if variable.type.storage in INPUT_OUTPUT and variable not in cx.broken:
            _check_interpolation(cx, entry, variable)


def _check_interpolation(cx: Context, entry: EntryPoint, variable: Instruction) -> None:
    side, type = variable.type.storage, data_type(variable)
    if rule := _NOT_INTERPOLATED.get((entry.model, side)):
        for decoration in variable.decorations:
            if decoration.kind in INTERPOLATION:
                message = (
                    f"{variable} is decorated {decoration}, but {entry} does not interpolate it"
                )
                cx.report(rule, variable, message, related=applied_here(decoration), entry=entry)
    if side != StorageClass.Input:
        return
    in_fragment = entry.model == ExecutionModel.Fragment
    if variable.decoration(Decoration.PerVertexKHR):
        if not in_fragment:
            message = f"{variable} is PerVertexKHR, which is not allowed in {entry}"
            cx.report(PER_VERTEX, variable, message, entry=entry)
        elif not type.is_array:
            message = f"{variable} is PerVertexKHR, so it must be an array, but is {type}"
            cx.report(PER_VERTEX_ARRAY, variable, message)
    elif in_fragment and not variable.decoration(Decoration.Flat):
        _check_smooth(cx, variable, type)


def _check_smooth(cx: Context, variable: Instruction, type: Type) -> None:
    if type.component.is_int or (type.is_float and type.width == 64):
        cx.report(
            NOT_FLAT, variable, f"the fragment input {variable} is {type}, so it must be Flat"
        )
        return
    needs_flat = any(scalar.is_int or scalar.width == 64 for scalar in type.held_scalars)
    if needs_flat and not any(has_decoration(variable, kind) for kind in _UNINTERPOLATED):
        message = f"the fragment input {variable} holds integers or 64-bit floats, but is not Flat"
        cx.report(PART_NOT_FLAT, variable, message)


@checks_entry_point
def builtins(cx: Context, entry: EntryPoint) -> None:
    known = cx.module.fact(builtins_by_variable)
    firsts: dict[tuple[int, int], BuiltInVariable] = {}
    for variable in entry.interface:
        if variable not in known:
            continue
        location = variable.decoration(Decoration.Location)
        if placed := location or variable.decoration(Decoration.Component):
            message = f"{known[variable][0]} cannot have a {placed}"
            cx.report(BUILTIN_LOCATION, variable, message, related=applied_here(placed))
        for builtin in known[variable] if variable.type.storage in INPUT_OUTPUT else ():
            if first := firsts.get((builtin.storage, builtin.kind)):
                rule = INPUT_REPEATED if builtin.storage == StorageClass.Input else OUTPUT_REPEATED
                message = f"{entry} has {builtin.name} twice: in {first.variable} and in {variable}"
                cx.report(
                    rule, variable, message, related=defined_here(first.variable), entry=entry
                )
                break
            firsts[builtin.storage, builtin.kind] = builtin
