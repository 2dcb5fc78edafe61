"""The user-defined inputs and outputs of an entry point, and the locations that they occupy."""

from typing import Final, NamedTuple, final

from spvguard.analysis.constants.folding import default_count
from spvguard.analysis.pointers import data_type
from spvguard.spirv import stages
from spvguard.spirv.enums import Decoration, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction, Type
from spvguard.spirv.module import EntryPoint, Module
from spvguard.spirv.storage_classes import INPUT_OUTPUT

#: The 32-bit components of one location.
COMPONENTS: Final = 4
#: Counts stop growing here, beyond any location that a decoration can name.
_HUGE: Final = 1 << 32


@final
class Slot:
    """The same components in each of a run of locations."""

    __slots__ = ("component_end", "end", "first", "first_component", "member", "step", "type")

    def __init__(
        self, first: int, end: int, step: int, first_component: int, component_end: int,
        type: Type, member: int | None,
    ) -> None:  # fmt: skip
        # Numbers, since a `range` is slow to make.
        self.first = first
        self.end = end
        self.step = step
        self.first_component = first_component
        self.component_end = component_end
        #: Of the variable, or of the member.
        self.type = type
        #: None where the variable has the Location.
        self.member = member

    @property
    def locations(self) -> range:
        """Never empty. Its step is 2 for either half of 64-bit vectors that take two locations."""
        return range(self.first, self.end, self.step)

    @property
    def components(self) -> range:
        return range(self.first_component, self.component_end)


@final
class InterfaceVariable:
    __slots__ = ("arrayed", "slots", "type", "variable")

    def __init__(self, variable: Instruction, type: Type, arrayed: bool, slots: list[Slot]) -> None:
        self.variable = variable
        #: Without the array level that stands for vertices or primitives.
        self.type = type
        #: Whether such a level was removed.
        self.arrayed = arrayed
        #: Without what has no Location. A matrix or a struct fills its locations.
        self.slots = slots

    def decoration(self, kind: int, member: int | None = None) -> Annotation | None:
        """The member's decoration, else the variable's."""
        own = None if member is None else self.type.without_arrays.decoration(kind, member)
        return own or self.variable.decoration(kind)

    def label(self, member: int | None = None) -> str:
        """The variable, or one of its members, as a message names it."""
        if member is None:
            return str(self.variable)
        return f"{self.variable}.{self.type.without_arrays.member_names.get(member) or member}"


class Interface(NamedTuple):
    inputs: list[InterfaceVariable]
    outputs: list[InterfaceVariable]


def interface_of(module: Module, entry: EntryPoint, at_defaults: bool = True) -> Interface:
    """A length that a specialization constant gives is its default if `at_defaults`, else 1."""
    return module.fact_for(_interface, entry, at_defaults)


def _interface(module: Module, entry: EntryPoint, at_defaults: bool) -> Interface:
    found = Interface([], [])
    for variable in entry.variables:
        storage = variable.type.storage
        if storage in INPUT_OUTPUT and _is_user_defined(module, variable):
            side = found.inputs if storage == StorageClass.Input else found.outputs
            side.append(_describe(module, entry.model, variable, at_defaults))
    return found


def _is_user_defined(module: Module, variable: Instruction) -> bool:
    return not (variable in module.broken or has_decoration(variable, Decoration.BuiltIn))


def has_decoration(variable: Instruction, kind: int) -> bool:
    """Whether the variable has this decoration, or the struct in it or any member of that."""
    inner = data_type(variable).without_arrays
    return variable.decoration(kind) is not None or (
        inner.is_struct and any(decoration.kind == kind for decoration in inner.decorations)
    )


def is_arrayed(model: int, variable: Instruction) -> bool:
    """Whether this stage has the variable once for each vertex or primitive."""
    is_input = variable.type.storage == StorageClass.Input
    if model in stages.TESSELLATION:
        per_vertex = is_input or model == ExecutionModel.TessellationControl
        return per_vertex and not variable.decoration(Decoration.Patch)
    if model == ExecutionModel.Fragment:
        return is_input and has_decoration(variable, Decoration.PerVertexKHR)
    if model in stages.MESH:
        return not is_input
    return is_input and model == ExecutionModel.Geometry


def _describe(
    module: Module, model: int, variable: Instruction, at_defaults: bool
) -> InterfaceVariable:
    type = data_type(variable)
    arrayed = type.is_array and is_arrayed(model, variable)
    if arrayed:
        type = type.element
    slots = []
    if location := variable.decoration(Decoration.Location):
        slots = _slots(location, type, _location_count(module, type, at_defaults))
    elif type.is_struct:
        for member, member_type in enumerate(type.members):
            if location := type.decoration(Decoration.Location, member):
                slots += _slots(
                    location, member_type, _location_count(module, member_type, at_defaults)
                )
    return InterfaceVariable(variable, type, arrayed, slots)


def _location_count(module: Module, type: Type, at_defaults: bool) -> int:
    if 0 < _words(type) <= COMPONENTS and type not in module.broken:
        return 1
    return module.fact_for(location_counts, at_defaults).get(type, 0)


def _slots(location: Annotation, type: Type, count: int) -> list[Slot]:
    if not count:
        return []
    member, first = location.member, location.value
    component = location.target.decoration(Decoration.Component, member)
    start = min(component.value, COMPONENTS) if component else 0
    words = _words(type.without_arrays)
    end = first + count
    if 0 < words <= COMPONENTS:
        return [Slot(first, end, 1, start, start + words, type, member)]
    if COMPONENTS < words <= 2 * COMPONENTS:
        return [
            Slot(first, end, 2, 0, COMPONENTS, type, member),
            Slot(first + 1, end, 2, 0, words - COMPONENTS, type, member),
        ]
    return [Slot(first, end, 1, 0, COMPONENTS, type, member)]


def _words(type: Type) -> int:
    """The components that a scalar or a vector takes; 0 for other types."""
    if type.is_pointer:
        return 2
    return type.count * (2 if type.width == 64 else 1) if type.is_scalar or type.is_vector else 0


def location_counts(module: Module, at_defaults: bool) -> dict[Type, int]:
    """A fact: how many locations each type takes."""
    counts: dict[Type, int] = {}
    for type in module.types:
        if type in module.broken:
            continue
        if type.is_pointer or type.is_scalar:
            counts[type] = 1
            continue
        if type.is_struct:
            count = sum([counts.get(member, 1) for member in type.members])
        elif type.is_matrix or type.opcode == Op.TypeArray:
            length = default_count(module, type) if at_defaults else type.count
            count = max(1, length) * counts.get(type.element, 1)
        else:
            count = max(1, -(-_words(type) // COMPONENTS))
        counts[type] = min(count, _HUGE)
    return counts
