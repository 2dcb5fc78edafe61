"""The user-defined inputs and outputs of a stage have locations that do not overlap."""

from collections.abc import Iterator
from typing import Final, final

from spvguard.analysis.interface.interfaces import (
    InterfaceVariable,
    Slot,
    has_decoration,
    interface_of,
)
from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.nesting import first_held, holders
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_entry_point
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import applied_here, defined_here
from spvguard.model.diagnostic import WARNING
from spvguard.spirv import stages
from spvguard.spirv.enums import Decoration, ExecutionModel, StorageClass
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import EntryPoint

LOCATIONS: Final = Topic(
    "locations",
    why="Stages are linked by location, so a missing or shared location passes the wrong data.",
    link=f"{VULKAN_SPEC}#interfaces-iointerfaces-locations",
)

MISSING: Final = LOCATIONS.rule(
    "location-missing",
    "An input or output that is not a built-in has a Location.",
    "04916",
    fix="Give it one: layout(location = N) in GLSL, [[vk::location(N)]] in HLSL.",
)
STRUCT_MISSING: Final = MISSING.tagged(
    "04917", "An input or output struct that is not a Block has a Location on its variable."
)
MEMBER_MISSING: Final = MISSING.tagged(
    "04919", "A Block has a Location on its variable, or on every member."
)
ON_MEMBER: Final = LOCATIONS.rule(
    "location-on-member",
    "If a variable or a member has a Location, the struct members inside it have none.",
    "04918",
)
INPUT_OVERLAP: Final = LOCATIONS.rule(
    "location-overlap",
    "No two inputs use the same component of a location.",
    "08721",
    fix="Move one of the two. An array takes locations for each element, a matrix for each "
    "column, and a 64-bit vector of three or four components takes two.",
)
OUTPUT_OVERLAP: Final = INPUT_OVERLAP.tagged(
    "08722", "No two outputs use the same component of a location."
)
MESH_OVERLAP: Final = LOCATIONS.rule(
    "location-mesh-overlap",
    "No two outputs of a mesh shader use the same component of a location. The validation "
    "layers accept this, but a driver may not.",
    fix=INPUT_OVERLAP.fix,
    severity=WARNING,
)
MIXED_INTERPOLATION: Final = LOCATIONS.rule(
    "location-interpolation",
    "Fragment inputs that share a location are interpolated in the same way.",
    "10604",
    fix="Give them the same interpolation qualifiers, or separate locations.",
)
INDEX: Final = LOCATIONS.rule(
    "location-index", "Index, which selects a dual-source blend input, is for fragment outputs."
)
NESTED_INPUT: Final = LOCATIONS.rule(
    "location-component-arrays",
    "Only tessellation control and geometry shaders have inputs with a Component that are arrays "
    "of arrays.",
    "10584",
    fix="Flatten the array, or remove the component qualifier.",
    severity=WARNING,
)
NESTED_OUTPUT: Final = NESTED_INPUT.tagged(
    "10585", "Only MeshNV shaders have outputs with a Component that are arrays of arrays."
)

#: The stages whose inputs and outputs all need locations.
LINKED: Final = stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY | stages.FRAGMENT
INTERPOLATION: Final = (
    Decoration.Flat,
    Decoration.NoPerspective,
    Decoration.Sample,
    Decoration.Centroid,
)
_SAME_IN_A_LOCATION: Final = (*INTERPOLATION, Decoration.PerVertexKHR)
#: No device has this many locations.
_MASKED_LOCATIONS: Final = 256


@final
class _OwnedSlot:
    """A run of locations, with the variable that occupies it."""

    __slots__ = ("owner", "slot")

    def __init__(self, owner: InterfaceVariable, slot: Slot) -> None:
        self.owner = owner
        self.slot = slot

    def __str__(self) -> str:
        return self.owner.label(self.slot.member)


@checks_entry_point
def locations(cx: Context, entry: EntryPoint) -> None:
    if entry.model not in LINKED and entry.model not in stages.MESH:
        return
    for side in interface_of(cx.module, entry, at_defaults=False):
        for owner in side:
            if entry.model in LINKED:
                _check_assignment(cx, owner)
            _check_qualifiers(cx, entry, owner)
        if _may_share(side):
            _check_sharing(cx, entry, side)


def _has_member_location(type: Type) -> bool:
    return any(decoration.kind == Decoration.Location for decoration in type.decorations)


