"""Runs the device checks once to collect a module's needs, and holds those against each profile."""

from spvguard.engine import registry
from spvguard.engine.context import Context
from spvguard.rules.device.causes import explain
from spvguard.rules.device.needs import Need, Needs
from spvguard.spirv.module import Module


def needs_of(module: Module) -> list[Need]:
    """Get it as `module.fact(needs_of)`."""
    needs, checks = Needs(module), registry.checks_of(("device",))
    by_capability = checks.for_any(registry.DEVICE, sorted(module.capabilities))
    for check in checks[registry.DEVICE] + by_capability:
        check(needs, module)
    return [need for need in needs.found if need.inst not in module.broken]


@registry.checks_module
def device_meets_needs(cx: Context, module: Module) -> None:
    device, version = cx.device, cx.env.version
    if device is None:
        return
    unmet = [each for each in module.fact(needs_of) if not each.requirement.is_met(device, version)]
    for need, cause, help in explain(device, version, unmet):
        amount = need.requirement.amount_needed
        cx.report(need.rule, need.inst, need.message, help, need.related, need.entry, cause, amount)
