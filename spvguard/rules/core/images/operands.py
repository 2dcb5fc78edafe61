"""The optional Image Operands: level of detail, offsets, sample index and memory visibility."""

from typing import Final, final

from spvguard.analysis.types import images
from spvguard.analysis.types.images import Image
from spvguard.engine.context import Context
from spvguard.engine.signatures import FLOAT32, INT32, Shape
from spvguard.engine.wording import any_of, defined_here, either
from spvguard.model.options import ALLOW_OFFSET_TEXTURE_OPERAND, BEFORE_HLSL_LEGALIZATION
from spvguard.rules.core.images.texels import FLOATS32, IMAGES, INTS32, declared_here
from spvguard.rules.shared.remedies import declare, enable_feature
from spvguard.rules.shared.scopes import check_memory_scope
from spvguard.spirv import grammar
from spvguard.spirv.enums import Capability, Dim, ImageOperands, Op
from spvguard.spirv.instruction import Instruction, Type

MISPLACED: Final = IMAGES.rule(
    "image-operand-misplaced",
    "An image operand such as Bias, Lod or Sample can be used only with the instructions and image "
    "types that it applies to.",
)
COMBINATION: Final = IMAGES.rule(
    "image-operand-combination",
    "An image access can have only one of Lod and Grad, and only one kind of offset. An image "
    "operand that depends on another needs that one too, and a multisampled image needs Sample.",
)
VALUE: Final = IMAGES.rule(
    "image-operand-value",
    "The value of an image operand must have the type that the operand and the image need. "
    "ConstOffset and ConstOffsets must be constants.",
)
EXTENSION: Final = IMAGES.rule(
    "image-operand-extend",
    "SignExtend and ZeroExtend need an integer texel type, and for ZeroExtend it must be unsigned.",
)
DYNAMIC_OFFSET: Final = IMAGES.rule(
    "image-dynamic-offset",
    "Without the maintenance8 feature, Vulkan allows the non-constant Offset operand only on "
    "gathers. ConstOffset is allowed everywhere.",
    vuid="10213",
    fix="Make the offset a compile-time constant, add it to the coordinate, or enable "
    "maintenance8.",
)


@final
class _Usage:
    __slots__ = ("described", "opcodes", "shape")

    def __init__(self, opcodes: frozenset[int], described: str, shape: Shape | None = None) -> None:
        self.opcodes = opcodes
        self.described = described
        #: None if the operand's value is a memory scope.
        self.shape = shape


def _is_four_offsets(type: Type, inst: Instruction) -> bool:
    is_array = type.opcode == Op.TypeArray and type.count in (0, 4)
    return is_array and type.element.count == 2 and INTS32.accepts(type.element, inst)


_FOUR_OFFSETS: Final = Shape("an array of 4 vectors of two 32-bit integers", _is_four_offsets)
_BY_INDEX: Final = images.FETCHES | images.STORAGE_ACCESSES
_USAGES: Final[dict[int, _Usage]] = {
    ImageOperands.Bias: _Usage(
        images.IMPLICIT_LOD, "sampling with an implicit level of detail", FLOAT32
    ),
    ImageOperands.Lod: _Usage(
        images.EXPLICIT_LOD | images.FETCHES,
        "fetches and sampling with an explicit level of detail",
        FLOAT32,
    ),
    ImageOperands.Grad: _Usage(
        images.EXPLICIT_LOD, "sampling with an explicit level of detail", FLOATS32
    ),
    ImageOperands.ConstOffset: _Usage(images.ACCESSES, "", INTS32),
    ImageOperands.Offset: _Usage(images.ACCESSES, "", INTS32),
    ImageOperands.ConstOffsets: _Usage(images.GATHERS, "gathers", _FOUR_OFFSETS),
    ImageOperands.Sample: _Usage(_BY_INDEX, "fetches, reads and writes", INT32),
    ImageOperands.MinLod: _Usage(images.SAMPLES, "sampling", FLOAT32),
    ImageOperands.MakeTexelAvailable: _Usage(frozenset([Op.ImageWrite]), "writes"),
    ImageOperands.MakeTexelVisible: _Usage(images.READS, "reads"),
}

_BIAS_OR_LOD: Final = ImageOperands.Bias | ImageOperands.Lod
_NEED_LEVELS: Final = _BIAS_OR_LOD | ImageOperands.MinLod
_LOD_OR_GRAD: Final = ImageOperands.Lod | ImageOperands.Grad
_CONSTANT: Final = ImageOperands.ConstOffset | ImageOperands.ConstOffsets
_OFFSETS: Final = _CONSTANT | ImageOperands.Offset | ImageOperands.Offsets
_ONE_PER_AXIS: Final = ImageOperands.Grad | ImageOperands.ConstOffset | ImageOperands.Offset
_SCOPED: Final = ImageOperands.MakeTexelAvailable | ImageOperands.MakeTexelVisible
_EXTENDS: Final = ImageOperands.SignExtend | ImageOperands.ZeroExtend


