"""Instructions that need a feature beyond that of their capability."""

from typing import Final

from spvguard.analysis.capability_uses import first_use
from spvguard.engine.registry import checks_device
from spvguard.rules.device.needs import FEATURES, PORTABILITY, Needs, default_integer
from spvguard.spirv.enums import Capability, Op, Scope
from spvguard.spirv.module import Module

INTERPOLATION: Final = FEATURES.rule(
    "device-interpolation-functions",
    "On a portability device, interpolateAt* needs shaderSampleRateInterpolationFunctions.",
    "06325",
)
SUBGROUP_CLOCK: Final = FEATURES.rule(
    "device-clock",
    "Reading the subgroup clock needs shaderSubgroupClock, and the device clock shaderDeviceClock.",
    "06267",
)
DEVICE_CLOCK: Final = SUBGROUP_CLOCK.tagged("06268")
FORWARD_REFERENCES: Final = FEATURES.rule(
    "device-forward-references",
    "Debug information with forward references needs shaderRelaxedExtendedInstruction.",
    "10773",
)

_CLOCKS: Final = {
    Scope.Subgroup: (SUBGROUP_CLOCK, "the subgroup clock", "shaderSubgroupClock"),
    Scope.Device: (DEVICE_CLOCK, "the device clock", "shaderDeviceClock"),
}


@checks_device(Capability.InterpolationFunction)
def interpolation_functions(needs: Needs, module: Module) -> None:
    use = first_use(module, Capability.InterpolationFunction)
    for inst in module.all(Op.Capability):
        if inst.literal(0) == Capability.InterpolationFunction:
            place = use.inst if use else inst
            what = use.what if use else "the InterpolationFunction capability"
            feature = "shaderSampleRateInterpolationFunctions"
            needs.any_of(INTERPOLATION, place, what, feature, when=PORTABILITY)


@checks_device()
def clocks(needs: Needs, module: Module) -> None:
    for inst in module.all(Op.ReadClockKHR):
        scope = default_integer(module, inst.ref(0))
        if scope in _CLOCKS:
            rule, clock, feature = _CLOCKS[scope]
            needs.any_of(rule, inst, f"reading {clock}", feature)


@checks_device()
def forward_references(needs: Needs, module: Module) -> None:
    for inst in module.all(Op.ExtInstWithForwardRefsKHR)[:1]:
        what = "debug information with forward references"
        needs.any_of(FORWARD_REFERENCES, inst, what, "shaderRelaxedExtendedInstruction")
