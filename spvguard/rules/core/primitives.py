"""The instructions with which a geometry shader emits vertices and primitives."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import INT, expect_operand
from spvguard.engine.wording import defined_here
from spvguard.spirv import stages
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction

_PRIMITIVES: Final = Topic(
    "primitives",
    why="Only the geometry stage has output streams, and the driver lays them out in advance.",
    link=f"{SPIRV_SPEC}#_primitive_instructions",
)

STAGE: Final = _PRIMITIVES.rule(
    "primitive-stage",
    "Only a geometry shader can emit vertices and end primitives.",
    fix="Move the call to a geometry shader.",
)
STREAM: Final = _PRIMITIVES.rule(
    "primitive-stream",
    "The Stream operand must be a constant integer scalar.",
    fix="Pass a literal, and branch if the stream depends on data.",
)


@checks(Op.EmitVertex, Op.EndPrimitive, Op.EmitStreamVertex, Op.EndStreamPrimitive)
def primitive(cx: Context, inst: Instruction) -> None:
    cx.require_stage(STAGE, inst, stages.GEOMETRY)
    for stream in inst.refs:
        if expect_operand(cx, STREAM, inst, 0, INT) and not stream.is_constant:
            message = f"the stream of {inst.opname} must be a constant, but {stream} is not"
            cx.report(STREAM, inst, message, related=defined_here(stream))
