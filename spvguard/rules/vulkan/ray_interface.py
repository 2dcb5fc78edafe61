"""The variables that a ray tracing shader receives: payloads, hit attributes and built-ins."""

from typing import Final

from spvguard.analysis.interface import builtins
from spvguard.analysis.interface.builtins import BuiltInVariable
from spvguard.engine.context import Context
from spvguard.engine.registry import checks_capability
from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.engine.wording import defined_here, storage_name
from spvguard.model.diagnostic import WARNING
from spvguard.spirv import stages
from spvguard.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionModel,
    MemoryAccess,
    Op,
    StorageClass,
)
from spvguard.spirv.module import EntryPoint, Module

_INTERFACE: Final = Topic(
    "ray tracing interface",
    why="A ray tracing shader receives at most one argument of each kind, and may resume in "
    "another subgroup after it calls another shader.",
    link=f"{VULKAN_SPEC}#spirvenv-module-validation-standalone",
)

ONE_PAYLOAD: Final = _INTERFACE.rule(
    "ray-interface-duplicate",
    "An entry point has at most one incoming ray payload.",
    vuid="04700",
    fix="Gather the values in one struct.",
)
ONE_ATTRIBUTE: Final = ONE_PAYLOAD.tagged("04702", "An entry point has at most one hit attribute.")
ONE_CALLABLE_DATA: Final = ONE_PAYLOAD.tagged(
    "04706", "An entry point has at most one variable of incoming callable data."
)
VOLATILE_VARIABLE: Final = _INTERFACE.rule(
    "ray-interface-volatile",
    "A built-in that can change while a ray tracing shader runs is decorated Volatile.",
    vuid="04678",
    fix="Run spirv-opt --spread-volatile-semantics on the module.",
    severity=WARNING,
)
VOLATILE_LOAD: Final = VOLATILE_VARIABLE.tagged(
    "04679",
    "In the Vulkan memory model, a built-in that can change while a ray tracing shader runs is "
    "read by Volatile loads.",
)

_SINGLE: Final = {
    StorageClass.IncomingRayPayloadKHR: ONE_PAYLOAD,
    StorageClass.HitAttributeKHR: ONE_ATTRIBUTE,
    StorageClass.IncomingCallableDataKHR: ONE_CALLABLE_DATA,
}
_RESUMING_STAGES: Final = stages.RAY_TRACING - {ExecutionModel.AnyHitKHR}
_LANE_DEPENDENT: Final = builtins.named(
    "SMIDNV WarpIDNV SubgroupSize SubgroupLocalInvocationId SubgroupEqMask SubgroupGeMask "
    "SubgroupGtMask SubgroupLeMask SubgroupLtMask"
)


@checks_capability(Capability.RayTracingKHR, Capability.RayTracingNV)
def ray_interface(cx: Context, module: Module) -> None:
    for entry in module.entry_points:
        _check_arguments(cx, entry)
        if entry.model in _RESUMING_STAGES:
            _check_changing_builtins(cx, entry)


def _check_arguments(cx: Context, entry: EntryPoint) -> None:
    arguments = [
        variable for variable in dict.fromkeys(entry.interface) if variable.type.storage in _SINGLE
    ]
    for storage, rule in _SINGLE.items():
        found = [argument for argument in arguments if argument.type.storage == storage]
        if len(found) > 1:
            name = storage_name(storage)
            message = f"{entry} has {len(found)} {name} variables, but can have only one"
            notes = defined_here(*found[:2])
            several = len(cx.module.entry_points) > 1
            help = (
                "if they belong to other entry points, compile each separately" if several else ""
            )
            cx.report(rule, entry.inst, message, help, notes, entry)


def _check_changing_builtins(cx: Context, entry: EntryPoint) -> None:
    reports_hits = entry.model == ExecutionModel.IntersectionKHR
    for builtin in builtins.used_builtins(cx.module, entry):
        if builtin.kind in _LANE_DEPENDENT or (builtin.kind == BuiltIn.RayTmaxKHR and reports_hits):
            _require_volatile(cx, entry, builtin)


def _require_volatile(cx: Context, entry: EntryPoint, builtin: BuiltInVariable) -> None:
    changes = f"{builtin} can change while {entry} runs"
    if not cx.module.has(Capability.VulkanMemoryModel):
        if not builtin.has(Decoration.Volatile):
            message = f"{changes}, but is not decorated Volatile"
            cx.report(VOLATILE_VARIABLE, builtin.variable, message, entry=entry)
        return
    for access in builtins.reads(cx.module, entry, builtin):
        load = access.inst
        if load.opcode == Op.Load and MemoryAccess.Volatile not in load.mask_parameters(1):
            cx.report(VOLATILE_LOAD, load, f"{changes}, but this load is not Volatile", entry=entry)
