"""Specialization constants that choose between code paths."""

from __future__ import annotations

from typing import Final, NamedTuple

from spvguard.analysis.constants.folding import ConstantFolder, default_value
from spvguard.analysis.constants.placeholders import integer_defaults
from spvguard.analysis.flow.reachability import switch_cases
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_MOST_SWITCHES: Final = 12


class Switch(NamedTuple):
    """A constant with another value than its default."""

    constant: Instruction
    value: int | float

    def premise(self) -> str:
        return f"with {self.constant} = {str(self.value).lower()}, "


def switches(module: Module) -> list[Switch]:
    """For `module.fact`."""
    found: list[Switch] = []
    for spec_id in module.annotations.get(Decoration.SpecId, ()):
        constant = spec_id.target
        if constant.is_spec_constant:
            default = default_value(module, constant)
            if isinstance(default, bool):
                found.append(Switch(constant, not default))
            elif isinstance(default, int):
                found += [Switch(constant, case) for case in _other_cases(constant, default)]
    return found[:_MOST_SWITCHES]


def _other_cases(constant: Instruction, default: int) -> list[int]:
    """There are none for a number that is computed with, as other constants may have to fit it."""
    cases: set[int] = set()
    for user in constant.users:
        if user.opcode == Op.Switch:
            cases.update(switch_cases(user))
        elif user.operation in (Op.IEqual, Op.INotEqual):
            cases.update([side.value for side in user.refs if isinstance(side.value, int)])
        elif (
            user.is_constant
            or user.opcode in opcodes.TYPES
            or (user.block and not user.is_non_semantic)
        ):
            return []
    # `MODE == 0` with the default 0 leaves the other path to the next number.
    return [default + 1] if cases == {default} else sorted(cases - {default})


def folder_with(module: Module, switch: Switch) -> ConstantFolder:
    """For `module.fact_for`."""
    return ConstantFolder(module, {**module.fact(integer_defaults), switch.constant: switch.value})
