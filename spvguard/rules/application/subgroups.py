"""The subgroup size and the flags that the application asks for when it creates a stage."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from typing import Final

from spvguard.analysis.interface.stage_flags import STAGE_OF, stage_flag
from spvguard.analysis.interface.workgroups import workgroup_size
from spvguard.analysis.types.layout import round_up
from spvguard.engine.context import Context, Finding
from spvguard.engine.registry import checks_module
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.application import Application
from spvguard.model.device import Device
from spvguard.rules.application.features import how_to_get
from spvguard.spirv import stages
from spvguard.spirv.enums import Op
from spvguard.spirv.module import EntryPoint, Module

_SUBGROUPS: Final = Topic(
    "subgroup control",
    why="The driver may refuse the pipeline, or run it with subgroups that the shader does not "
    "expect.",
    link=f"{VULKAN_SPEC}#VkPipelineShaderStageRequiredSubgroupSizeCreateInfo",
    fix="Change the shader, or else what the application asks for and its copy in the config.",
    standalone=False,
)

SIZE_CONTROL: Final = _SUBGROUPS.rule(
    "application-subgroup-control",
    "A required subgroup size needs subgroupSizeControl, in one of requiredSubgroupSizeStages.",
    "02755",
)
VARYING: Final = SIZE_CONTROL.tagged(
    "02784", "Letting the subgroup size vary needs subgroupSizeControl."
)
FULL: Final = SIZE_CONTROL.tagged("02785", "Requiring full subgroups needs computeFullSubgroups.")
FULL_STAGE: Final = SIZE_CONTROL.tagged(
    "08988", "Only compute, task and mesh shaders can require full subgroups."
)
TOO_SMALL: Final = _SUBGROUPS.rule(
    "application-subgroup-size", "A required subgroup size is at least minSubgroupSize.", "02761"
)
TOO_LARGE: Final = TOO_SMALL.tagged("02762", "A required subgroup size is at most maxSubgroupSize.")
TOO_MANY: Final = TOO_SMALL.tagged(
    "02756", "A workgroup has at most maxComputeWorkgroupSubgroups subgroups of the required size."
)
PARTIAL: Final = _SUBGROUPS.rule(
    "application-full-subgroups",
    "With full subgroups, the width of a workgroup is a multiple of the required subgroup size.",
    "02757",
    fix="Make local_size_x (the first of numthreads in HLSL) a multiple of the subgroup size.",
)
PARTIAL_VARYING: Final = PARTIAL.tagged(
    "02758",
    "With full subgroups of varying size, the width of a workgroup is a multiple of "
    "maxSubgroupSize.",
)
PARTIAL_DEFAULT: Final = PARTIAL.tagged(
    "02759",
    "With full subgroups of the default size, the width of a workgroup is a multiple of "
    "subgroupSize.",
)
MATRICES: Final = _SUBGROUPS.rule(
    "application-matrix-subgroups",
    "Before SPIR-V 1.6, a shader with cooperative matrices is created with full subgroups.",
    "10770",
    fix="Require full subgroups in the application, or compile the shader for Vulkan 1.3.",
)

_CONTROL: Final = "subgroupSizeControl"


@checks_module
def subgroups_suit_the_entry_points(cx: Context, module: Module) -> None:
    entries = [
        e for e in module.entry_points if e.model in STAGE_OF and e.inst not in module.broken
    ]
    wanted = cx.application
    if wanted.subgroup_size or wanted.varying_subgroups or wanted.full_subgroups:
        # The config sets these per file, so apply them to its compute shaders if it has any.
        for entry in [entry for entry in entries if entry.model in stages.WORKGROUP] or entries:
            cx.findings += subgroup_faults(module, entry, wanted, cx.device)


@checks_module
def cooperative_matrices_have_full_subgroups(cx: Context, module: Module) -> None:
    cx.findings += matrix_faults(module, cx.application, "the config has full-subgroups = false")


def matrix_faults(module: Module, wanted: Application, evidence: str) -> Iterator[Finding]:
    if wanted.full_subgroups is False and module.version < (1, 6):
        for type in module.all(Op.TypeCooperativeMatrixKHR)[:1]:
            message = (
                "a module older than SPIR-V 1.6 needs full subgroups for cooperative matrices, "
                f"but {evidence}"
            )
            if type not in module.broken:
                yield Finding(MATRICES, type, message, cause="full subgroups")


def subgroup_faults(
    module: Module, entry: EntryPoint, wanted: Application, device: Device | None
) -> Iterator[Finding]:
    if wanted.full_subgroups:
        yield from _full_subgroups(module, entry, wanted, device)
    if wanted.varying_subgroups:
        yield from _lacking(device, VARYING, entry, "a varying subgroup size", _CONTROL)
    if wanted.subgroup_size and device:
        yield from _required_size(module, entry, wanted.subgroup_size, device)


def _lacking(
    device: Device | None, rule: Rule, entry: EntryPoint, what: str, feature: str
) -> list[Finding]:
    """A finding if the device lacks the feature."""
    if device is None or feature in device.features:
        return []
    message = f"creating {entry} with {what} needs the feature {feature}"
    help = how_to_get(device, feature)
    return [Finding(rule, entry.inst, message, help, entry=entry, cause=feature)]


def _required_size(module: Module, entry: EntryPoint, size: int, device: Device) -> list[Finding]:
    """Skips limits that the profile does not state, since Vulkan guarantees almost nothing."""
    what = f"a subgroup size of {size}"
    if lacking := _lacking(device, SIZE_CONTROL, entry, what, _CONTROL):
        return lacking

    def fault(rule: Rule, key: str, wanted: str, amount: int | None = None) -> list[Finding]:
        message = f"creating {entry} with {what} needs {key} {wanted}"
        help = "" if rule is SIZE_CONTROL else f"the profile {device.name} has {device.limits[key]}"
        return [Finding(rule, entry.inst, message, help, entry=entry, cause=key, amount=amount)]

    flag = stage_flag(STAGE_OF[entry.model])
    if flag not in device.limits.get("requiredSubgroupSizeStages", [flag]):
        return fault(SIZE_CONTROL, "requiredSubgroupSizeStages", f"to have {flag}")
    if size < device.limits.get("minSubgroupSize", size):
        return fault(TOO_SMALL, "minSubgroupSize", f"to be at most {size}")
    if size > device.limits.get("maxSubgroupSize", size):
        return fault(TOO_LARGE, "maxSubgroupSize", f"to be at least {size}", size)
    if entry.model in stages.WORKGROUP and (workgroup := workgroup_size(module, entry)):
        count = round_up(prod(workgroup.size), size) // size
        if count > device.limits.get("maxComputeWorkgroupSubgroups", count):
            wanted = f"to be at least {count}, since its workgroup is {workgroup}"
            return fault(TOO_MANY, "maxComputeWorkgroupSubgroups", wanted, count)
    return []


def _full_subgroups(
    module: Module, entry: EntryPoint, wanted: Application, device: Device | None
) -> Iterator[Finding]:
    if entry.model not in stages.WORKGROUP:
        message = f"{entry} has no workgroups, so it cannot be created with full subgroups"
        yield Finding(FULL_STAGE, entry.inst, message, entry=entry, cause="full subgroups")
        return
    yield from _lacking(device, FULL, entry, "full subgroups", "computeFullSubgroups")
    rule, source, size = PARTIAL, "the required subgroup size", wanted.subgroup_size
    if size is None:
        rule = PARTIAL_VARYING if wanted.varying_subgroups else PARTIAL_DEFAULT
        source = "maxSubgroupSize" if wanted.varying_subgroups else "subgroupSize"
        limits = device.limits if device else {}
        # In a profile of many devices, one device's minimum can exceed another's size.
        size = limits.get(source)
        if limits.get("minSubgroupSize", 0) > (size or 0):
            source, size = "minSubgroupSize", limits["minSubgroupSize"]
    workgroup = workgroup_size(module, entry)
    if workgroup and size and workgroup.size[0] % size:
        message = (
            f"the workgroup of {entry} is {workgroup}, but with full subgroups its width must be "
            f"a multiple of {source}, {size}"
        )
        yield Finding(rule, workgroup.inst, message, entry=entry, cause="full subgroups")
