"""A rule is data: a requirement with a permanent id."""

from __future__ import annotations

from functools import cache
from typing import Final

from spvguard.model.diagnostic import ERROR

SPIRV_SPEC: Final = "https://registry.khronos.org/SPIR-V/specs/unified1/SPIRV.html"
VULKAN_SPEC: Final = "https://registry.khronos.org/vulkan/specs/latest/html/vkspec.html"

#: The default advice, for errors that no shader source can cause.
TOOL_FAULT: Final = (
    "No compiler should write this. Rebuild the module with a current compiler and optimizer; "
    "in hand-written assembly, correct the instruction."
)

#: VUIDs that spirv-val reports but the pinned Vulkan specification does not have yet.
NEWER_VUIDS: Final = {"12509": "VUID-StandaloneSpirv-Offset-12509"}

#: Every rule of the modules imported so far. A rule made by `tagged` shares its parent's id.
RULES: Final[list[Rule]] = []


class Topic:
    """What the rules of one file share: why they matter, the usual fix, and a link to the spec."""

    __slots__ = ("fix", "link", "name", "standalone", "why")

    def __init__(
        self, name: str, why: str, link: str, fix: str = TOOL_FAULT, standalone: bool = True
    ) -> None:
        self.name = name
        self.why = why
        self.link = link
        self.fix = fix
        #: False if the rules are about a device, the application or run-time behaviour. Breaking
        #: such a rule does not make the module invalid SPIR-V.
        self.standalone = standalone

    def rule(
        self, id: str, explanation: str, vuid: str = "", fix: str = "", severity: str = ERROR
    ) -> Rule:
        """`vuid` is the last five digits of a VUID, which is reported for Vulkan targets only."""
        return Rule(self, id, explanation, vuid, fix or self.fix, severity)


class Rule:
    __slots__ = ("explanation", "fix", "id", "severity", "topic", "vuid_number")

    def __init__(
        self, topic: Topic, id: str, explanation: str, vuid_number: str, fix: str, severity: str
    ) -> None:
        self.topic = topic
        self.id = id
        self.explanation = explanation
        self.vuid_number = vuid_number
        self.fix = fix
        self.severity = severity
        RULES.append(self)

    def tagged(self, vuid: str, explanation: str = "", severity: str = "") -> Rule:
        """The same rule under another VUID, for when Vulkan numbers each case separately."""
        explanation = explanation or self.explanation
        return Rule(self.topic, self.id, explanation, vuid, self.fix, severity or self.severity)

    @property
    def vuid(self) -> str | None:
        return vuid_names()[self.vuid_number] if self.vuid_number else None

    @property
    def is_run_time(self) -> bool:
        """Whether Vulkan lists its VUID among those that depend on the device."""
        from spvguard.engine.tables.vuids import RUN_TIME

        return self.vuid_number in RUN_TIME

    @property
    def link(self) -> str:
        """The place in the specification that states the rule."""
        return f"{VULKAN_SPEC}#{self.vuid}" if self.vuid_number else self.topic.link


@cache
def vuid_names() -> dict[str, str]:
    """The full name of each VUID, by its number."""
    from spvguard.engine.tables.vuids import VUIDS

    return VUIDS | NEWER_VUIDS


def extension_link(name: str) -> str:
    """Where a SPIR-V extension, such as SPV_KHR_ray_query, is specified."""
    return f"https://github.khronos.org/SPIRV-Registry/extensions/{name.split('_')[1]}/{name}.html"
