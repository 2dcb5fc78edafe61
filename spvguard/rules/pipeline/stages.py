"""Which stages go together, and the execution modes that they share."""

from __future__ import annotations

from typing import Final

from spvguard.engine.rule import Rule
from spvguard.engine.wording import either
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.link import PIPELINES, Link, Place, Stage, declared
from spvguard.spirv import modes, stages
from spvguard.spirv.enums import ExecutionMode, ExecutionModel
from spvguard.spirv.instruction import Instruction

MISSING: Final = PIPELINES.rule(
    "pipeline-stage-missing",
    "Every stage that a [[pipeline]] names is there and is a module.",
    fix="Add the stage, or correct the pattern. For a shader that has no partner, write a "
    "[[pipeline]] with that stage alone.",
)
NO_EVALUATION: Final = PIPELINES.rule(
    "pipeline-stage-set",
    "A tessellation control shader comes with a tessellation evaluation shader.",
    vuid="00729",
    fix="List the stages of the pipeline as the application creates it.",
)
NO_CONTROL: Final = NO_EVALUATION.tagged(
    "00730", "A tessellation evaluation shader comes with a tessellation control shader."
)
MIXED: Final = NO_EVALUATION.tagged(
    "02095", "Task and mesh shaders do not mix with vertex, tessellation and geometry shaders."
)
NO_SUBDIVISION: Final = PIPELINES.rule(
    "pipeline-tessellation-mode-missing",
    "One of the tessellation stages chooses triangles, quads or isolines.",
    vuid="00732",
    fix="Declare it: layout(triangles) in and layout(vertices = 3) out in GLSL, [domain(...)] and "
    "[outputcontrolpoints(...)] in HLSL.",
)
NO_PATCH_SIZE: Final = NO_SUBDIVISION.tagged(
    "00734", "One of the tessellation stages gives the size of the output patch."
)
SUBDIVISION: Final = PIPELINES.rule(
    "pipeline-tessellation-modes",
    "Tessellation stages that both choose a kind of subdivision choose the same.",
    vuid="00733",
)
PATCH_SIZE: Final = SUBDIVISION.tagged(
    "00735", "Tessellation stages that both give the size of the output patch give the same."
)
SPACING_OR_ORDER: Final = PIPELINES.rule(
    "pipeline-tessellation-spacing",
    "Tessellation stages that both choose a spacing or a vertex order choose the same.",
    severity=WARNING,
)
GEOMETRY_INPUT: Final = PIPELINES.rule(
    "pipeline-geometry-input",
    "A geometry shader takes the kind of primitive that tessellation makes.",
    vuid="00739",
)

_SUBDIVISIONS: Final = modes.named("Triangles Quads Isolines")
_PRIMITIVES: Final = modes.named(
    "InputPoints InputLines InputLinesAdjacency Triangles InputTrianglesAdjacency"
)
#: Modes that rule each other out, with the rules for a conflict and for having none.
_SHARED: Final[list[tuple[list[int], Rule, Rule | None]]] = [
    (_SUBDIVISIONS, SUBDIVISION, NO_SUBDIVISION),
    (modes.named("OutputVertices"), PATCH_SIZE, NO_PATCH_SIZE),
    (
        modes.named("SpacingEqual SpacingFractionalEven SpacingFractionalOdd"),
        SPACING_OR_ORDER,
        None,
    ),
    (modes.named("VertexOrderCw VertexOrderCcw"), SPACING_OR_ORDER, None),
]


def check(link: Link) -> None:
    control = link.stage([ExecutionModel.TessellationControl])
    evaluation = link.stage([ExecutionModel.TessellationEvaluation])
    mesh = link.stage(stages.TASK | stages.MESH)
    classic = link.stage(stages.VERTEX | stages.TESSELLATION | stages.GEOMETRY)
    if mesh and classic:
        message = f"{classic.entry} cannot be in one pipeline with {mesh}"
        link.report(MIXED, Place(classic, classic.entry.inst, message), declared(mesh))
    elif control and evaluation:
        _shared_modes(link, control, evaluation)
        if geometry := link.stage(stages.GEOMETRY):
            _geometry_input(link, [evaluation, control], geometry)
    elif alone := control or evaluation:
        rule, other = (NO_EVALUATION, "evaluation") if control else (NO_CONTROL, "control")
        message = f"the pipeline has {alone.entry}, but no tessellation {other} shader"
        link.report(rule, Place(alone, alone.entry.inst, message))


def is_whole(link: Link) -> bool:
    """Whether each graphics stage feeds the next."""
    return not any(fault.rule.id == MIXED.id for fault in link.faults)


def _mode(stage: Stage, group: list[int]) -> Instruction | None:
    return next((stage.entry.modes[mode] for mode in group if mode in stage.entry.modes), None)


def _text(mode: Instruction) -> str:
    return " ".join([modes.name(mode.operands[1]), *map(str, mode.operands[2:])])


def _shared_modes(link: Link, control: Stage, evaluation: Stage) -> None:
    for group, conflict, missing in _SHARED:
        first, second = _mode(control, group), _mode(evaluation, group)
        if first and second and _text(first) != _text(second):
            message = f"{evaluation.entry} has {_text(second)}, but {control} has {_text(first)}"
            note = Place(control, first, f"{_text(first)} is declared here")
            link.report(conflict, Place(evaluation, second, message), note)
        elif missing and not (first or second):
            wanted = either(map(modes.name, group))
            message = f"neither {evaluation.entry} nor {control} declares {wanted}"
            place = Place(evaluation, evaluation.entry.inst, message)
            link.report(missing, place, declared(control))


def _geometry_input(link: Link, tessellation: list[Stage], geometry: Stage) -> None:
    taken = _mode(geometry, _PRIMITIVES)
    deciding = [
        (stage, mode)
        for group in ([ExecutionMode.PointMode], _SUBDIVISIONS)
        for stage in tessellation
        if (mode := _mode(stage, group))
    ]
    if not (taken and deciding):
        return
    stage, mode = deciding[0]
    needed = {
        ExecutionMode.PointMode: ExecutionMode.InputPoints,
        ExecutionMode.Isolines: ExecutionMode.InputLines,
    }.get(mode.operands[1], ExecutionMode.Triangles)
    if taken.operands[1] != needed:
        message = (
            f"{geometry.entry} has {_text(taken)}, but needs {modes.name(needed)} "
            f"for the {_text(mode)} of {stage}"
        )
        note = Place(stage, mode, f"{_text(mode)} is declared here")
        link.report(GEOMETRY_INPUT, Place(geometry, taken, message), note)
