"""What the hazard rules share."""

from spvguard.engine.context import Context
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.model.diagnostic import ERROR


def hazard_topic(why: str, anchor: str, fix: str) -> Topic:
    """`anchor` names a section of the Vulkan specification."""
    return Topic("hazards", why, f"{VULKAN_SPEC}#{anchor}", fix, standalone=False)


def is_sound(cx: Context) -> bool:
    """Whether the module has kept SPIR-V's own rules so far, which the analyses rely on."""
    return not any(
        each.is_rejection or (each.rule.severity == ERROR and not each.rule.vuid_number)
        for each in cx.findings
    )


def should_check(cx: Context, *rules: Rule) -> bool:
    return any(map(cx.wants, rules)) and is_sound(cx)
