"""What a worker does to inspect one module."""

import msgspec

from spvguard.config.policy import Policy
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.settings import Settings, Specialization
from spvguard.validation.reflection.inspector import inspect_module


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

    def counts(error: Diagnostic) -> bool:
        return any(each.severity == ERROR for each in policy.apply([error])[0])

    found = inspect_module(name, content, settings, specialization, counts)
    if isinstance(found, Diagnostic):
        return explained(found, content)
    return msgspec.to_builtins(found)
