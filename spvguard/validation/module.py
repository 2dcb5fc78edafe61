"""Everything that is checked of one module without the other stages of its pipelines."""

from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.validation import validator


def check_module(name: str, content: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Raises SetupError, with the name, if the settings name what the module does not have."""
    if settings.specializations:
        from spvguard.validation import specializer

        return specializer.validate(name, content, settings)
    return validator.validate(content, settings)
