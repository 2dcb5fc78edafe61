"""Type declarations: their operands, and which types may be declared more than once."""

from typing import Final

from spvguard.analysis.types.layout import is_block
from spvguard.analysis.types.nesting import types_leading_to
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import defined_here, storage_name
from spvguard.model import options
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Refs, Type, type_mask
from spvguard.spirv.module import Module

_TYPES: Final = Topic(
    "types",
    why="A driver derives sizes, registers and layouts from types, without checking them.",
    link=f"{SPIRV_SPEC}#_type_declaration_instructions",
)

DUPLICATE: Final = _TYPES.rule(
    "type-duplicate",
    "Only structs, arrays and pointers can be declared more than once with the same operands.",
)
PART: Final = _TYPES.rule(
    "type-part",
    "The components of a vector must be scalars, and the columns of a matrix must be float "
    "vectors. Array elements, struct members and function parameters must be types other than "
    "void.",
)
VECTOR_SIZE: Final = _TYPES.rule(
    "type-vector-size",
    "A vector must have 2, 3 or 4 components, unless a capability allows more.",
    "12295",
)
MATRIX_SIZE: Final = _TYPES.rule("type-matrix-size", "A matrix must have 2, 3 or 4 columns.")
ARRAY_LENGTH: Final = _TYPES.rule(
    "type-array-length",
    "The length of an array must be an integer constant of at least 1.",
    fix="Give the array, or the specialization constant that sizes it, a length of 1 or more.",
)
RUNTIME_ARRAY: Final = _TYPES.rule(
    "type-runtime-array-place",
    "In Vulkan, a runtime array cannot be the element of another array. In a struct, it must be "
    "the last member, and the struct must be a Block or BufferBlock.",
    "04680",
    fix="Make the unsized array the last member of the buffer block itself.",
)
OPAQUE_MEMBER: Final = _TYPES.rule(
    "type-opaque-member",
    "In Vulkan, a struct cannot contain an image, a sampler or another opaque type.",
    "04667",
    fix="Declare the resource on its own. For HLSL, let the compiler legalize its output.",
)
OPAQUE_HEAP_MEMBER: Final = OPAQUE_MEMBER.tagged(
    "11482",
    "With descriptor heaps, the only opaque types that a struct can contain are descriptors.",
)
FORWARD_POINTER: Final = _TYPES.rule(
    "type-forward-pointer",
    "OpTypeForwardPointer must declare a pointer to a struct, with the same storage class as the "
    "pointer's definition.",
)
FORWARD_STORAGE: Final = _TYPES.rule(
    "type-forward-pointer-storage",
    "In Vulkan, OpTypeForwardPointer must use the PhysicalStorageBuffer storage class.",
    "04711",
)

_ARRAYS: Final = opcodes.ARRAYS | {Op.TypeNodePayloadArrayAMDX}
_DESCRIPTORS: Final = opcodes.named("TypeImage TypeSampler")
_OPAQUE: Final = opcodes.HANDLES | opcodes.named(
    "TypeOpaque TypeEvent TypeDeviceEvent TypeReserveId TypeQueue TypePipe TypePipeStorage "
    "TypeNamedBarrier"
)
_MAY_LEAD_TO_OPAQUE: Final = type_mask(_OPAQUE | opcodes.POINTERS)


@checks_structure
def uniqueness(cx: Context, module: Module) -> None:
    if "SPV_VALIDATOR_ignore_type_decl_unique" in module.extensions:
        return
    seen: dict[object, Instruction] = {}
    for type in module.types:
        if not (type.is_pointer or type.is_struct or type.opcode in _ARRAYS):
            _check_unique(cx, type, seen)
    for inst in module.all(Op.TypeForwardPointer):
        _check_unique(cx, inst, seen)


def _check_unique(cx: Context, inst: Instruction, seen: dict[object, Instruction]) -> None:
    if inst not in cx.broken:
        first = seen.setdefault((inst.opcode, inst.operands), inst)
        if first is not inst:
            message = f"this {inst.opname} repeats an earlier declaration"
            cx.reject(DUPLICATE, inst, message, related=[(first, "it is first declared here")])


def _reject_part(cx: Context, inst: Type, part: Instruction, role: str, expected: str) -> None:
    found = str(part) if isinstance(part, Type) else f"{part}, an {part.opname}"
    message = f"{role} of {inst.opname} must be {expected}, but is {found}"
    cx.reject(PART, inst, message, related=defined_here(part))


def _holds_data(cx: Context, inst: Type, parts: Refs, role: str) -> bool:
    for part in parts:
        if not isinstance(part, Type) or part.opcode == Op.TypeVoid:
            _reject_part(cx, inst, part, role, "a type other than void")
            return False
    return True


@checks(Op.TypeVector)
def vector(cx: Context, inst: Type) -> None:
    module, component, count = cx.module, inst.refs[0], inst.literal(1)
    gathers = inst.element.is_pointer and module.has(Capability.MaskedGatherScatterINTEL)
    if not (inst.element.is_scalar or gathers):
        _reject_part(cx, inst, component, "the component", "a scalar type")
    elif count in (2, 3, 4) or (count and module.has(Capability.LongVectorEXT)):
        return
    elif count < 2:
        cx.reject(VECTOR_SIZE, inst, f"a vector needs at least 2 components, but has {count}")
    elif not (count in (8, 16) and module.has(Capability.Vector16)):
        needed = "Vector16 or LongVectorEXT" if count in (8, 16) else "LongVectorEXT"
        message = f"a vector of {count} components needs the capability {needed}"
        cx.reject(VECTOR_SIZE, inst, message)


