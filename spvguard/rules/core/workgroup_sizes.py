"""The size of a workgroup, however it is declared."""

from typing import Final

from spvguard.analysis.interface.workgroups import WorkgroupSize, size_declarations, workgroup_size
from spvguard.engine.context import Context
from spvguard.engine.registry import checks, checks_entry_point
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.engine.wording import Note
from spvguard.model.options import ALLOW_LOCALSIZEID
from spvguard.rules.shared.remedies import enable_feature
from spvguard.spirv import stages
from spvguard.spirv.enums import ExecutionMode, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import EntryPoint

_SIZES: Final = Topic(
    "workgroup sizes",
    why="The driver lays invocations out by this size when it creates the pipeline.",
    link=f"{SPIRV_SPEC}#Execution_Mode",
    fix="Declare a suitable size: layout(local_size_x = ...) in GLSL, [numthreads(...)] in HLSL.",
)

EMPTY: Final = _SIZES.rule(
    "workgroup-size-zero", "Every dimension of the workgroup size must be at least 1."
)
MISSING: Final = _SIZES.rule(
    "workgroup-size-missing",
    "In Vulkan, a compute, task or mesh shader must declare its workgroup size with LocalSize, "
    "LocalSizeId, TileShadingRateQCOM or the WorkgroupSize built-in.",
    vuid="10685",
)
QUADS: Final = _SIZES.rule(
    "workgroup-size-derivatives",
    "With DerivativeGroupQuadsKHR, the X and Y dimensions of the workgroup must be even.",
    vuid="10151",
)
LINEAR: Final = QUADS.tagged(
    "10152",
    "With DerivativeGroupLinearKHR, the number of invocations in a workgroup must be a multiple of "
    "4.",
)
BY_ID: Final = _SIZES.rule(
    "workgroup-size-by-id",
    "In Vulkan, LocalSizeId needs the maintenance4 feature, which is core in Vulkan 1.3.",
    fix="Enable maintenance4, or compile for Vulkan 1.2 or older, where compilers use the "
    "WorkgroupSize built-in instead.",
)
BY_ID_ON_DEVICE: Final = BY_ID.tagged("06434")


@checks(Op.ExecutionModeId)
def size_by_id(cx: Context, inst: Instruction) -> None:
    if inst.operands[1] != ExecutionMode.LocalSizeId or not cx.vulkan:
        return
    if cx.allows(ALLOW_LOCALSIZEID):
        return
    rule, message, instead = BY_ID, "LocalSizeId needs the maintenance4 feature", ""
    if cx.device:
        rule = BY_ID_ON_DEVICE
        instead = "compile for Vulkan 1.2 or older, where compilers do without LocalSizeId"
    elif cx.env.version < (1, 3):
        message = f"LocalSizeId is not available in {cx.env}"
        instead = 'set target-env = "vulkan1.3"'
    help = enable_feature(cx, "maintenance4", ALLOW_LOCALSIZEID, instead)
    cx.report(rule, inst, message, help, cause="maintenance4")


@checks_entry_point
def size(cx: Context, entry: EntryPoint) -> None:
    is_declared = bool(size_declarations(cx.module, entry))
    declared = workgroup_size(cx.module, entry) if is_declared else None
    if declared and not (declared.specializable or declared.inst.is_spec_constant):
        _fixed_size(cx, entry, declared)
    needs_size = (
        entry.model in stages.WORKGROUP and ExecutionMode.TileShadingRateQCOM not in entry.modes
    )
    if cx.vulkan and needs_size and not is_declared:
        cx.report(MISSING, entry.inst, f"{entry} declares no workgroup size", entry=entry)


def _fixed_size(cx: Context, entry: EntryPoint, declared: WorkgroupSize) -> None:
    inst, (x, y, z) = declared.inst, declared.size
    notes: list[Note] = [
        (decoration.inst, "it is decorated as the workgroup size here")
        for decoration in inst.decorations[:1]
    ]
    if 0 in declared.size:
        message = f"the workgroup size is {declared}, but no dimension may be 0"
        cx.report(EMPTY, inst, message, related=notes)
    if (mode := entry.modes.get(ExecutionMode.DerivativeGroupQuadsKHR)) and (x % 2 or y % 2):
        rule, need = QUADS, "DerivativeGroupQuadsKHR needs even X and Y dimensions"
    elif (mode := entry.modes.get(ExecutionMode.DerivativeGroupLinearKHR)) and x * y * z % 4:
        rule, need = LINEAR, "DerivativeGroupLinearKHR needs a multiple of 4 invocations"
    else:
        return
    notes.append((mode, "the derivative group is declared here"))
    cx.report(
        rule, inst, f"the workgroup size is {declared}, but {need}", related=notes, entry=entry
    )
