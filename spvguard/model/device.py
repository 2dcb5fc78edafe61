"""A device as a resolved profile describes it."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Device(NamedTuple):
    """Features and limits go by their keys: a member's name in core Vulkan, or `VkStruct.member`
    where unrelated structs share that name.
    """

    name: str
    #: None leaves it to the target environment.
    api_version: tuple[int, int] | None
    extensions: frozenset[str]
    features: frozenset[str]
    #: Only those that the profile states; `limits.limit_of` adds what Vulkan guarantees.
    limits: Mapping[str, Any]