@checks(Op.TypeMatrix)
def matrix(cx: Context, inst: Type) -> None:
    if inst.element.opcode != Op.TypeVector or not inst.component.is_float:
        _reject_part(cx, inst, inst.refs[0], "the column", "a float vector type")
    elif inst.count not in (2, 3, 4):
        cx.reject(
            MATRIX_SIZE, inst, f"the matrix has {inst.count} column(s), but must have 2, 3 or 4"
        )


@checks(Op.TypeArray, Op.TypeRuntimeArray)
def array(cx: Context, inst: Type) -> None:
    if not _holds_data(cx, inst, inst.refs[:1], "the element"):
        return
    if cx.vulkan and inst.element.opcode == Op.TypeRuntimeArray:
        cx.report(
            RUNTIME_ARRAY,
            inst,
            f"{inst.element} is a runtime array, so it cannot be the element of an array",
        )
    if inst.opcode == Op.TypeArray:
        _check_length(cx, inst, inst.refs[1])


def _check_length(cx: Context, inst: Type, length: Instruction) -> None:
    if not (length.is_constant and length.type.is_int):
        fault = "is not an integer constant"
    elif length.value is not None and length.value < 1:
        fault = "is less than 1"
    else:
        return
    cx.reject(
        ARRAY_LENGTH, inst, f"the array's length {length} {fault}", related=defined_here(length)
    )


@checks(Op.TypeStruct)
def struct(cx: Context, inst: Type) -> None:
    if _holds_data(cx, inst, inst.refs, "a member") and cx.vulkan:
        if Op.TypeRuntimeArray in inst.held_opcodes:
            _check_runtime_members(cx, inst)
        if inst.held_mask & _MAY_LEAD_TO_OPAQUE:
            _check_opaque_members(cx, inst)


def _check_runtime_members(cx: Context, inst: Type) -> None:
    for number, member in enumerate(inst.members):
        if member.opcode != Op.TypeRuntimeArray:
            continue
        if number < len(inst.members) - 1:
            fault = "is not the last member"
        elif not is_block(inst):
            fault = "the struct is not a Block or BufferBlock"
        else:
            return
        message = f"{inst.member_label(number)} is a runtime array, but {fault}"
        cx.report(RUNTIME_ARRAY, inst, message)
        return


def _check_opaque_members(cx: Context, inst: Type) -> None:
    opaque = cx.module.fact(_unfit_as_members)
    for number, member in enumerate(inst.members):
        if member in opaque and not cx.allows(options.BEFORE_HLSL_LEGALIZATION):
            has_heaps = cx.module.has(Capability.DescriptorHeapEXT)
            message = (
                f"{inst.member_label(number)} contains {opaque[member]}, but Vulkan allows no "
                "opaque types in a struct"
            )
            cx.report(OPAQUE_HEAP_MEMBER if has_heaps else OPAQUE_MEMBER, inst, message)
            return


def _unfit_as_members(module: Module) -> dict[Type, Type]:
    """Types that cannot be struct members. Structs are left out, to report only the innermost."""
    banned = _OPAQUE
    if module.has(Capability.DescriptorHeapEXT):
        banned -= _DESCRIPTORS
    if module.has(Capability.BindlessTextureNV):
        banned -= opcodes.HANDLES
    opaque = [type for type in module.types if type.opcode in banned]
    return types_leading_to(module, opaque, through_structs=False)


@checks(Op.TypePointer, Op.TypeNodePayloadArrayAMDX)
def pointee_or_payload(cx: Context, inst: Type) -> None:
    if not isinstance(inst.refs[-1], Type):
        _reject_part(cx, inst, inst.refs[-1], "the last operand", "a type")


@checks(Op.TypeFunction)
def function(cx: Context, inst: Type) -> None:
    for position, part in enumerate(inst.refs):
        if not isinstance(part, Type):
            _reject_part(cx, inst, part, "a parameter" if position else "the result", "a type")
        elif position and part.opcode == Op.TypeVoid:
            cx.report(PART, inst, f"parameter {position} of the function type is void")


@checks(Op.TypeForwardPointer)
def forward_pointer(cx: Context, inst: Instruction) -> None:
    pointer, storage = inst.refs[0], inst.literal(1)
    name = storage_name(storage)
    if not (isinstance(pointer, Type) and pointer.pointee.is_struct):
        message = f"OpTypeForwardPointer needs a pointer to a struct, but declares {pointer}"
        cx.report(FORWARD_POINTER, inst, message, related=defined_here(pointer))
    elif pointer.storage != storage:
        message = (
            f"OpTypeForwardPointer has the storage class {name}, but the pointer is defined as "
            f"{pointer}"
        )
        cx.report(FORWARD_POINTER, inst, message, related=defined_here(pointer))
    elif cx.vulkan and storage != StorageClass.PhysicalStorageBuffer:
        message = (
            f"OpTypeForwardPointer has the storage class {name}, but Vulkan allows only "
            "PhysicalStorageBuffer"
        )
        cx.report(FORWARD_STORAGE, inst, message)
