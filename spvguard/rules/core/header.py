"""The header fits the target environment and the ids of the module."""

from typing import Final

from spvguard.engine.context import Context
from spvguard.engine.registry import checks_module, checks_structure
from spvguard.engine.rule import SPIRV_SPEC, Topic
from spvguard.spirv import environment
from spvguard.spirv.environment import dotted
from spvguard.spirv.module import Module

_HEADER: Final = Topic(
    "header",
    why="A driver reads a module by the version in its header, and sizes tables by the bound.",
    link=f"{SPIRV_SPEC}#PhysicalLayout",
)

VERSION: Final = _HEADER.rule(
    "header-version",
    "The module's SPIR-V version exists, and the target environment takes it.",
    fix="Give the compiler the same --target-env that the module is checked for.",
)
BOUND: Final = _HEADER.rule("header-bound", "Every id is less than the bound in the header.")


@checks_module
def version(cx: Context, module: Module) -> None:
    word, env = module.words[1], cx.env
    if word & 0xFF0000FF or not (1, 0) <= module.version <= environment.NEWEST_UNIVERSAL.spirv:
        cx.report(VERSION, None, f"the header has {word:#010x}, which is no known SPIR-V version")
    elif module.version > env.spirv:
        message = f"the module is SPIR-V {dotted(module.version)}, but {env} takes at most "
        help = f"compile for {env}"
        newer = environment.oldest_taking(env.family, module.version)
        if cx.device:
            help += ", or raise the profile's api-version and any target-env: the lower one counts"
        elif newer:
            help += f", or check with --target-env {newer}"
        cx.report(VERSION, None, message + dotted(env.spirv), help)


@checks_structure
def bound(cx: Context, module: Module) -> None:
    if max(module.by_id, default=-1) >= module.bound:
        beyond = [each for each in module.instructions if each.id and each.id >= module.bound]
        if beyond:
            message = f"the id {beyond[0].id} is not less than the header's bound, {module.bound}"
            cx.report(BOUND, beyond[0], message)
