"""Numeric conversions and bitcasts."""

from typing import Final

from spvguard.analysis.types.small_numbers import arithmetic_capability, storage_only_in
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    FLOATS,
    INT,
    INTS,
    NUMBERS,
    OF_FLOATS,
    OF_INTS,
    OF_UINTS,
    POINTERS,
    RESULT,
    RESULT_COUNT,
    RESULT_WIDTH,
    Shape,
    Signature,
    bits,
    checks_signatures,
    expect_operand,
    expect_result,
    float_encoding,
    same_count,
    same_vector_kind,
)
from spvguard.engine.wording import defined_here
from spvguard.rules.shared import cooperative_shapes
from spvguard.rules.shared.cooperative_shapes import COLUMNS, LIKE_RESULT, ROWS, SCOPE
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Decoration, Op
from spvguard.spirv.instruction import Instruction

CONVERSIONS: Final = Topic(
    "conversions",
    why="Each conversion is one machine operation between two particular kinds of type.",
    link=f"{SPIRV_SPEC}#_conversion_instructions",
)

RESULT_TYPE: Final = CONVERSIONS.rule(
    "conversion-result",
    "The result type of a conversion must be the kind of type that it converts to.",
)
OPERAND_TYPE: Final = CONVERSIONS.rule(
    "conversion-operand",
    "The operand of a conversion must be the kind of type that it converts from, with the same "
    "dimensions as the result.",
)
UNCHANGED: Final = CONVERSIONS.rule(
    "conversion-unchanged",
    "OpUConvert, OpSConvert and OpFConvert must change the width or the encoding of a number.",
)
BITCAST_SIZE: Final = CONVERSIONS.rule(
    "bitcast-size",
    "The operand and the result of a bitcast must have the same total number of bits.",
)
STORAGE_ONLY_RESULT: Final = CONVERSIONS.rule(
    "conversion-storage-only",
    "If a shader has only a storage capability for an 8- or 16-bit type, only OpUConvert, "
    "OpSConvert and OpFConvert can convert to that type.",
    fix="Convert to the 32-bit type of the same kind first, or enable arithmetic on the narrow "
    "type: shaderInt8, shaderInt16 or shaderFloat16.",
)

_NUMERIC: Final = Shape(
    "a scalar, vector or cooperative matrix",
    lambda t, _: t.is_scalar or t.is_vector or t.is_cooperative_matrix,
)
_SIGNATURES: Final[dict[int, Signature]] = {
    opcode: Signature(_NUMERIC & result, _NUMERIC & operand)
    for opcode, result, operand in [
        (Op.ConvertFToU, OF_UINTS, OF_FLOATS),
        (Op.ConvertFToS, OF_INTS, OF_FLOATS),
        (Op.ConvertSToF, OF_FLOATS, OF_INTS),
        (Op.ConvertUToF, OF_FLOATS, OF_INTS),
        (Op.UConvert, OF_UINTS, OF_INTS),
        (Op.SConvert, OF_INTS, OF_INTS),
        (Op.FConvert, OF_FLOATS, OF_FLOATS),
    ]
}
_RESIZES: Final = opcodes.named("UConvert SConvert FConvert")
_SHAPED_LIKE_RESULT: Final = Shape(
    "a type with the dimensions of the result, {result}",
    lambda t, i: (
        not t.is_cooperative_matrix and same_vector_kind(t, i.type) and same_count(t, i.type)
    ),
)
_CASTABLE: Final = NUMBERS | POINTERS | cooperative_shapes.COOPERATIVE_MATRIX
_BITCAST: Final = Signature(_CASTABLE, _CASTABLE)
_ADDRESS: Final = POINTERS | INT
_SPLIT_ADDRESS: Final = _ADDRESS | Shape(
    "a vector of 32-bit integers", lambda t, _: t.is_vector and t.component.is_int and t.width == 32
)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "QuantizeToF16": Signature(FLOATS & bits(32), RESULT),
        "SatConvertSToU SatConvertUToS": Signature(INTS, INTS & RESULT_COUNT),
    },
)


@checks(*_SIGNATURES)
def convert(cx: Context, inst: Instruction) -> None:
    signature = _SIGNATURES[inst.opcode]
    if not (signature.check(cx, inst, RESULT_TYPE, OPERAND_TYPE) and _keeps_shape(cx, inst)):
        return
    operand = inst.refs[0]
    source, result = operand.type, inst.type
    if inst.opcode not in _RESIZES:
        _check_storage_only_result(cx, inst)
    elif source.width == result.width and float_encoding(source) == float_encoding(result):
        message = f"{inst.opname} must change the width, but converts {source} to {result}"
        cx.report(UNCHANGED, inst, message, related=defined_here(operand))


def _keeps_shape(cx: Context, inst: Instruction) -> bool:
    if not inst.type.is_cooperative_matrix:
        return expect_operand(cx, OPERAND_TYPE, inst, 0, _SHAPED_LIKE_RESULT)
    if inst.decoration(Decoration.CooperativeMatrixTransposeEXT):
        return True  # checked with the decoration
    source = inst.refs[0].type
    may_change_use = cooperative_shapes.same_shape(
        source, inst.type, SCOPE, ROWS, COLUMNS
    ) and cooperative_shapes.may_change_use(cx.module, source, inst.type)
    return may_change_use or expect_operand(cx, OPERAND_TYPE, inst, 0, LIKE_RESULT)


def _check_storage_only_result(cx: Context, inst: Instruction) -> None:
    if inst.type.width < 32 and storage_only_in(cx.module, inst.type):
        needed = arithmetic_capability(inst.type.component)
        help = f"convert to 32 bits instead, or {declare(needed)}"
        message = f"{inst.opname} produces {inst.type}, which this module can only load and store"
        cx.report(STORAGE_ONLY_RESULT, inst, message, help)


@checks(Op.Bitcast)
def bitcast(cx: Context, inst: Instruction) -> None:
    operand = inst.refs[0]
    source, result = operand.type, inst.type
    if not _BITCAST.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    has_long_vectors = cx.module.has(Capability.LongVectorEXT)
    if source.is_cooperative_matrix or result.is_cooperative_matrix:
        expect_operand(cx, OPERAND_TYPE, inst, 0, LIKE_RESULT)
    elif Op.TypeVectorIdEXT in (source.opcode, result.opcode) and not has_long_vectors:
        expect_operand(cx, OPERAND_TYPE, inst, 0, _SHAPED_LIKE_RESULT & RESULT_WIDTH)
    elif POINTERS.accepts(result, inst):
        expect_operand(cx, OPERAND_TYPE, inst, 0, _address_shape(cx))
    elif POINTERS.accepts(source, inst):
        expect_result(cx, RESULT_TYPE, inst, _address_shape(cx))
    else:
        before, after = source.width * source.count, result.width * result.count
        if before and after and before != after:
            message = (
                f"{operand} is {source} ({before} bits), but the result is {result} ({after} bits)"
            )
            cx.report(BITCAST_SIZE, inst, message, related=defined_here(operand))
    _check_storage_only_result(cx, inst)


def _address_shape(cx: Context) -> Shape:
    """The integer types that a pointer can be bitcast to and from."""
    module = cx.module
    may_split = module.version >= (1, 5) or "SPV_KHR_physical_storage_buffer" in module.extensions
    return _SPLIT_ADDRESS if may_split else _ADDRESS
