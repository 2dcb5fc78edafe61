"""How help lines recommend `assume`. Apart from the device tables, which take time to import."""

from collections.abc import Sequence


def assume_advice(assumed: Sequence[str]) -> str:
    """`assumed` are features, extensions or versions."""
    listed = ", ".join(f'"{name}"' for name in assumed)
    return (
        "if the application loads this shader only after testing for support, "
        f'set assume = [{listed}] in a [files."GLOB"] table'
    )
