"""Loads, stores and copies."""

from typing import Final

from spvguard.analysis import pointers
from spvguard.analysis.types import small_numbers
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import INT, POINTER, expect_operand
from spvguard.engine.wording import defined_here, run_by, storage_name
from spvguard.model import options
from spvguard.rules.core.memory.operands import check_memory_operands
from spvguard.rules.shared.remedies import compile_for, declare
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import Capability, Decoration, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Instruction, Type

_TRANSFERS: Final = Topic(
    "loads, stores and copies",
    why="A driver moves as many bytes as the types say, without checking what the pointer points "
    "to.",
    link=f"{SPIRV_SPEC}#_memory_instructions",
)

NOT_A_POINTER: Final = _TRANSFERS.rule(
    "memory-pointer",
    "The Pointer, Source and Target operands of loads, stores and copies must be pointers.",
)
TYPE: Final = _TRANSFERS.rule(
    "memory-type",
    "The type that is loaded, stored or copied must be exactly the pointer's pointee type.",
)
UNSIZED: Final = _TRANSFERS.rule(
    "memory-unsized",
    "A runtime array, or a type that contains one, cannot be loaded as a whole.",
    fix="Load the elements one at a time.",
)
SMALL_AGGREGATE: Final = _TRANSFERS.rule(
    "memory-small-number",
    "With only a storage capability, 8- and 16-bit numbers can be loaded and stored as scalars, "
    "vectors or matrices, but not in structs or arrays, and not with OpCopyMemory.",
    fix="Move the members one at a time, or enable 8- or 16-bit arithmetic in the shader.",
)
READ_ONLY: Final = _TRANSFERS.rule(
    "memory-read-only",
    "Inputs, push constants, shader records and UniformConstant storage are read-only.",
    fix="Copy the value to a local variable and change that, or use a storage buffer.",
)
UNIFORM_WRITTEN: Final = READ_ONLY.tagged("06925", "A uniform buffer is read-only.")
HIT_ATTRIBUTE_WRITTEN: Final = READ_ONLY.tagged(
    "04703", "Only intersection shaders can write hit attributes."
)
HANDLE_STORED: Final = _TRANSFERS.rule(
    "memory-handle-stored",
    "Images, samplers, tensors and acceleration structures cannot be stored in Vulkan.",
    vuid="06924",
    fix="Use the resource directly. For HLSL, let the optimizer legalize the module.",
)
COPY_SIZE: Final = _TRANSFERS.rule(
    "memory-copy-size",
    "The size of a copy must be an integer scalar, and must be positive if it is a constant.",
)
COPY_GRANULE: Final = COPY_SIZE.tagged(
    "11165",
    "In a shader, the size of a copy must be a multiple of 4 bytes, unless both storage classes "
    "have 8- or 16-bit access.",
)
COPY_MASKS: Final = _TRANSFERS.rule(
    "memory-copy-masks",
    "Separate memory operands for the source and the target of a copy need SPIR-V 1.4.",
)

_READ_ONLY: Final = frozenset(
    [
        StorageClass.UniformConstant,
        StorageClass.Input,
        StorageClass.PushConstant,
        StorageClass.ShaderRecordBufferKHR,
    ]
)
_FREELY_WRITTEN: Final = frozenset(
    [
        StorageClass.Function,
        StorageClass.Private,
        StorageClass.Output,
        StorageClass.Workgroup,
        StorageClass.CrossWorkgroup,
        StorageClass.StorageBuffer,
    ]
)
_RESOURCES: Final = opcodes.HANDLES | {Op.TypeAccelerationStructureKHR, Op.TypeTensorARM}
_PHYSICAL: Final = StorageClass.PhysicalStorageBuffer


