"""Built-ins that depend on the other stages of the pipeline."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import Access
from spvguard.analysis.builtins import accesses_of, declared_builtins
from spvguard.analysis.reachability import can_run
from spvguard.rules.pipeline.link import PIPELINES, Link, Place, Stage, declared
from spvguard.spirv import stages
from spvguard.spirv.enums import BuiltIn

PRIMITIVE_ID: Final = PIPELINES.rule(
    "pipeline-primitive-id",
    "Behind a geometry shader, a fragment shader gets its PrimitiveId from that shader.",
    vuid="04331",
    fix="Write gl_PrimitiveID (SV_PrimitiveID in HLSL) for each primitive in the earlier stage.",
)
PRIMITIVE_ID_OF_MESH: Final = PRIMITIVE_ID.tagged(
    "04332", "Behind a mesh shader, a fragment shader gets its PrimitiveId from that shader."
)
VIEWPORT: Final = PIPELINES.rule(
    "pipeline-viewport-choice",
    "The stages before rasterization choose viewports by ViewportIndex or by ViewportMaskNV, but "
    "not by both.",
    vuid="04674",
    fix="Use one of the two in all stages.",
)
DRAW_INDEX: Final = PIPELINES.rule(
    "pipeline-draw-index",
    "Behind a task shader, a mesh shader has no DrawIndex.",
    vuid="09631",
    fix="Read it in the task shader, and pass it on in the payload.",
)


def check(link: Link) -> None:
    _primitive_id(link)
    _viewport(link)
    task, mesh = link.stage(stages.TASK), link.stage(stages.MESH)
    if task and mesh:
        for each in declared_builtins(mesh.module, mesh.entry):
            if each.kind == BuiltIn.DrawIndex:
                message = f"{each} is not available behind {task}"
                link.report(DRAW_INDEX, Place(mesh, each.variable, message), declared(task))


def _accesses(stage: Stage, kind: int) -> list[Access]:
    builtins = [each for each in declared_builtins(stage.module, stage.entry) if each.kind == kind]
    return [access for each in builtins for access in accesses_of(stage.module, stage.entry, each)]


def _primitive_id(link: Link) -> None:
    source, fragment = link.stage(stages.GEOMETRY | stages.MESH), link.stage(stages.FRAGMENT)
    if not (source and fragment):
        return
    reads = [
        a for a in _accesses(fragment, BuiltIn.PrimitiveId) if can_run(fragment.module, a.inst)
    ]
    if reads and not any(each.writes for each in _accesses(source, BuiltIn.PrimitiveId)):
        rule = PRIMITIVE_ID_OF_MESH if source.entry.model in stages.MESH else PRIMITIVE_ID
        message = f"{fragment.entry} reads PrimitiveId, but {source} never writes it"
        link.report(rule, Place(fragment, reads[0].inst, message), declared(source))


def _viewport(link: Link) -> None:
    uses = [
        Place(stage, access.inst, name)
        for stage in link.graphics
        if stage.entry.model not in stages.FRAGMENT
        for name in ("ViewportIndex", "ViewportMaskNV")
        for access in _accesses(stage, getattr(BuiltIn, name))[:1]
    ]
    for use in uses:
        first = uses[0]
        if use.message != first.message:
            message = f"{use.message} is used here, but {first.stage} uses {first.message}"
            note = first._replace(message=f"{first.message} is used here")
            link.report(VIEWPORT, use._replace(message=message), note)
            return
