"""What every Scope operand must be. The checks of each family call these on their operands."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import any_of, defined_here
from spvguard.rules.shared.remedies import declare
from spvguard.spirv import grammar, stages
from spvguard.spirv.enums import Capability, ExecutionModel, MemoryModel, Scope
from spvguard.spirv.instruction import Instruction

_SCOPES: Final = Topic(
    "scopes",
    why="A scope says which invocations wait for each other or see each other's writes. One that "
    "the stage or the device does not have synchronizes nothing, or hangs.",
    link=f"{SPIRV_SPEC}#Scope_-id-",
)

OPERAND: Final = _SCOPES.rule(
    "scope-operand",
    "A scope is a 32-bit integer that names one of the defined scopes. In a shader it is a "
    "constant, which only modules with NV cooperative matrices may leave to specialization.",
    fix="Pass one of the gl_Scope constants itself, not a variable or a specialization constant.",
)
CAPABILITY: Final = _SCOPES.rule(
    "scope-capability",
    "The QueueFamily scope needs the Vulkan memory model, and under that model the Device scope "
    "needs a capability of its own.",
    fix="Declare the capability, or choose another scope.",
)
SUBGROUP_CAPABILITY: Final = CAPABILITY.tagged(
    "07951", "In Vulkan 1.0 memory has a Subgroup scope only with a subgroup capability."
)
EXECUTION: Final = _SCOPES.rule(
    "scope-execution",
    "In Vulkan, invocations execute together in a subgroup or a workgroup, and in nothing else.",
    vuid="04636",
    fix="Use the Subgroup or the Workgroup scope.",
)
MEMORY: Final = _SCOPES.rule(
    "scope-memory",
    "Vulkan orders memory within one device at most, so it has no CrossDevice scope.",
    vuid="04638",
    fix="Use the Device scope or a narrower one.",
)
EXECUTION_STAGE: Final = _SCOPES.rule(
    "scope-stage",
    "Only compute, task, mesh and tessellation control shaders execute as a workgroup.",
    vuid="04637",
    fix="Use a scope that the stage has, or keep the code out of this stage.",
)
WORKGROUP_MEMORY_STAGE: Final = EXECUTION_STAGE.tagged(
    "07321",
    "Only compute, task, mesh and tessellation control shaders have a Workgroup memory scope.",
)
TESSELLATION_MEMORY: Final = EXECUTION_STAGE.tagged(
    "07320",
    "A tessellation control shader has a Workgroup memory scope only in the Vulkan memory model.",
)
SHADER_CALL_STAGE: Final = EXECUTION_STAGE.tagged(
    "04640", "Only ray tracing shaders have the ShaderCallKHR memory scope."
)

WITH_WORKGROUPS: Final = stages.WORKGROUP | {ExecutionModel.TessellationControl}


def scope_name(scope: int) -> str:
    return grammar.name_of("Scope", scope)


def check_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """Check `scope`, an operand of `inst`, and give its value where that is sound and known."""
    value: int | None = scope.value
    problem = form_problem(cx, scope)
    if not problem and (value is None or Scope.CrossDevice <= value <= Scope.ShaderCallKHR):
        return value
    message = f"the scope {scope} of {inst.opname} {problem or 'is none of the defined scopes'}"
    cx.report(OPERAND, inst, message, related=defined_here(scope))
    return None


def form_problem(cx: Context, operand: Instruction) -> str:
    """What keeps an id from serving as a scope or as memory semantics; empty if nothing does."""
    if not (operand.type.is_int and operand.type.width == 32):
        return f"is {operand.type}, but must be a 32-bit integer scalar"
    if operand.value is not None or not cx.module.has(Capability.Shader):
        return ""
    if operand.is_constant and cx.module.has(Capability.CooperativeMatrixNV):
        return ""
    return f"is an {operand.opname}, but in a shader it must be an OpConstant"


def check_execution_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """As `check_scope`, for the invocations that execute an instruction together."""
    value = check_scope(cx, inst, scope)
    if value is None or value == Scope.Subgroup or not cx.vulkan:
        return value
    if value == Scope.Workgroup:
        cx.require_stage(EXECUTION_STAGE, inst, WITH_WORKGROUPS, "the Workgroup execution scope")
    else:
        found = f"{inst.opname} has the execution scope {scope_name(value)}"
        cx.report(EXECUTION, inst, f"{found}, but Vulkan has only Subgroup and Workgroup")
    return value


def check_memory_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """As `check_scope`, for the invocations among which memory is ordered."""
    value = check_scope(cx, inst, scope)
    module = cx.module
    if value == Scope.QueueFamily:
        _require_capability(cx, CAPABILITY, inst, value, Capability.VulkanMemoryModel)
    elif value == Scope.Device and module.has(Capability.VulkanMemoryModel):
        _require_capability(cx, CAPABILITY, inst, value, Capability.VulkanMemoryModelDeviceScope)
    elif value is not None and cx.vulkan:
        _check_vulkan_memory_scope(cx, inst, value)
    return value


def _check_vulkan_memory_scope(cx: Context, inst: Instruction, scope: int) -> None:
    if scope == Scope.CrossDevice:
        message = f"{inst.opname} has the memory scope CrossDevice, but Vulkan's widest is Device"
        cx.report(MEMORY, inst, message)
    elif scope == Scope.ShaderCallKHR:
        what = "the ShaderCallKHR memory scope"
        cx.require_stage(SHADER_CALL_STAGE, inst, stages.RAY_TRACING, what)
    elif scope == Scope.Workgroup:
        what = "the Workgroup memory scope"
        cx.require_stage(WORKGROUP_MEMORY_STAGE, inst, WITH_WORKGROUPS, what)
        entry = inst.function and inst.function.stages.get(ExecutionModel.TessellationControl)
        if entry and cx.module.memory_model == MemoryModel.GLSL450:
            message = f"{entry} uses {what}, which it lacks in the GLSL450 memory model"
            help = "use the Vulkan memory model: #pragma use_vulkan_memory_model in GLSL"
            cx.report(TESSELLATION_MEMORY, inst, message, help, defined_here(entry.inst), entry)
    elif scope == Scope.Subgroup and cx.env.version == (1, 0):
        subgroups = Capability.SubgroupBallotKHR, Capability.SubgroupVoteKHR
        _require_capability(cx, SUBGROUP_CAPABILITY, inst, scope, *subgroups)


def _require_capability(
    cx: Context, rule: Rule, inst: Instruction, scope: int, *capabilities: int
) -> None:
    if not cx.module.has(*capabilities):
        names = any_of("Capability", capabilities)
        found = f"{inst.opname} has the memory scope {scope_name(scope)}"
        message = f"{found}, which needs the {names} capability"
        cx.report(rule, inst, message, declare(*capabilities))
