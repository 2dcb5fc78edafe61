"""Writes instructions as assembly."""

import re
from collections.abc import Callable

from spvguard.spirv import grammar, numbers
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import ExtInst, Instruction, Type

Namer = Callable[[Instruction], str]


def numeric_name(inst: Instruction) -> str:
    return f"%{inst.id}"


def friendly_name(inst: Instruction) -> str:
    """A readable name. It may not be unique, so the text may not assemble."""
    if inst.name:
        return inst.id_text
    if inst.value is not None:
        return (
            f"%{inst.type}_{inst.value:g}" if inst.type.is_float else f"%{inst.type}_{inst.value}"
        )
    if isinstance(inst, Type) and (inst.count or inst.is_pointer or inst.opcode == Op.TypeVoid):
        return "%" + re.sub(r"\W+", "_", str(inst)).strip("_")
    return numeric_name(inst)


def instruction_text(inst: Instruction, name: Namer = friendly_name) -> str:
    parts = [name(inst), "="] if inst.id else []
    parts.append(grammar.opcode_name(inst.opcode))
    if inst.type.id:
        parts.append(name(inst.type))
    if isinstance(inst, ExtInst):
        parts += [name(inst.set), inst.spec.name]
    for position, operand in enumerate(inst.operands):
        if isinstance(operand, Instruction):
            parts.append(name(operand))
        elif isinstance(operand, str):
            parts.append('"' + re.sub(r'(["\\])', r"\\\1", operand) + '"')
        else:
            parts.append(_literal(inst, inst.kinds[position], operand))
    return " ".join(parts)


def _literal(inst: Instruction, kind: grammar.Kind, operand: int) -> str:
    if kind.encoding in (grammar.VALUE, grammar.MASK):
        return grammar.name_of(kind.name, operand)
    if kind.encoding == grammar.CONSTANT_OPCODE:
        return grammar.opcode_name(operand).removeprefix("Op")
    if kind.encoding == grammar.FLOAT:
        return numbers.float_text(operand, numbers.FLOAT32)
    if kind.encoding == grammar.NUMBER:
        type = inst.refs[0].type if inst.opcode == Op.Switch else inst.type
        if type.is_int:
            return str(numbers.wrap(operand, min(type.width, 64), type.signed))
        format = numbers.float_format(type.operands)
        return numbers.float_text(operand, format) if format else f"!{operand & 0xFFFFFFFF}"
    return str(operand)
