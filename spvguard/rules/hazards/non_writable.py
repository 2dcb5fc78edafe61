"""Writes to memory that the module declares read-only."""

from __future__ import annotations

from typing import Final

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.uses import is_only_loaded
from spvguard.analysis.flow.reachability import can_run
from spvguard.analysis.pointers import derived_from
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_decoration
from spvguard.engine.wording import applied_here, target_name
from spvguard.model.diagnostic import WARNING
from spvguard.rules.hazards.topics import hazard_topic, should_check
from spvguard.spirv.enums import Decoration, Op, StorageClass
from spvguard.spirv.instruction import Annotation, Instruction
from spvguard.spirv.module import Module

_READ_ONLY: Final = hazard_topic(
    "A driver may read such memory through a cache that never sees the write, or drop the write.",
    "interfaces-resources",
    "Remove readonly (GLSL), or declare the resource with its RW type (HLSL). If the source has "
    "no such write, update the compiler.",
)

NON_WRITABLE: Final = _READ_ONLY.rule(
    "store-non-writable",
    "Nothing writes a variable, a block member or an image that is decorated NonWritable.",
    severity=WARNING,
)

_LOCAL: Final = (StorageClass.Function, StorageClass.Private)
_BUFFERS: Final = (
    StorageClass.StorageBuffer,
    StorageClass.Uniform,
    StorageClass.PhysicalStorageBuffer,
)


@checks_decoration(Decoration.NonWritable)
def read_only_memory_is_not_written(cx: Context, annotation: Annotation) -> None:
    module, target = cx.module, annotation.target
    # glslang marks the local copy of a constant table, and spirv-opt then fills it with a store.
    if target.type.storage in _LOCAL or not should_check(cx, NON_WRITABLE):
        return
    if annotation.member is not None:
        writes = module.fact_for(_member_writes, target).get(annotation.member, [])
    elif target.type.storage == StorageClass.UniformConstant:
        writes = _image_writes(module, target)
    elif is_only_loaded(target):
        return
    else:
        writes = [access.inst for access in accesses(module, target) if access.writes]
    for write in writes:
        if can_run(module, write):
            name = target_name(target, annotation.member)
            message = f"{write.opname} writes {name}, which is decorated NonWritable"
            cx.report(NON_WRITABLE, write, message, related=applied_here(annotation))
            return


def _member_writes(module: Module, block: Instruction) -> dict[int, list[Instruction]]:
    found: dict[int, list[Instruction]] = {}
    for root, depth in module.fact(_buffers).get(block, ()):
        if is_only_loaded(root):
            continue
        for access in accesses(module, root):
            member = access.indices[depth].int_value if len(access.indices) > depth else None
            if access.writes and member is not None:
                found.setdefault(member, []).append(access.inst)
    return found


def _buffers(module: Module) -> dict[Instruction, list[tuple[Instruction, int]]]:
    """By block: the variables and addresses that lead to it, each with its levels of arrays."""
    roots = list(module.globals)
    for type in module.types:
        if type.storage == StorageClass.PhysicalStorageBuffer:
            roots += [value for value in module.values_of(type) if value.opcode != Op.AccessChain]
    found: dict[Instruction, list[tuple[Instruction, int]]] = {}
    for root in roots:
        held = root.type.pointee
        if root.type.storage in _BUFFERS:
            found.setdefault(held.without_arrays, []).append((root, int(held.is_array)))
    return found


def _image_writes(module: Module, variable: Instruction) -> list[Instruction]:
    found = []
    for pointer in derived_from(module, variable):
        for user in pointer.users:
            if user.opcode == Op.Load:
                found += [write for write in user.users if write.opcode == Op.ImageWrite]
            elif user.opcode == Op.ImageTexelPointer:
                found += [access.inst for access in accesses(module, user) if access.writes]
    return found
