"""Demands on what defines an operand, where `signatures` makes demands on its type."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.wording import defined_here, either, role_of
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Type


class Role:
    """What an operand must be. Combine with `|`."""

    __slots__ = ("accepts", "text")

    def __init__(self, text: str, accepts: Callable[[Instruction], bool]) -> None:
        self.text = text
        self.accepts = accepts

    def __or__(self, other: Role) -> Role:
        first, second = self.accepts, other.accepts
        return Role(f"{self.text}, or {other.text}", lambda x: first(x) or second(x))


def is_int32(type: Type) -> bool:
    return type.is_int and type.width == 32


def is_uint32(type: Type) -> bool:
    return type.is_int and type.width == 32 and not type.signed


def defined_by(text: str, *wanted: int) -> Role:
    return Role(text, lambda x: x.opcode in wanted)


def extended(families: Collection[str], names: str, text: str = "") -> Role:
    """The result of one of these instructions, from one of these extended sets."""
    wanted = frozenset(names.split())
    return Role(
        text or f"a {either(names.split())}",
        lambda x: isinstance(x, ExtInst) and x.spec.name in wanted and x.family in families,
    )


STRING: Final = defined_by("an OpString", Op.String)
FUNCTION: Final = defined_by("a function", Op.Function)
PLAIN_UINT32: Final = Role(
    "an OpConstant that is a 32-bit unsigned integer",
    lambda x: x.opcode == Op.Constant and is_uint32(x.type),
)
CONSTANT_INT: Final = Role("an integer constant", lambda x: x.is_constant and x.type.is_int)
CONSTANT_INT32: Final = Role(
    "a 32-bit integer constant", lambda x: x.is_constant and is_int32(x.type)
)
CONSTANT_BOOL: Final = Role("a bool constant", lambda x: x.is_constant and x.type.is_bool)
ANY_INT: Final = Role("an integer scalar", lambda x: x.type.is_int)
ANY_INT32: Final = Role("a 32-bit integer scalar", lambda x: is_int32(x.type))


def expect_role(cx: Context, rule: Rule, inst: Instruction, position: int, role: Role) -> bool:
    """Whether the id at `position` fits the role; reports it if not."""
    operand: Instruction = inst.operands[position]
    if role.accepts(operand):
        return True
    found = f"the type {operand}" if isinstance(operand, Type) else f"{operand}, {_origin(operand)}"
    message = f"{role_of(inst, position)} must be {role.text}, but is {found}"
    cx.report(rule, inst, message, related=defined_here(operand))
    return False


def _origin(operand: Instruction) -> str:
    if isinstance(operand, ExtInst):
        return f"a result of {operand.spec.name}"
    return f"an {operand.opname} of {operand.type}" if operand.type.id else f"an {operand.opname}"


def expect_roles(cx: Context, rule: Rule, inst: Instruction, roles: Mapping[str, Role]) -> bool:
    """Hold each id operand to the role that has its name in the grammar, up to the first fault."""
    declared = inst.spec.operands
    for position, operand in enumerate(inst.operands):
        if position < len(declared):
            role = roles.get(declared[position].name)
        elif not (declared and declared[-1].repeats):
            break
        if role is not None and isinstance(operand, Instruction) and not role.accepts(operand):
            return expect_role(cx, rule, inst, position, role)
    return True


def expect_declared(cx: Context, rule: Rule, type: Type, roles: Mapping[str, Role]) -> bool:
    """`expect_roles` for a type, which nothing can use if it fails."""
    is_sound = expect_roles(cx, rule, type, roles)
    if not is_sound:
        cx.module.invalidate(type)
    return is_sound


def operand_named(inst: Instruction, name: str) -> Instruction | None:
    """The id with this name in the grammar, if it is there. No mask may come before it."""
    for declared, operand in zip(inst.spec.operands, inst.operands, strict=False):
        if declared.name == name and isinstance(operand, Instruction):
            return operand
    return None


def value_named(inst: Instruction, name: str) -> int | None:
    """The value of `operand_named`, if that is a plain integer or bool constant."""
    operand = operand_named(inst, name)
    return operand.value if operand is not None and isinstance(operand.value, int) else None
