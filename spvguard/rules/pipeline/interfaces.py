"""The inputs of each graphics stage against the outputs of the one before."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.interface.components import Part, parts_of
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.analysis.types.shapes import shape_of
from spvguard.engine.context import Help
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.application.features import how_to_get
from spvguard.rules.pipeline.context import (
    PIPELINES,
    PipelineContext,
    Remark,
    Stage,
    declared_here,
)
from spvguard.rules.pipeline.stages import adjacent_stages
from spvguard.spirv import grammar, stages
from spvguard.spirv.enums import Decoration
from spvguard.spirv.instruction import Type

UNWRITTEN: Final = PIPELINES.rule(
    "pipeline-input-unwritten",
    "Every location and component of a stage's inputs is an output of the stage before it, even "
    "if the input is never read.",
    vuid="08743",
    fix="Add the output to the earlier stage, or remove the input.",
)
TYPE: Final = PIPELINES.rule(
    "pipeline-input-type",
    "An input and its output are both integers or both floats, of the same width.",
    vuid="07754",
)
DECORATION: Final = PIPELINES.rule(
    "pipeline-input-decoration",
    "An input and its output agree in Component, Patch and PerPrimitiveEXT.",
    vuid="08746",
)
NARROWER: Final = PIPELINES.rule(
    "pipeline-input-narrower",
    "An input vector has fewer components than its output only with the maintenance4 feature.",
    vuid="06817",
    fix="Declare the input with as many components as the output.",
)
SHAPE: Final = PIPELINES.rule(
    "pipeline-input-shape",
    "An input is declared with the type of its output, not only with the same kind of components.",
    severity=WARNING,
)

_MOST_MEMBERS: Final = 12

#: A stage's outputs by location, component, and whether they are per patch.
_Outputs = dict[tuple[int, int, bool], Part]


@checks_pipeline
def inputs_match_outputs(cx: PipelineContext) -> None:
    for earlier, later in adjacent_stages(cx):
        outputs = _outputs(earlier)
        for variable in interface_of(later.module, later.entry).inputs:
            for parts in filter(None, parts_of(later.module, variable)):
                _input(cx, earlier, later, outputs, parts)


def _outputs(stage: Stage) -> _Outputs:
    def parts(is_input: bool) -> list[Part]:
        interface = interface_of(stage.module, stage.entry)
        side = interface.inputs if is_input else interface.outputs
        return [
            part for variable in side for run in parts_of(stage.module, variable) for part in run
        ]

    written = parts(is_input=False)
    if stage.entry.model in stages.GEOMETRY:
        written += [part for part in parts(is_input=True) if part.has(Decoration.PassthroughNV)]
    return {(*cell, part.has(Decoration.Patch)): part for part in written for cell in part.cells}


def _input(
    cx: PipelineContext, earlier: Stage, later: Stage, outputs: _Outputs, parts: list[Part]
) -> None:
    """Reports the most serious fault of one variable or member."""
    pairs: list[tuple[Part, Part]] = []
    previous = None
    for part in parts:
        patch = part.has(Decoration.Patch)
        for cell in part.cells:
            output = outputs.get((*cell, patch)) or outputs.get((*cell, not patch))
            if output is None:
                _unwritten(cx, earlier, later, part, cell, previous)
                return
            pairs.append((part, output))
            previous = output
    _compare(cx, earlier, later, pairs)


def _compare(
    cx: PipelineContext, earlier: Stage, later: Stage, pairs: list[tuple[Part, Part]]
) -> None:
    """`pairs` has, for each component of an input, its part and the output that feeds it."""

    def report(
        rule: Rule, part: Part, output: Part, difference: tuple[str, str], help: Help = ""
    ) -> None:
        ours, theirs = difference
        where = f"location {part.location}"
        cx.report(
            rule,
            Remark(later, part.owner.variable, f"the input {part} at {where} {ours}"),
            Remark(earlier, output.owner.variable, f"the output {output} of {earlier} {theirs}"),
            cause="maintenance4" if rule is NARROWER else where,
            notes=[_note(earlier, output)],
            help=help,
        )

    for rule, differ in ((TYPE, _types), (DECORATION, _decorations)):
        for part, output in pairs:
            if difference := differ(part, output):
                report(rule, part, output, difference)
                return
    for part, output in pairs:
        if difference := _widths(part, output):
            if cx.device and not cx.has_feature("maintenance4"):
                help = how_to_get(cx.device, "maintenance4", instead=NARROWER)
                report(NARROWER, part, output, difference, help)
            return
    part, output = pairs[0]
    ours, theirs = part.slot.type, output.slot.type
    # One stage may declare as a block what the other declares as separate variables.
    is_comparable = ours.is_struct == theirs.is_struct
    if is_comparable and shape_of(later.module, ours) != shape_of(earlier.module, theirs):
        part, output = (linked._replace(member=linked.slot.member) for linked in (part, output))
        report(SHAPE, part, output, (f"is {_spelled(ours)}", f"is {_spelled(theirs)}"))


def _spelled(type: Type) -> str:
    """A struct is spelled by its members, since the two structs often have the same name."""
    if not type.is_struct:
        return str(type)
    members = ", ".join(map(str, type.members[:_MOST_MEMBERS]))
    return f"a struct of {members}{', ...' if len(type.members) > _MOST_MEMBERS else ''}"


def _note(stage: Stage, output: Part) -> Remark:
    return Remark(stage, output.owner.variable, f"the output {output} is declared here")


def _unwritten(
    cx: PipelineContext,
    earlier: Stage,
    later: Stage,
    part: Part,
    cell: tuple[int, int],
    previous: Part | None,
) -> None:
    """`previous` is the output that feeds the component before `cell`."""
    location, component = cell
    where = f"location {location}" + (f", component {component}" if component else "")
    message = f"the input {part} ({part.slot.type}) takes {where}, where {earlier} has no output"
    note = _note(earlier, previous) if previous else declared_here(earlier)
    cx.report(UNWRITTEN, Remark(later, part.owner.variable, message), cause=where, notes=[note])


def _kind(type: Type) -> tuple[object, ...]:
    scalar = type.component
    encoding = scalar.literals(1) if scalar.is_float else []
    return scalar.opcode, scalar.width, *encoding


def _types(part: Part, output: Part) -> tuple[str, str] | None:
    same = _kind(part.type) == _kind(output.type)
    return None if same else (f"is {part.type}", f"is {output.type}")


def _decorations(part: Part, output: Part) -> tuple[str, str] | None:
    for decoration in (Decoration.Patch, Decoration.PerPrimitiveEXT):
        if part.has(decoration) != output.has(decoration):
            name = grammar.name_of("Decoration", decoration)
            return (f"is {name}", "is not") if part.has(decoration) else (f"is not {name}", "is")
    if part.component != output.component:
        return f"has Component {part.component}", f"has Component {output.component}"
    return None


def _widths(part: Part, output: Part) -> tuple[str, str] | None:
    is_narrower = part.type.is_vector and part.type.count < output.type.count
    return (f"is {part.type}", f"is {output.type}") if is_narrower else None