@checks(Op.Load)
def load(cx: Context, inst: Instruction) -> None:
    pointer = inst.refs[0]
    loaded = inst.type
    has_operands = len(inst.operands) > 1 or pointer.type.storage == _PHYSICAL
    if pointer.type.pointee is loaded and loaded.width and not has_operands:
        return
    if not pointer.type.is_pointer:
        expect_operand(cx, NOT_A_POINTER, inst, 0, POINTER)
        return
    if pointer.type.opcode == Op.TypePointer and pointer.type.pointee is not loaded:
        message = (
            f"the result of OpLoad is {loaded}, but {pointer} points to {pointer.type.pointee}"
        )
        cx.report(TYPE, inst, message, related=defined_here(pointer))
        return
    is_unsized = Op.TypeRuntimeArray in loaded.held_opcodes
    if is_unsized and not cx.allows(options.BEFORE_HLSL_LEGALIZATION):
        cx.report(
            UNSIZED, inst, f"OpLoad cannot load {loaded}, which is or contains a runtime array"
        )
    if not loaded.width:
        _check_small_numbers(cx, inst, loaded)
    if has_operands:
        check_memory_operands(cx, inst, 1, reads=pointer, accessed=loaded)


@checks(Op.Store)
def store(cx: Context, inst: Instruction) -> None:
    pointer, value = inst.refs[0], inst.refs[1]
    stored, has_operands = value.type, len(inst.operands) > 2
    held, storage = pointer.type.pointee, pointer.type.storage
    if held is stored and stored.width and storage in _FREELY_WRITTEN and not has_operands:
        return
    if not pointer.type.is_pointer:
        expect_operand(cx, NOT_A_POINTER, inst, 0, POINTER)
        return
    if storage not in _FREELY_WRITTEN:
        _check_writable(cx, inst, pointer)
    if stored.opcode == Op.TypeVoid:
        cx.report(TYPE, inst, f"{value} is void, so there is nothing to store")
        return
    if held is not stored and held is not NO_TYPE and not _may_convert(cx, stored, held):
        message = f"{value} is {stored}, but {pointer} points to {held}"
        cx.report(TYPE, inst, message, related=defined_here(pointer))
        return
    if not stored.width:
        _check_small_numbers(cx, inst, stored)
        has_handle = cx.vulkan and not stored.held_opcodes.isdisjoint(_RESOURCES)
        if has_handle and not cx.allows(options.BEFORE_HLSL_LEGALIZATION):
            message = f"{value} is {stored}, but Vulkan does not allow storing a resource handle"
            cx.report(HANDLE_STORED, inst, message)
    if has_operands or storage == _PHYSICAL:
        check_memory_operands(cx, inst, 2, writes=pointer, accessed=stored)


def _check_writable(cx: Context, inst: Instruction, pointer: Instruction) -> None:
    storage = pointer.type.storage
    if storage in _READ_ONLY:
        name = storage_name(storage)
        message = f"{inst.opname} writes to {pointer}, but {name} storage is read-only"
        cx.report(READ_ONLY, inst, message)
    elif storage == StorageClass.Uniform and cx.vulkan:
        root = pointers.root_of(cx.module, pointer)
        is_variable = root.opcode in opcodes.VARIABLES
        if is_variable and pointers.data_type(root).without_arrays.decoration(Decoration.Block):
            message = f"{inst.opname} writes to the uniform buffer {root}, which is read-only"
            cx.report(UNIFORM_WRITTEN, inst, message, related=defined_here(root))
    elif storage == StorageClass.HitAttributeKHR and inst.function is not None:
        for model, entry in inst.function.stages.items():
            if model in stages.HIT:
                message = f"{entry} writes to the hit attribute {pointer}, which it may only read"
                notes = run_by(inst, entry)
                cx.report(HIT_ATTRIBUTE_WRITTEN, inst, message, related=notes, entry=entry)


