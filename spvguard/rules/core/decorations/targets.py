"""What each decoration may be applied to."""

from typing import Final, final

from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.images import FOR_STORAGE, image_of
from spvguard.analysis.types.layout import is_block
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_decoration
from spvguard.engine.wording import applied_here, defined_here, target_name
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.rules.shared.remedies import compile_for
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import Decoration, MemoryModel, Op, StorageClass
from spvguard.spirv.instruction import NO_TYPE, Annotation, Instruction, Type

TARGET: Final = DECORATIONS.rule(
    "decoration-target",
    "Each decoration can be applied only to certain kinds of id or member, such as Binding to a "
    "variable and Block to a struct type.",
)
ACCESS: Final = DECORATIONS.rule(
    "decoration-access",
    "NonWritable and NonReadable can decorate only storage images, tensors and buffers. From "
    "SPIR-V 1.4 on, NonWritable can also decorate Private and Function variables.",
)
MEMORY_MODEL: Final = DECORATIONS.rule(
    "decoration-memory-model",
    "The Vulkan memory model does not allow the Coherent and Volatile decorations. Each access "
    "specifies those properties through its memory operands instead.",
)


@final
class _Targets:
    __slots__ = ("description", "opcodes")

    def __init__(self, description: str, opcodes: frozenset[int]) -> None:
        self.description = description
        self.opcodes = opcodes


def _named(names: str) -> frozenset[int]:
    return frozenset([getattr(Decoration, name) for name in names.split()])


_MEMORY_OBJECT: Final = _Targets(
    "a variable or a pointer parameter",
    opcodes.VARIABLES | opcodes.named("FunctionParameter RawAccessChainNV BufferPointerEXT"),
)
_ROWS: Final = {
    "SpecId": _Targets(
        "a specialization constant with a literal value",
        opcodes.named("SpecConstantTrue SpecConstantFalse SpecConstant SpecConstantDataKHR"),
    ),
    "Block BufferBlock GLSLShared GLSLPacked CPacked": _Targets(
        "a struct type", opcodes.named("TypeStruct")
    ),
    "ArrayStride": _Targets("an array or pointer type", opcodes.ARRAYS | opcodes.POINTERS),
    "ArrayStrideIdEXT UTFEncodedKHR": _Targets("an array type", opcodes.ARRAYS),
    "RowMajor ColMajor MatrixStride OffsetIdEXT": _Targets("a member of a struct", frozenset()),
    "Invariant Constant Location Index Binding DescriptorSet InputAttachmentIndex": _Targets(
        "a variable", opcodes.VARIABLES
    ),
    "NoPerspective Flat Patch Centroid Sample Restrict Aliased Volatile Coherent NonWritable "
    "NonReadable Stream Component XfbBuffer XfbStride RestrictPointer AliasedPointer "
    "PerPrimitiveEXT": _MEMORY_OBJECT,
    "NoSignedWrap NoUnsignedWrap": _Targets(
        "integer addition, subtraction, multiplication, negation, a left shift or an extended "
        "instruction",
        opcodes.EXTENDED | opcodes.named("IAdd ISub IMul SNegate ShiftLeftLogical"),
    ),
}
_TARGETS: Final = {kind: targets for names, targets in _ROWS.items() for kind in _named(names)}
_NOT_FOR_MEMBERS: Final = _named(
    "SpecId Block BufferBlock ArrayStride ArrayStrideIdEXT GLSLShared GLSLPacked CPacked Aliased "
    "Constant Uniform UniformId SaturatedConversion Index Binding DescriptorSet FuncParamAttr "
    "FPRoundingMode FPFastMathMode LinkageAttributes NoContraction InputAttachmentIndex Alignment "
    "MaxByteOffset AlignmentId MaxByteOffsetId NoSignedWrap NoUnsignedWrap NonUniform "
    "RestrictPointer AliasedPointer CounterBuffer"
)


def _reject(cx: Context, inst: Instruction, target: Instruction, kind: int, wanted: str) -> None:
    what = f"{grammar.name_of('Decoration', kind)} is for {wanted}"
    message = f"{what}, not for the {target.opname} {target.reference}"
    cx.reject(TARGET, inst, message, related=defined_here(target))


