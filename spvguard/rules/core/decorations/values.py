"""Decorations that say how a value is computed: uniformity, rounding and fast math."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.wording import applied_here
from spvguard.rules.core.decorations import DECORATIONS
from spvguard.rules.shared.scopes import check_execution_scope
from spvguard.spirv import grammar, opcodes
from spvguard.spirv.enums import (
    Capability,
    Decoration,
    FPFastMathMode,
    FPRoundingMode,
    Op,
    StorageClass,
)
from spvguard.spirv.instruction import NO_TYPE, Annotation, Instruction

UNIFORM: Final = DECORATIONS.rule(
    "decoration-uniform", "Uniform and UniformId can decorate only an id that has a value."
)
ROUNDING_TARGET: Final = DECORATIONS.rule(
    "decoration-rounding-target",
    "FPRoundingMode can decorate only a conversion from or to floats. In a shader, that must be an "
    "OpFConvert to 16-bit floats whose result is only stored to a buffer or an interface variable.",
)
ROUNDING_MODE: Final = DECORATIONS.rule(
    "decoration-rounding-mode",
    "Vulkan supports only the rounding modes RTE and RTZ.",
    "04675",
    fix="Round to nearest even or towards zero, and adjust the result in the shader if needed.",
)
FAST_MATH: Final = DECORATIONS.rule(
    "decoration-fast-math",
    "The fast-math flag AllowTransform needs both AllowReassoc and AllowContract.",
)

_FLOAT_CONVERSIONS: Final = opcodes.named(
    "ConvertFToU ConvertFToS ConvertSToF ConvertUToF FConvert"
)
_NO_REAL_USE: Final = opcodes.NAMES | opcodes.ANNOTATIONS | {Op.FConvert}
_FLOAT16_STORAGE: Final = (
    StorageClass.StorageBuffer,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.Uniform,
    StorageClass.PushConstant,
    StorageClass.Input,
    StorageClass.Output,
)


@checks_decoration(Decoration.Uniform, Decoration.UniformId)
def uniform(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    if target.type is NO_TYPE or target.type.opcode == Op.TypeVoid:
        message = (
            f"{annotation} is for values, but {target} is an {target.opname}, which has no value"
        )
        cx.report(UNIFORM, target, message, related=applied_here(annotation))
    elif annotation.kind == Decoration.UniformId:
        check_execution_scope(cx, target, annotation.ref)


@checks_decoration(Decoration.FPRoundingMode)
def rounding(cx: Context, annotation: Annotation) -> None:
    target = annotation.target
    problem = ""
    if cx.module.has(Capability.Shader):
        problem = _shader_rounding_problem(cx, target)
    elif cx.module.has(Capability.Kernel) and not _is_rounded_in_kernels(cx, target):
        problem = f"is an {target.opname}, not a conversion from or to floats"
    if problem:
        message = f"{target} has FPRoundingMode, but {problem}"
        cx.report(ROUNDING_TARGET, target, message, related=applied_here(annotation))
    if cx.vulkan and annotation.value not in (FPRoundingMode.RTE, FPRoundingMode.RTZ):
        mode = grammar.name_of("FPRoundingMode", annotation.value)
        message = f"{target} has the rounding mode {mode}, but Vulkan supports only RTE and RTZ"
        cx.report(ROUNDING_MODE, target, message, related=applied_here(annotation))


def _is_rounded_in_kernels(cx: Context, value: Instruction) -> bool:
    divides = value.opcode == Op.FDiv or value.opname == "OpenCL.std sqrt"
    is_enabled = divides and cx.module.has(Capability.RoundedDivideSqrtINTEL)
    return is_enabled or value.opcode in _FLOAT_CONVERSIONS


def _shader_rounding_problem(cx: Context, value: Instruction) -> str:
    if value.opcode != Op.FConvert:
        return f"is an {value.opname}, not an OpFConvert"
    for user in value.users:
        if user.opcode in _NO_REAL_USE or user.is_non_semantic or user in cx.broken:
            continue
        if user.opcode != Op.Store or user.refs[1] is not value:
            return f"is used by {user.opname}; it can only be stored"
        pointer = user.refs[0].type
        if not (value.type.component.is_float and value.type.width == 16):
            return f"is stored as {value.type}, not as 16-bit floats"
        if pointer.storage not in _FLOAT16_STORAGE:
            return f"is stored through {pointer}, not to a buffer or an interface variable"
    return ""


@checks_decoration(Decoration.FPFastMathMode)
def fast_math(cx: Context, annotation: Annotation) -> None:
    missing = (FPFastMathMode.AllowReassoc | FPFastMathMode.AllowContract) & ~annotation.value
    if annotation.value & FPFastMathMode.AllowTransform and missing:
        lacks = grammar.name_of("FPFastMathMode", missing)
        message = f"the fast-math flags of {annotation.target} have AllowTransform without {lacks}"
        cx.report(FAST_MATH, annotation.inst, message)
