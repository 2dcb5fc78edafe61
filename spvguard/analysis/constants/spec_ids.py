"""Matches the values of a config with the specialization constants of a module."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping
from typing import Any

from spvguard.analysis.constants.operations import from_bits
from spvguard.model.application import SpecValue
from spvguard.model.errors import SetupError, nearest
from spvguard.model.settings import as_spec_id
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import Instruction, Type
from spvguard.spirv.module import Module
from spvguard.spirv.numbers import float_format, wrap


def constants_by_spec_id(module: Module) -> dict[int, list[Instruction]]:
    found: dict[int, list[Instruction]] = {}
    for annotation in module.annotations.get(Decoration.SpecId, ()):
        found.setdefault(annotation.value, []).append(annotation.target)
    return found


def bind(module: Module, values: Mapping[str, SpecValue]) -> dict[Instruction, Any]:
    """Each constant with its value as its type holds it. Raises SetupError.

    Like Vulkan, this passes over a SpecId that the module lacks: optimizers strip unused ones.
    """
    by_id = constants_by_spec_id(module)
    by_name = _ids_by_name(by_id)
    keys: dict[int, str] = {}
    given = {}
    for key, value in values.items():
        spec_id = _spec_id(key, by_id, by_name)
        if spec_id is None:
            continue
        if keys.setdefault(spec_id, key) != key:
            raise SetupError(f"'{keys[spec_id]}' and '{key}' both set SpecId {spec_id}")
        for constant in filter(_takes_a_value, by_id[spec_id]):
            given[constant] = _held(constant.type, value)
            if given[constant] is None:
                shown = str(value).lower()
                raise SetupError(f"{key} = {shown} does not fit its type, {constant.type}")
    return given


def _takes_a_value(target: Instruction) -> bool:
    """A SpecId on anything else is the module's fault, which its checks report."""
    if target.opcode == Op.SpecConstant:
        return target.type.is_int or target.type.is_float
    return target.opcode in (Op.SpecConstantTrue, Op.SpecConstantFalse) and target.type.is_bool


def _ids_by_name(by_id: dict[int, list[Instruction]]) -> dict[str, set[int]]:
    """In assembly, a constant goes by its OpName as well as by its %name."""
    found: dict[str, set[int]] = {}
    for spec_id, constants in by_id.items():
        for constant in constants:
            names = [user.string(1) for user in constant.users if user.opcode == Op.Name]
            for name in filter(None, [*names, constant.name]):
                found.setdefault(name, set()).add(spec_id)
    return found


def _spec_id(
    key: str, by_id: dict[int, list[Instruction]], by_name: dict[str, set[int]]
) -> int | None:
    """None for a SpecId that the module lacks."""
    if (number := as_spec_id(key)) is not None:
        return number if number in by_id else None
    if not by_id:
        raise SetupError(f"'{key}' cannot be set, since no constant has a SpecId")
    numbers = ", ".join(map(str, sorted(by_id)[:30]))
    if key not in by_name:
        hint = nearest(key, by_name) if by_name else f"; none has a name, so use SpecId {numbers}"
        raise SetupError(f"unknown specialization constant '{key}'{hint}")
    if len(by_name[key]) > 1:
        raise SetupError(f"several constants are named '{key}'; use the SpecId")
    return min(by_name[key])


def _held(type: Type, value: SpecValue) -> Any:
    """None if it does not fit."""
    if isinstance(value, str):
        bits = int(value, 16)
        return bool(bits) if type.is_bool else from_bits(type, wrap(bits, type.width, False))
    if type.is_bool:
        # A VkBool32 is often written as a number.
        return bool(value) if isinstance(value, int) and value in (0, 1) else None
    if isinstance(value, bool):
        return None
    if type.is_int and isinstance(value, int):
        return value if value == wrap(value, min(type.width, 64), type.signed) else None
    format = float_format(type.operands) if type.is_float else None
    if format is None or not abs(value) <= sys.float_info.max:
        return None
    rounded = format.value(format.bits(float(value)))
    return rounded if math.isfinite(rounded) else None
