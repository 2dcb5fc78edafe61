"""The version and the id bound in the module's header."""

from typing import Final

from spvguard.device.wording import assume_advice, assumption, profile_advice
from spvguard.engine.context import Context, DeviceHelp, Help
from spvguard.engine.registry import checks_module, checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.model.diagnostic import ConfigChange
from spvguard.rules.shared.remedies import target_flags, version_cause
from spvguard.spirv import environment
from spvguard.spirv.environment import dotted
from spvguard.spirv.module import Module

_HEADER: Final = Topic(
    "header",
    why="A driver interprets a module according to the version in its header, and sizes its tables "
    "by the id bound.",
    link=f"{SPIRV_SPEC}#PhysicalLayout",
)

VERSION: Final = _HEADER.rule(
    "header-version",
    "The module's SPIR-V version must exist, and the target environment must accept it.",
    fix="Give the compiler the same --target-env that the module is checked for.",
)
BOUND: Final = _HEADER.rule(
    "header-bound", "Every id must be less than the id bound in the header."
)

_NEWEST: Final = (environment.NEWEST_VULKAN, environment.NEWEST_UNIVERSAL)


@checks_module
def version(cx: Context, module: Module) -> None:
    word, env = module.words[1], cx.env
    if word & 0xFF0000FF or module.version < (1, 0):
        cx.report(
            VERSION,
            None,
            f"the header's version word is {word:#010x}, which is not a known SPIR-V version",
        )
    # The newest targets stand in for later ones, which may accept an unknown version.
    elif module.version > env.spirv and env not in _NEWEST:
        message = f"the module is SPIR-V {dotted(module.version)}, but {env} accepts at most "
        help = _newer_version_help(cx, module)
        cx.report(VERSION, None, message + dotted(env.spirv), help, cause=version_cause(module))


def _newer_version_help(cx: Context, module: Module) -> Help:
    env, device = cx.env, cx.device
    newer = environment.oldest_taking(env.family, module.version)
    if device is None or newer is None:
        return f"compile for {env}" + (f", or check with --target-env {newer}" if newer else "")
    plain = environment.ENVIRONMENTS[env.family + dotted(env.version)]
    instead = f"compile for {plain}: {target_flags(plain, plain.spirv)}"
    if (device.api_version or env.version) >= newer.version:
        advice = f'the profile would accept it; set target-env = "{newer}" for this file'
        return DeviceHelp(instead, advice, changes=[ConfigChange(None, {"target-env": str(newer)})])
    version = dotted(newer.version)
    in_profile = profile_advice(f'api-version = "{version}"')
    return DeviceHelp(
        instead,
        assume=assume_advice([version]),
        profile=f"{in_profile}; a lower target-env still counts",
        changes=[assumption(version), ConfigChange(device.name, {"api-version": version})],
        is_cause_assumed=False,
    )


@checks_structure
def bound(cx: Context, module: Module) -> None:
    for inst in module.beyond_bound[:1]:
        message = f"the id {inst.id} is not less than the header's id bound, {module.bound}"
        cx.report(BOUND, inst, message)
