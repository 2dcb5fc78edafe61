"""Arithmetic on scalars, vectors and matrices."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import (
    FLOAT,
    FLOAT_MATRIX,
    FLOAT_VECTOR,
    FLOATS,
    INTS,
    OF_FLOATS,
    OF_INTS,
    OF_RESULT_COMPONENTS,
    OF_UINTS,
    RESULT,
    RESULT_COMPONENT,
    RESULT_COUNT,
    RESULT_WIDTH,
    UINTS,
    Shape,
    Signature,
    checks_signatures,
    float_encoding,
    same_as,
    same_count,
)
from spvguard.rules.shared.cooperative_shapes import LIKE_RESULT
from spvguard.rules.shared.remedies import declare
from spvguard.spirv.enums import Capability, FPEncoding, Op
from spvguard.spirv.instruction import Instruction, Type

_ARITHMETIC: Final = Topic(
    "arithmetic",
    why="SPIR-V has no implicit conversions: the driver picks the machine operation from the "
    "types.",
    link=f"{SPIRV_SPEC}#_arithmetic_instructions",
)

RESULT_TYPE: Final = _ARITHMETIC.rule(
    "arithmetic-result",
    "The result type of an arithmetic instruction must be the kind of number that the instruction "
    "operates on.",
)
OPERAND_TYPE: Final = _ARITHMETIC.rule(
    "arithmetic-operand",
    "The operands of an arithmetic instruction must match its result in numeric kind, width and "
    "dimensions.",
)
BFLOAT16_DOT: Final = _ARITHMETIC.rule(
    "dot-bfloat16",
    "A dot product of bfloat16 vectors needs the BFloat16DotProductKHR capability.",
    fix="Declare the capability, or convert the vectors to another float type first.",
)


def _is_element_wise_matrix(type: Type, inst: Instruction) -> bool:
    """Whether this cooperative matrix allows the opcode. NV ones have no element-wise product."""
    if inst.opcode in (Op.FMul, Op.IMul):
        return type.opcode == Op.TypeCooperativeMatrixKHR
    return type.is_cooperative_matrix


def _is_as_long_as_result(type: Type, inst: Instruction) -> bool:
    """A long or cooperative vector result needs operands of the same kind of vector."""
    result = inst.type
    is_computable = result.opcode != Op.TypeVectorIdEXT or type.opcode == result.opcode
    return is_computable and same_count(type, result)


def _pair_of(shape: Shape) -> Shape:
    def accepts(type: Type, inst: Instruction) -> bool:
        members = type.members
        return len(members) == 2 and members[0] is members[1] and shape.accepts(members[0], inst)

    return Shape(f"a struct of two members of the same type, each {shape.text}", accepts)


_COOPERATIVE: Final = Shape("a cooperative matrix", _is_element_wise_matrix)
_AS_LONG: Final = Shape(RESULT_COUNT.text, _is_as_long_as_result)
# Signedness may differ between the operands of integer arithmetic and its result.
_INTEGER_OPERAND: Final = (
    RESULT | INTS & _AS_LONG & RESULT_WIDTH | LIKE_RESULT & OF_INTS & RESULT_WIDTH
)
_FLOAT_OPERAND: Final = RESULT | LIKE_RESULT & OF_FLOATS
_RESULT_MEMBER: Final = Shape("the member type of {result}", lambda t, i: t is i.type.members[0])
_RESULT_COLUMN: Final = Shape("the column type of {result}", lambda t, i: t is i.type.element)
_VECTOR: Final = FLOAT_VECTOR & OF_RESULT_COMPONENTS
_MATRIX: Final = FLOAT_MATRIX & OF_RESULT_COMPONENTS

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "FAdd FSub FMul FDiv FNegate": Signature(
            FLOATS | _COOPERATIVE & OF_FLOATS, _FLOAT_OPERAND, _FLOAT_OPERAND
        ),
        "FRem FMod FmaKHR": Signature(FLOATS, RESULT, RESULT, RESULT),
        "IAdd ISub IMul SDiv SNegate": Signature(
            INTS | _COOPERATIVE & OF_INTS, _INTEGER_OPERAND, _INTEGER_OPERAND
        ),
        "SRem SMod": Signature(INTS, _INTEGER_OPERAND, _INTEGER_OPERAND),
        "UDiv": Signature(UINTS | _COOPERATIVE & OF_UINTS, RESULT, RESULT),
        "UMod": Signature(UINTS, RESULT, RESULT),
        "IAddCarry ISubBorrow UMulExtended": Signature(
            _pair_of(UINTS), _RESULT_MEMBER, _RESULT_MEMBER
        ),
        "SMulExtended": Signature(_pair_of(INTS), _RESULT_MEMBER, _RESULT_MEMBER),
        "Dot": Signature(FLOAT, _VECTOR, same_as(0)),
        "VectorTimesScalar": Signature(FLOAT_VECTOR, RESULT, RESULT_COMPONENT),
        "MatrixTimesScalar": Signature(FLOAT_MATRIX | _COOPERATIVE, RESULT, RESULT_COMPONENT),
        "VectorTimesMatrix": Signature(
            FLOAT_VECTOR,
            _VECTOR,
            _MATRIX
            & Shape(
                "that has one column per component of the result, and one row per component of {0}",
                lambda t, i: same_count(t, i.type) and same_count(t.element, i.refs[0].type),
            ),
        ),
        "MatrixTimesVector": Signature(
            FLOAT_VECTOR,
            FLOAT_MATRIX & Shape("whose columns are {result}", lambda t, i: t.element is i.type),
            _VECTOR
            & Shape(
                "that has one component per column of {0}",
                lambda t, i: same_count(t, i.refs[0].type),
            ),
        ),
        "MatrixTimesMatrix": Signature(
            FLOAT_MATRIX,
            FLOAT_MATRIX
            & Shape("with the column type of {result}", lambda t, i: t.element is i.type.element),
            _MATRIX
            & Shape(
                "that has as many columns as the result, and one row per column of {0}",
                lambda t, i: t.count == i.type.count and t.element.count == i.refs[0].type.count,
            ),
        ),
        "OuterProduct": Signature(
            FLOAT_MATRIX,
            _RESULT_COLUMN,
            _VECTOR
            & Shape(
                "that has one component per column of the result",
                lambda t, i: same_count(t, i.type),
            ),
        ),
    },
)


@checks(Op.Dot)
def bfloat16_dot(cx: Context, inst: Instruction) -> None:
    is_bfloat16 = float_encoding(inst.type) == FPEncoding.BFloat16KHR
    if is_bfloat16 and not cx.module.has(Capability.BFloat16DotProductKHR):
        message = "OpDot on bfloat16 vectors needs the BFloat16DotProductKHR capability"
        cx.report(BFLOAT16_DOT, inst, message, declare(Capability.BFloat16DotProductKHR))
