"""Runs the device checks once to collect a module's needs, and holds those against each profile."""

from spvguard.engine import registry
from spvguard.engine.context import Context
from spvguard.engine.runner import Runner
from spvguard.rules.device.causes import explain
from spvguard.rules.device.needs import Needs
from spvguard.spirv.module import Module


def needs_of(module: Module) -> Needs:
    """Get it as `module.fact(needs_of)`. Its `state` has any internal errors."""
    needs, checks = Needs(module), registry.checks_of(("device",))
    by_capability = checks.for_any(registry.DEVICE, sorted(module.capabilities))
    Runner(needs, needs.state).run(checks[registry.DEVICE] + by_capability, [module])
    needs.found = [need for need in needs.found if need.inst not in module.broken]
    return needs


@registry.checks_module
def device_meets_needs(cx: Context, module: Module) -> None:
    device, version = cx.device, cx.env.version
    if device is None:
        return
    needs = module.fact(needs_of)
    cx.findings += needs.state.findings
    unmet = [need for need in needs.found if not need.requirement.is_met(device, version)]
    for need, cause, help in explain(device, version, unmet):
        amount = need.requirement.amount_needed
        cx.report(need.rule, need.inst, need.message, help, need.related, need.entry, cause, amount)
