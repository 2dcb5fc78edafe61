"""The size of an entry point's workgroups, and the memory that they share."""

from typing import final

from spvguard.analysis.constants.folding import constant_value, default_value
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.layout import STD430, Layout, is_block, measures, round_up
from spvguard.spirv.enums import BuiltIn, Decoration, ExecutionMode
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module


@final
class WorkgroupSize:
    __slots__ = ("inst", "size", "specializable")

    def __init__(self, inst: Instruction, size: tuple[int, int, int], specializable: bool) -> None:
        #: The execution mode, or the constant that is decorated WorkgroupSize.
        self.inst = inst
        #: With specialization constants at their defaults.
        self.size = size
        self.specializable = specializable

    def __str__(self) -> str:
        return " x ".join(map(str, self.size))


def workgroup_size(module: Module, entry: EntryPoint) -> WorkgroupSize | None:
    """None if it is not declared, or unknown."""
    return module.fact_for(_declared_size, entry)


def _declared_size(module: Module, entry: EntryPoint) -> WorkgroupSize | None:
    declarations = size_declarations(module, entry)
    return _size(module, declarations[-1]) if declarations else None


@final
class Footprint:
    """The memory that an entry point uses in one storage class."""

    __slots__ = ("size", "variables")

    def __init__(self, size: int, variables: list[tuple[int, Instruction]]) -> None:
        self.size = size
        #: The largest first, with their sizes.
        self.variables = variables


def footprint(module: Module, entry: EntryPoint, storage: int) -> Footprint:
    """Blocks alias each other. Other variables follow one another, laid out as std430."""
    used = [
        variable for variable in used_globals(module, entry) if variable.type.storage == storage
    ]
    end, sizes = 0, []
    for variable in sorted(used, key=lambda declaration: declaration.index):
        type = data_type(variable)
        measure = measures(module, Layout(STD430), at_defaults=True).of(type)
        size = measure.size
        end = max(end, size) if is_block(type) else round_up(end, measure.alignment) + size
        sizes.append((size, variable))
    return Footprint(end, sorted(sizes, key=lambda pair: -pair[0]))


def size_declarations(module: Module, entry: EntryPoint) -> list[Instruction]:
    """The execution modes, then what is decorated WorkgroupSize. The last one counts."""
    return size_modes(entry) + module.fact(_built_ins)


def size_modes(entry: EntryPoint) -> list[Instruction]:
    wanted = ExecutionMode.LocalSize, ExecutionMode.LocalSizeId
    return [inst for mode, inst in entry.modes.items() if mode in wanted]


def _built_ins(module: Module) -> list[Instruction]:
    built_ins = module.annotations.get(Decoration.BuiltIn, ())
    return [
        annotation.target for annotation in built_ins if annotation.value == BuiltIn.WorkgroupSize
    ]


def _size(module: Module, inst: Instruction) -> WorkgroupSize | None:
    if inst.id:
        constants = [inst]
        size = default_value(module, inst)
    else:
        constants = list(inst.refs[1:])
        size = tuple(
            [default_value(module, constant) for constant in constants] or inst.literals(2)
        )
    if not isinstance(size, tuple) or [type(axis) for axis in size] != [int] * 3:
        return None
    specializable = any(constant_value(module, constant) is None for constant in constants)
    return WorkgroupSize(inst, (size[0], size[1], size[2]), specializable)
