"""The instructions that launch mesh shaders and size their output."""

from typing import Final

from spvguard.analysis.interface.meshes import declared_count
from spvguard.engine.context import Context
from spvguard.engine.registry import checks
from spvguard.engine.rule import Rule
from spvguard.engine.signatures import UINT32, expect_operand
from spvguard.engine.wording import defined_here
from spvguard.rules.extensions.mesh import MESH
from spvguard.spirv import grammar, opcodes, stages
from spvguard.spirv.enums import ExecutionMode, ExecutionModel, Op, StorageClass
from spvguard.spirv.instruction import EntryPoint, Instruction

STAGE: Final = MESH.rule(
    "mesh-stage",
    "Only a task shader emits mesh tasks, and only a mesh shader sets its output counts.",
    fix="Move the call to a shader of that stage.",
)
OPERAND: Final = MESH.rule(
    "mesh-operand",
    "The counts of mesh instructions are unsigned 32-bit scalars, and the payload is a "
    "TaskPayloadWorkgroupEXT variable.",
)
TOO_MANY_VERTICES: Final = MESH.rule(
    "mesh-output-count",
    "A mesh shader outputs no more vertices than it declares.",
    "07332",
    fix="Raise max_vertices or max_primitives, or the size of the output arrays in HLSL.",
)
TOO_MANY_PRIMITIVES: Final = TOO_MANY_VERTICES.tagged(
    "07333", "A mesh shader outputs no more primitives than it declares."
)

_TASK: Final = stages.named("TaskEXT")
_MESH: Final = stages.named("MeshEXT")
#: For each operand of OpSetMeshOutputsEXT: the mode that limits it, what it counts, and the rule.
COUNT_LIMITS: Final = (
    (ExecutionMode.OutputVertices, "vertices", TOO_MANY_VERTICES),
    (ExecutionMode.OutputPrimitivesEXT, "primitives", TOO_MANY_PRIMITIVES),
)


@checks(Op.EmitMeshTasksEXT)
def emit_mesh_tasks(cx: Context, inst: Instruction) -> None:
    cx.require_stage(STAGE, inst, _TASK)
    for position in range(3):
        expect_operand(cx, OPERAND, inst, position, UINT32)
    for payload in inst.refs[3:]:
        is_variable = payload.opcode in opcodes.VARIABLES
        if not is_variable or payload.literal(0) != StorageClass.TaskPayloadWorkgroupEXT:
            message = f"the payload {payload} must be a variable in TaskPayloadWorkgroupEXT storage"
            cx.report(OPERAND, inst, message, related=defined_here(payload))


@checks(Op.SetMeshOutputsEXT)
def set_mesh_outputs(cx: Context, inst: Instruction) -> None:
    cx.require_stage(STAGE, inst, _MESH)
    for position, limit in enumerate(COUNT_LIMITS):
        count = inst.ref(position).int_value
        if expect_operand(cx, OPERAND, inst, position, UINT32) and count and inst.function:
            for entry in inst.function.entry_points:
                check_count(cx, inst, entry, limit, count)


def check_count(
    cx: Context, inst: Instruction, entry: EntryPoint, limit: tuple[int, str, Rule], count: int
) -> None:
    mode, noun, rule = limit
    most = declared_count(entry, mode)
    if entry.model == ExecutionModel.MeshEXT and 0 < most < count and inst.function:
        message = f"{entry} outputs {count} {noun}, but declares at most {most}"
        related = [
            (entry.modes[mode], f"{grammar.name_of('ExecutionMode', mode)} is set here"),
            (inst.function.inst, "in this function"),
        ]
        cx.report(rule, inst, message, related=related, entry=entry)
