"""What a worker does to inspect one module."""

from spvguard.config.policy import Policy
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.reflection import Inspection
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.inspector import inspect_module


def inspect_content(
    name: str,
    content: bytes | str,
    settings: Settings,
    policy: Policy,
    specialization: Specialization | None,
) -> Inspection | Diagnostic:
    """A Diagnostic says why there is no inspection.

    Raises SetupError for values that the module cannot take.
    """

    found = inspect_module(name, content, settings, specialization, policy.is_error)
    if isinstance(found, Diagnostic):
        return explained(found, content)
    return found
