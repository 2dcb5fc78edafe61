"""The capabilities and SPIR-V extensions that a module declares or implies."""

from functools import partial
from typing import Final

from spvguard.analysis import capability_uses
from spvguard.analysis.unlisted_uses import Use
from spvguard.device.names import later_enablers
from spvguard.device.tables.spirv import CAPABILITIES, SPIRV_EXTENSIONS
from spvguard.engine.input_rules import NEWER_SPIRV
from spvguard.engine.registry import checks_device
from spvguard.engine.wording import capability_name
from spvguard.rules.device.needs import FEATURES, Need, Needs, needs_any_of
from spvguard.rules.device.requirements import AnyOf, Impossible
from spvguard.spirv import grammar
from spvguard.spirv.enums import BuiltIn, Op
from spvguard.spirv.instruction import Instruction
from spvguard.spirv.module import Module

_IF_NEWER: Final = "If a newer Vulkan has an extension for it, list that in the profile."

CAPABILITY: Final = FEATURES.rule(
    "device-capability",
    "The device has the feature, extension, property or version that enables each capability that "
    "a module declares, even if no code uses it. A capability that is only implied by another "
    "counts where the module uses it.",
    "08740",
)
EXTENSION: Final = FEATURES.rule(
    "device-extension",
    "The device has the Vulkan extension or version that enables each SPIR-V extension that a "
    "module declares.",
    "08742",
)
FOREIGN_EXTENSION: Final = FEATURES.rule(
    "device-foreign-extension",
    "A module declares only SPIR-V extensions that Vulkan can enable.",
    "08741",
    fix=f"Stop using the extension, or strip its declaration if nothing uses it. {_IF_NEWER}",
)
FOREIGN_CAPABILITY: Final = FEATURES.rule(
    "device-foreign-capability",
    "A module declares only capabilities that Vulkan can enable.",
    "08739",
    fix=f"Stop using the capability, or strip its declaration if nothing uses it. {_IF_NEWER}",
)
NEWER_EXTENSION: Final = NEWER_SPIRV.tagged(
    "08741", "A SPIR-V extension that spvguard does not know needs its namesake in the profile."
)

_ON_EVERY_DEVICE: Final = "1.0"
_TRIM: Final = "remove what declares it from the source, or run spirv-opt --trim-capabilities"
_STRIP: Final = "compile without debug information, or run spirv-opt --strip-nonsemantic"
_WITHOUT_BUILT_IN: Final[dict[int | None, str]] = {
    BuiltIn.PrimitiveId: "pass the primitive's index from the vertex shader, as a flat input",
    BuiltIn.Layer: "pass the layer's index from the earlier stage, as a flat input",
}


@checks_device()
def declared_capabilities(needs: Needs, module: Module) -> None:
    by_options: dict[str, list[Instruction]] = {}
    for inst in module.all(Op.Capability):
        entry = inst.kinds[0].enumerants[inst.literal(0)]
        if entry.number in CAPABILITIES:
            by_options.setdefault(CAPABILITIES[entry.number], []).append(inst)
        elif entry.first_version is None:
            # The core capabilities that Vulkan lacks are reported with or without a profile.
            message = f"no Vulkan device supports the {entry.name} capability"
            unmet = Impossible(entry.name, unless=later_enablers(entry.extensions))
            needs.add(FOREIGN_CAPABILITY, inst, message, unmet)
    by_options.pop(_ON_EVERY_DEVICE, None)
    for options, declarations in by_options.items():
        first = declarations[0]
        message = needs_any_of(f"the {capability_name(first.literal(0))} capability", options)
        locate = partial(_locate_capability, module, declarations, options)
        needs.found.append(Need(CAPABILITY, first, message, AnyOf(options), locate=locate))
    declared = {inst.literal(0) for inst in module.by_opcode.get(Op.Capability, ())}
    for capability in sorted(module.capabilities - declared):
        options = CAPABILITIES.get(capability, _ON_EVERY_DEVICE)
        if options != _ON_EVERY_DEVICE and options not in by_options:
            _implied_capability(needs, capability, options)


def _implied_capability(needs: Needs, capability: int, options: str) -> None:
    """Only a use counts: Layer in a vertex shader implies Geometry, but needs no geometryShader."""
    if use := capability_uses.certain_use(needs.module, capability):
        what = f"{use.what}, through the implied capability {capability_name(capability)},"
        needs.any_of(CAPABILITY, use.inst, what, options)


def _locate_capability(
    module: Module, declarations: list[Instruction], options: str, need: Need
) -> Need:
    for inst in declarations:
        name = capability_name(inst.literal(0))
        if use := capability_uses.first_use(module, inst.literal(0)):
            related = [(inst, f"this uses the {name} capability, which is declared here")]
            return _at_use(need, use, needs_any_of(use.what, options))._replace(related=related)
    if module.has_unread_code:
        return need
    if all(capability_uses.is_unused(module, inst.literal(0)) for inst in declarations):
        return need._replace(message=f"{need.message}, though nothing uses it", instead=_TRIM)
    return need


@checks_device()
def declared_extensions(needs: Needs, module: Module) -> None:
    seen = set()
    for inst in module.all(Op.Extension):
        name = inst.string(0)
        options = SPIRV_EXTENSIONS.get(name)
        if options is None:
            _extension_without_enabler(needs, inst, name)
        elif options not in seen:
            seen.add(options)
            message = needs_any_of(f"the extension {name}", options)
            locate = partial(_locate_extension, module, options)
            needs.found.append(Need(EXTENSION, inst, message, AnyOf(options), locate=locate))


def _extension_without_enabler(needs: Needs, inst: Instruction, name: str) -> None:
    if grammar.knows_extension(name):
        rule, message = FOREIGN_EXTENSION, f"no Vulkan device supports the extension {name}"
    else:
        rule = NEWER_EXTENSION
        message = (
            f"the extension {name} is unknown, so the module is probably newer than this "
            "spvguard, and the profile lists no Vulkan extension of that name"
        )
    needs.add(rule, inst, message, Impossible(name, unless=later_enablers([name])))


def _locate_extension(module: Module, options: str, need: Need) -> Need:
    name = need.inst.string(0)
    use = capability_uses.first_use_of_extension(module, name)
    if use is None:
        return need
    related = [(need.inst, f"this uses the extension {name}, which is declared here")]
    return _at_use(need, use, needs_any_of(use.what, options))._replace(related=related)


def _at_use(need: Need, use: Use, message: str) -> Need:
    instead = _STRIP if use.is_debug_info else _WITHOUT_BUILT_IN.get(use.built_in_input, "")
    return need._replace(inst=use.inst, message=message, instead=instead)
