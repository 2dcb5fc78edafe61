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
from spvguard.workflows.server.config_lines import likely_lines

#: In the order in which a folder's are read.
_CONFIG_NAMES: Final = (CONFIG_NAME, PYPROJECT_NAME, SOURCES_NAME)
#: Each line costs one reading of the config.
_MOST_TRIED_LINES: Final = 24


class ConfigFault(NamedTuple):
    path: Path
    message: str
    line: int = 1
    column: int | None = None


def is_config(project: Project, path: Path) -> bool:
    given = project.overrides.config
    return path == given if given else path.name.lower() in _CONFIG_NAMES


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
    """The likeliest line without which the config is sound or, failing that, has another fault."""
    likely = likely_lines(lines, message)[:_MOST_TRIED_LINES]
    changing = []
    for index in likely:
        rest = [*lines[:index], "", *lines[index + 1 :]]
        if not _is_toml("\n".join(rest)):
            continue
        if not (fault := fault_with(rest)):
            return index + 1
        if fault != message:
            changing.append(index)
    return next(iter(changing + likely), 0) + 1


def _is_toml(text: str) -> bool:
    try:
        tomli.loads(text)
    except tomli.TOMLDecodeError:
        return False
    return True
