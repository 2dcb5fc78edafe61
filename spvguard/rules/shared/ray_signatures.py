"""What the signature tables of ray queries, ray tracing and hit objects share."""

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
    operand_shape,
)
from spvguard.engine.wording import any_of
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op, StorageClass
from spvguard.spirv.instruction import Instruction


def pointer_to(opcode: int, text: str) -> Shape:
    return POINTER & Shape(f"to {text}", lambda t, _: t.pointee.opcode == opcode)


def variable_in(*storage: int) -> Shape:
    """A whole variable: shaders cannot pass each other part of one."""
    text = f"a whole {any_of('StorageClass', storage)} variable"
    return operand_shape(text, lambda x, _: x.opcode == Op.Variable and x.type.storage in storage)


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
VEC3: Final = FLOAT_VECTOR & bits(32) & components(3)
TRANSFORM: Final = (
    FLOAT_MATRIX
    & bits(32)
    & Shape(
        "with 4 columns and 3 rows",
        lambda t, i: t.count == 4 and VEC3.accepts(t.element, i),
    )
)
TRIANGLE: Final = _array_of(3, VEC3)
SEGMENT_ENDS: Final = _array_of(2, FLOAT_VECTOR & components(3))
SEGMENT_RADII: Final = _array_of(2, FLOAT)
#: Origin, Tmin, direction and Tmax.
RAY: Final = VEC3, FLOAT32, VEC3, FLOAT32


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
        signatures[inst.opcode].check(cx, inst, type_rule, type_rule)

    register(ray_instruction, tuple(signatures), module)
