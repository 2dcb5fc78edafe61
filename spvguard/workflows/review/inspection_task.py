"""What a worker does to inspect one module."""

import msgspec

from spvguard.config.policy import Policy
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.inspector import inspect_module


def inspect_content(
    name: str,
    content: bytes | str,
    settings: Settings,
    policy: Policy,
    specialization: Specialization | None,
) -> object:
    """An `Inspection` as plain data, or a Diagnostic that says why there is none.

    Raises SetupError for values that the module cannot take.
    """

    found = inspect_module(name, content, settings, specialization, policy.is_error)
    if isinstance(found, Diagnostic):
        return explained(found, content)
    return msgspec.to_builtins(found)
