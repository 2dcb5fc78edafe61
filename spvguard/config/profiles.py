"""[profile.NAME]: the devices that a config defines."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Final

from spvguard.config.layer import OUTLINE, Draft, Key, Layer, as_written
from spvguard.config.tables import TableFields, about


class ProfileFields(TableFields):
    """What an application enables on a device."""

    api_version: Annotated[str | None, about('The Vulkan version, such as "1.3"')] = None
    extends: Annotated[list[str], about("Built-ins, other profiles or file.json#NAME")] = []
    extensions: Annotated[list[str], about("Such as VK_KHR_maintenance8")] = []
    features: Annotated[list[str], about("Such as shaderInt64, or VkStruct.member")] = []
    disable: Annotated[list[str], about("Inherited features and extensions to take away")] = []
    limits_from: Annotated[str | None, about("Where to read limits and properties alone")] = None
    limits: Annotated[dict[str, Any], about("Limits and properties by their Vulkan names")] = {}


def _define(draft: Draft, tables: dict[str, ProfileFields], layer: Layer) -> None:
    """A nearer table replaces a farther one of the same name whole."""
    defined = draft.named.setdefault("profile", {})
    defined |= {name: (table, Path(layer.origin)) for name, table in tables.items()}


PROFILE: Final = Key(
    "profile",
    dict[str, ProfileFields],
    "Devices by name",
    as_written,
    _define,
    adds_up=True,
    phase=OUTLINE,
    holds_tables=True,
)
