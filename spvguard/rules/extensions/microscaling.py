"""The OCP microscaling float formats, and OpBitcastExtractEXT, which unpacks them."""

from typing import Final

from spvguard.analysis.pointers import data_type
from spvguard.analysis.types.nesting import types_leading_to
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    INT,
    INTS,
    NUMBERS,
    RESULT_COUNT,
    Shape,
    Signature,
    float_encoding,
)
from spvguard.engine.wording import defined_here, storage_name
from spvguard.spirv import numbers, opcodes
from spvguard.spirv.enums import Capability, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module

_MICROSCALING: Final = Topic(
    "microscaling floats",
    why="Hardware can unpack and widen these formats, but cannot address them or round to them.",
    link=extension_link("SPV_EXT_ocp_microscaling_types"),
    fix="Keep the data in integers, extract each number from those, and widen it with OpFConvert.",
)

STORAGE: Final = _MICROSCALING.rule(
    "microscaling-storage", "Floats of 4 or 6 bits are stored only in Function or Private storage."
)
WITH_INTEGER: Final = _MICROSCALING.rule(
    "microscaling-conversion",
    "Vulkan has no conversion between a microscaling float and an integer.",
    "12465",
)
FROM_FLOAT: Final = WITH_INTEGER.tagged(
    "12466", "Vulkan has no conversion from another float to a microscaling one."
)
BETWEEN: Final = WITH_INTEGER.tagged(
    "12467", "Vulkan converts a microscaling float to an IEEE, bfloat16, E4M3 or E5M2 float only."
)
EXTRACT: Final = _MICROSCALING.rule(
    "microscaling-extract",
    "OpBitcastExtractEXT extracts each result component from a wider one, at a bit offset.",
)
EXTRACT_RESULT: Final = EXTRACT.tagged(
    "12468", "In Vulkan OpBitcastExtractEXT returns floats of 4 or 6 bits."
)
EXTRACT_BASE: Final = EXTRACT.tagged("12469", "In Vulkan OpBitcastExtractEXT reads from integers.")

CAPABILITIES: Final = (
    Capability.Float6EXT,
    Capability.Float4EXT,
    Capability.Float8UnsignedE8M0EXT,
    Capability.MXInt8EXT,
)
_WITH_INTEGERS: Final = opcodes.named("ConvertFToU ConvertFToS ConvertSToF ConvertUToF")
_INVOCATION_STORAGE: Final = (StorageClass.Function, StorageClass.Private)
_WIDER: Final = Shape("with a greater bit width", lambda t, i: t.width > i.type.width)
_NARROW_FLOATS: Final = Shape(
    "a scalar or vector of 4-bit or 6-bit floats",
    lambda t, i: NUMBERS.accepts(t, i) and t.component.is_float and t.width < 8,
)
_EXTRACT: Final = Signature(NUMBERS, NUMBERS & RESULT_COUNT & _WIDER, INT)
_EXTRACT_IN_VULKAN: Final = Signature(_NARROW_FLOATS, INTS)


@checks_capability(*CAPABILITIES)
def microscaling_floats(cx: Context, module: Module) -> None:
    for type in module.types:
        if (
            type.is_float
            and float_encoding(type) in numbers.MICROSCALING
            and type not in module.broken
        ):
            _check_uses(cx, type)


def _check_uses(cx: Context, encoded: Type) -> None:
    if encoded.width < 8:
        _check_storage(cx, encoded)
    if cx.vulkan:
        for inst in cx.module.all(Op.FConvert, Op.SpecConstantOp, *_WITH_INTEGERS):
            _check_conversion(cx, inst, encoded)


def _check_storage(cx: Context, encoded: Type) -> None:
    holders = types_leading_to(cx.module, [encoded])
    for variable in cx.module.all(*opcodes.VARIABLES):
        held = data_type(variable)
        if held not in holders:
            continue
        # If the variable holds a pointer, the floats are in that pointer's storage class.
        storage = held.storage if held.is_pointer else variable.literal(0)
        if storage not in _INVOCATION_STORAGE:
            name = storage_name(storage)
            message = f"{variable} has {encoded} in {name} storage, but needs Function or Private"
            cx.report(STORAGE, variable, message, related=defined_here(encoded))


def _check_conversion(cx: Context, inst: Instruction, encoded: Type) -> None:
    opcode = inst.literal(0) if inst.opcode == Op.SpecConstantOp else inst.opcode
    if opcode != Op.FConvert and opcode not in _WITH_INTEGERS:
        return
    operand = inst.ref(-1)
    source, result = operand.type.component, inst.type.component
    if opcode != Op.FConvert and encoded in (source, result):
        message = f"Vulkan cannot convert between {operand.type} and {inst.type}"
        cx.report(WITH_INTEGER, inst, message, related=defined_here(operand))
    elif result is encoded and float_encoding(source) not in numbers.MICROSCALING:
        cx.report(FROM_FLOAT, inst, f"Vulkan cannot convert any float to {inst.type}")
    elif source is encoded and float_encoding(result) in numbers.MICROSCALING:
        message = f"{operand} is {operand.type}, which Vulkan cannot convert to {inst.type}"
        cx.report(BETWEEN, inst, message, related=defined_here(operand))


@checks(Op.BitcastExtractEXT)
def extract(cx: Context, inst: Instruction) -> None:
    if not cx.vulkan or _EXTRACT_IN_VULKAN.check(cx, inst, EXTRACT_RESULT, EXTRACT_BASE):
        _EXTRACT.check(cx, inst, EXTRACT, EXTRACT)
