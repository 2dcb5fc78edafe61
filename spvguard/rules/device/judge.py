"""Gathers the needs of a module from every topic, and holds them against each profile."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module
from spvguard.rules.device import (
    atomics,
    capabilities,
    cooperative_matrices,
    cooperative_vectors,
    float_controls,
    image_processing,
    images,
    interfaces,
    mesh,
    resources,
    run_time,
    small_storage,
    stages,
    subgroups,
    transform_feedback,
    vendor_limits,
    workgroups,
)
from spvguard.rules.device.needs import Need, Needs
from spvguard.spirv.module import Module

_TOPICS: Final = (
    capabilities.collect,
    stages.collect,
    small_storage.collect,
    atomics.collect,
    float_controls.collect,
    subgroups.collect,
    images.collect,
    resources.collect,
    interfaces.collect,
    workgroups.collect,
    mesh.collect,
    transform_feedback.collect,
    cooperative_matrices.collect,
    cooperative_vectors.collect,
    vendor_limits.collect,
    image_processing.collect,
    run_time.collect,
)


def needs_of(module: Module) -> list[Need]:
    """A fact."""
    needs = Needs(module)
    for collect in _TOPICS:
        collect(needs)
    return needs.found


@checks_module
def device_meets_needs(cx: Context, module: Module) -> None:
    device, version = cx.device, cx.env.version
    if device is None:
        return
    unmet = [need for need in module.fact(needs_of) if not need.condition.is_met(device, version)]
    if unmet:
        from spvguard.rules.device.helps import helps

        demands = [need.condition.demand for need in unmet]
        for need, help in zip(unmet, helps(device, version, demands), strict=True):
            cx.report(need.rule, need.inst, need.message, help, need.related, need.entry)
