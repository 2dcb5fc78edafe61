"""Finds and checks operands by their names in the grammar, where positions differ by opcode."""

from collections.abc import Mapping

from spvguard.engine.context import Context
from spvguard.engine.rule import Rule
from spvguard.engine.signatures import Shape, expect_operand
from spvguard.spirv.instruction import Instruction, Type


def expect_named(cx: Context, rule: Rule, inst: Instruction, shapes: Mapping[str, Shape]) -> bool:
    """Whether each id operand has the shape listed under its name; reports the first fault."""
    declared = inst.spec.operands
    for position, operand in enumerate(inst.operands):
        if position < len(declared):
            shape = shapes.get(declared[position].name)
        elif not (declared and declared[-1].repeats):
            break
        if shape is not None and isinstance(operand, Instruction) and not shape.fits(operand, inst):
            return expect_operand(cx, rule, inst, position, shape)
    return True


def expect_declared(cx: Context, rule: Rule, type: Type, shapes: Mapping[str, Shape]) -> bool:
    """`expect_named` for a type declaration. If it fails, the type's users are not checked."""
    is_valid = expect_named(cx, rule, type, shapes)
    if not is_valid:
        cx.module.invalidate(type)
    return is_valid


def operand_named(inst: Instruction, name: str) -> Instruction | None:
    """The id operand with this name, if it is present. It must come before any mask operand."""
    for declared, operand in zip(inst.spec.operands, inst.operands, strict=False):
        if declared.name == name and isinstance(operand, Instruction):
            return operand
    return None


def value_named(inst: Instruction, name: str) -> int | None:
    """The value of that operand, if it is an integer or bool constant that is not specialized."""
    operand = operand_named(inst, name)
    return operand.value if operand is not None and isinstance(operand.value, int) else None
