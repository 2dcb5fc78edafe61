"""The help lines that advise a change of the config. This file imports no slow device tables."""

from collections.abc import Sequence

from spvguard.model.diagnostic import ConfigChange


def assumption(name: str) -> ConfigChange:
    return ConfigChange(None, {"assume": [name]})


def assume_advice(assumed: Sequence[str]) -> str:
    """`assumed` are features, extensions or versions."""
    listed = ", ".join(f'"{name}"' for name in assumed)
    return (
        "if the application loads this shader only after testing for support, "
        f'set assume = [{listed}] in a [files."GLOB"] table'
    )


def profile_advice(lines: str) -> str:
    """It names no profile, so that it is said once for all that need the same lines."""
    return f"if all your devices support it, put {lines} in the profile, or in one that extends it"