@checks(Op.Decorate, Op.DecorateId)
def whole_id(cx: Context, inst: Instruction) -> None:
    target, kind = inst.refs[0], inst.literal(1)
    allowed = _TARGETS.get(kind)
    if allowed is None or target.opcode == Op.DecorationGroup:
        return
    if target.opcode not in allowed.opcodes:
        _reject(cx, inst, target, kind, allowed.description)
    elif target.opcode == Op.FunctionParameter and not target.type.is_pointer:
        what = f"{grammar.name_of('Decoration', kind)} is for pointers"
        message = f"{what}, but the parameter {target} is {target.type}"
        cx.reject(TARGET, inst, message, related=defined_here(target))


@checks(Op.MemberDecorate)
def member(cx: Context, inst: Instruction) -> None:
    kind = inst.literal(2)
    if kind in _NOT_FOR_MEMBERS:
        struct, number = inst.refs[0], inst.literal(1)
        what = f"{grammar.name_of('Decoration', kind)} cannot decorate a struct member"
        cx.reject(TARGET, inst, f"{what}, but {target_name(struct, number)} has it")


@checks_decoration(*_named("Block BufferBlock NoSignedWrap NoUnsignedWrap Location Component"))
def through_group(cx: Context, annotation: Annotation) -> None:
    allowed = _TARGETS[annotation.kind]
    if annotation.member is None and annotation.target.opcode not in allowed.opcodes:
        _reject(cx, annotation.inst, annotation.target, annotation.kind, allowed.description)


@checks_decoration(Decoration.RelaxedPrecision)
def relaxed_precision(cx: Context, annotation: Annotation) -> None:
    if annotation.member is None and isinstance(annotation.target, Type):
        _reject(cx, annotation.inst, annotation.target, annotation.kind, "values and members")


@checks_decoration(Decoration.Coherent, Decoration.Volatile)
def memory_model(cx: Context, annotation: Annotation) -> None:
    if cx.module.memory_model == MemoryModel.Vulkan:
        target = annotation.target
        what = f"{target_name(target, annotation.member)} has {annotation}"
        message = f"{what}, which the Vulkan memory model does not allow"
        cx.report(MEMORY_MODEL, annotation.inst, message, related=defined_here(target))


@checks_decoration(Decoration.NonWritable, Decoration.NonReadable)
def access(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    if annotation.member is not None:
        return
    if target.opcode not in _MEMORY_OBJECT.opcodes:
        _reject(cx, annotation.inst, target, annotation.kind, _MEMORY_OBJECT.description)
        return
    storage, read_only = target.type.storage, annotation.kind == Decoration.NonWritable
    is_local = storage in (StorageClass.Private, StorageClass.Function)
    wanted, help = "storage images, tensors and buffers", ""
    if target.opcode == Op.BufferPointerEXT:
        if not (read_only and storage == StorageClass.Uniform):
            return
        wanted = "the storage buffers of a descriptor heap"
    elif read_only and is_local and target.opcode in opcodes.VARIABLES:
        if cx.module.version >= (1, 4):
            return
        help = compile_for(cx.module, (1, 4))
    elif target.opcode == Op.RawAccessChainNV or _is_resource(target):
        return
    message = f"{annotation} is for {wanted}, but {target} is {target.type}"
    cx.report(ACCESS, target, message, help, applied_here(annotation))


def _is_resource(pointer: Instruction) -> bool:
    storage, held = pointer.type.storage, data_type(pointer)
    if pointer.type.opcode == Op.TypeUntypedPointerKHR and storage != StorageClass.UniformConstant:
        is_buffer = storage in (StorageClass.Uniform, StorageClass.StorageBuffer)
        return is_buffer and pointer.opcode != Op.FunctionParameter
    if held.is_array:
        held = held.element
    if storage == StorageClass.Uniform:
        return is_block(held)
    if storage == StorageClass.StorageBuffer:
        return held.decoration(Decoration.Block) is not None
    if held.opcode == Op.TypeImage and (image := image_of(held)):
        bound = StorageClass.UniformConstant, StorageClass.TileAttachmentQCOM
        return image.sampled == FOR_STORAGE and storage in bound
    is_opaque = held.opcode == Op.TypeTensorARM or held is NO_TYPE
    return is_opaque and storage == StorageClass.UniformConstant
