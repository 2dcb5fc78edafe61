"""Quick tests for what a hazard needs, such as a barrier or an index that is not a constant.

Most shaders have none of it. So each search is imported only when its test finds something, which
saves a tenth of the run for one small shader.
"""

from __future__ import annotations

from spvguard.analysis.accesses import accesses
from spvguard.analysis.dataflow.estimates import Estimates
from spvguard.analysis.dataflow.index_bounds import doubtful_indices
from spvguard.analysis.dataflow.intervals import WIDE
from spvguard.analysis.dataflow.unset_sources import unset_sources
from spvguard.analysis.dataflow.uses import BARRIERS
from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.descriptor_arrays import dynamic_indexing
from spvguard.analysis.interface.writability import is_read_only
from spvguard.engine.context import Context
from spvguard.engine.registry import (
    checks_capability,
    checks_entry_point,
    checks_mode,
    checks_module,
)
from spvguard.rules.hazards.domains import doubtful_operations, negative_operands
from spvguard.rules.shared.soundness import is_sound
from spvguard.spirv import opcodes, stages
from spvguard.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionMode,
    MemoryAccess,
    Op,
    Scope,
    StorageClass,
)
from spvguard.spirv.instruction import EntryPoint, Instruction
from spvguard.spirv.module import Module


@checks_mode(ExecutionMode.LocalSize, ExecutionMode.LocalSizeId, ExecutionMode.OutputVertices)
def barriers_are_reached_by_all(cx: Context, entry: EntryPoint) -> None:
    found = [inst for inst in cx.module.all(*BARRIERS) if inst.refs[0].value == Scope.Workgroup]
    if found:
        from spvguard.rules.hazards import barriers

        barriers.check(cx, entry, found)


@checks_mode(ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)
def shared_memory_is_written_before_it_is_read(cx: Context, entry: EntryPoint) -> None:
    shared = [
        variable
        for variable in cx.module.globals
        if variable.type.storage == StorageClass.Workgroup
    ]
    if shared:
        from spvguard.rules.hazards import races, unset_shared_memory

        races.check(cx, entry, shared)
        unset_shared_memory.check(cx, entry, shared)


@checks_mode(ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)
def buffers_pass_data_safely(cx: Context, entry: EntryPoint) -> None:
    """A shader without any barrier is taken to pass no data between its invocations."""
    module = cx.module
    if not (module.all(*BARRIERS, Op.MemoryBarrier) and _may_search(cx)):
        return
    if buffers := [variable for variable in module.globals if _is_updated(module, variable)]:
        from spvguard.rules.hazards import races

        races.check(cx, entry, buffers)


def _is_updated(module: Module, variable: Instruction) -> bool:
    """Whether this is a buffer with plain loads and stores that need no run-time data."""
    if variable.type.storage not in (StorageClass.StorageBuffer, StorageClass.Uniform):
        return False
    if is_read_only(variable):
        return False
    found, estimate = accesses(module, variable), module.fact(Estimates).at
    if not {Op.Store, Op.Load} <= {access.inst.opcode for access in found}:
        return False
    return all(
        any(
            all(estimate(access.inst, index) not in (None, WIDE) for index in access.indices)
            for access in found
            if access.inst.opcode == opcode
        )
        for opcode in (Op.Store, Op.Load)
    )


@checks_capability(Capability.GroupNonUniform, Capability.SubgroupBallotKHR)
def any_subgroup_size_works(cx: Context, module: Module) -> None:
    if _may_search(cx):
        from spvguard.rules.hazards import subgroup_operations

        for entry in module.entry_points:
            subgroup_operations.check(cx, entry)


@checks_capability(Capability.PhysicalStorageBufferAddresses)
def addresses_stay_aligned(cx: Context, module: Module) -> None:
    found: list[tuple[Instruction, int]] = []
    for inst in module.all(Op.Load, Op.Store) if is_sound(cx) else ():
        if inst.refs[0].type.storage == StorageClass.PhysicalStorageBuffer:
            alignment = inst.mask_literal(1 + (inst.opcode == Op.Store), MemoryAccess.Aligned)
            if alignment is not None and alignment > 1:
                found.append((inst, alignment))
    if found:
        from spvguard.rules.hazards import pointer_steps

        pointer_steps.check(cx, found)


@checks_entry_point
def point_size_is_written_on_all_paths(cx: Context, entry: EntryPoint) -> None:
    has_branches = Op.SelectionMerge in cx.module.by_opcode
    if entry.model in stages.FRAGMENT or entry.model in stages.WORKGROUP or not has_branches:
        return
    for builtin in builtins.declared_builtins(cx.module, entry):
        is_size = builtin.kind == BuiltIn.PointSize and builtin.storage == StorageClass.Output
        is_own = is_size and not builtin.holds.is_array
        if is_own and is_sound(cx) and builtins.writes(cx.module, entry, builtin):
            from spvguard.rules.hazards import output_paths

            output_paths.check_point_size(cx, entry, builtin)


@checks_module
def constants_are_in_the_domain(cx: Context, module: Module) -> None:
    if _may_search(cx) and (found := doubtful_operations(module)):
        from spvguard.rules.hazards import constant_operands

        constant_operands.check(cx, found)


@checks_module
def ranges_are_in_the_domain(cx: Context, module: Module) -> None:
    if _may_search(cx) and (found := negative_operands(module)):
        from spvguard.rules.hazards import operand_ranges

        operand_ranges.check(cx, found)


@checks_module
def constants_survive_relaxed_precision(cx: Context, module: Module) -> None:
    if Decoration.RelaxedPrecision in module.annotations and _may_search(cx):
        from spvguard.rules.hazards import relaxed_precision

        relaxed_precision.check(cx)


@checks_module
def varying_descriptor_indices_are_marked(cx: Context, module: Module) -> None:
    if _may_search(cx) and (found := module.fact(dynamic_indexing)):
        from spvguard.rules.hazards import descriptors

        descriptors.check(cx, found)


@checks_module
def indices_are_in_bounds(cx: Context, module: Module) -> None:
    if _may_search(cx) and (found := doubtful_indices(module)):
        from spvguard.rules.hazards import indices

        indices.check(cx, found)


@checks_module
def push_constants_have_uniform_indices(cx: Context, module: Module) -> None:
    for variable in module.globals:
        is_pushed = variable.type.storage == StorageClass.PushConstant
        if is_pushed and not variable.type.pointee.held_opcodes.isdisjoint(opcodes.ARRAYS):
            from spvguard.rules.hazards import uniform_operands

            uniform_operands.check_push_constants(cx, variable)


@checks_module
def used_values_are_defined(cx: Context, module: Module) -> None:
    if _may_search(cx) and (found := unset_sources(module)):
        from spvguard.rules.hazards import uninitialized

        uninitialized.check(cx, found)


def _may_search(cx: Context) -> bool:
    return cx.wants_hazards and is_sound(cx)
