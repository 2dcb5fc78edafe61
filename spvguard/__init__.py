"""A SPIR-V validator that stops a bad shader at the save, the commit or the build."""

from importlib import import_module
from typing import TYPE_CHECKING

from spvguard.version import __version__

if TYPE_CHECKING:
    from spvguard.api import check, validate
    from spvguard.model.diagnostic import Diagnostic, Related, SourcePosition
    from spvguard.model.errors import SetupError
    from spvguard.runs.results import FileReport, Report

__all__ = [
    "Diagnostic",
    "FileReport",
    "Related",
    "Report",
    "SetupError",
    "SourcePosition",
    "__version__",
    "check",
    "validate",
]

# Imported on first use, since every run of the command passes through this file.
_HOMES = {
    "check": "api",
    "validate": "api",
    "Diagnostic": "model.diagnostic",
    "Related": "model.diagnostic",
    "SourcePosition": "model.diagnostic",
    "SetupError": "model.errors",
    "FileReport": "runs.results",
    "Report": "runs.results",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'spvguard' has no attribute '{name}'")
        return getattr(import_module(f"spvguard.{_HOMES[name]}"), name)
