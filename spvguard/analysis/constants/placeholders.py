"""Specialization constants whose defaults only stand in for what the application passes."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.constants.folding import ConstantFolder, default_value, defaults
from spvguard.analysis.constants.operations import COMPONENTWISE
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import Decoration, Op
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module

INTEGER_ORDERINGS: Final = opcodes.named(
    "ULessThan SLessThan ULessThanEqual SLessThanEqual UGreaterThan SGreaterThan "
    "UGreaterThanEqual SGreaterThanEqual"
)
_PASSING: Final = COMPONENTWISE | opcodes.named("SpecConstantOp Select Phi Load CopyObject")
_MOST_USES: Final = 200


def integer_defaults(module: Module) -> dict[Instruction, int]:
    """For `module.fact`. A size such as `local_size_x_id` has the default 1, unless the shader
    declares a constant of the same SpecId, whose default then counts for both.
    """
    own: list[tuple[Instruction, int, int]] = []
    largest: dict[int, int] = {}
    for spec_id in module.annotations.get(Decoration.SpecId, ()):
        constant = spec_id.target
        if constant.opcode == Op.SpecConstant and constant.type.is_int:
            number = default_value(module, constant)
            if isinstance(number, int):
                own.append((constant, spec_id.value, number))
                largest[spec_id.value] = max(number, largest.get(spec_id.value, number))
    return {constant: largest[key] if number == 1 else number for constant, key, number in own}


def likely_constants(module: Module) -> ConstantFolder:
    """For `module.fact`: a folder with the values of `integer_defaults`."""
    given = module.fact(integer_defaults)
    return ConstantFolder(module, given) if given else module.fact(defaults)


def size_with(
    module: Module, entry: EntryPoint, folder: ConstantFolder
) -> tuple[int, int, int] | None:
    """The size of the workgroup, with the constants of `folder`."""
    declared = workgroup_size(module, entry) if entry.model in stages.WORKGROUP else None
    if declared is None or not declared.specializable:
        return declared.size if declared else None
    inst = declared.inst
    axes = folder.value(inst) if inst.id else [folder.value(axis) for axis in inst.refs[1:]]
    sizes = [axis for axis in axes or () if isinstance(axis, int)]
    return (sizes[0], sizes[1], sizes[2]) if len(sizes) == 3 else None


def unset_counts(module: Module) -> frozenset[Instruction]:
    """For `module.fact`: the bounds with the default 0, and the constants made from them.

    Such a default turns off the loops that do the work, so it is not what the shader runs with.
    """
    found: set[Instruction] = set()
    for constant, number in module.fact(integer_defaults).items():
        if number == 0:
            uses = _uses(constant)
            is_bound = any(use.operation in INTEGER_ORDERINGS for use in uses)
            if is_bound and not any(use.opcode in opcodes.TYPES for use in uses):
                found.update([use for use in uses if use.is_constant])
    return frozenset(found)


def _uses(constant: Instruction) -> list[Instruction]:
    """The constant, and the instructions that it reaches through arithmetic and variables."""
    found = [constant]
    seen = {constant}
    for inst in found:
        is_passed_on = inst.opcode in _PASSING or inst.opcode == Op.Variable or inst.is_constant
        if is_passed_on and (inst.is_constant or len(found) < _MOST_USES):
            for user in inst.users:
                reached = user.refs[0] if user.opcode == Op.Store else user
                if reached not in seen:
                    seen.add(reached)
                    found.append(reached)
    return found
