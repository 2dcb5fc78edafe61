"""The descriptors that a shader reads from the descriptor heaps."""

from math import gcd
from typing import Final, NamedTuple

from spvguard.analysis import pointers
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface import heaps
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.engine.wording import defined_here
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import BuiltIn, Decoration, Op
from spvguard.spirv.instruction import Instruction, Type

HEAP_ACCESS: Final = Topic(
    "heap access",
    why="Reading a descriptor from bytes that do not hold one can crash the device.",
    link=f"{VULKAN_SPEC}#descriptorheaps",
)

SOURCE: Final = HEAP_ACCESS.rule(
    "heap-source",
    "A descriptor is loaded from a variable with a set and a binding, or from the right heap: "
    "samplers from the sampler heap, and all others from the resource heap.",
    vuid="11336",
)
ALIGNMENT: Final = HEAP_ACCESS.rule(
    "heap-alignment",
    "A descriptor is read from an offset in its heap that is a multiple of the device's "
    "alignment for that descriptor type.",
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


class _HeapOffset(NamedTuple):
    """An offset in a heap: `known` bytes, plus some multiple of `step`."""

    known: int
    step: int


_UNKNOWN: Final = _HeapOffset(0, 1)


@checks(Op.UntypedVariableKHR)
def heap_variable(cx: Context, variable: Instruction) -> None:
    heap = heaps.heap_of(variable)
    if heap is not None:
        _check_reads(cx, variable, heap)


def _check_reads(cx: Context, variable: Instruction, heap: int) -> None:
    offsets: dict[Instruction | None, _HeapOffset] = {None: _HeapOffset(0, 0)}
    for pointer in pointers.derived_from(cx.module, variable):
        offset = offsets[pointer] = _offset_of(
            cx, offsets[pointers.base_of(cx.module, pointer)], pointer
        )
        for user in pointer.users:
            read = user.type.opcode if user.opcode == Op.Load else user.opcode
            if read in _SOURCES and _SOURCES[read][1] != heap:
                rule, wanted = _SOURCES[read]
                name = grammar.name_of("BuiltIn", wanted)
                message = (
                    f"{user.type} is loaded from {variable}, but must come from the {name} heap"
                )
                cx.report(rule, user, message, related=defined_here(variable))
            elif read in _ALIGNMENTS:
                _check_alignment(cx, user, offset, *_ALIGNMENTS[read])


def _check_alignment(
    cx: Context, read: Instruction, offset: _HeapOffset, rule: Rule, kind: str
) -> None:
    _, alignment = cx.descriptor_layout(kind) or (0, 0)
    if alignment and offset.known % gcd(offset.step, alignment) and can_run(cx.module, read):
        found = f"{offset.known} plus a multiple of {offset.step}" if offset.step else offset.known
        message = (
            f"{read.opname} reads a descriptor at offset {found}, "
            f"but {kind} descriptors are aligned to {alignment} bytes"
        )
        cx.report(rule, read, message)


def _offset_of(cx: Context, offset: _HeapOffset, pointer: Instruction) -> _HeapOffset:
    """Where `pointer` points, given the `offset` of its base."""
    if pointer.opcode not in opcodes.ACCESS_CHAINS:
        return offset
    if pointer.opcode in pointers.ELEMENT_CHAINS:
        return _UNKNOWN
    known, step = offset
    for composite, index in pointers.chain_steps(pointer):
        if not index.type.is_int:
            return _UNKNOWN
        if composite.is_struct:
            times: int | None = 1
            size = _bytes(cx, composite, index.int_value, Decoration.Offset, Decoration.OffsetIdEXT)
        else:
            times = index.int_value
            size = _bytes(cx, composite, None, Decoration.ArrayStride, Decoration.ArrayStrideIdEXT)
        if size is None:
            return _UNKNOWN
        if times is None:
            step = gcd(step, size)
        else:
            known += times * size
    return _HeapOffset(known, step)


def _bytes(cx: Context, type: Type, member: int | None, literal: int, by_id: int) -> int | None:
    """An offset or a stride, from its `literal` or its `by_id` decoration; None if unknown."""
    if given := type.decoration(literal, member):
        return given.value
    if not (given := type.decoration(by_id, member)):
        return None
    constant = given.ref
    if constant.opcode == Op.ConstantSizeOfEXT:
        layout = cx.descriptor_layout(heaps.DESCRIPTOR_KIND.get(constant.ref(0).opcode, ""))
        return layout[0] if layout else None
    return constant.int_value
