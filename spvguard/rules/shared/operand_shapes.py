"""The shapes that depend on what defines an operand: a constant, a string, a function."""

from collections.abc import Collection
from typing import Final

from spvguard.engine.signatures import Shape, operand_shape
from spvguard.engine.wording import either
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Type


def is_int32(type: Type) -> bool:
    return type.is_int and type.width == 32


def is_uint32(type: Type) -> bool:
    return type.is_int and type.width == 32 and not type.signed


def defined_by(text: str, *wanted: int) -> Shape:
    """The result of an instruction with one of these opcodes."""
    return operand_shape(text, lambda x, _: x.opcode in wanted)


def extended(families: Collection[str], names: str, text: str = "") -> Shape:
    """The result of one of these instructions, from one of these extended sets."""
    wanted = frozenset(names.split())
    return operand_shape(
        text or f"a {either(names.split())}",
        lambda x, _: isinstance(x, ExtInst) and x.spec.name in wanted and x.family in families,
    )


STRING: Final = defined_by("an OpString", Op.String)
FUNCTION: Final = defined_by("a function", Op.Function)
SCALAR_TYPE: Final = defined_by("a scalar type", Op.TypeBool, Op.TypeInt, Op.TypeFloat)
#: Not a specialization constant, which the CONSTANT shapes also accept.
FIXED_UINT32: Final = operand_shape(
    "a 32-bit unsigned integer OpConstant",
    lambda x, _: x.opcode == Op.Constant and is_uint32(x.type),
)
CONSTANT_INT: Final = operand_shape(
    "an integer constant", lambda x, _: x.is_constant and x.type.is_int
)
CONSTANT_INT32: Final = operand_shape(
    "a 32-bit integer constant", lambda x, _: x.is_constant and is_int32(x.type)
)
CONSTANT_BOOL: Final = operand_shape(
    "a bool constant", lambda x, _: x.is_constant and x.type.is_bool
)
#: A qualifier, which follows a constant's shape after `&`.
NOT_ZERO: Final = operand_shape("other than 0", lambda x, _: x.value != 0)
