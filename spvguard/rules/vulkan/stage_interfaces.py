"""What the inputs and outputs of a stage hold, and how they are decorated."""

from typing import Final

from spvguard.analysis.builtins import BuiltInVariable, builtins_by_variable
from spvguard.analysis.interfaces import has_decoration
from spvguard.analysis.nesting import holders
from spvguard.analysis.pointers import data_type
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration, checks_entry_point, checks_structure
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import any_of, applied_here, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.rules.vulkan.locations import INTERPOLATION, LINKED
from spvguard.spirv import opcodes
from spvguard.spirv.enums import (
    Capability,
    Decoration,
    ExecutionModel,
    FPEncoding,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

_INTERFACES: Final = Topic(
    "stage interfaces",
    why="Fixed-function hardware carries data between stages, and only in the forms that it has.",
    link=f"{VULKAN_SPEC}#interfaces-iointerfaces",
)

TYPE: Final = _INTERFACES.rule(
    "interface-type",
    "An input or output holds numbers: alone or in vectors, matrices, arrays and structs.",
    fix="Pass the value as ordinary integers or floats, and convert it in each stage.",
)
POINTER: Final = TYPE.tagged("09557", "An input or output holds no PhysicalStorageBuffer pointer.")
BFLOAT: Final = TYPE.tagged("10370", "An input or output holds no bfloat16.")
FLOAT8: Final = TYPE.tagged("10823", "An input or output holds no float of 8 bits or fewer.")
BUILTIN_LOCATION: Final = _INTERFACES.rule(
    "interface-builtin-location", "A built-in has no Location and no Component.", "04915"
)
INPUT_REPEATED: Final = _INTERFACES.rule(
    "interface-builtin-repeated", "An entry point has each built-in input once.", "09658"
)
OUTPUT_REPEATED: Final = INPUT_REPEATED.tagged(
    "09659", "An entry point has each built-in output once."
)
STORAGE: Final = _INTERFACES.rule("interface-decoration-storage", "Index is for Output variables.")
LOCATION_STORAGE: Final = STORAGE.tagged(
    "06672",
    "Location and Component are for inputs, outputs, tile images and the data that ray tracing "
    "stages exchange.",
)
INTERPOLATION_STORAGE: Final = STORAGE.tagged(
    "04670", "Flat, NoPerspective, Sample and Centroid are for Input and Output variables."
)
FRAGMENT_OUTPUT: Final = _INTERFACES.rule(
    "interface-interpolation",
    "Fragment outputs have no Flat, NoPerspective, Sample or Centroid decoration.",
    "06201",
    fix="Remove the interpolation qualifier.",
)
VERTEX_INPUT: Final = FRAGMENT_OUTPUT.tagged(
    "06202",
    "Vertex inputs have no Flat, NoPerspective, Sample or Centroid decoration.",
)
NOT_FLAT: Final = _INTERFACES.rule(
    "interface-not-flat",
    "A fragment input of integers or 64-bit floats cannot be interpolated, so it is Flat.",
    "04744",
    fix="Declare it as flat in GLSL, or as nointerpolation in HLSL.",
)
PART_NOT_FLAT: Final = _INTERFACES.rule(
    "interface-part-not-flat",
    "Integers and 64-bit floats inside a fragment input cannot be interpolated either. The "
    "validation layers let this pass, but a driver need not.",
    fix=NOT_FLAT.fix,
    severity=WARNING,
)
PER_VERTEX: Final = _INTERFACES.rule(
    "interface-per-vertex", "PerVertexKHR is for the inputs of a fragment shader.", "06777"
)
PER_VERTEX_ARRAY: Final = PER_VERTEX.tagged(
    "06778", "A PerVertexKHR input is an array, with an element for each vertex."
)
BYTES: Final = _INTERFACES.rule(
    "small-type-interface",
    "An input or output holds no 8-bit integer or float.",
    "10980",
    fix="Pass the value as a 32-bit number, and convert it inside the shader.",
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
#: Booleans are left to the rules on variables.
_ORDINARY: Final = opcodes.named(
    "TypeBool TypeInt TypeFloat TypeVector TypeVectorIdEXT TypeMatrix TypeArray TypeRuntimeArray "
    "TypeStruct"
)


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
    """Runs before such a variable is rejected, which would hide its decorations."""
    for variable in module.globals:
        if not variable.type.is_pointer and (location := variable.decoration(Decoration.Location)):
            storage(cx, location)


@checks_entry_point
def variables(cx: Context, entry: EntryPoint) -> None:
    has_encodings = any(len(each.operands) > 1 for each in cx.module.all(Op.TypeFloat))
    for variable in dict.fromkeys(entry.interface):
        if variable.type.storage in INPUT_OUTPUT and not variable.broken:
            if has_encodings or not data_type(variable).held_opcodes <= _ORDINARY:
                _check_type(cx, entry, variable)
            _check_interpolation(cx, entry, variable)


def _is_unusual(type: Type) -> bool:
    return type.opcode not in _ORDINARY or (type.is_float and len(type.operands) > 1)


def _check_type(cx: Context, entry: EntryPoint, variable: Instruction) -> None:
    part = cx.module.fact_for(holders, _is_unusual).get(data_type(variable))
    if part is None:
        return
    if part.is_float:
        rule = BFLOAT if part.operands[1] == FPEncoding.BFloat16KHR else FLOAT8
    elif part.storage == StorageClass.PhysicalStorageBuffer:
        rule = POINTER
    elif entry.model in LINKED and not has_decoration(variable, Decoration.BuiltIn):
        if part.opcode in opcodes.HANDLES and cx.module.has(Capability.BindlessTextureNV):
            return
        rule = TYPE
    else:
        return
    message = f"{variable} holds {part}, which cannot pass between stages"
    cx.report(rule, variable, message, related=defined_here(part))


def _check_interpolation(cx: Context, entry: EntryPoint, variable: Instruction) -> None:
    side, type = variable.type.storage, data_type(variable)
    if rule := _NOT_INTERPOLATED.get((entry.model, side)):
        for each in variable.decorations:
            if each.kind in INTERPOLATION:
                message = f"{variable} is {each}, but is not interpolated in {entry}"
                cx.report(rule, variable, message, related=applied_here(each), entry=entry)
    if side != StorageClass.Input:
        return
    in_fragment = entry.model == ExecutionModel.Fragment
    if variable.decoration(Decoration.PerVertexKHR):
        if not in_fragment:
            message = f"{variable} is PerVertexKHR, but is an input of {entry}"
            cx.report(PER_VERTEX, variable, message, entry=entry)
        elif not type.is_array:
            message = f"{variable} is PerVertexKHR, so it must be an array, but is {type}"
            cx.report(PER_VERTEX_ARRAY, variable, message)
    elif in_fragment and not variable.decoration(Decoration.Flat):
        _check_smooth(cx, variable, type)


def _check_smooth(cx: Context, variable: Instruction, type: Type) -> None:
    if type.component.is_int or (type.is_float and type.width == 64):
        cx.report(NOT_FLAT, variable, f"the fragment input {variable} is {type}, but is not Flat")
        return
    needs_flat = any(scalar.is_int or scalar.width == 64 for scalar in type.held_scalars)
    if needs_flat and not any(has_decoration(variable, kind) for kind in _UNINTERPOLATED):
        message = f"the fragment input {variable} is {type}, but no part of it is Flat"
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
        for each in known[variable] if variable.type.storage in INPUT_OUTPUT else ():
            if first := firsts.get((each.storage, each.kind)):
                rule = INPUT_REPEATED if each.storage == StorageClass.Input else OUTPUT_REPEATED
                message = f"{entry} has {each.name} twice: in {first.variable} and in {variable}"
                cx.report(
                    rule, variable, message, related=defined_here(first.variable), entry=entry
                )
                break
            firsts[each.storage, each.kind] = each


@checks(Op.TypeInt, Op.TypeFloat)
def bytes_in_interfaces(cx: Context, scalar: Type) -> None:
    if scalar.width != 8:
        return
    for variable in cx.module.all(*opcodes.VARIABLES):
        is_passed = variable.operands[0] in INPUT_OUTPUT
        held = data_type(variable)
        # A tensor is a handle, and does not bring its elements along.
        if is_passed and scalar in held.held_scalars and Op.TypeTensorARM not in held.held_opcodes:
            cx.report(BYTES, variable, f"the input or output {variable} holds {scalar}")
