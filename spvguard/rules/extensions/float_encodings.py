"""Floats with an encoding, such as bfloat16, are for storage, conversion and matrix products."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import Topic, extension_link
from spvguard.engine.signatures import float_encoding
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions import microscaling
from spvguard.spirv import grammar, numbers, opcodes
from spvguard.spirv.enums import Capability, FPEncoding, Op
from spvguard.spirv.instruction import Type
from spvguard.spirv.module import Module

_ENCODINGS: Final = Topic(
    "float encodings",
    why="Hardware converts and multiplies these formats, but has no general arithmetic for them.",
    link=extension_link("SPV_KHR_bfloat16"),
    fix="Convert the operands to a 16-bit or 32-bit IEEE float first.",
)

UNSUPPORTED: Final = _ENCODINGS.rule(
    "float-encoding-unsupported",
    "Arithmetic, comparisons, derivatives, atomics, subgroup operations and extended "
    "instructions do not work on bfloat16 or on floats of 8 bits or fewer.",
)

_BY_RESULT: Final = opcodes.named(
    "ExtInst FAdd FSub FMul FDiv FRem FMod FNegate FmaKHR VectorTimesScalar MatrixTimesScalar Dot "
    "VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix OuterProduct "
    "DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse AtomicLoad "
    "AtomicExchange AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT GroupNonUniformRotateKHR "
    "GroupNonUniformBroadcast GroupNonUniformBroadcastFirst GroupNonUniformShuffle "
    "GroupNonUniformShuffleXor GroupNonUniformShuffleUp GroupNonUniformShuffleDown "
    "GroupNonUniformQuadBroadcast GroupNonUniformQuadSwap GroupNonUniformFAdd GroupNonUniformFMul "
    "GroupNonUniformFMin GroupNonUniformFMax"
)
_BY_LAST_OPERAND: Final = opcodes.named(
    "AtomicStore GroupNonUniformAllEqual IsNan IsInf IsFinite IsNormal SignBitSet LessOrGreater "
    "Ordered Unordered FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan "
    "FUnordLessThan FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual "
    "FOrdGreaterThanEqual FUnordGreaterThanEqual"
)


@checks_capability(Capability.BFloat16TypeKHR, Capability.Float8EXT, *microscaling.CAPABILITIES)
def encoded_floats(cx: Context, module: Module) -> None:
    for type in module.types:
        if type.is_float and float_encoding(type) is not None and type not in module.broken:
            _check_uses(cx, type)


def _check_uses(cx: Context, encoded: Type) -> None:
    encoding = encoded.literal(1)
    by_result = _BY_RESULT - {Op.Dot} if encoding == FPEncoding.BFloat16KHR else _BY_RESULT
    if encoding in numbers.MICROSCALING:
        # spirv-val accepts extended instructions on microscaling floats.
        by_result -= {Op.ExtInst}
    for inst in cx.module.all(*by_result, *_BY_LAST_OPERAND):
        value = inst if inst.opcode in by_result else inst.ref(-1)
        if value.type.component is not encoded:
            continue
        if inst.opcode == Op.ExtInst and (inst.is_non_semantic or inst.type.is_matrix):
            continue
        message = f"{inst.opname} does not work on {grammar.name_of('FPEncoding', encoding)} floats"
        cx.report(UNSUPPORTED, inst, message, related=defined_here(encoded))
