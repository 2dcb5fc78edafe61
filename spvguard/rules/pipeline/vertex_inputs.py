"""The inputs of the vertex shader against the attributes that the application declares."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Final

from spvguard.analysis.interface.components import Part, parts_of
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.engine.context import Help
from spvguard.engine.registry import checks_pipeline
from spvguard.engine.rule import Rule
from spvguard.model.application import VertexFormat
from spvguard.rules.application.features import fix_or_feature
from spvguard.rules.application.numeric_types import PLURALS, numeric_type
from spvguard.rules.pipeline.context import PIPELINE_STATE, PipelineContext, Remark, Stage
from spvguard.spirv import stages

MISSING: Final = PIPELINE_STATE.rule(
    "pipeline-vertex-input-missing",
    "Each location of the vertex shader's inputs has an attribute, even if it is never read, "
    "unless the device has vertexAttributeRobustness or maintenance9.",
    vuid="07904",
    fix="Remove the input, or add the attribute to the application and to vertex-inputs.",
)
TYPE: Final = PIPELINE_STATE.rule(
    "pipeline-vertex-input-type",
    "A vertex input is signed for a SINT format, unsigned for a UINT format, and a float for "
    "any other.",
    vuid="08733",
)
WIDE_FORMAT: Final = TYPE.tagged("08929", "A 64-bit attribute feeds only 64-bit inputs.")
WIDE_INPUT: Final = TYPE.tagged("08930", "A 64-bit vertex input has a 64-bit attribute.")
FEW_COMPONENTS: Final = TYPE.tagged(
    "09198", "A 64-bit attribute has every component of its input, since none gets a default."
)

_DEFAULTING_FEATURES: Final = ("maintenance9", "vertexAttributeRobustness")


@checks_pipeline
def vertex_inputs_have_attributes(cx: PipelineContext) -> None:
    attributes, vertex = cx.pipeline.vertex_inputs, cx.stage(stages.VERTEX)
    if attributes is None or vertex is None:
        return
    for variable in interface_of(vertex.module, vertex.entry).inputs:
        for parts in parts_of(vertex.module, variable):
            _input(cx, vertex, parts, attributes)


def _input(
    cx: PipelineContext, vertex: Stage, parts: list[Part], attributes: Mapping[int, VertexFormat]
) -> None:
    """Reports the first fault of one variable or member."""

    def report(rule: Rule, part: Part, problem: str, help: Help = "") -> None:
        where = f"location {part.location}"
        message = f"the input {part} ({part.slot.type}) takes {where}, but {problem}"
        cx.report(rule, Remark(vertex, part.owner.variable, message), cause=where, help=help)

    for part in parts:
        format = attributes.get(part.location)
        if format is None:
            if not cx.has_feature(*_DEFAULTING_FEATURES):
                help = fix_or_feature(cx.device, _DEFAULTING_FEATURES[0], MISSING)
                report(MISSING, part, "the pipeline has no attribute there", help)
                return
        elif mismatch := _mismatch(part, format):
            rule, problem = mismatch
            report(rule, part, f"the attribute there is {format.name}, which {problem}")
            return


def _mismatch(part: Part, format: VertexFormat) -> tuple[Rule, str] | None:
    scalar = part.type.component
    if not (numeric_type(scalar) and format.numeric_type):
        return None
    if numeric_type(scalar) != format.numeric_type:
        return TYPE, f"gives {PLURALS[format.numeric_type]}"
    if format.is_64_bit != (scalar.width == 64):
        if format.is_64_bit:
            return WIDE_FORMAT, "has 64-bit components"
        return WIDE_INPUT, "has no 64-bit components"
    # The Component decoration counts 32-bit words.
    needed = part.component // 2 + part.type.count
    if format.is_64_bit and needed > format.components:
        return FEW_COMPONENTS, f"has only {format.components} of the {needed} components"
    return None
