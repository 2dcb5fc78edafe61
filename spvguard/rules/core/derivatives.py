"""Derivative instructions: their types, and the stages that can use them."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import FLOATS, RESULT, Signature, bits
from spvguard.rules.shared.derivative_stages import require_derivatives
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import Instruction

_DERIVATIVES: Final = Topic(
    "derivatives",
    why="A derivative is a difference between neighbouring invocations, which few stages have.",
    link=f"{SPIRV_SPEC}#_derivative_instructions",
)

TYPES: Final = _DERIVATIVES.rule(
    "derivative-types",
    "The operand and result of a derivative must be the same scalar or vector of 32-bit floats. "
    "SPV_AMD_gpu_shader_half_float also allows 16-bit floats.",
    fix="Convert the value to 32-bit floats first.",
)
STAGE: Final = _DERIVATIVES.rule(
    "derivative-stage",
    "Only fragment shaders, and compute, task and mesh shaders that declare a derivative group, "
    "can take derivatives.",
    fix="Compute the gradient explicitly. In a compute, task or mesh shader, you can instead "
    "declare layout(derivative_group_quadsNV) in.",
)

_SIGNATURE: Final = Signature(FLOATS & bits(32), RESULT)
_WITH_HALF_FLOATS: Final = Signature(FLOATS & bits(16, 32), RESULT)


@checks(
    *opcodes.named(
        "DPdx DPdy Fwidth DPdxFine DPdyFine FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse"
    )
)
def derivative(cx: Context, inst: Instruction) -> None:
    has_halves = "SPV_AMD_gpu_shader_half_float" in cx.module.extensions
    (_WITH_HALF_FLOATS if has_halves else _SIGNATURE).check(cx, inst, TYPES, TYPES)
    require_derivatives(cx, STAGE, inst)
