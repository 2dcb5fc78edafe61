"""Resolves the name of a profile with the [profile] tables of a scope and the files on disk."""

from pathlib import Path
from typing import Final

from spvguard.config.layer import Layer
from spvguard.config.scope import Scope
from spvguard.device.profiles import ProfileDefinition, resolve_profile
from spvguard.model.device import Device
from spvguard.model.errors import naming
from spvguard.storage import files

LARGEST_PROFILE: Final = 16 << 20


def resolve(name: str, scope: Scope, layer: Layer, tried: set[Path]) -> Device:
    """`layer` is where the name stands. Each file is added to `tried` before it is read."""

    def read(path: Path) -> str:
        tried.add(files.absolute(path))
        return files.read_text(path, LARGEST_PROFILE)

    defined, folder = definitions(scope), Path(files.display(layer.folder))
    if name in defined:
        return resolve_profile(name, defined, folder, read)
    with naming(layer.origin):
        return resolve_profile(name, defined, folder, read)


def definitions(scope: Scope) -> dict[str, ProfileDefinition]:
    """A nearer table replaces a farther one of the same name whole."""
    return {
        name: ProfileDefinition(
            origin=Path(config.top.origin),
            api_version=profile.api_version,
            extends=tuple(profile.extends),
            extensions=tuple(profile.extensions),
            features=tuple(profile.features),
            disable=tuple(profile.disable),
            limits_from=profile.limits_from,
            limits=profile.limits,
        )
        for config in scope.configs
        for name, profile in config.content.profile.items()
    }
