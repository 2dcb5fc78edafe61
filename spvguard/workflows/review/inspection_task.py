"""What a worker does to inspect one module."""

from collections.abc import Sequence
from functools import partial

from spvguard.config.policy import Policy
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.reflection import Inspection
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.inspector import inspect_decoded
from spvguard.runs.work.tasks import TaskFailure, run_one
from spvguard.validation.decoded import open_module


def inspect_content(
    name: str,
    content: bytes | str,
    settings: Settings,
    policy: Policy,
    sets: Sequence[Specialization | None],
) -> list[Inspection | Diagnostic | TaskFailure]:
    """For each set of values, the inspection or why there is none."""
    decoded = open_module(content, settings)
    if isinstance(decoded, Diagnostic):
        return [explained(decoded, content)] * len(sets)
    found = [
        run_one(partial(inspect_decoded, name, decoded, settings, values, policy.is_error))
        for values in sets
    ]
    decoded.close()
    return found
