"""Gives each module the [[specialization]] tables that name it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from spvguard.config.config_file import ConfigFile
from spvguard.config.layer import Globs, Layer
from spvguard.config.scope import Scope
from spvguard.model.device import Device
from spvguard.model.errors import SetupError, naming
from spvguard.model.settings import Settings, Specialization


class _Table(NamedTuple):
    origin: str
    folder: Path
    files: Globs
    sets: list[Specialization]
    defaults: bool


class Specializations:
    def __init__(self) -> None:
        self._tables: dict[Scope, list[_Table]] = {}
        self._settings: dict[tuple[Scope, tuple[str, ...]], Settings] = {}
        self._matched: set[str] = set()

    def read(
        self, scope: Scope, devices: Callable[[Sequence[str], Layer], tuple[Device, ...]]
    ) -> None:
        """Raises SetupError."""
        self._tables[scope] = [table for each in scope.configs for table in _tables(each, devices)]

    def applied(self, scope: Scope, place: Path, settings: Settings) -> Settings:
        tables = [table for table in self._tables.get(scope, ()) if table.files.verdict(place)]
        if not tables:
            return settings
        key = scope, tuple(table.origin for table in tables)
        if key not in self._settings:
            self._matched.update(key[1])
            self._settings[key] = settings._replace(
                specializations=tuple(each for table in tables for each in table.sets),
                defaults=all(table.defaults for table in tables),
            )
        return self._settings[key]

    def unmatched(self, walked: Sequence[Path]) -> list[str]:
        """Notices, once every module in these folders has had its job."""
        tables = {table.origin: table for each in self._tables.values() for table in each}
        return [
            f"{origin}: no module matches {', '.join(table.files.patterns)}"
            for origin, table in sorted(tables.items())
            if origin not in self._matched and any(map(table.folder.is_relative_to, walked))
        ]


def _tables(
    config: ConfigFile, devices: Callable[[Sequence[str], Layer], tuple[Device, ...]]
) -> list[_Table]:
    found = []
    for number, table in enumerate(config.content.specialization, 1):
        origin = f"{config.top.origin}: [[specialization]] number {number}"
        profiles = None if table.profiles is None else devices(table.profiles, config.top)
        with naming(origin):
            if not (table.files and table.values):
                raise SetupError(f"{'values' if table.files else 'files'} is empty")
            globs = Globs(config.path, table.files)
        sets = [Specialization(origin, values, profiles) for values in table.values]
        found.append(_Table(origin, config.top.folder, globs, sets, table.defaults))
    return found
