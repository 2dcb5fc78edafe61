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
from spvguard.spirv.instruction import Instruction

_DOT_PRODUCTS: Final = Topic(
    "dot products",
    why="Each of these maps to one hardware instruction, which exists only for particular types.",
    link=extension_link("SPV_KHR_integer_dot_product"),
)

RESULT_TYPE: Final = _DOT_PRODUCTS.rule(
    "dot-result",
    "An integer dot product returns an integer scalar, and a mixed-precision one a float scalar.",
)
OPERAND_TYPE: Final = _DOT_PRODUCTS.rule(
    "dot-operand",
    "The vectors of an integer or mixed-precision dot product have the same length and bit width, "
    "and their components are no wider than the result. An accumulator has the result type.",
)
PACKING: Final = _DOT_PRODUCTS.rule(
    "dot-packing", "A dot product of vectors packed into integers has a Packed Vector Format."
)
INPUT_CAPABILITY: Final = _DOT_PRODUCTS.rule(
    "dot-capability", "A dot product needs the capability for the type of its inputs."
)

_FITS_RESULT: Final = Shape(
    "with components no wider than {result}", lambda t, i: t.width <= i.type.width
)
_LIKE_FIRST: Final = Shape(
    "with the length and bit width of {0}",
    lambda t, i: same_count(t, i.ref(0).type) and t.width == i.ref(0).type.width,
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

_TWO_FLOAT16: Final = FLOAT_VECTOR & components(2) & bits(16)
_FOUR_FLOAT8: Final = FLOAT_VECTOR & components(4) & bits(8)
#: The signature, the capability for IEEE floats, and the capability for other encodings.
_MIXED: Final[dict[int, tuple[Signature, int, int]]] = {
    Op.FDot2MixAcc32VALVE: (
        Signature(FLOAT32, _TWO_FLOAT16, same_as(0), RESULT),
        Capability.DotProductFloat16AccFloat32VALVE,
        Capability.DotProductBFloat16AccVALVE,
    ),
    Op.FDot2MixAcc16VALVE: (
        Signature(FLOAT & bits(16), _TWO_FLOAT16 & OF_RESULT_COMPONENTS, same_as(0), RESULT),
        Capability.DotProductFloat16AccFloat16VALVE,
        Capability.DotProductBFloat16AccVALVE,
    ),
    Op.FDot4MixAcc32VALVE: (
        Signature(FLOAT32, _FOUR_FLOAT8, _FOUR_FLOAT8, RESULT),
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
    vector = inst.ref(0).type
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
        is_ieee = float_encoding(inst.ref(0).type) is None
        _require(cx, inst, for_ieee if is_ieee else for_others)


def _require(cx: Context, inst: Instruction, *capabilities: int) -> None:
    if not cx.module.has(*capabilities):
        names = any_of("Capability", capabilities)
        message = f"{inst.opname} on {inst.ref(0).type} needs the {names} capability"
        cx.report(INPUT_CAPABILITY, inst, message, declare(*capabilities))
