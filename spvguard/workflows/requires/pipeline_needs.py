"""The features that a captured pipeline needs for its own state, whatever its modules need."""

from __future__ import annotations

from collections.abc import Iterator

from spvguard.model.application import Pipeline
from spvguard.reflection.requirements.of_module import Reason
from spvguard.rules.application.subgroups import FULL, SIZE_CONTROL, VARYING
from spvguard.rules.pipeline.attachments import NO_FEATURE


def features_of(path: str, pipeline: Pipeline) -> Iterator[tuple[str, Reason]]:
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
            yield feature, Reason(path, message, rule.id, rule.vuid, module=stage.file)
