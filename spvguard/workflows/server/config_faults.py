"""Finds the config, and the line in it, that keeps a folder from being checked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Final, NamedTuple

import tomli

from spvguard.config.config_file import (
    CONFIG_NAME,
    LARGEST_CONFIG,
    PYPROJECT_NAME,
    SOURCES_NAME,
    read_config,
)
from spvguard.config.project import Project
from spvguard.model.cancellation import raise_if_cancelled
from spvguard.model.errors import SetupError
from spvguard.storage.snapshot import Snapshot
from spvguard.storage.working_tree import WorkingTree

#: In the order in which a folder's are read.
_CONFIG_NAMES: Final = (CONFIG_NAME, PYPROJECT_NAME, SOURCES_NAME)
#: Each line costs one reading of the config.
_MOST_TRIED_LINES: Final = 400


class ConfigFault(NamedTuple):
    path: Path
    message: str
    line: int = 1
    column: int | None = None


def fault_above(project: Project, folder: Path) -> ConfigFault | None:
    """None if the configs of a folder are sound."""
    message = _fault_of(project, folder)
    config = _culprit(project, folder, message) if message else None
    if config is None:
        return None
    try:
        text = project.snapshot.read_text(config, LARGEST_CONFIG)
        tomli.loads(text)
    except tomli.TOMLDecodeError as problem:
        return ConfigFault(config, message, problem.lineno, problem.colno)
    except (SetupError, ValueError, RecursionError):
        return ConfigFault(config, message)

    def fault_with(lines: list[str]) -> str:
        raise_if_cancelled()
        trial = WorkingTree()
        trial.overlay.update(project.snapshot.overlay)
        trial.lay_over(config, "\n".join(lines).encode())
        return _fault_of(Project(project.overrides, trial), folder)

    return ConfigFault(config, message, _line(text.split("\n"), message, fault_with))


def _fault_of(project: Project, folder: Path) -> str:
    try:
        project.verify(project.folder(folder).stack)
    except SetupError as problem:
        return str(problem)
    return ""


def _culprit(project: Project, folder: Path, message: str) -> Path | None:
    """The config that cannot be read, or else the farthest one that already gives the fault."""
    snapshot, given = project.snapshot, project.overrides.config
    configs = [home / name for home in (folder, *folder.parents) for name in _CONFIG_NAMES]
    configs = [given] if given else list(filter(snapshot.exists, configs))
    faults = {config: _reading_fault(config, snapshot) for config in configs}
    readable = [config for config in configs if faults[config] == ""]
    failing = [config for config in readable if _fault_of(project, config.parent) == message]
    failing.sort(key=lambda config: len(config.parts))
    unreadable = [config for config in configs if faults[config] == message]
    return next(iter(unreadable + failing + readable), None)


def _reading_fault(config: Path, snapshot: Snapshot) -> str | None:
    """None for a pyproject.toml without our table."""
    try:
        return "" if read_config(config, snapshot) else None
    except SetupError as problem:
        return str(problem)


def _line(lines: list[str], message: str, fault_with: Callable[[list[str]], str]) -> int:
    """TOML parsers keep no positions, so the line is found by leaving lines out.

    It is the last one without which the config is sound. If there are several faults, it is the
    first at which this one appears.
    """
    tried = [n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")]
    if len(tried) > _MOST_TRIED_LINES:
        return 1
    for index in reversed(tried):
        if not fault_with([*lines[:index], "", *lines[index + 1 :]]):
            return index + 1
    return next((index + 1 for index in tried if fault_with(lines[: index + 1]) == message), 1)
