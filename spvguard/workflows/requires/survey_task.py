"""What a worker does with one module for `spvguard requires`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spvguard.engine.targets import targets
from spvguard.inputs.broken_files import explained
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings, Specialization
from spvguard.reflection.requirements.of_module import Demand, requirements_of
from spvguard.spirv import environment
from spvguard.validation.decoded import open_module
from spvguard.validation.specializer import values_for


class ModuleSurvey(NamedTuple):
    """It has no file name, since the cache serves every file with the same content."""

    #: None if the module cannot be decoded.
    is_vulkan: bool | None
    #: The errors that no device would mend.
    errors: Sequence[Diagnostic] = ()
    demands: Sequence[Demand] = ()


def survey_content(name: str, content: bytes | str, settings: Settings) -> ModuleSurvey:
    """Raises SetupError if the settings name what the module does not have."""
    demands: dict[Demand, Demand] = {}
    errors: list[Diagnostic] = []
    decoded = open_module(content, settings)
    if isinstance(decoded, Diagnostic):
        return ModuleSurvey(None, [explained(decoded, content)])
    if targets(settings, decoded.module)[0].env.family != environment.VULKAN:
        return ModuleSurvey(False)
    for specialization in _value_sets(settings):
        with decoded.view(values_for(name, decoded, specialization)) as loaded:
            found = requirements_of("", loaded, settings.options)
        for demand in found.demands:
            demands.setdefault(demand, _labelled(demand, specialization))
        errors += [error for error in found.errors if error not in errors]
    decoded.close()
    return ModuleSurvey(True, errors, list(demands.values()))


def _labelled(demand: Demand, specialization: Specialization | None) -> Demand:
    """Adds the label of the set of values to the reason for an amount."""
    requirement, reason = demand
    if not (specialization and specialization.label and requirement.amount_needed):
        return demand
    message = f"{reason.message} (with {specialization.label})"
    return requirement, reason._replace(message=message)


def _value_sets(settings: Settings) -> Iterator[Specialization | None]:
    """Each set of values that the application uses. None stands for the defaults."""
    if settings.profiles_at_defaults is not None:
        yield None
    yield from settings.specializations
