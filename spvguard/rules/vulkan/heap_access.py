"""Untyped variables in Vulkan, and the descriptors that are read from heaps through them."""

from math import gcd
from typing import Final, NamedTuple

from spvguard.analysis import heaps, pointers
from spvguard.analysis.reachability import can_run
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here, storage_name
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import BuiltIn, Decoration, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_HEAPS: Final = Topic(
    "heap access",
    why="Bytes that are read as a descriptor, but are none, can crash the device.",
    link=f"{VULKAN_SPEC}#descriptorheaps",
)

DATA_TYPE: Final = _HEAPS.rule(
    "heap-data-type",
    "In Vulkan, an untyped variable outside UniformConstant storage names its data type.",
    vuid="11167",
)
CONSTANT_DATA_TYPE: Final = DATA_TYPE.tagged(
    "11347", "An untyped UniformConstant variable names its data type, unless it is a heap."
)
SOURCE: Final = _HEAPS.rule(
    "heap-source",
    "A descriptor is loaded from a variable with a set and a binding, or else from its own heap: "
    "samplers from the sampler heap, and all others from the resource heap.",
    vuid="11336",
)
ALIGNMENT: Final = _HEAPS.rule(
    "heap-alignment",
    "A descriptor is read from an offset in its heap that is a multiple of the device's "
    "alignment for its kind.",
    vuid="11348",
    fix="Derive strides and offsets in the heap from the sizes of the descriptors.",
)

_SOURCES: Final[dict[int, tuple[Rule, int]]] = {
    Op.TypeSampler: (SOURCE, BuiltIn.SamplerHeapEXT),
    Op.TypeImage: (SOURCE.tagged("11337"), BuiltIn.ResourceHeapEXT),
    Op.TypeAccelerationStructureKHR: (SOURCE.tagged("11339"), BuiltIn.ResourceHeapEXT),
}
_TEXEL_ALIGNMENT: Final = ALIGNMENT.tagged("11383")
#: By the type that is loaded, or else by the instruction that reads the descriptor.
_ALIGNMENTS: Final[dict[int, tuple[Rule, str]]] = {
    Op.TypeSampler: (ALIGNMENT, "sampler"),
    Op.TypeImage: (ALIGNMENT.tagged("11349"), "image"),
    Op.TypeAccelerationStructureKHR: (ALIGNMENT.tagged("11350"), "buffer"),
    Op.TypeTensorARM: (ALIGNMENT.tagged("11481"), "tensor"),
    Op.ImageTexelPointer: (_TEXEL_ALIGNMENT, "image"),
    Op.UntypedImageTexelPointerEXT: (_TEXEL_ALIGNMENT, "image"),
    Op.BufferPointerEXT: (ALIGNMENT.tagged("11384"), "buffer"),
}


class _Place(NamedTuple):
    """An offset in a heap: `known` bytes, plus some multiple of `step`."""

    known: int
    step: int


_ANYWHERE: Final = _Place(0, 1)


@checks(Op.UntypedVariableKHR)
def untyped_variable(cx: Context, variable: Instruction) -> None:
    storage = variable.operands[0]
    heap = heaps.heap_of(variable)
    if len(variable.operands) == 1 and storage != StorageClass.UniformConstant:
        name = storage_name(storage)
        cx.report(
            DATA_TYPE, variable, f"the {name} variable {variable} does not name its data type"
        )
    elif len(variable.operands) == 1 and heap is None:
        message = f"{variable} does not name its data type, and is no descriptor heap"
        cx.report(CONSTANT_DATA_TYPE, variable, message)
    elif heap is not None:
        _check_reads(cx, variable, heap)


def _check_reads(cx: Context, variable: Instruction, heap: int) -> None:
    places: dict[Instruction | None, _Place] = {None: _Place(0, 0)}
    for pointer in pointers.derived_from(variable):
        place = places[pointer] = _moved(cx, places[pointers.base_of(pointer)], pointer)
        for user in pointer.users:
            read = user.type.opcode if user.opcode == Op.Load else user.opcode
            if read in _SOURCES and _SOURCES[read][1] != heap:
                rule, wanted = _SOURCES[read]
                name = grammar.name_of("BuiltIn", wanted)
                message = f"{user.type} is loaded from {variable}, but lies in the {name} built-in"
                cx.report(rule, user, message, related=defined_here(variable))
            elif read in _ALIGNMENTS:
                _check_alignment(cx, user, place, *_ALIGNMENTS[read])


def _check_alignment(cx: Context, read: Instruction, place: _Place, rule: Rule, kind: str) -> None:
    _, alignment = cx.descriptor_layout(kind) or (0, 0)
    if alignment and place.known % gcd(place.step, alignment) and can_run(cx.module, read):
        offset = f"{place.known} plus a multiple of {place.step}" if place.step else place.known
        message = (
            f"{read.opname} reads a descriptor at the offset {offset}, "
            f"but {kind} descriptors are aligned to {alignment}"
        )
        cx.report(rule, read, message)


def _moved(cx: Context, place: _Place, pointer: Instruction) -> _Place:
    if pointer.opcode not in opcodes.ACCESS_CHAINS:
        return place
    if pointer.opcode in pointers.ELEMENT_CHAINS:
        return _ANYWHERE
    known, step = place
    for composite, index in pointers.chain_steps(pointer):
        if not index.type.is_int:
            return _ANYWHERE
        if composite.is_struct:
            times = 1
            size = _bytes(cx, composite, index.value, Decoration.Offset, Decoration.OffsetIdEXT)
        else:
            times = index.value
            size = _bytes(cx, composite, None, Decoration.ArrayStride, Decoration.ArrayStrideIdEXT)
        if size is None:
            return _ANYWHERE
        if times is None:
            step = gcd(step, size)
        else:
            known += times * size
    return _Place(known, step)


def _bytes(cx: Context, type: Type, member: int | None, literal: int, by_id: int) -> int | None:
    """An offset or a stride, if it is certain."""
    if given := type.decoration(literal, member):
        return int(given.value)
    if not (given := type.decoration(by_id, member)):
        return None
    constant = given.ref
    if constant.opcode == Op.ConstantSizeOfEXT:
        layout = cx.descriptor_layout(heaps.DESCRIPTOR_KIND.get(constant.operands[0].opcode, ""))
        return layout[0] if layout else None
    return constant.value if constant.type.is_int else None
