"""Each stage against the layout that its [[pipeline]] names."""

from spvguard.engine.registry import checks_pipeline
from spvguard.rules.application.layouts import layout_faults, limit_faults
from spvguard.rules.pipeline.context import PipelineContext, Remark


@checks_pipeline
def stages_fit_the_layout(cx: PipelineContext) -> None:
    layout = cx.pipeline.layout
    if layout is None:
        return
    for stage in cx.stages:
        if layout == stage.application.layout:
            continue  # The check of the module alone reports these faults.
        faults = list(layout_faults(stage.module, stage.entry, layout))
        if cx.device:
            faults += limit_faults(stage.entry, layout, cx.device)
        for each in faults:
            cx.report(
                each.rule,
                Remark(stage, each.inst or stage.entry.inst, each.message),
                cause=each.cause,
                notes=[Remark(stage, *note) for note in each.related],
                help=each.help,
                amount=each.amount,
            )
