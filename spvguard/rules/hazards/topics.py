"""What the hazard rules share."""

from spvguard.engine.context import Context
from spvguard.engine.rule import VULKAN_SPEC, Rule, Topic
from spvguard.rules.shared.soundness import is_sound


def hazard_topic(why: str, anchor: str, fix: str) -> Topic:
    """`anchor` names a section of the Vulkan specification."""
    return Topic("hazards", why, f"{VULKAN_SPEC}#{anchor}", fix, standalone=False)


def should_check(cx: Context, *rules: Rule) -> bool:
    return any(map(cx.wants, rules)) and is_sound(cx)
