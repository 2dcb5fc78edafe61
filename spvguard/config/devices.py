"""Resolves the name of a profile, with the [profile] tables in force and the JSON files."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.config.layer import Draft
from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.model.device import Device
from spvguard.storage import paths
from spvguard.storage.snapshot import ReadError, Snapshot

LARGEST_PROFILE: Final = 16 << 20


def resolve(name: str, outline: Draft, folder: Path, snapshot: Snapshot) -> Device:
    """`folder` is where the path of a JSON file starts."""
    here = paths.absolute(".")

    def read(path: Path) -> str:
        return snapshot.read_text(here / path, LARGEST_PROFILE)

    def names_in(path: Path) -> Iterable[str]:
        with suppress(ReadError):
            return snapshot.listing(here / path)
        return ()

    return resolve_profile(name, definitions(outline), Path(paths.display(folder)), read, names_in)


def definitions(outline: Draft) -> dict[str, ProfileDefinition]:
    return {
        name: ProfileDefinition(
            origin=origin,
            api_version=table.api_version,
            extends=tuple(table.extends),
            extensions=tuple(table.extensions),
            features=tuple(table.features),
            disable=tuple(table.disable),
            limits_from=table.limits_from,
            limits=table.limits,
        )
        for name, (table, origin) in outline.named.get("profile", {}).items()
    }
