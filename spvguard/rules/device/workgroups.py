"""The size of a workgroup, and the memory that its invocations share."""

from __future__ import annotations

from math import prod
from typing import Final, NamedTuple

from spvguard.analysis.interface.workgroups import footprint, workgroup_size
from spvguard.analysis.pointers import initializer_of
from spvguard.device.limits import MESH_EXT
from spvguard.engine.registry import checks_device
from spvguard.engine.rule import Rule
from spvguard.rules.device.needs import FEATURES, LIMITS, Needs, default_integer
from spvguard.rules.device.requirements import Within
from spvguard.spirv.enums import ExecutionModel, Op, Scope, StorageClass
from spvguard.spirv.module import EntryPoint, Module

SIZE: Final = LIMITS.rule(
    "device-workgroup-size",
    "Each dimension of a workgroup is within the device's limit for the stage.",
    "06429",
)
INVOCATIONS: Final = LIMITS.rule(
    "device-workgroup-invocations",
    "The product of a workgroup's dimensions is within the device's limit for the stage.",
    "06432",
)
SHARED_MEMORY: Final = LIMITS.rule(
    "device-shared-memory",
    "The Workgroup variables that an entry point uses, laid out as std430, fit the shared memory "
    "of the stage, less what the driver reserves.",
    "06530",
)
BESIDE_MATRICES: Final = SHARED_MEMORY.tagged("10168")
BESIDE_SPLIT_BARRIERS: Final = SHARED_MEMORY.tagged("13562")
ZERO_INITIALIZED: Final = FEATURES.rule(
    "device-shared-initializer",
    "A Workgroup variable has an initializer only with shaderZeroInitializeWorkgroupMemory.",
    "06372",
)


class _Stage(NamedTuple):
    size_rules: tuple[Rule, ...]
    invocations_rule: Rule
    #: How the names of the limits on size and invocations start.
    prefix: str
    memory_rule: Rule
    memory_limit: str


_STAGES: Final = {
    ExecutionModel.GLCompute: _Stage(
        (SIZE, SIZE.tagged("06430"), SIZE.tagged("06431")),
        INVOCATIONS,
        "maxComputeWorkGroup",
        SHARED_MEMORY,
        "maxComputeSharedMemorySize",
    ),
    ExecutionModel.TaskEXT: _Stage(
        (SIZE.tagged("07291"), SIZE.tagged("07292"), SIZE.tagged("07293")),
        INVOCATIONS.tagged("07294"),
        f"{MESH_EXT}maxTaskWorkGroup",
        SHARED_MEMORY.tagged("08759"),
        "maxTaskSharedMemorySize",
    ),
    ExecutionModel.MeshEXT: _Stage(
        (SIZE.tagged("07295"), SIZE.tagged("07296"), SIZE.tagged("07297")),
        INVOCATIONS.tagged("07298"),
        f"{MESH_EXT}maxMeshWorkGroup",
        SHARED_MEMORY.tagged("08754"),
        "maxMeshSharedMemorySize",
    ),
}
_MOST_NOTES: Final = 4


@checks_device()
def workgroups(needs: Needs, module: Module) -> None:
    for entry in needs.entries:
        if stage := _STAGES.get(entry.model):
            _size(needs, entry, stage)
            _shared_memory(needs, entry, stage)
    for variable in module.globals:
        if variable.type.storage == StorageClass.Workgroup and initializer_of(variable):
            what = f"the initializer of the Workgroup variable {variable}"
            needs.any_of(ZERO_INITIALIZED, variable, what, "shaderZeroInitializeWorkgroupMemory")


def _size(needs: Needs, entry: EntryPoint, stage: _Stage) -> None:
    workgroup = workgroup_size(needs.module, entry)
    if workgroup is None:
        return
    what = f"the workgroup of {entry} is {workgroup}"
    for axis, length in enumerate(workgroup.size):
        if length > 0:
            limit = Within(f"{stage.prefix}Size", length, axis)
            needs.within(stage.size_rules[axis], workgroup.inst, what, limit, entry)
    limit = Within(f"{stage.prefix}Invocations", max(0, prod(workgroup.size)))
    needs.within(stage.invocations_rule, workgroup.inst, what, limit, entry)


def _shared_memory(needs: Needs, entry: EntryPoint, stage: _Stage) -> None:
    shared = footprint(needs.module, entry, StorageClass.Workgroup)
    if not shared.size:
        return
    what = f"{entry} uses {shared.size} bytes of shared memory"
    largest = shared.variables[:_MOST_NOTES] if len(shared.variables) > 1 else []
    notes = [(variable, f"{variable} takes {size} bytes") for size, variable in largest]
    reservations = _reservations(needs.module) if entry.model == ExecutionModel.GLCompute else []
    for rule, reserved in [(stage.memory_rule, ""), *reservations]:
        limit = Within(stage.memory_limit, shared.size, reserved=reserved)
        needs.within(rule, shared.variables[0][1], what, limit, entry, notes)


def _reservations(module: Module) -> list[tuple[Rule, str]]:
    found = []
    matrices = module.all(Op.TypeCooperativeMatrixKHR)
    if any(default_integer(module, matrix.ref(1)) == Scope.Workgroup for matrix in matrices):
        found.append((BESIDE_MATRICES, "cooperativeMatrixWorkgroupScopeReservedSharedMemory"))
    if module.all(Op.ControlBarrierArriveINTEL, Op.ControlBarrierWaitINTEL):
        found.append((BESIDE_SPLIT_BARRIERS, "splitBarrierReservedSharedMemory"))
    return found
