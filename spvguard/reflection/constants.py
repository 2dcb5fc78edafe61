"""The specialization constants that the application can set."""

from __future__ import annotations

import math
from collections.abc import Mapping

from spvguard.analysis.constants.folding import ConstantFolder
from spvguard.analysis.constants.spec_ids import constants_by_spec_id
from spvguard.analysis.types.block_members import name_of
from spvguard.model.reflection import ConstantValue, SpecializationConstant
from spvguard.spirv import opcodes
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import float_format


def specialization_constants(
    module: Module, given: Mapping[Instruction, object]
) -> tuple[SpecializationConstant, ...]:
    """Call it before the module is frozen, which drops the defaults."""
    folder = ConstantFolder(module, {})
    found = {
        SpecializationConstant(
            name=name_of(constant),
            spec_id=spec_id,
            type=str(constant.type),
            default=_plain(constant.type, folder.value(constant)),
            value=_plain(constant.type, given.get(constant, folder.value(constant))),
            used=any(map(_is_use, constant.users)),
        )
        for spec_id, constants in constants_by_spec_id(module).items()
        for constant in constants
        if constant.is_spec_constant and constant.type.is_scalar
    }
    return tuple(
        sorted(found, key=lambda constant: (constant.spec_id, not constant.name, repr(constant)))
    )


def _is_use(user: Instruction) -> bool:
    describes = user.opcode in opcodes.DEBUG or user.opcode in opcodes.ANNOTATIONS
    return not (describes or user.is_non_semantic)


def _plain(type: Type, value: object) -> ConstantValue:
    if isinstance(value, int):
        return value
    format = float_format(type.operands)
    if not isinstance(value, float) or format is None:
        return "nan"
    if not math.isfinite(value):
        return str(value)
    # The shortest decimal that gives the same bits: 0.1 rather than 0.10000000149011612.
    rounded = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    bits = format.bits(value)
    return next(
        candidate
        for candidate in rounded
        if math.isfinite(candidate) and format.bits(candidate) == bits
    )
