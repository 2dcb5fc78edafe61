"""What a worker does with one module."""

from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.validation.module import check_module


def check_content(name: str, content: bytes | str, settings: Settings) -> list[Diagnostic]:
    """Raises SetupError if the settings name what the module does not have."""
    if not (diagnostics := check_module(name, content, settings)):
        return diagnostics
    from spvguard.inputs.broken_files import explained

    return [explained(diagnostic, content) for diagnostic in diagnostics]
