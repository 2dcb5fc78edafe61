"""The capabilities and extensions that a module declares, and instructions with a feature of
their own.
"""

from typing import Final

from spvguard.device.tables.spirv import CAPABILITIES, SPIRV_EXTENSIONS
from spvguard.rules.device.needs import FEATURES, Needs, number
from spvguard.spirv.enums import Capability, Op, Scope

PORTABILITY: Final = "VK_KHR_portability_subset"

CAPABILITY: Final = FEATURES.rule(
    "device-capability",
    "Each capability that a module declares is backed by a feature, an extension, a property or "
    "the version of the device, whether the code uses it or not.",
    "08740",
)
EXTENSION: Final = FEATURES.rule(
    "device-extension",
    "Each SPIR-V extension that a module declares is backed by a Vulkan extension or version.",
    "08742",
)
FOREIGN_EXTENSION: Final = FEATURES.rule(
    "device-foreign-extension",
    "A module declares no SPIR-V extension that Vulkan has no way to enable.",
    "08741",
    fix="Stop using the extension, or strip its declaration if nothing uses it.",
)
FOREIGN_CAPABILITY: Final = FEATURES.rule(
    "device-foreign-capability",
    "A module declares no capability of an extension that Vulkan has no way to enable.",
    "08739",
    fix="Stop using the capability, or strip its declaration if nothing uses it.",
)
INTERPOLATION: Final = FEATURES.rule(
    "device-interpolation-functions",
    "A portability device has interpolateAt* only with shaderSampleRateInterpolationFunctions.",
    "06325",
)
SUBGROUP_CLOCK: Final = FEATURES.rule(
    "device-clock", "The subgroup's clock and the device's each have a feature.", "06267"
)
DEVICE_CLOCK: Final = SUBGROUP_CLOCK.tagged("06268")
FORWARD_REFERENCES: Final = FEATURES.rule(
    "device-forward-references",
    "Debug information that refers ahead needs shaderRelaxedExtendedInstruction.",
    "10773",
)

_CLOCKS: Final = {
    Scope.Subgroup: (SUBGROUP_CLOCK, "the subgroup's clock", "shaderSubgroupClock"),
    Scope.Device: (DEVICE_CLOCK, "the device's clock", "shaderDeviceClock"),
}


def collect(needs: Needs) -> None:
    module = needs.module
    for inst in module.all(Op.Capability):
        capability = inst.operands[0]
        options = CAPABILITIES.get(capability)
        if options == "1.0":
            continue
        declared = inst.kinds[0].enumerants[capability]
        what = f"the {declared.name} capability"
        if options is None:
            # The core capabilities that Vulkan lacks are reported with or without a profile.
            if declared.first_version is None:
                needs.never(FOREIGN_CAPABILITY, inst, f"no Vulkan device can have {what}")
        else:
            needs.any_of(CAPABILITY, inst, what, options)
            if capability == Capability.InterpolationFunction:
                feature = "shaderSampleRateInterpolationFunctions"
                needs.any_of(INTERPOLATION, inst, what, feature, when=PORTABILITY)
    for inst in module.all(Op.Extension):
        name = inst.operands[0]
        if name in SPIRV_EXTENSIONS:
            needs.any_of(EXTENSION, inst, f"the extension {name}", SPIRV_EXTENSIONS[name])
        else:
            needs.never(FOREIGN_EXTENSION, inst, f"no Vulkan device can have the extension {name}")
    for inst in module.all(Op.ReadClockKHR):
        scope = number(module, inst.operands[0])
        if scope in _CLOCKS:
            rule, clock, feature = _CLOCKS[scope]
            needs.any_of(rule, inst, f"reading {clock}", feature)
    for inst in module.all(Op.ExtInstWithForwardRefsKHR)[:1]:
        what = "OpExtInstWithForwardRefsKHR"
        needs.any_of(FORWARD_REFERENCES, inst, what, "shaderRelaxedExtendedInstruction")
