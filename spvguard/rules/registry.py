"""Checks register here for what they want to see. Each is `check(cx, subject)`."""

from __future__ import annotations

import importlib
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, Final, TypeVar

from spvguard.spirv import opcodes

if TYPE_CHECKING:
    from spvguard.rules.context import Context

Check = Callable[["Context", Any], None]
_Check = TypeVar("_Check", bound=Check)

# What a check can wait for, beside an opcode, a Decoration or an extended set.
STRUCTURE: Final = "structure"
FUNCTION: Final = "function"
ENTRY_POINT: Final = "entry point"
MODULE: Final = "module"

PACKAGES: Final = ("core", "extensions", "vulkan", "opencl", "device", "pipeline")
DECLARATIONS: Final = opcodes.TYPES | opcodes.CONSTANTS

#: For each package, the checks by what they wait for.
_REGISTERED: Final[dict[str, dict[object, list[Check]]]] = {name: {} for name in PACKAGES}


def register(check: Check, triggers: tuple[object, ...], module: str) -> None:
    """`module` is the `__name__` of the rule file, whose package says where the check runs."""
    for trigger in triggers:
        _REGISTERED[module.split(".")[2]].setdefault(trigger, []).append(check)


def _on(*triggers: object) -> Callable[[_Check], _Check]:
    def decorate(check: _Check) -> _Check:
        register(check, triggers, check.__module__)
        return check

    return decorate


def checks(*wanted: int) -> Callable[[_Check], _Check]:
    """For each instruction with one of these opcodes. Types and constants come first, in order."""
    return _on(*wanted)


def checks_extended(family: str, *names: str) -> Callable[[_Check], _Check]:
    """For each ExtInst of a set (see `grammar.set_family`) with one of these names."""
    return _on(*[(family, name) for name in names])


def checks_decoration(*decorations: int) -> Callable[[_Check], _Check]:
    """For each Annotation of one of these kinds."""
    return _on(*[("decoration", each) for each in decorations])


def checks_structure(check: _Check) -> _Check:
    """For the Module, before all else: rejects what other checks could not work on."""
    return _on(STRUCTURE)(check)


def checks_function(check: _Check) -> _Check:
    """For each Function that is not broken."""
    return _on(FUNCTION)(check)


def checks_entry_point(check: _Check) -> _Check:
    return _on(ENTRY_POINT)(check)


def checks_module(check: _Check) -> _Check:
    """For the Module, after all else."""
    return _on(MODULE)(check)


@cache
def checks_of(packages: tuple[str, ...]) -> dict[object, list[Check]]:
    """The checks of these packages, by what they wait for."""
    merged: dict[object, list[Check]] = {}
    for name in packages:
        package = importlib.import_module(f"spvguard.rules.{name}")
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(found.name)
    for name in packages:
        for trigger, registered in _REGISTERED[name].items():
            merged.setdefault(trigger, []).extend(registered)
    return merged


def checks_for(packages: tuple[str, ...], trigger: object) -> Sequence[Check]:
    return checks_of(packages).get(trigger, ())
