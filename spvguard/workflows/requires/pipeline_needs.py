"""The features and limits that a captured pipeline needs for its own state."""

from __future__ import annotations

from collections.abc import Iterator

from spvguard.model.pipeline import Pipeline
from spvguard.reflection.requirements.of_module import Demand, Reason
from spvguard.rules.application.layout_limits import layout_limits
from spvguard.rules.application.subgroups import FULL, SIZE_CONTROL, VARYING
from spvguard.rules.device.requirements import AnyOf
from spvguard.rules.pipeline.attachments import NO_FEATURE


def demands_of(path: str, pipeline: Pipeline) -> Iterator[Demand]:
    for stage in pipeline.stages:
        wanted, needs = stage.subgroups, []
        if wanted and wanted.subgroup_size:
            what = f"requires a subgroup size of {wanted.subgroup_size}"
            needs.append(("subgroupSizeControl", SIZE_CONTROL, what))
        if wanted and wanted.varying_subgroups:
            needs.append(("subgroupSizeControl", VARYING, "lets the subgroup size vary"))
        if wanted and wanted.full_subgroups:
            needs.append(("computeFullSubgroups", FULL, "requires full subgroups"))
        if pipeline.dual_source_blend and stage.stage == "fragment":
            needs.append(("dualSrcBlend", NO_FEATURE, "blends with a second source"))
        for feature, rule, what in needs:
            message = f"{pipeline.origin} {what}"
            yield AnyOf(feature), Reason(path, message, rule.id, rule.vuid, module=stage.file)
    kinds = [stage.stage for stage in pipeline.stages]
    for position, rule, message, limit in layout_limits(pipeline.layout, kinds):
        module = pipeline.stages[position].file
        yield limit, Reason(path, message, rule.id, rule.vuid, module=module)
