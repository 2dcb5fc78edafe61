"""A SPIR-V validator that stops a bad shader at the save, the commit or the build."""

from importlib import import_module
from typing import TYPE_CHECKING

from spvguard.version import __version__

if TYPE_CHECKING:
    from spvguard.api import check, inspect, validate
    from spvguard.model.diagnostic import Diagnostic, Related, SourcePosition
    from spvguard.model.errors import SetupError
    from spvguard.model.reflection import (
        BlockLayout,
        BlockMember,
        DescriptorBinding,
        DeviceNeeds,
        InspectedEntryPoint,
        Inspection,
        KernelArgument,
        SpecializationConstant,
        StageVariable,
    )
    from spvguard.runs.results import FileReport, Report

__all__ = [
    "BlockLayout",
    "BlockMember",
    "DescriptorBinding",
    "DeviceNeeds",
    "Diagnostic",
    "FileReport",
    "InspectedEntryPoint",
    "Inspection",
    "KernelArgument",
    "Related",
    "Report",
    "SetupError",
    "SourcePosition",
    "SpecializationConstant",
    "StageVariable",
    "__version__",
    "check",
    "inspect",
    "validate",
]

# The modules that define those names. Every run of the command imports this file, so each is
# imported only when a name is first used.
_MODULES = ("model.errors", "model.diagnostic", "model.reflection", "runs.results", "api")

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'spvguard' has no attribute '{name}'")
        modules = (import_module(f"spvguard.{module}") for module in _MODULES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
