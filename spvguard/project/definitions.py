"""The [profile] tables in force in a scope."""

from spvguard.device.profiles import ProfileDefinition
from spvguard.project.scope import Scope


def definitions(scope: Scope) -> dict[str, ProfileDefinition]:
    """A nearer table replaces a farther one of the same name whole."""
    return {
        name: ProfileDefinition(
            origin=config.path,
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
