"""The images and samplers that depth comparisons use.

Types do not tell: Vulkan ignores an image's Depth operand, and all samplers have one type.
"""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.uses import OWN_STORAGE, arguments_for
from spvguard.analysis.types.images import COMPARING
from spvguard.spirv import opcodes
from spvguard.spirv.enums import Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_HANDLES: Final = opcodes.named("TypeImage TypeSampler TypeSampledImage")


def comparison_sources(module: Module) -> set[Instruction]:
    """All that the sampled image of a Dref instruction may come from. Use `module.fact`."""
    pending = [inst.refs[0] for inst in module.all(*COMPARING)]
    found: set[Instruction] = set()
    for inst in pending:
        held = inst.type.pointee if inst.type.is_pointer else inst.type
        if inst not in found and not held.held_opcodes.isdisjoint(_HANDLES):
            found.add(inst)
            pending += _definitions(module, inst)
    return found


def _definitions(module: Module, inst: Instruction) -> list[Instruction]:
    if inst.opcode == Op.FunctionParameter:
        return arguments_for(inst)
    if inst.opcode == Op.FunctionCall and (callee := inst.refs[0].function):
        return [end.refs[0] for end in callee.instructions if end.opcode == Op.ReturnValue]
    if inst.opcode == Op.Variable and inst.type.storage in OWN_STORAGE:
        return [access.stored for access in accesses(module, inst) if access.stored]
    return list(inst.refs)
