"""The inputs of each graphics stage against the outputs of the one before."""

from __future__ import annotations

from itertools import pairwise
from typing import Final

from spvguard.analysis.components import Part, parts_of
from spvguard.analysis.interfaces import interface_of
from spvguard.analysis.shapes import shape_of
from spvguard.engine.rule import Rule
from spvguard.model.diagnostic import WARNING
from spvguard.rules.pipeline.link import PIPELINES, Link, Place, Stage, declared
from spvguard.rules.pipeline.stages import is_whole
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
)
SHAPE: Final = PIPELINES.rule(
    "pipeline-input-shape",
    "An input is declared with the type of its output, not only with the same kind of components.",
    severity=WARNING,
)

#: By location and component, and by whether it is one for the whole patch.
_Outputs = dict[tuple[int, int, bool], Part]


def check(link: Link) -> None:
    for earlier, later in pairwise(link.graphics) if is_whole(link) else ():
        if earlier.entry.model in stages.TASK:
            continue
        outputs = _outputs(earlier)
        for variable in interface_of(later.module, later.entry).inputs:
            for parts in filter(None, parts_of(later.module, variable)):
                _input(link, earlier, later, outputs, parts)


def _outputs(stage: Stage) -> _Outputs:
    def parts(is_input: bool) -> list[Part]:
        interface = interface_of(stage.module, stage.entry)
        side = interface.inputs if is_input else interface.outputs
        return [part for each in side for run in parts_of(stage.module, each) for part in run]

    written = parts(is_input=False)
    if stage.entry.model in stages.GEOMETRY:
        written += [part for part in parts(is_input=True) if part.has(Decoration.PassthroughNV)]
    return {(*cell, part.has(Decoration.Patch)): part for part in written for cell in part.cells}


def _input(link: Link, earlier: Stage, later: Stage, outputs: _Outputs, parts: list[Part]) -> None:
    """Reports the gravest fault of one variable or member."""
    pairs: list[tuple[Part, Part]] = []
    for part in parts:
        patch = part.has(Decoration.Patch)
        for cell in part.cells:
            output = outputs.get((*cell, patch)) or outputs.get((*cell, not patch))
            if output is None:
                _unwritten(link, earlier, later, part, cell, pairs[-1][1] if pairs else None)
                return
            pairs.append((part, output))

    def report(rule: Rule, part: Part, output: Part, ours: str, theirs: str) -> None:
        message = (
            f"the input {part} at location {part.location} {ours}, "
            f"but the output {output} of {earlier} {theirs}"
        )
        feature = "maintenance4" if rule is NARROWER else ""
        help = f'enable the {feature} feature: features = ["{feature}"] in the profile'
        place = Place(later, part.owner.variable, message)
        link.report(rule, place, _note(earlier, output), help=feature and help, unless=feature)

    for rule, differ in ((TYPE, _types), (DECORATION, _decorations), (NARROWER, _widths)):
        for part, output in pairs:
            if difference := differ(part, output):
                report(rule, part, output, *difference)
                return
    part, output = pairs[0]
    ours, theirs = part.slot.type, output.slot.type
    if shape_of(later.module, ours) != shape_of(earlier.module, theirs) and not (
        ours.is_struct or theirs.is_struct
    ):
        report(SHAPE, part, output, f"is {ours}", f"is {theirs}")


def _note(stage: Stage, output: Part) -> Place:
    return Place(stage, output.owner.variable, f"the output {output} is declared here")


def _unwritten(
    link: Link, earlier: Stage, later: Stage, part: Part, cell: tuple[int, int], near: Part | None
) -> None:
    """`near` is the output that fills the cell before."""
    where = f"location {cell[0]}" + (f", component {cell[1]}" if cell[1] else "")
    message = f"the input {part} ({part.slot.type}) takes {where}, where {earlier} has no output"
    note = _note(earlier, near) if near else declared(earlier)
    link.report(UNWRITTEN, Place(later, part.owner.variable, message), note)


def _kind(type: Type) -> tuple[object, ...]:
    scalar = type.component
    return (scalar.opcode, scalar.width, *(scalar.operands[1:] if scalar.is_float else ()))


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