def check_image_operands(cx: Context, inst: Instruction, image: Image) -> None:
    mask = images.mask_of(inst)
    if image.multisampled and not mask & ImageOperands.Sample:
        message = f"{inst.opname} on the multisampled image {inst.refs[0]} needs the Sample operand"
        cx.report(COMBINATION, inst, message, related=declared_here(inst.refs[0].type))
    if not mask:
        return
    if mask & ImageOperands.Offset and cx.vulkan and inst.opcode not in images.GATHERS:
        _check_dynamic_offset(cx, inst)
    for bit, values in inst.mask_refs(images.mask_position(inst)).items():
        if bit in _USAGES and not (
            _suits_instruction(cx, inst, bit)
            and _suits_image(cx, inst, image, bit)
            and all(_has_valid_value(cx, inst, image, bit, value) for value in values)
        ):
            return
    if fault := _bad_combination(inst, mask):
        cx.report(COMBINATION, inst, f"{inst.opname} {fault}")
    if mask & _EXTENDS and inst.id and inst.opcode not in images.SPARSE:
        _check_extension(cx, inst, mask)


def _names(mask: int) -> str:
    return either([grammar.name_of("ImageOperands", bit) for bit in grammar.bits(mask)], "and")


def _check_dynamic_offset(cx: Context, inst: Instruction) -> None:
    if not (cx.allows(ALLOW_OFFSET_TEXTURE_OPERAND) or cx.allows(BEFORE_HLSL_LEGALIZATION)):
        cx.report(
            DYNAMIC_OFFSET,
            inst,
            f"{inst.opname} has the Offset operand, but outside gathers Vulkan allows only "
            "ConstOffset",
            help=enable_feature(
                cx, "maintenance8", ALLOW_OFFSET_TEXTURE_OPERAND, "make the offset a constant"
            ),
            cause="maintenance8",
        )


def _suits_instruction(cx: Context, inst: Instruction, bit: int) -> bool:
    usage = _USAGES[bit]
    if inst.opcode in usage.opcodes:
        return True
    help = ""
    if capability := _capability_allowing(inst.opcode, bit):
        if cx.module.has(capability):
            return True
        help = declare(capability)
    message = f"the {_names(bit)} operand is for {usage.described}, not for {inst.opname}"
    cx.report(MISPLACED, inst, message, help=help)
    return False


def _capability_allowing(opcode: int, bit: int) -> int | None:
    if opcode in images.COLOR_GATHERS and bit & _BIAS_OR_LOD:
        return Capability.ImageGatherBiasLodAMD
    if opcode in images.STORAGE_ACCESSES and bit == ImageOperands.Lod:
        return Capability.ImageReadWriteLodAMD
    return None


def _suits_image(cx: Context, inst: Instruction, image: Image, bit: int) -> bool:
    if bit & _NEED_LEVELS and image.dim not in images.MIPMAPPED_DIMS:
        needed = f"a {any_of('Dim', images.MIPMAPPED_DIMS)} image"
    elif bit & _NEED_LEVELS and image.multisampled:
        needed = "an image that is not multisampled"
    elif bit & _OFFSETS and image.dim == Dim.Cube:
        needed = "an image that is not a cube"
    elif bit == ImageOperands.Sample and not image.multisampled:
        needed = "a multisampled image"
    else:
        return True
    operand = inst.refs[0]
    message = f"the {_names(bit)} operand needs {needed}, but {operand} is {operand.type}"
    cx.report(MISPLACED, inst, message, related=declared_here(operand.type))
    return False


def _has_valid_value(
    cx: Context, inst: Instruction, image: Image, bit: int, value: Instruction
) -> bool:
    shape = INT32 if bit == ImageOperands.Lod and inst.opcode in _BY_INDEX else _USAGES[bit].shape
    if shape is None:
        check_memory_scope(cx, inst, value)
        return True
    if not shape.accepts(value.type, inst):
        fault = f"is {value.type}, but must be {shape.text}"
    elif bit & _ONE_PER_AXIS and value.type.count not in (0, image.axes):
        fault = f"is {value.type}, but a {image.dim_name} image needs {image.axes} components"
    elif bit & _CONSTANT and not (value.is_constant or _may_become_constant(cx, bit)):
        fault = f"comes from {value.opname}, but must be a constant"
    else:
        return True
    message = f"the {_names(bit)} operand {value} of {inst.opname} {fault}"
    cx.report(VALUE, inst, message, related=defined_here(value))
    return False


def _may_become_constant(cx: Context, bit: int) -> bool:
    return bit == ImageOperands.ConstOffset and cx.allows(BEFORE_HLSL_LEGALIZATION)


def _bad_combination(inst: Instruction, mask: int) -> str:
    if (mask & _OFFSETS).bit_count() > 1:
        return f"has {_names(mask & _OFFSETS)}, but can have only one kind of offset"
    if mask & _LOD_OR_GRAD == _LOD_OR_GRAD:
        return "has Lod and Grad, but can have only one of them"
    is_clamped = mask & ImageOperands.MinLod
    if is_clamped and inst.opcode in images.EXPLICIT_LOD and not mask & ImageOperands.Grad:
        return "has MinLod, which needs Grad or an implicit level of detail"
    if mask & _SCOPED and not mask & ImageOperands.NonPrivateTexel:
        return f"has {_names(mask & _SCOPED)}, which also needs NonPrivateTexel"
    return ""


def _check_extension(cx: Context, inst: Instruction, mask: int) -> None:
    texel = inst.type
    if not texel.component.is_int:
        needed = "an integer"
    elif mask & ImageOperands.ZeroExtend and texel.signed:
        needed = "an unsigned"
    else:
        return
    message = (
        f"{_names(mask & _EXTENDS)} needs {needed} texel, but the result of {inst.opname} is "
        f"{texel}"
    )
    cx.report(EXTENSION, inst, message)
