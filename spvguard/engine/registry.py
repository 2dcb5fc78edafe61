"""Checks register here for what they want to see. Each is `check(cx, subject)`.

A generated index says which files to import for a trigger, so a run loads only what it needs.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import cache
from typing import Final, TypeVar, final

from spvguard.engine.tables import index

Check = Callable[..., None]
Trigger = object
_Check = TypeVar("_Check", bound=Check)

# What a check can wait for, beside an opcode, an enumerant or an extended instruction.
STRUCTURE: Final = "structure"
FUNCTION: Final = "function"
ENTRY_POINT: Final = "entry point"
MODULE: Final = "module"
PIPELINE: Final = "pipeline"
DEVICE: Final = "device"

_PREFIX: Final = "spvguard.rules."
_COMMON_NUMBERS: Final = 256
#: The checks by what they wait for, then by their file.
_REGISTERED: Final[dict[Trigger, dict[str, list[Check]]]] = {}
_LOADED: Final[set[str]] = set()


def register(check: Check, triggers: tuple[Trigger, ...], module: str) -> None:
    """`module` is the `__name__` of the rule file, whose package says where the check runs."""
    for trigger in triggers:
        by_file = _REGISTERED.setdefault(trigger, {})
        by_file.setdefault(module.removeprefix(_PREFIX), []).append(check)


def _on(*triggers: Trigger) -> Callable[[_Check], _Check]:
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
    return _on(*[("decoration", decoration) for decoration in decorations])


def checks_storage(*classes: int) -> Callable[[_Check], _Check]:
    """For each global variable in one of these storage classes."""
    return _on(*[("storage", storage) for storage in classes])


def checks_mode(*modes: int) -> Callable[[_Check], _Check]:
    """For each EntryPoint that has any of these execution modes."""
    return _on(*[("mode", mode) for mode in modes])


def checks_capability(*capabilities: int) -> Callable[[_Check], _Check]:
    """For the Module, last of all, if it declares or implies any of these capabilities."""
    return _on(*[("capability", capability) for capability in capabilities])


def checks_structure(check: _Check) -> _Check:
    """For the Module, before all else: rejects what other checks could not work on."""
    return _on(STRUCTURE)(check)


def checks_function(check: _Check) -> _Check:
    """For each Function that is not broken."""
    return _on(FUNCTION)(check)


def checks_entry_point(check: _Check) -> _Check:
    return _on(ENTRY_POINT)(check)


def checks_pipeline(check: _Check) -> _Check:
    """For the stages of each pipeline. Such a check is given the pipeline's own context."""
    return _on(PIPELINE)(check)


def checks_device(*capabilities: int) -> Callable[[_Check], _Check]:
    """For the Module, if it has any of these capabilities or none is given.

    Such a check is given `Needs` in place of a Context. It runs once, and says what the module
    needs of any device; the needs are then held against each profile.
    """
    return (
        _on(*[(DEVICE, capability) for capability in capabilities]) if capabilities else _on(DEVICE)
    )


def checks_module(check: _Check) -> _Check:
    """For the Module, after its instructions, functions and entry points."""
    return _on(MODULE)(check)


@final
class _Numbered:
    """The checks of one kind of trigger, by opcode or enumerant. A list is faster than a hash."""

    def __init__(self, checks: Checks, kind: str) -> None:
        self._checks = checks
        self._kind = kind
        self._common: list[list[Check] | None] = [None] * _COMMON_NUMBERS

    def of(self, number: int) -> list[Check]:
        found = self._common[number] if number < _COMMON_NUMBERS else None
        if found is None:
            found = self._checks[(self._kind, number) if self._kind else number]
            if number < _COMMON_NUMBERS:
                self._common[number] = found
        return found


class Checks(dict[Trigger, list[Check]]):
    """The checks of some packages, by trigger. Imports only the files that are asked for."""

    def __init__(self, packages: tuple[str, ...]) -> None:
        super().__init__()
        self._packages = packages
        self.opcodes = _Numbered(self, "")
        self.storage_classes = _Numbered(self, "storage")
        self.decorations = _Numbered(self, "decoration")

    def __missing__(self, trigger: Trigger) -> list[Check]:
        self[trigger] = found = self._load(trigger)
        return found

    def for_any(self, kind: str, enumerants: list[int]) -> list[Check]:
        """Those that wait for any of these modes or capabilities, each once."""
        found: list[Check] = []
        for enumerant in enumerants:
            if wanted := self[kind, enumerant]:
                found += [check for check in wanted if check not in found]
        return found

    def _load(self, trigger: Trigger) -> list[Check]:
        for name in index.FILES.get(trigger, "").split():
            if name.partition(".")[0] in self._packages and name not in _LOADED:
                importlib.import_module(_PREFIX + "loading").load(name)
                _LOADED.add(name)
        by_file = _REGISTERED.get(trigger, {})
        # The order must not depend on what earlier modules happened to import.
        names = sorted(by_file)
        found: list[Check] = []
        for package in self._packages:
            for name in names:
                if name.partition(".")[0] == package:
                    found += by_file[name]
        return found


@cache
def checks_of(packages: tuple[str, ...]) -> Checks:
    return Checks(packages)


@cache
def load_all() -> dict[Trigger, list[str]]:
    """Import every rule file; gives the files that have checks for each trigger."""
    import pkgutil

    package = importlib.import_module(_PREFIX.rstrip("."))
    for found in pkgutil.walk_packages(package.__path__, _PREFIX):
        importlib.import_module(found.name)
    return {trigger: sorted(by_file) for trigger, by_file in _REGISTERED.items()}
