"""Built-in variables as Vulkan defines them, and the rules that several files report."""

from typing import Final

from spvguard.engine.rule import VULKAN_SPEC, Topic
from spvguard.model.diagnostic import WARNING

BUILTINS: Final = Topic(
    "built-ins",
    why="The driver maps a built-in to hardware state with a fixed type, in certain stages only.",
    link=f"{VULKAN_SPEC}#interfaces-builtin-variables",
    fix="Correct the declaration of the built-in or of its HLSL semantic. If the source does not "
    "declare it, update the compiler.",
)

DECORATION: Final = BUILTINS.rule(
    "builtin-decoration", "A tessellation level is decorated Patch.", "10880"
)
EXECUTION_MODE: Final = BUILTINS.rule(
    "builtin-execution-mode", "A shader that uses FragDepth has the DepthReplacing mode.", "04216"
)
UNPORTABLE: Final = BUILTINS.rule(
    "builtin-unportable",
    "A built-in is used only in the stages that Vulkan defines for it, and is an array only where "
    "Vulkan says so. Other validators accept some exceptions, but a driver may not.",
    severity=WARNING,
)
