"""The rules for Scope operands. The checks of each instruction family call these functions."""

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
    why="A scope selects which invocations wait for each other or see each other's writes. A scope "
    "that the stage or device does not support synchronizes nothing, or hangs.",
    link=f"{SPIRV_SPEC}#Scope_-id-",
)

OPERAND: Final = _SCOPES.rule(
    "scope-operand",
    "A scope must be a 32-bit integer that equals one of the defined scopes. In a shader it must "
    "be a constant; a specialization constant is allowed only with NV cooperative matrices.",
    fix="Pass one of the gl_Scope constants itself, not a variable or a specialization constant.",
)
CAPABILITY: Final = _SCOPES.rule(
    "scope-capability",
    "The QueueFamily scope needs the Vulkan memory model. Under that model, the Device scope needs "
    "the VulkanMemoryModelDeviceScope capability.",
    fix="Declare the capability, or choose another scope.",
)
SUBGROUP_CAPABILITY: Final = CAPABILITY.tagged(
    "07951", "In Vulkan 1.0, the Subgroup memory scope needs a subgroup capability."
)
EXECUTION: Final = _SCOPES.rule(
    "scope-execution",
    "In Vulkan, an execution scope must be Subgroup or Workgroup.",
    vuid="04636",
    fix="Use the Subgroup or the Workgroup scope.",
)
MEMORY: Final = _SCOPES.rule(
    "scope-memory",
    "Vulkan does not support the CrossDevice memory scope.",
    vuid="04638",
    fix="Use the Device scope or a narrower one.",
)
EXECUTION_STAGE: Final = _SCOPES.rule(
    "scope-stage",
    "Only compute, task, mesh and tessellation control shaders can use the Workgroup execution "
    "scope.",
    vuid="04637",
    fix="Use a scope that the stage has, or keep the code out of this stage.",
)
WORKGROUP_MEMORY_STAGE: Final = EXECUTION_STAGE.tagged(
    "07321",
    "Only compute, task, mesh and tessellation control shaders can use the Workgroup memory scope.",
)
TESSELLATION_MEMORY: Final = EXECUTION_STAGE.tagged(
    "07320",
    "A tessellation control shader can use the Workgroup memory scope only with the Vulkan memory "
    "model.",
)
SHADER_CALL_STAGE: Final = EXECUTION_STAGE.tagged(
    "04640", "Only ray tracing shaders can use the ShaderCallKHR memory scope."
)

WITH_WORKGROUPS: Final = stages.WORKGROUP | {ExecutionModel.TessellationControl}


def scope_name(scope: int) -> str:
    return grammar.name_of("Scope", scope)


def check_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """Check `scope`, an operand of `inst`. Returns its value if that is valid and constant."""
    value = scope.int_value
    problem = form_problem(cx, scope)
    if not problem and (value is None or Scope.CrossDevice <= value <= Scope.ShaderCallKHR):
        return value
    message = f"the scope {scope} of {inst.opname} {problem or 'is not a defined scope'}"
    cx.report(OPERAND, inst, message, related=defined_here(scope))
    return None


def form_problem(cx: Context, operand: Instruction) -> str:
    """Why an id cannot be a scope or memory semantics operand; "" if it can."""
    if not (operand.type.is_int and operand.type.width == 32):
        return f"is {operand.type}, but must be a 32-bit integer scalar"
    if operand.value is not None or not cx.module.has(Capability.Shader):
        return ""
    if operand.is_constant and cx.module.has(Capability.CooperativeMatrixNV):
        return ""
    return f"is an {operand.opname}, but in a shader it must be an OpConstant"


def check_execution_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """Like `check_scope`, with the extra rules for an execution scope."""
    value = check_scope(cx, inst, scope)
    if value is None or value == Scope.Subgroup or not cx.vulkan:
        return value
    if value == Scope.Workgroup:
        cx.require_stage(EXECUTION_STAGE, inst, WITH_WORKGROUPS, "the Workgroup execution scope")
    else:
        found = f"{inst.opname} has the execution scope {scope_name(value)}"
        cx.report(EXECUTION, inst, f"{found}, but Vulkan allows only Subgroup and Workgroup")
    return value


def check_memory_scope(cx: Context, inst: Instruction, scope: Instruction) -> int | None:
    """Like `check_scope`, with the extra rules for a memory scope."""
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
        message = (
            f"{inst.opname} has the memory scope CrossDevice, but the widest scope in Vulkan is "
            "Device"
        )
        cx.report(MEMORY, inst, message)
    elif scope == Scope.ShaderCallKHR:
        what = "the ShaderCallKHR memory scope"
        cx.require_stage(SHADER_CALL_STAGE, inst, stages.RAY_TRACING, what)
    elif scope == Scope.Workgroup:
        what = "the Workgroup memory scope"
        cx.require_stage(WORKGROUP_MEMORY_STAGE, inst, WITH_WORKGROUPS, what)
        entry = inst.function and inst.function.stages.get(ExecutionModel.TessellationControl)
        if entry and cx.module.memory_model == MemoryModel.GLSL450:
            message = f"{entry} uses {what}, which needs the Vulkan memory model in this stage"
            help = "use the Vulkan memory model: #pragma use_vulkan_memory_model in GLSL"
            cx.report(TESSELLATION_MEMORY, inst, message, help, defined_here(entry.inst), entry)
    elif scope == Scope.Subgroup and cx.env.version == (1, 0):
        subgroups = Capability.SubgroupBallotKHR, Capability.SubgroupVoteKHR
        _require_capability(cx, SUBGROUP_CAPABILITY, inst, scope, *subgroups, cause="Vulkan 1.1")


def _require_capability(
    cx: Context, rule: Rule, inst: Instruction, scope: int, *capabilities: int, cause: str = ""
) -> None:
    if not cx.module.has(*capabilities):
        names = any_of("Capability", capabilities)
        found = f"{inst.opname} has the memory scope {scope_name(scope)}"
        message = f"{found}, which needs the {names} capability"
        cx.report(rule, inst, message, declare(*capabilities), cause=cause)
