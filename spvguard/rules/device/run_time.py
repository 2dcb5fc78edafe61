"""Rules for pipeline creation and draws that a module can meet only with a feature or a limit."""

import math
from typing import Final

from spvguard.analysis.constants.folding import default_value
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.interface.builtins import declared_builtins, writes
from spvguard.analysis.interface.meshes import primitive_counts
from spvguard.analysis.pointers import initializer_of
from spvguard.engine.registry import checks_device
from spvguard.model.diagnostic import WARNING
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs, default_integer
from spvguard.rules.device.requirements import Within
from spvguard.rules.shared.named_operands import operand_named
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import BuiltIn, Capability, ExecutionMode, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

WIDE_LENGTH: Final = FEATURES.rule(
    "device-64-bit-indexing",
    "A length, a size or a cooperative vector's offset has 64 bits only with shader64BitIndexing.",
    "11807",
)
POINT_SIZE: Final = FEATURES.rule(
    "device-mesh-point-size",
    "A mesh shader that outputs points leaves PointSize unwritten only with maintenance5.",
    "09218",
    fix="Write gl_PointSize for each vertex, or enable maintenance5.",
)
# Only a warning: shaders often use +0.5, just past the guarantee, and the layers accept that.
INTERPOLATION_OFFSET: Final = LIMITS.rule(
    "device-interpolation-offset",
    "Where a fragment is one pixel, an offset to interpolate at lies between "
    "minInterpolationOffset and maxInterpolationOffset.",
    "06344",
    severity=WARNING,
)

_WIDE_RESULTS: Final = {
    Op.ArrayLength: WIDE_LENGTH,
    Op.UntypedArrayLengthKHR: WIDE_LENGTH,
    Op.ConstantSizeOfEXT: WIDE_LENGTH.tagged("11475"),
}
_WIDE_OFFSETS: Final = {
    **dict.fromkeys(
        opcodes.named("CooperativeVectorMatrixMulNV CooperativeVectorMatrixMulAddNV"),
        WIDE_LENGTH.tagged("11808"),
    ),
    **dict.fromkeys(
        opcodes.named(
            "CooperativeVectorLoadNV CooperativeVectorStoreNV "
            "CooperativeVectorOuterProductAccumulateNV CooperativeVectorReduceSumAccumulateNV"
        ),
        WIDE_LENGTH.tagged("11809"),
    ),
}
#: For each axis, the rule of the lower bound and that of the upper.
_OFFSET_RULES: Final = (
    (INTERPOLATION_OFFSET, INTERPOLATION_OFFSET.tagged("06345")),
    (INTERPOLATION_OFFSET.tagged("06346"), INTERPOLATION_OFFSET.tagged("06347")),
)
_LARGER_FRAGMENTS: Final = (
    "pipelineFragmentShadingRate primitiveFragmentShadingRate attachmentFragmentShadingRate "
    "fragmentDensityMap shadingRateImage"
)


@checks_device()
def pipeline_features(needs: Needs, module: Module) -> None:
    # With Shader64BitIndexingEXT, the capability check already asks for the feature.
    if module.has(Capability.Int64) and not module.has(Capability.Shader64BitIndexingEXT):
        _wide_indexing(needs)
    for entry in needs.entries:
        if ExecutionMode.OutputPoints in entry.modes and entry.model in stages.MESH:
            _point_size(needs, entry)
    if module.has(Capability.InterpolationFunction):
        for inst in module.all(Op.ExtInst):
            if inst.opname == "GLSL.std.450 InterpolateAtOffset" and can_run(module, inst):
                _interpolation_offset(needs, inst)


def _wide_indexing(needs: Needs) -> None:
    feature = "shader64BitIndexing"
    for inst in needs.all(_WIDE_RESULTS):
        if inst.type.width == 64 and can_run(needs.module, inst):
            what = f"a 64-bit result of {inst.opname}"
            needs.any_of(_WIDE_RESULTS[inst.opcode], inst, what, feature)
    for inst in needs.all(_WIDE_OFFSETS):
        for name in ("Offset", "MatrixOffset", "BiasOffset"):
            offset = operand_named(inst, name)
            if offset and offset.type.width == 64 and can_run(needs.module, inst):
                what = f"a 64-bit '{name}' of {inst.opname}"
                needs.any_of(_WIDE_OFFSETS[inst.opcode], inst, what, feature)


def _point_size(needs: Needs, entry: EntryPoint) -> None:
    module = needs.module
    sizes = [
        builtin for builtin in declared_builtins(module, entry) if builtin.kind == BuiltIn.PointSize
    ]
    if any(writes(module, entry, size) or initializer_of(size.variable) for size in sizes):
        return
    for inst, count in primitive_counts(module, entry):
        if (count is None or default_integer(module, count) != 0) and can_run(module, inst):
            what = f"emitting points without writing PointSize in {entry}"
            needs.any_of(POINT_SIZE, inst, what, "maintenance5", entry)


def _interpolation_offset(needs: Needs, inst: Instruction) -> None:
    offset = default_value(needs.module, inst.ref(1))
    parts = offset if isinstance(offset, tuple) else ()
    for axis, (low, high), part in zip("xy", _OFFSET_RULES, parts, strict=False):
        if isinstance(part, float) and math.isfinite(part) and part:
            rule, end = (low, "min") if part < 0 else (high, "max")
            limit = Within(f"{end}InterpolationOffset", part, unless=_LARGER_FRAGMENTS)
            what = f"{inst.opname} has the offset {part} along {axis}"
            needs.within(rule, inst, what, limit)
