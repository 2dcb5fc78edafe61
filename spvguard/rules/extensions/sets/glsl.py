"""GLSL.std.450, the built-in functions of shaders."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.rule import Topic
from spvguard.engine.signatures import (
    FLOAT,
    FLOAT_MATRIX,
    FLOAT_VECTOR,
    FLOATS,
    INT32,
    INT_VECTOR,
    INTS,
    OF_RESULT_COMPONENTS,
    RESULT,
    RESULT_COUNT,
    RESULT_WIDTH,
    Shape,
    Signature,
    bits,
    checks_signatures,
    components,
    expect_operand,
    expect_result,
    same_count,
)
from spvguard.engine.wording import defined_here
from spvguard.model.options import BEFORE_HLSL_LEGALIZATION
from spvguard.rules.extensions.sets import pointer_to
from spvguard.spirv.enums import ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import Instruction, Type

_SET: Final = "GLSL.std.450"
_GLSL: Final = Topic(
    _SET,
    why="A driver implements each built-in function only for certain types, and does not convert.",
    link="https://registry.khronos.org/SPIR-V/specs/unified1/GLSL.std.450.html",
)

RESULT_TYPE: Final = _GLSL.rule(
    "glsl-result", "A GLSL.std.450 function returns one of the types that it is defined for."
)
OPERAND_TYPE: Final = _GLSL.rule(
    "glsl-operand",
    "The operands of a GLSL.std.450 function match its result in scalar type, width and length.",
)
RESERVED: Final = _GLSL.rule(
    "glsl-reserved", "IMix is reserved in GLSL.std.450, and is never used."
)
INTERPOLANT: Final = _GLSL.rule(
    "glsl-interpolant",
    "An interpolation function takes a pointer to an input, not a copy of that input.",
    fix="Pass the input variable itself, or a part of it. For HLSL, let the compiler legalize "
    "the module.",
)
INTERPOLATION_STAGE: Final = _GLSL.rule(
    "glsl-interpolation-stage",
    "Only fragment shaders can interpolate their inputs.",
    fix="Move the call into the fragment shader.",
)


def _is_fraction_and_whole(type: Type, inst: Instruction) -> bool:
    members = type.members
    return len(members) == 2 and members[0] is members[1] and FLOATS.accepts(members[0], inst)


def _is_significand_and_exponent(type: Type, inst: Instruction) -> bool:
    if len(type.members) != 2:
        return False
    significand, exponent = type.members
    return (
        FLOATS.accepts(significand, inst)
        and _EXPONENT.accepts(exponent, inst)
        and same_count(significand, exponent)
    )


def _floats(count: int) -> Shape:
    return FLOAT_VECTOR & bits(32) & components(count)


_EXPONENT: Final = INTS & bits(16, 32)
_INTEGER_OPERAND: Final = INTS & RESULT_COUNT & RESULT_WIDTH
_SQUARE_MATRIX: Final = Shape(
    "a square float matrix", lambda t, i: FLOAT_MATRIX.accepts(t, i) and t.count == t.element.count
)
_FIRST_MEMBER: Final = Shape(
    "the type of the first member of {result}", lambda t, i: t is i.type.members[0]
)
_RESULT_FLOATS: Final = FLOATS & OF_RESULT_COMPONENTS
_DOUBLE: Final = FLOAT & bits(64)
_HALVES_OF_DOUBLE: Final = INT_VECTOR & bits(32) & components(2)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt FMin FMax FClamp FMix "
        "NMin NMax NClamp Step SmoothStep Fma Normalize FaceForward Reflect": Signature(
            FLOATS, RESULT, RESULT, RESULT
        ),
        "Radians Degrees Sin Cos Tan Asin Acos Atan Atan2 Sinh Cosh Tanh Asinh Acosh Atanh Pow "
        "Exp Exp2 Log Log2": Signature(FLOATS & bits(16, 32), RESULT, RESULT),
        "SAbs SSign UMin SMin UMax SMax UClamp SClamp FindILsb": Signature(
            INTS, _INTEGER_OPERAND, _INTEGER_OPERAND, _INTEGER_OPERAND
        ),
        "FindUMsb FindSMsb": Signature(INTS & bits(32), _INTEGER_OPERAND),
        "Determinant": Signature(FLOAT, _SQUARE_MATRIX & OF_RESULT_COMPONENTS),
        "MatrixInverse": Signature(_SQUARE_MATRIX, RESULT),
        "Modf": Signature(FLOATS, RESULT, pointer_to(RESULT)),
        "ModfStruct": Signature(
            Shape("a struct of two floats or float vectors of one type", _is_fraction_and_whole),
            _FIRST_MEMBER,
        ),
        "Frexp": Signature(FLOATS, RESULT, pointer_to(_EXPONENT & RESULT_COUNT)),
        "FrexpStruct": Signature(
            Shape(
                "a struct of a float scalar or vector and as many 32-bit integers",
                _is_significand_and_exponent,
            ),
            _FIRST_MEMBER,
        ),
        "Ldexp": Signature(FLOATS, RESULT, INTS & RESULT_COUNT),
        "PackSnorm4x8 PackUnorm4x8": Signature(INT32, _floats(4)),
        "PackSnorm2x16 PackUnorm2x16 PackHalf2x16": Signature(INT32, _floats(2)),
        "PackDouble2x32": Signature(_DOUBLE, _HALVES_OF_DOUBLE),
        "UnpackSnorm4x8 UnpackUnorm4x8": Signature(_floats(4), INT32),
        "UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16": Signature(_floats(2), INT32),
        "UnpackDouble2x32": Signature(_HALVES_OF_DOUBLE, _DOUBLE),
        "Length Distance": Signature(
            FLOAT,
            _RESULT_FLOATS,
            _RESULT_FLOATS
            & Shape("and the length of {0}", lambda t, i: same_count(t, i.ref(0).type)),
        ),
        "Cross": Signature(FLOAT_VECTOR & components(3), RESULT, RESULT),
        "Refract": Signature(FLOATS, RESULT, RESULT, FLOAT),
    },
    _SET,
)


@checks_extended(_SET, "Frexp", "FrexpStruct")
def short_exponent(cx: Context, inst: Instruction) -> None:
    members = inst.type.members
    exponent = members[-1] if members else inst.ref(-1).type.pointee
    extension = "SPV_AMD_gpu_shader_int16"
    if exponent.component.is_int and exponent.width == 16 and extension not in cx.module.extensions:
        message = f"the exponent of {inst.opname} is {exponent}, but must be 32 bits wide"
        rule = RESULT_TYPE if members else OPERAND_TYPE
        cx.report(rule, inst, message, help=f"the extension {extension} allows 16 bits")


@checks_extended(_SET, "IMix")
def reserved(cx: Context, inst: Instruction) -> None:
    cx.report(RESERVED, inst, f"{inst.opname} is reserved and cannot be used")


@checks_extended(_SET, "InterpolateAtCentroid", "InterpolateAtSample", "InterpolateAtOffset")
def interpolation(cx: Context, inst: Instruction) -> None:
    cx.require_stage(INTERPOLATION_STAGE, inst, (ExecutionModel.Fragment,))
    widths = (16, 32) if "SPV_AMD_gpu_shader_half_float" in cx.module.extensions else (32,)
    if not expect_result(cx, RESULT_TYPE, inst, FLOATS & bits(*widths)):
        return
    source = inst.ref(0)
    if source.opcode == Op.Load and cx.allows(BEFORE_HLSL_LEGALIZATION):
        source = source.ref(0)
    if source.type.storage != StorageClass.Input or source.type.pointee is not inst.type:
        needed = f"a pointer to {inst.type} in Input storage"
        message = f"{source} is {source.type}, but {inst.opname} needs {needed}"
        cx.report(INTERPOLANT, inst, message, related=defined_here(source))
    elif inst.spec.name == "InterpolateAtSample":
        expect_operand(cx, OPERAND_TYPE, inst, 1, INT32)
    elif inst.spec.name == "InterpolateAtOffset":
        expect_operand(cx, OPERAND_TYPE, inst, 1, FLOAT_VECTOR & bits(*widths) & components(2))
