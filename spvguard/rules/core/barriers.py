"""Control barriers, memory barriers, and their split and named forms."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.signatures import INT32, Signature, checks_signatures, of_opcode
from spvguard.rules.shared import scopes
from spvguard.rules.shared.semantics import check_ordering
from spvguard.spirv import stages
from spvguard.spirv.enums import Op, Scope
from spvguard.spirv.instruction import Instruction

_BARRIERS: Final = Topic(
    "barriers",
    why="A barrier waits for a group of invocations. Where there is no such group, it can hang.",
    link=f"{SPIRV_SPEC}#_barrier_instructions",
)

NAMED_TYPE: Final = _BARRIERS.rule(
    "barrier-named-type",
    "A named barrier must have the type OpTypeNamedBarrier, and be initialized with a 32-bit "
    "subgroup count.",
)
STAGE: Final = _BARRIERS.rule(
    "barrier-stage",
    "Before SPIR-V 1.3, only tessellation control, compute, task and mesh shaders and kernels can "
    "use a control barrier.",
    fix="Keep the barrier out of this stage. For a subgroup barrier, target SPIR-V 1.3 or newer.",
)
WORKGROUP_STAGE: Final = STAGE.tagged(
    "04682",
    "In a stage without workgroups, a control barrier must have the Subgroup execution scope.",
)
SPLIT_STAGE: Final = STAGE.tagged(
    "13552", "Only compute shaders and kernels can use split barriers."
)
SPLIT_SCOPE: Final = _BARRIERS.rule(
    "barrier-split-scope",
    "In Vulkan, a split barrier must have the Subgroup or Workgroup execution scope.",
    vuid="13553",
    fix="Use the Subgroup or the Workgroup execution scope.",
)

_EARLY_STAGES: Final = stages.named("TessellationControl GLCompute Kernel TaskNV MeshNV")
_SUBGROUP_ONLY: Final = stages.ALL - scopes.WITH_WORKGROUPS - stages.named("CallableKHR Kernel")
_NAMED_BARRIER: Final = of_opcode(Op.TypeNamedBarrier, "a named barrier")

checks_signatures(
    __name__,
    NAMED_TYPE,
    NAMED_TYPE,
    {
        "NamedBarrierInitialize": Signature(_NAMED_BARRIER, INT32),
        "MemoryNamedBarrier": Signature(None, _NAMED_BARRIER),
    },
)


@checks(Op.ControlBarrier)
def control_barrier(cx: Context, inst: Instruction) -> None:
    scope = inst.refs[0]
    if cx.module.version < (1, 3):
        cx.require_stage(STAGE, inst, _EARLY_STAGES, "before SPIR-V 1.3, OpControlBarrier")
    lacks_workgroup = inst.function and not _SUBGROUP_ONLY.isdisjoint(inst.function.stages)
    if cx.vulkan and lacks_workgroup and scope.value == Scope.Workgroup:
        scopes.check_scope(cx, inst, scope)
        cx.require_stage(WORKGROUP_STAGE, inst, scopes.WITH_WORKGROUPS, "a workgroup barrier")
    else:
        scopes.check_execution_scope(cx, inst, scope)
    check_ordering(cx, inst, 1)


@checks(Op.ControlBarrierArriveINTEL, Op.ControlBarrierWaitINTEL)
def split_barrier(cx: Context, inst: Instruction) -> None:
    cx.require_stage(SPLIT_STAGE, inst, stages.COMPUTE | stages.KERNEL)
    scope = scopes.check_scope(cx, inst, inst.refs[0])
    if cx.vulkan and scope is not None and scope not in (Scope.Subgroup, Scope.Workgroup):
        found = f"{inst.opname} has the execution scope {scopes.scope_name(scope)}"
        cx.report(SPLIT_SCOPE, inst, f"{found}, but must have Subgroup or Workgroup")
    check_ordering(cx, inst, 1)


@checks(Op.MemoryBarrier, Op.MemoryNamedBarrier)
def memory_barrier(cx: Context, inst: Instruction) -> None:
    check_ordering(cx, inst, len(inst.operands) - 2)
