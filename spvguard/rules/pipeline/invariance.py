"""The position of a pipeline that tests for equality with the depth of a prepass."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface.builtins import declared_builtins
from spvguard.engine.registry import checks_pipeline
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.context import PIPELINE_STATE, PipelineContext, Remark
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn, Decoration, StorageClass

NOT_INVARIANT: Final = PIPELINE_STATE.rule(
    "pipeline-invariance",
    "Two shaders compute exactly the same position only if both declare it Invariant. Otherwise a "
    "test for equal depth drops pixels on some GPUs.",
    fix="Write `invariant gl_Position;` in both shaders. In HLSL, mark SV_Position `precise`.",
    severity=WARNING,
)


@checks_pipeline
def position_is_invariant(cx: PipelineContext) -> None:
    if cx.pipeline.is_depth_prepass:
        reason = "another pipeline tests for equality with its depth"
    elif cx.pipeline.depth_prepass:
        reason = f"its depth must equal that of {cx.pipeline.depth_prepass}"
    else:
        return
    shaping = [stage for stage in cx.graphics if stage.entry.model not in stages.FRAGMENT]
    for stage in shaping[-1:]:
        is_invariant = any(
            builtin.kind == BuiltIn.Position
            and builtin.storage == StorageClass.Output
            and (
                builtin.has(Decoration.Invariant)
                or builtin.variable.decoration(Decoration.Invariant)
            )
            for builtin in declared_builtins(stage.module, stage.entry)
        )
        for write in [] if is_invariant else stage.writes(BuiltIn.Position)[:1]:
            message = f"the Position of {stage.entry} is not Invariant, but {reason}"
            cx.report(NOT_INVARIANT, Remark(stage, write, message), cause="Position")