def _check_assignment(cx: Context, owner: InterfaceVariable) -> None:
    variable, type = owner.variable, owner.type
    inner = None
    if variable.decoration(Decoration.Location):
        if type.without_arrays.is_struct:
            inner = cx.module.fact_for(holders, _has_member_location).get(type)
    elif not type.decoration(Decoration.Block):
        side = "input" if variable.type.storage == StorageClass.Input else "output"
        rule = STRUCT_MISSING if type.is_struct else MISSING
        cx.report(rule, variable, f"the {side} {variable} has no Location")
    else:
        inner = first_held(type, cx.module.fact_for(holders, _has_member_location))
        for member in range(len(type.members)):
            if not type.decoration(Decoration.Location, member):
                message = (
                    f"neither the block {variable} nor {type.member_label(member)} has a Location"
                )
                cx.report(MEMBER_MISSING, variable, message, related=defined_here(type))
                break
    if inner:
        message = f"members of {inner} have a Location, but {variable} already assigns them one"
        cx.report(ON_MEMBER, variable, message, related=defined_here(inner))


def _check_qualifiers(cx: Context, entry: EntryPoint, owner: InterfaceVariable) -> None:
    variable = owner.variable
    is_input = variable.type.storage == StorageClass.Input
    index = variable.decoration(Decoration.Index)
    if index and not is_input and entry.model != ExecutionModel.Fragment:
        message = f"Index is for fragment outputs, but {variable} is an output of {entry}"
        cx.report(INDEX, variable, message, related=applied_here(index), entry=entry)
    held = data_type(variable)
    if held.is_array and held.element.is_array and variable.decoration(Decoration.Component):
        of_inputs = ExecutionModel.TessellationControl, ExecutionModel.Geometry
        if entry.model not in (of_inputs if is_input else (ExecutionModel.MeshNV,)):
            message = f"{variable} is {held}, but in {entry} a nested array cannot have a Component"
            cx.report(NESTED_INPUT if is_input else NESTED_OUTPUT, variable, message, entry=entry)


def _may_share(side: list[InterfaceVariable]) -> bool:
    """A fast path: False if no location ranges overlap, which is the usual case."""
    taken = 0
    for owner in side:
        for slot in owner.slots:
            if slot.end > _MASKED_LOCATIONS or slot.first >= slot.end:
                return True
            run = (1 << slot.end) - (1 << slot.first)
            if taken & run:
                return True
            taken |= run
    return False


def _check_sharing(cx: Context, entry: EntryPoint, side: list[InterfaceVariable]) -> None:
    is_input = side[0].variable.type.storage == StorageClass.Input
    overlap = INPUT_OVERLAP if is_input else OUTPUT_OVERLAP
    spaces: dict[object, list[_OwnedSlot]] = {}
    for owner in side:
        is_patch = has_decoration(owner.variable, Decoration.Patch)
        for slot in owner.slots:
            index = owner.variable.decoration(Decoration.Index)
            stream = None if is_input else owner.decoration(Decoration.Stream, slot.member)
            space = is_patch, bool(index and index.value == 1), stream.value if stream else 0
            spaces.setdefault(space, []).append(_OwnedSlot(owner, slot))
    for placed in spaces.values():
        for first, second, location in _sharing(placed):
            if shared := _shared_components(first, second):
                rule = overlap if entry.model in LINKED else MESH_OVERLAP
                problem = f"both use component {shared[0]} of location {location}"
            elif (
                is_input
                and entry.model == ExecutionModel.Fragment
                and _interpolation_differs(first, second)
            ):
                rule = MIXED_INTERPOLATION
                problem = f"share location {location}, but are interpolated differently"
            else:
                continue
            related = [*defined_here(first.owner.variable), (entry.inst, f"{entry} uses both")]
            message = f"{first} and {second} {problem}"
            cx.report(rule, second.owner.variable, message, related=related, entry=entry)


def _sharing(placed: list[_OwnedSlot]) -> Iterator[tuple[_OwnedSlot, _OwnedSlot, int]]:
    """The pairs of slots that share a location. A slot is dropped after its first overlap."""
    current: list[_OwnedSlot] = []
    for new in sorted(placed, key=lambda owned: owned.slot.locations.start):
        start = new.slot.locations.start
        current = [owned for owned in current if owned.slot.locations.stop > start]
        for old in current:
            # Ranges have a step of 1 or 2, so any overlap includes `start` or `start + 1`.
            common = [
                n for n in (start, start + 1) if n in old.slot.locations and n in new.slot.locations
            ]
            if common:
                yield old, new, common[0]
                if _shared_components(old, new):
                    break
        else:
            current.append(new)


def _shared_components(first: _OwnedSlot, second: _OwnedSlot) -> range:
    one, other = first.slot.components, second.slot.components
    return range(max(one.start, other.start), min(one.stop, other.stop))


def _interpolation_differs(first: _OwnedSlot, second: _OwnedSlot) -> bool:
    return any(
        bool(first.owner.decoration(kind, first.slot.member))
        != bool(second.owner.decoration(kind, second.slot.member))
        for kind in _SAME_IN_A_LOCATION
    )
