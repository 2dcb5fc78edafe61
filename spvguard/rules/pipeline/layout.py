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
        for fault in faults:
            cx.report(
                fault.rule,
                Remark(stage, fault.inst or stage.entry.inst, fault.message),
                cause=fault.cause,
                notes=[Remark(stage, *note) for note in fault.related],
                help=fault.help,
                amount=fault.amount,
            )
