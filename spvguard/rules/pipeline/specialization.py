"""The rule for a standalone error that appears only after specialization."""

from typing import Final

from spvguard.engine.rule import VULKAN_SPEC, Topic

_SPECIALIZATION: Final = Topic(
    "specialization",
    why="The driver compiles the module with the application's values in place, and takes it to "
    "be valid with them.",
    link=f"{VULKAN_SPEC}#pipelines-specialization-constants",
    fix="Pass other values, or make the shader hold for these. Offsets and locations are fixed at "
    "compile time, so an array with a specialized length belongs at the end.",
)

INVALID: Final = _SPECIALIZATION.rule(
    "specialization-invalid",
    "A module is still valid when its specialization constants have become plain ones with the "
    "values that the application passes.",
    vuid="06849",
)
