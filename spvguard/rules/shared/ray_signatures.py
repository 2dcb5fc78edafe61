"""The shapes that ray queries, ray tracing and hit objects share, and how their tables are read."""

from collections.abc import Collection, Mapping
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import register
from spvguard.engine.rule import Rule
from spvguard.engine.signatures import (
    FLOAT,
    FLOAT32,
    FLOAT_MATRIX,
    FLOAT_VECTOR,
    POINTER,
    Shape,
    Signature,
    bits,
    components,
    of_opcode,
)
from spvguard.engine.wording import any_of, defined_here, role_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction

#: Memory that passes between shaders as a whole variable, never in part.
_EXCHANGED: Final = frozenset(
    [
        StorageClass.RayPayloadKHR,
        StorageClass.IncomingRayPayloadKHR,
        StorageClass.CallableDataKHR,
        StorageClass.IncomingCallableDataKHR,
        StorageClass.HitObjectAttributeNV,
        StorageClass.HitObjectAttributeEXT,
    ]
)


def pointer_to(opcode: int, text: str) -> Shape:
    return POINTER & Shape(f"to {text}", lambda t, _: t.pointee.opcode == opcode)


def variable_in(*storage: int) -> Shape:
    text = f"a {any_of('StorageClass', storage)} variable"
    return Shape(text, lambda t, _: t.storage in storage)


def _array_of(count: int, element: Shape) -> Shape:
    return Shape(
        f"an array of {count} elements, each {element.text}",
        lambda t, i: (
            t.opcode == Op.TypeArray and t.count == count and element.accepts(t.element, i)
        ),
    )


ACCELERATION_STRUCTURE: Final = of_opcode(
    Op.TypeAccelerationStructureKHR, "an acceleration structure"
)
RAY_QUERY: Final = pointer_to(Op.TypeRayQueryKHR, "a ray query")
PAYLOAD: Final = variable_in(StorageClass.RayPayloadKHR, StorageClass.IncomingRayPayloadKHR)
POINT: Final = FLOAT_VECTOR & bits(32) & components(3)
TRANSFORM: Final = FLOAT_MATRIX & Shape(
    "of 32 bits with 4 columns and 3 rows",
    lambda t, i: t.count == 4 and POINT.accepts(t.element, i),
)
TRIANGLE: Final = _array_of(3, POINT)
SEGMENT_ENDS: Final = _array_of(2, FLOAT_VECTOR & components(3))
SEGMENT_RADII: Final = _array_of(2, FLOAT)
#: Origin, Tmin, direction and Tmax.
RAY: Final = POINT, FLOAT32, POINT, FLOAT32


def checks_ray_signatures(
    module: str,
    type_rule: Rule,
    stage_rule: Rule,
    allowed: Collection[int],
    table: Mapping[str, Signature],
) -> None:
    """As `checks_signatures`, for instructions that only the `allowed` stages may run."""
    signatures = opcodes.expand(table)

    def ray_instruction(cx: Context, inst: Instruction) -> None:
        cx.require_stage(stage_rule, inst, allowed)
        if not signatures[inst.opcode].check(cx, inst, type_rule, type_rule):
            return
        for position, operand in enumerate(inst.operands):
            if operand.type.storage in _EXCHANGED and operand.opcode != Op.Variable:
                role = role_of(inst, position)
                message = f"{operand} is an {operand.opname}, but {role} must be a whole variable"
                cx.report(type_rule, inst, message, related=defined_here(operand))

    register(ray_instruction, tuple(signatures), module)
