"""What the application has to know of one entry point."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.constants.folding import default_value
from spvguard.analysis.interface.interfaces import interface_of
from spvguard.analysis.interface.workgroups import footprint, size_declarations, workgroup_size
from spvguard.analysis.pointers import data_type, used_globals
from spvguard.analysis.types.block_members import name_of
from spvguard.model.reflection import BlockLayout, InspectedEntryPoint, KernelArgument
from spvguard.reflection.bindings import descriptors_among
from spvguard.reflection.blocks import layout_of
from spvguard.reflection.naming import contents, spelling
from spvguard.reflection.stage_variables import stage_variables
from spvguard.spirv import modes, stages
from spvguard.spirv.enums import Decoration, StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint, Module

#: These are shown as the workgroup size, are in every fragment shader, or concern only the code.
_UNLISTED_MODES: Final = modes.named(
    "LocalSize LocalSizeId OriginUpperLeft FPFastMathDefault ContractionOff"
)
_IN_WORKGROUPS: Final = stages.WORKGROUP | stages.KERNEL


def inspect_entry_point(module: Module, entry: EntryPoint) -> InspectedEntryPoint:
    used = list(used_globals(module, entry))
    workgroup = workgroup_size(module, entry) if entry.model in _IN_WORKGROUPS else None
    inputs, outputs = interface_of(module, entry)
    listed = [inst for mode, inst in entry.modes.items() if mode not in _UNLISTED_MODES]
    return InspectedEntryPoint(
        name=entry.name,
        stage=entry.stage,
        workgroup_size=workgroup.size if workgroup else None,
        workgroup_spec_ids=_size_spec_ids(module, entry) if workgroup else (None, None, None),
        shared_memory=footprint(module, entry, StorageClass.Workgroup).size,
        modes=tuple(sorted(_mode(module, inst) for inst in listed)),
        descriptors=descriptors_among(module, used),
        push_constants=_block_in(module, used, StorageClass.PushConstant),
        shader_record=_block_in(module, used, StorageClass.ShaderRecordBufferKHR),
        inputs=stage_variables(module, inputs),
        outputs=stage_variables(module, outputs),
        arguments=tuple(
            KernelArgument(
                name=name_of(parameter),
                index=index,
                type=spelling(module, parameter.type),
                contents=contents(module, parameter.type),
            )
            for index, parameter in enumerate(entry.function.parameters)
        ),
    )


def _size_spec_ids(module: Module, entry: EntryPoint) -> tuple[int | None, int | None, int | None]:
    axes = size_declarations(module, entry)[-1].refs[-3:]
    if len(axes) < 3:
        return None, None, None
    decorations = (axis.decoration(Decoration.SpecId) for axis in axes)
    x, y, z = (decoration.value if decoration else None for decoration in decorations)
    return x, y, z


def _mode(module: Module, inst: Instruction) -> str:
    values = inst.literals(2) + [default_value(module, operand) for operand in inst.refs[1:]]
    numbers = [str(value) for value in values if isinstance(value, int)]
    return " ".join([modes.name(inst.literal(1)), *numbers])


def _block_in(module: Module, used: list[Instruction], storage: int) -> BlockLayout | None:
    for variable in used:
        if variable.type.storage == storage and data_type(variable).is_struct:
            return layout_of(module, data_type(variable))
    return None
