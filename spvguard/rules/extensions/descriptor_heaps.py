"""SPV_EXT_descriptor_heap: its types and instructions."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.interface import heaps
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import INT, Shape, bits, expect_result
from spvguard.engine.wording import storage_name
from spvguard.spirv.enums import BuiltIn, Op, StorageClass
from spvguard.spirv.instruction import Instruction

_HEAPS: Final = Topic(
    "descriptor heaps",
    why="A heap is untyped memory: the driver reads a descriptor at whatever offset it is given.",
    link=extension_link("SPV_EXT_descriptor_heap"),
)

BUFFER: Final = _HEAPS.rule(
    "heap-buffer",
    "A buffer descriptor is read from the resource heap, and describes a buffer in Uniform or "
    "StorageBuffer storage.",
)
SIZE_OF: Final = _HEAPS.rule(
    "heap-size-of",
    "OpConstantSizeOfEXT takes a descriptor type and returns a 32 or 64-bit integer.",
)

_BUFFERS: Final = (StorageClass.Uniform, StorageClass.StorageBuffer)
_INTO_BUFFER: Final = Shape(
    "a pointer to Uniform or StorageBuffer storage", lambda t, _: t.storage in _BUFFERS
)
_SIZE: Final = INT & bits(32, 64)


@checks(Op.TypeBufferEXT)
def buffer_type(cx: Context, inst: Instruction) -> None:
    storage = inst.literal(0)
    if storage not in _BUFFERS:
        found = storage_name(storage)
        message = f"the buffer type has {found} storage, but must have Uniform or StorageBuffer"
        cx.report(BUFFER, inst, message)


@checks(Op.BufferPointerEXT)
def buffer_pointer(cx: Context, inst: Instruction) -> None:
    if not expect_result(cx, BUFFER, inst, _INTO_BUFFER):
        return
    buffer = inst.ref(0)
    root = pointers.root_of(cx.module, buffer)
    is_passed_in = root.opcode == Op.FunctionParameter
    in_heap = is_passed_in or heaps.heap_of(root) == BuiltIn.ResourceHeapEXT
    if buffer.type.opcode != Op.TypeUntypedPointerKHR or not in_heap:
        message = f"{inst.opname} needs an untyped resource heap pointer, but {buffer} is not one"
        cx.report(BUFFER, inst, message, related=[(root, f"it comes from {root}")])


@checks(Op.ConstantSizeOfEXT)
def size_of(cx: Context, inst: Instruction) -> None:
    measured = inst.ref(0)
    if expect_result(cx, SIZE_OF, inst, _SIZE) and measured.opcode not in heaps.DESCRIPTOR_KIND:
        cx.report(SIZE_OF, inst, f"{inst.opname} needs a descriptor type, but is given {measured}")
