"""The size of an entry point's workgroups."""

from __future__ import annotations

from typing import NamedTuple

from spvguard.analysis.constants import constant_value, default_value
from spvguard.spirv.enums import BuiltIn, Decoration, ExecutionMode
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module


class WorkgroupSize(NamedTuple):
    #: The execution mode, or the constant that is decorated WorkgroupSize.
    inst: Instruction
    #: With specialization constants at their defaults.
    size: tuple[int, int, int]
    specializable: bool

    def __str__(self) -> str:
        return " x ".join(map(str, self.size))


def workgroup_size(module: Module, entry: EntryPoint) -> WorkgroupSize | None:
    """None if it is not declared, or unknown."""
    declarations = size_declarations(module, entry)
    return _size(module, declarations[-1]) if declarations else None


def size_declarations(module: Module, entry: EntryPoint) -> list[Instruction]:
    """The execution modes, then what is decorated WorkgroupSize. The last one counts."""
    return size_modes(entry) + module.fact(_built_ins)


def size_modes(entry: EntryPoint) -> list[Instruction]:
    wanted = ExecutionMode.LocalSize, ExecutionMode.LocalSizeId
    return [inst for mode, inst in entry.modes.items() if mode in wanted]


def _built_ins(module: Module) -> list[Instruction]:
    built_ins = module.annotations.get(Decoration.BuiltIn, ())
    return [each.target for each in built_ins if each.value == BuiltIn.WorkgroupSize]


def _size(module: Module, inst: Instruction) -> WorkgroupSize | None:
    if inst.id:
        constants = [inst]
        size = default_value(module, inst)
    else:
        constants = inst.refs[1:]
        size = tuple([default_value(module, each) for each in constants] or inst.operands[2:])
    if not isinstance(size, tuple) or [type(each) for each in size] != [int] * 3:
        return None
    specializable = any(constant_value(module, each) is None for each in constants)
    return WorkgroupSize(inst, (size[0], size[1], size[2]), specializable)
