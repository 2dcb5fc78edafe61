"""What a capture tells about one stage: its specialization entries and its subgroups."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.constants.spec_ids import constants_by_spec_id
from spvguard.analysis.interface.stage_flags import STAGE_OF
from spvguard.engine.registry import checks_pipeline
from spvguard.rules.application.subgroups import matrix_faults, subgroup_faults
from spvguard.rules.pipeline.context import PIPELINE_STATE, PipelineContext, Remark, Stage
from spvguard.spirv import stages

ENTRY_SIZE: Final = PIPELINE_STATE.rule(
    "specialization-entry-size",
    "A VkSpecializationMapEntry has the size of its constant, which is 4 bytes for a bool.",
    vuid="00776",
    fix="Give the value the constant's type in the application, and use VkBool32 for a bool.",
)


@checks_pipeline
def entries_have_the_size_of_their_constants(cx: PipelineContext) -> None:
    for stage in cx.stages:
        sizes = {entry for name in cx.declarations(stage) for entry in name.entry_sizes}
        if sizes:
            _entry_sizes(cx, stage, sorted(sizes))


def _entry_sizes(cx: PipelineContext, stage: Stage, sizes: list[tuple[int, int]]) -> None:
    constants = constants_by_spec_id(stage.module)
    for spec_id, size in sizes:
        for constant in constants.get(spec_id, ()):
            type = constant.type
            needed = 4 if type.is_bool else type.width // 8
            if type.is_scalar and needed and size != needed:
                message = (
                    f"SpecId {spec_id} ({type}) takes {needed} bytes, "
                    f"but its map entry has size = {size}"
                )
                cx.report(ENTRY_SIZE, Remark(stage, constant, message), cause=f"SpecId {spec_id}")


@checks_pipeline
def subgroups_suit_the_stages(cx: PipelineContext) -> None:
    for stage in cx.stages:
        module, entry = stage.module, stage.entry
        for wanted in dict.fromkeys(name.subgroups for name in cx.declarations(stage)):
            if wanted is None or entry.model not in STAGE_OF:
                continue
            cx.adopt(stage, subgroup_faults(module, entry, wanted, cx.device))
            # With several entry points, the matrices may belong to another.
            if entry.model in stages.COMPUTE and len(module.entry_points) == 1:
                cx.adopt(stage, matrix_faults(module, wanted, "the stage does not require them"))
