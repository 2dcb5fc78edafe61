"""Integer dot products, and float ones of mixed precision."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import (
    FLOAT,
    FLOAT32,
    FLOAT_VECTOR,
    INT,
    INT32,
    INT_VECTOR,
    OF_RESULT_COMPONENTS,
    OF_UINTS,
    RESULT,
    UINT,
    VECTOR,
    Shape,
    Signature,
    bits,
    components,
    expect_operand,
    float_encoding,
    same_as,
    same_count,
)
from spvguard.engine.wording import any_of
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Capability, Op
from spvguard.spirv.instruction import Instruction, Type

_DOT_PRODUCTS: Final = Topic(
    "dot products",
    why="Each of these is one machine instruction, which exists only for particular types.",
    link=extension_link("SPV_KHR_integer_dot_product"),
)

RESULT_TYPE: Final = _DOT_PRODUCTS.rule(
    "dot-result", "An integer or mixed dot product yields a scalar of the kind that it sums."
)
OPERAND_TYPE: Final = _DOT_PRODUCTS.rule(
    "dot-operand",
    "The vectors of an integer or mixed dot product are alike and no wider than the result, and "
    "an accumulator has the result's type.",
)
PACKING: Final = _DOT_PRODUCTS.rule(
    "dot-packing", "A dot product of integer scalars says how vectors are packed into them."
)
INPUT_CAPABILITY: Final = _DOT_PRODUCTS.rule(
    "dot-capability", "Each kind of input to a dot product has a capability of its own."
)

_FITS_RESULT: Final = Shape("no wider than {result}", lambda t, i: t.width <= i.type.width)
_LIKE_FIRST: Final = Shape(
    "and as long and as wide as {0}",
    lambda t, i: same_count(t, i.refs[0].type) and t.width == i.refs[0].type.width,
)
_SIGNED: Final = INT32 | INT_VECTOR & _FITS_RESULT
_UNSIGNED: Final = INT32 | VECTOR & OF_UINTS & _FITS_RESULT
_INTEGER_SIGNATURES: Final = opcodes.expand(
    {
        "SDot SDotAccSat": Signature(INT, _SIGNED, _SIGNED & _LIKE_FIRST),
        "UDot UDotAccSat": Signature(UINT, _UNSIGNED, _UNSIGNED & _LIKE_FIRST),
        "SUDot SUDotAccSat": Signature(INT, _SIGNED, _UNSIGNED & _LIKE_FIRST),
    }
)
_ACCUMULATING: Final = opcodes.named("SDotAccSat UDotAccSat SUDotAccSat")

_TWO_HALVES: Final = FLOAT_VECTOR & components(2) & bits(16)
_FOUR_QUARTERS: Final = FLOAT_VECTOR & components(4) & bits(8)
#: With the capability for IEEE vectors, then that for vectors of another encoding.
_MIXED: Final[dict[int, tuple[Signature, int, int]]] = {
    Op.FDot2MixAcc32VALVE: (
        Signature(FLOAT32, _TWO_HALVES, same_as(0), RESULT),
        Capability.DotProductFloat16AccFloat32VALVE,
        Capability.DotProductBFloat16AccVALVE,
    ),
    Op.FDot2MixAcc16VALVE: (
        Signature(FLOAT & bits(16), _TWO_HALVES & OF_RESULT_COMPONENTS, same_as(0), RESULT),
        Capability.DotProductFloat16AccFloat16VALVE,
        Capability.DotProductBFloat16AccVALVE,
    ),
    Op.FDot4MixAcc32VALVE: (
        Signature(FLOAT32, _FOUR_QUARTERS, _FOUR_QUARTERS, RESULT),
        Capability.DotProductFloat8AccFloat32VALVE,
        Capability.DotProductFloat8AccFloat32VALVE,
    ),
}


@checks(*_INTEGER_SIGNATURES)
def integer_dot(cx: Context, inst: Instruction) -> None:
    if not _INTEGER_SIGNATURES[inst.opcode].check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        return
    if inst.opcode in _ACCUMULATING:
        expect_operand(cx, OPERAND_TYPE, inst, 2, RESULT)
    vector: Type = inst.operands[0].type
    if vector.is_int:
        if len(inst.operands) == len(inst.refs):
            message = f"{inst.opname} is given scalars, so it needs a Packed Vector Format"
            cx.report(PACKING, inst, message)
        _require(cx, inst, Capability.DotProductInput4x8BitPacked)
    elif (vector.count, vector.width) == (4, 8):
        _require(cx, inst, Capability.DotProductInputAll, Capability.DotProductInput4x8Bit)
    else:
        _require(cx, inst, Capability.DotProductInputAll)


@checks(*_MIXED)
def mixed_dot(cx: Context, inst: Instruction) -> None:
    signature, for_ieee, for_others = _MIXED[inst.opcode]
    if signature.check(cx, inst, RESULT_TYPE, OPERAND_TYPE):
        is_ieee = float_encoding(inst.operands[0].type) is None
        _require(cx, inst, for_ieee if is_ieee else for_others)


def _require(cx: Context, inst: Instruction, *capabilities: int) -> None:
    if not cx.module.has(*capabilities):
        names = any_of("Capability", capabilities)
        message = f"{inst.opname} on {inst.operands[0].type} needs the {names} capability"
        cx.report(INPUT_CAPABILITY, inst, message, declare(*capabilities))
