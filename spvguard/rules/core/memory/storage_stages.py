"""Which stages may use which storage class."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_storage
from spvguard.engine.rule import SPIRV_SPEC, Rule, Topic
from spvguard.engine.wording import any_of, defined_here, run_by, storage_name
from spvguard.spirv import stages
from spvguard.spirv.enums import StorageClass
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Function

_STORAGE: Final = Topic(
    "storage classes",
    why="Some kinds of memory exist only while certain stages run.",
    link=f"{SPIRV_SPEC}#Storage_Class",
    fix="Keep the code that uses the variable out of this stage.",
)

STAGE: Final = _STORAGE.rule(
    "storage-class-stage",
    "Some storage classes, such as Workgroup and RayPayloadKHR, can be used only in certain "
    "stages.",
)

_Limit = tuple[Rule, frozenset[int]]

_CALLABLE: Final = stages.named("CallableKHR")
_LIMITS: Final[dict[int, _Limit]] = {
    StorageClass.RayPayloadKHR: (STAGE.tagged("04698"), stages.TRACING),
    StorageClass.IncomingRayPayloadKHR: (
        STAGE.tagged("04699"),
        stages.HIT | stages.named("MissKHR"),
    ),
    StorageClass.HitAttributeKHR: (
        STAGE.tagged("04701"),
        stages.HIT | stages.named("IntersectionKHR"),
    ),
    StorageClass.CallableDataKHR: (STAGE.tagged("04704"), stages.TRACING | _CALLABLE),
    StorageClass.IncomingCallableDataKHR: (STAGE.tagged("04705"), _CALLABLE),
    StorageClass.ShaderRecordBufferKHR: (STAGE.tagged("07119"), stages.RAY_TRACING),
    StorageClass.HitObjectAttributeNV: (STAGE, stages.TRACING),
    StorageClass.HitObjectAttributeEXT: (STAGE, stages.TRACING),
    StorageClass.TaskPayloadWorkgroupEXT: (STAGE, stages.named("TaskEXT MeshEXT")),
}
_VULKAN_LIMITS: Final[dict[int, _Limit]] = {
    **_LIMITS,
    StorageClass.Output: (STAGE.tagged("04644"), stages.ALL - stages.COMPUTE - stages.RAY_TRACING),
    StorageClass.Workgroup: (STAGE.tagged("04645"), stages.WORKGROUP),
    StorageClass.TileImageEXT: (STAGE.tagged("08720"), stages.FRAGMENT),
}


@checks_storage(*_VULKAN_LIMITS)
def storage_stages(cx: Context, variable: Instruction) -> None:
    storage = variable.literal(0)
    limit = (_VULKAN_LIMITS if cx.vulkan else _LIMITS).get(storage)
    if limit is None:
        return
    rule, allowed = limit
    entries = cx.module.entry_points
    if len(entries) == 1 and entries[0].model in allowed:
        return
    first_uses: dict[Function, Instruction] = {}
    for user in variable.users:
        if user.function is not None and not (user in cx.broken or user.is_non_semantic):
            first_uses.setdefault(user.function, user)
    settled = set(allowed)
    for function, use in first_uses.items():
        for model, entry in function.stages.items():
            if model not in settled:
                settled.add(model)
                name = storage_name(storage)
                only = any_of("ExecutionModel", allowed - stages.KERNEL)
                message = f"{entry} uses {variable}, but {name} storage is for {only} shaders only"
                notes = defined_here(variable) + run_by(use, entry)
                cx.report(rule, use, message, related=notes, entry=entry)