def _may_convert(cx: Context, stored: Type, held: Type) -> bool:
    """Whether --relax-struct-store applies: it is on, and both are structs with one layout."""
    pending = [(stored, held)]
    seen = set(pending)
    for first, second in pending:
        if not (first.is_struct and second.is_struct) or len(first.members) != len(second.members):
            return False
        for member, pair in enumerate(zip(first.members, second.members, strict=True)):
            one = first.decoration(Decoration.Offset, member)
            other = second.decoration(Decoration.Offset, member)
            if one and other and one.value != other.value:
                return False
            if pair[0] is not pair[1] and pair not in seen:
                seen.add(pair)
                pending.append(pair)
    return cx.allows(options.RELAX_STRUCT_STORE)


def _check_small_numbers(cx: Context, inst: Instruction, moved: Type) -> None:
    if moved.is_pointer or moved.is_bool:
        return
    for scalar in small_numbers.storage_only_in(cx.module, moved)[:1]:
        message = (
            f"{inst.opname} cannot access {moved} as a whole, because the module has only a "
            f"storage capability for {scalar}"
        )
        cx.report(
            SMALL_AGGREGATE, inst, message, declare(small_numbers.arithmetic_capability(scalar))
        )


@checks(Op.CopyMemory, Op.CopyMemorySized)
def copy(cx: Context, inst: Instruction) -> None:
    if not all(expect_operand(cx, NOT_A_POINTER, inst, position, POINTER) for position in (0, 1)):
        return
    target, source = inst.ids(2)
    if inst.opcode == Op.CopyMemory:
        first_mask, copied = 2, _copied_type(cx, inst, target, source)
    else:
        first_mask, copied = 3, NO_TYPE
        _check_size(cx, inst, target.type.storage, source.type.storage)
    if target.type.storage not in _READ_ONLY:
        _check_writable(cx, inst, target)
    _check_small_numbers(cx, inst, target.type.pointee)
    second_mask = first_mask + 1 + sum(map(len, inst.mask_parameters(first_mask).values()))
    if second_mask >= len(inst.operands):
        check_memory_operands(cx, inst, first_mask, source, target, copied)
    elif cx.module.version < (1, 4):
        message = f"{inst.opname} has two memory operand masks, but may have only one"
        cx.report(COPY_MASKS, inst, message, help=compile_for(cx.module, (1, 4)))
    else:
        check_memory_operands(cx, inst, first_mask, writes=target, accessed=copied)
        check_memory_operands(cx, inst, second_mask, reads=source, accessed=copied)


def _copied_type(cx: Context, inst: Instruction, target: Instruction, source: Instruction) -> Type:
    known = [p.type.pointee for p in (target, source) if p.type.pointee is not NO_TYPE]
    if not known:
        problem = "neither is a typed pointer"
    elif known[0] is not known[-1]:
        problem = f"one points to {known[-1]} and the other to {known[0]}"
    elif known[0].opcode == Op.TypeVoid:
        problem = "void has no size"
    else:
        return known[0]
    cx.report(TYPE, inst, f"OpCopyMemory copies from {source} to {target}, but {problem}")
    return NO_TYPE


def _check_size(cx: Context, inst: Instruction, target: int, source: int) -> None:
    size = inst.refs[2].int_value
    if not expect_operand(cx, COPY_SIZE, inst, 2, INT) or size is None:
        return
    if size <= 0:
        cx.report(COPY_SIZE, inst, f"the size of the copy is {size}, but must be positive")
    elif cx.module.has(Capability.Shader):
        granule = max(_smallest_access(cx, target), _smallest_access(cx, source))
        if size % granule:
            message = f"the size of the copy is {size}, but must be a multiple of {granule}"
            help = "declare the 8- or 16-bit storage capability for both storage classes"
            cx.report(COPY_GRANULE, inst, message, help)


def _smallest_access(cx: Context, storage: int) -> int:
    """The smallest access, in bytes, that the module's capabilities allow in this storage class."""
    for width, arithmetic in ((8, Capability.Int8), (16, Capability.Int16)):
        if cx.module.has(small_numbers.STORAGE_CAPABILITY.get((width, storage), arithmetic)):
            return width // 8
    return 4
