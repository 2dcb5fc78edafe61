"""The structs of a module that lie in memory which the host reads or writes."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Final, NamedTuple

from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.block_members import (
    FlatMember,
    array_levels,
    flatten,
    is_wrapper,
    member_name,
    name_of,
    written_name,
)
from spvguard.analysis.types.layout import (
    STD430,
    Layout,
    matrix_layout,
    measures,
    offset_of,
    round_up,
    stride_of,
)
from spvguard.engine.input_rules import NEWER_SPIRV, failure
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.validation.decoded import open_module

#: Nested structs can hold exponentially many members. Each has a macro of its own as well.
MOST_NESTED: Final = 256
_DEEPEST: Final = 8
_USUAL_PADDING: Final = 16
_HOST_VISIBLE: Final = (
    StorageClass.Uniform,
    StorageClass.StorageBuffer,
    StorageClass.PushConstant,
    StorageClass.ShaderRecordBufferKHR,
)


class HostMember(NamedTuple):
    #: Empty in a stripped module.
    name: str
    #: From the start of the struct that declares it.
    offset: int
    #: 0 for an array whose length the module does not fix.
    size: int
    #: More than `size` for a struct, which the host may pad.
    largest_size: int
    #: Of an array; else 0.
    stride: int
    #: The members that lead to its struct, each with its number of array levels.
    parents: tuple[tuple[str, int], ...] = ()


class HostStruct(NamedTuple):
    name: str
    members: tuple[HostMember, ...]
    nested: tuple[HostMember, ...]
    #: 0 unless it is the element of an array.
    stride: int


def structs_in(content: bytes | str, settings: Settings) -> list[HostStruct] | Diagnostic:
    """A Diagnostic says why the module cannot be read."""
    decoded = open_module(content, settings)
    if isinstance(decoded, Diagnostic):
        return explained(decoded, content)
    # A struct that was set aside would be missing from the header, or have a wrong layout.
    module = decoded.module
    if module.unknown and any(type.is_struct and type in module.broken for type in module.types):
        return failure(NEWER_SPIRV, module.unknown[0].message)
    with decoded.view() as loaded:
        found = list(_structs(loaded.module))
    decoded.close()
    return found


def _structs(module: Module) -> Iterator[HostStruct]:
    strides = _element_strides(module)
    for struct, name in _visible(module).items():
        positions = range(len(struct.members))
        if not positions or any(offset_of(struct, at) is None for at in positions):
            continue
        if is_wrapper(struct):
            continue
        members = [_member(module, struct, position) for position in positions]
        members.sort(key=lambda member: member.offset)
        nested = tuple(_nested(module, struct))
        for stride in sorted(strides.get(struct, [0])):
            yield HostStruct(name, tuple(members), nested, stride)


def _visible(module: Module) -> dict[Type, str]:
    """Each struct with its name. One that has none is named after the way to it."""
    pending = [
        (data_type(variable), name_of(variable) or _place(variable))
        for variable in module.all(Op.Variable, Op.UntypedVariableKHR)
        if variable.type.storage in _HOST_VISIBLE
    ]
    pointers = [type for type in module.types if type.is_pointer]
    addressed = [type for type in pointers if type.storage == StorageClass.PhysicalStorageBuffer]
    pending += [(pointer.pointee, "buffer_reference") for pointer in addressed]
    found: dict[Type, str] = {}
    for type, fallback in pending:
        struct = type.without_arrays
        if struct.is_struct and struct not in found:
            found[struct] = name = written_name(struct) or fallback[:100]
            pending += [
                (member, f"{name}_{member_name(struct, position) or position}")
                for position, member in enumerate(struct.members)
            ]
    return found


def _place(variable: Instruction) -> str:
    in_set = variable.decoration(Decoration.DescriptorSet)
    if in_set and (binding := variable.decoration(Decoration.Binding)):
        return f"set{in_set.value}_binding{binding.value}"
    is_pushed = variable.type.storage == StorageClass.PushConstant
    return "push_constants" if is_pushed else "shader_record"


def _element_strides(module: Module) -> dict[Type, set[int]]:
    """Of arrays, and of the pointers that the module indexes like arrays."""
    arrays = [type for type in module.types if type.is_array]
    chains = module.all(Op.PtrAccessChain, Op.InBoundsPtrAccessChain)
    found: dict[Type, set[int]] = {}
    for type in [*arrays, *(chain.refs[0].type for chain in chains)]:
        element = type.pointee if type.is_pointer else type.element
        if element.is_struct and (stride := stride_of(type)):
            found.setdefault(element, set()).add(stride)
    return found


def _member(module: Module, struct: Type, position: int) -> HostMember:
    name, offset = member_name(struct, position), offset_of(struct, position) or 0
    size, largest, stride = _sizes(module, struct, position)
    # Direct3D's packing puts the next member into the padding at the end of an array or a matrix.
    room = module.fact_for(_gaps, struct).get(offset, largest)
    return HostMember(name, offset, min(size, room), min(largest, room), stride)


def _gaps(_: Module, struct: Type) -> dict[int, int]:
    """By the offset of a member, the distance to the next."""
    offsets = sorted({offset_of(struct, at) or 0 for at in range(len(struct.members))})
    return {offset: following - offset for offset, following in pairwise(offsets)}


def _sizes(module: Module, struct: Type, position: int) -> tuple[int, int, int]:
    """The `size`, `largest_size` and `stride` of a HostMember."""
    for _ in range(_DEEPEST):
        if is_wrapper(struct.members[position]):
            struct, position = struct.members[position], 0
    type = struct.members[position]
    if type.is_array:
        # The host's array includes the padding after its last element.
        stride = stride_of(type) or 0
        return type.count * stride, type.count * stride, stride
    measure = measures(module, Layout(STD430), at_defaults=True).of_member(struct, position)
    size = measure.size
    if type.is_matrix:
        is_row_major, matrix_stride = matrix_layout(struct, position)
        size = (type.element.count if is_row_major else type.count) * (matrix_stride or 0) or size
    if not type.is_struct:
        return size, size, 0
    if any(member.is_array and not member.count for member in type.members):
        return 0, 0, 0
    return size, round_up(size, max(measure.alignment, _USUAL_PADDING)), 0


def _nested(module: Module, block: Type) -> Iterator[HostMember]:
    if not any(member.without_arrays.is_struct for member in block.members):
        return
    for flat in islice(flatten(module, block), MOST_NESTED + len(block.members)):
        owners = [block, *(parent.type.without_arrays for parent in flat.parents)]
        if 0 < len(flat.parents) <= _DEEPEST and not is_wrapper(owners[-1]):
            parents = _way(owners, flat.parents)
            yield _member(module, owners[-1], flat.position)._replace(parents=parents)


def _way(owners: list[Type], parents: tuple[FlatMember, ...]) -> tuple[tuple[str, int], ...]:
    way: list[tuple[str, int]] = []
    for owner, parent in zip(owners, parents, strict=False):
        levels = len(array_levels(parent.type))
        if is_wrapper(owner) and way:
            way[-1] = way[-1][0], way[-1][1] + levels
        else:
            way.append((member_name(owner, parent.position), levels))
    return tuple(way)
