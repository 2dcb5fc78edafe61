"""OpenCL.std, the built-in functions of kernels."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_extended
from spvguard.engine.rule import Topic
from spvguard.engine.signatures import (
    FLOAT,
    FLOAT_VECTOR,
    FLOATS,
    INT,
    INT32,
    INT_VECTOR,
    INTS,
    NUMBERS,
    OF_RESULT_COMPONENTS,
    POINTER,
    RESULT,
    RESULT_COMPONENT,
    RESULT_COUNT,
    RESULT_WIDTH,
    VOID,
    Shape,
    Signature,
    bits,
    checks_signatures,
    components,
    expect_operand,
    same_as,
)
from spvguard.engine.wording import any_of
from spvguard.rules.extensions.sets import ADDRESS_BITS, pointer_to
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import Instruction, Type

_SET: Final = "OpenCL.std"
_OPENCL: Final = Topic(
    _SET,
    why="A driver implements each built-in function only for certain types, and does not convert.",
    link="https://registry.khronos.org/SPIR-V/specs/unified1/OpenCL.ExtendedInstructionSet.100.html",
)

RESULT_TYPE: Final = _OPENCL.rule(
    "opencl-std-result", "An OpenCL.std function returns one of the types that it is defined for."
)
OPERAND_TYPE: Final = _OPENCL.rule(
    "opencl-std-operand",
    "The operands of an OpenCL.std function match its result in scalar type, bit width and length, "
    "and its pointers are in a storage class that it supports.",
)
ADDRESSING: Final = _OPENCL.rule(
    "opencl-std-addressing",
    "The offset of a vector load or store and the count of a prefetch are size_t: an integer as "
    "wide as an address. These functions therefore need physical addressing.",
)
COUNT: Final = _OPENCL.rule(
    "opencl-std-count", "The literal n of a vector load equals the length of its result."
)


def _in(*storages: int) -> Shape:
    text = f"in {any_of('StorageClass', storages)} storage"
    return Shape(text, lambda t, _: t.storage in storages)


def _is_character(type: Type, inst: Instruction) -> bool:
    character = type.element if type.is_array else type
    return character.is_int and character.width == 8


_WRITABLE_CLASSES: Final = (
    StorageClass.Generic,
    StorageClass.CrossWorkgroup,
    StorageClass.Workgroup,
    StorageClass.Function,
)
_WRITABLE: Final = _in(*_WRITABLE_CLASSES)
_READABLE: Final = _in(StorageClass.UniformConstant, *_WRITABLE_CLASSES)
_AT_MOST_FOUR: Final = Shape("with at most 4 components", lambda t, _: t.count <= 4)
_INT32S: Final = INTS & bits(32) & RESULT_COUNT
_LIKE_INTS: Final = INTS & RESULT_COUNT & RESULT_WIDTH
_NUMBER_VECTOR: Final = Shape(
    "an integer or float vector", lambda t, i: t.is_vector and NUMBERS.accepts(t, i)
)
_SHUFFLED: Final = _NUMBER_VECTOR & components(2, 4, 8, 16)
_SHUFFLE_MASK: Final = INT_VECTOR & RESULT_COUNT & RESULT_WIDTH
_HALVES: Final = pointer_to(FLOAT & bits(16))
_DATA_COMPONENT: Final = Shape(
    "the component type of {0}", lambda t, i: t is i.ref(0).type.component
)

checks_signatures(
    __name__,
    RESULT_TYPE,
    OPERAND_TYPE,
    {
        "acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign "
        "cos cosh cospi erfc erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod hypot "
        "lgamma log log2 log10 log1p logb mad maxmag minmag nextafter pow powr remainder rint "
        "round rsqrt sin sinh sinpi sqrt tan tanh tanpi tgamma trunc "
        "half_cos half_divide half_exp half_exp2 half_exp10 half_log half_log2 half_log10 "
        "half_powr half_recip half_rsqrt half_sin half_sqrt half_tan "
        "native_cos native_divide native_exp native_exp2 native_exp10 native_log native_log2 "
        "native_log10 native_powr native_recip native_rsqrt native_sin native_sqrt native_tan "
        "fclamp degrees fmax_common fmin_common mix radians step smoothstep sign": Signature(
            FLOATS, RESULT, RESULT, RESULT
        ),
        "fract modf sincos": Signature(FLOATS, RESULT, pointer_to(RESULT) & _WRITABLE),
        "frexp lgamma_r": Signature(FLOATS, RESULT, pointer_to(_INT32S) & _WRITABLE),
        "remquo": Signature(FLOATS, RESULT, RESULT, pointer_to(_INT32S) & _WRITABLE),
        "ilogb": Signature(INTS & bits(32), FLOATS & RESULT_COUNT),
        "ldexp pown rootn": Signature(FLOATS, RESULT, _INT32S),
        "nan": Signature(FLOATS, _LIKE_INTS),
        "s_abs u_abs s_abs_diff u_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd "
        "s_clamp u_clamp clz ctz s_mad_hi u_mad_hi s_mad_sat u_mad_sat s_max u_max s_min u_min "
        "s_mul_hi u_mul_hi rotate s_sub_sat u_sub_sat popcount": Signature(
            INTS, RESULT, RESULT, RESULT
        ),
        "s_mad24 u_mad24 s_mul24 u_mul24": Signature(INTS & bits(32), RESULT, RESULT, RESULT),
        "s_upsample u_upsample": Signature(
            INTS & bits(16, 32, 64),
            INTS
            & RESULT_COUNT
            & Shape("and half its bit width", lambda t, i: 2 * t.width == i.type.width),
            same_as(0),
        ),
        "cross": Signature(FLOAT_VECTOR & components(3, 4), RESULT, RESULT),
        "length fast_length distance fast_distance": Signature(
            FLOAT, FLOATS & _AT_MOST_FOUR & OF_RESULT_COMPONENTS, same_as(0)
        ),
        "normalize fast_normalize": Signature(FLOATS & _AT_MOST_FOUR, RESULT),
        "bitselect": Signature(NUMBERS, RESULT, RESULT, RESULT),
        "select": Signature(NUMBERS, RESULT, RESULT, _LIKE_INTS),
        "shuffle": Signature(_SHUFFLED, _SHUFFLED & OF_RESULT_COMPONENTS, _SHUFFLE_MASK),
        "shuffle2": Signature(
            _SHUFFLED, _SHUFFLED & OF_RESULT_COMPONENTS, same_as(0), _SHUFFLE_MASK
        ),
        "vloadn": Signature(_NUMBER_VECTOR, None, pointer_to(RESULT_COMPONENT) & _READABLE),
        "vload_half": Signature(FLOAT, None, _HALVES & _READABLE),
        "vload_halfn vloada_halfn": Signature(FLOAT_VECTOR, None, _HALVES & _READABLE),
        "vstoren": Signature(VOID, _NUMBER_VECTOR, None, pointer_to(_DATA_COMPONENT) & _WRITABLE),
        "vstore_half vstore_half_r": Signature(
            VOID, FLOAT & bits(32, 64), None, _HALVES & _WRITABLE
        ),
        "vstore_halfn vstore_halfn_r vstorea_halfn vstorea_halfn_r": Signature(
            VOID, FLOAT_VECTOR & bits(32, 64), None, _HALVES & _WRITABLE
        ),
        "prefetch": Signature(VOID, pointer_to(NUMBERS) & _in(StorageClass.CrossWorkgroup)),
        "printf": Signature(INT32, pointer_to(Shape("8-bit integers", _is_character)) & _READABLE),
    },
    _SET,
)

_VECTOR_LOADS: Final = ("vloadn", "vload_halfn", "vloada_halfn")
_LOADS: Final = (*_VECTOR_LOADS, "vload_half")
_STORES: Final = (
    "vstoren", "vstore_half", "vstore_half_r", "vstore_halfn", "vstore_halfn_r", "vstorea_halfn",
    "vstorea_halfn_r",
)  # fmt: skip


@checks_extended(_SET, *_LOADS, *_STORES, "prefetch")
def offset(cx: Context, inst: Instruction) -> None:
    width = ADDRESS_BITS.get(cx.module.addressing_model)
    if width is None:
        message = f"{inst.opname} needs the addressing model Physical32 or Physical64"
        cx.report(ADDRESSING, inst, message)
    else:
        position = 0 if inst.spec.name in _LOADS else 1
        expect_operand(cx, ADDRESSING, inst, position, INT & bits(width))


@checks_extended(_SET, *_VECTOR_LOADS)
def loaded_count(cx: Context, inst: Instruction) -> None:
    count = inst.literal(2)
    if inst.type.is_vector and count != inst.type.count:
        cx.report(COUNT, inst, f"{inst.opname} loads {count} components into {inst.type}")


@checks_extended(_SET, "printf")
def format_storage(cx: Context, inst: Instruction) -> None:
    is_relaxed = "SPV_EXT_relaxed_printf_string_address_space" in cx.module.extensions
    if not is_relaxed and inst.ref(0).type.storage in _WRITABLE_CLASSES:
        expect_operand(cx, OPERAND_TYPE, inst, 0, POINTER & _in(StorageClass.UniformConstant))
