"""Reads the compilations from build folders, project files and scripts, or from a command."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spvguard.model.errors import SetupError
from spvguard.model.sources import MAIN, Compilation
from spvguard.storage import paths
from spvguard.workflows.sync.configurations import build_types, in_configuration
from spvguard.workflows.sync.factoring import command_of, distinct
from spvguard.workflows.sync.folders.build_folder import BuildFolder
from spvguard.workflows.sync.interpreter import State
from spvguard.workflows.sync.launcher import SCRIPT_SUFFIXES, Launcher
from spvguard.workflows.sync.msbuild.commands import PROJECT_SUFFIX, follow_project
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.script_files import ScriptFiles
from spvguard.workflows.sync.steps import MENTIONS_COMPILER, LeftOutStep
from spvguard.workflows.sync.translation import Reading, translate


class Found(NamedTuple):
    #: The paths for which `spvguard sync` gives the same reading.
    inputs: list[Path]
    reading: Reading


def find_compilations(
    project: ProjectFiles, passes_over: Callable[[Path], bool] = lambda path: False
) -> Found:
    """Searches the project for configured builds, project files and scripts, and runs none.

    They count in that order, and each only if it compiles a source, or a variant of one, that
    no earlier one does.
    """
    projects = [path for path in project.files if path.name.lower().endswith(PROJECT_SUFFIX)]
    scripts = [path for path in project.files if path.name.lower().endswith(SCRIPT_SUFFIXES)]
    used: dict[Path, Reading] = {}
    known: set[object] = set()
    left_out: list[LeftOutStep] = []
    for path in (*project.build_folders(), *projects, *scripts):
        try:
            if passes_over(path) or (path in scripts and not _names_compiler(project, path)):
                continue
            reading = read_input(project, path)
        except SetupError as problem:
            left_out.append(LeftOutStep(paths.display(path), "", str(problem)))
            continue
        new = set(map(_variant, reading.compilations)) - known
        if new or _is_other_build_type(reading, used.values()):
            used[path] = reading
            known |= new | {compilation.source for compilation in reading.compilations}
        elif not reading.compilations:
            left_out += reading.left_out
    return Found(list(used), joined([*used.values(), Reading([], left_out)]))


def _is_other_build_type(reading: Reading, earlier: Iterable[Reading]) -> bool:
    """Whether it is one, and differs. A release build may just lack the macros of a debug build."""
    own, before = reading.compilations, joined(earlier).compilations
    if not build_types(own) - build_types(before):
        return False
    return set(map(command_of, distinct(own))) != set(map(command_of, distinct(before)))


def _variant(compilation: Compilation) -> object:
    """Another compiler or target makes none: that is a twin for another system, or a leftover."""
    entry = "" if compilation.entry == MAIN else compilation.entry
    choices = (*filter(None, [entry]), *compilation.defines.items())
    return (compilation.source, choices) if choices else compilation.source


def read_input(project: ProjectFiles, path: Path) -> Reading:
    """Raises SetupError."""
    if project.snapshot.is_folder(path):
        launcher = Launcher(ScriptFiles(project.snapshot, project.bounds, path))
        build = BuildFolder(launcher, path)
        build.follow()
        reading = translate(launcher.steps, launcher.files, project, build.generated)
        return reading._replace(
            compilations=in_configuration(reading.compilations, build.configuration())
        )
    if path.name.lower().endswith(PROJECT_SUFFIX):
        launcher = Launcher(ScriptFiles(project.snapshot, project.bounds, path.parent))
        follow_project(launcher, path)
        return translate(launcher.steps, launcher.files, project, ())
    if path.name.lower().endswith(SCRIPT_SUFFIXES) or _starts_a_shell(project, path):
        return _read_script(project, path)
    raise SetupError(
        f"{paths.display(path)}: only build folders and .vcxproj, .bat, .cmd and .sh files can be "
        "read; `spvguard sync -- COMMAND` records any other kind of build"
    )


def read_command(project: ProjectFiles, command: Sequence[str], folder: Path) -> Reading:
    """Runs the command. Raises SetupError."""
    from spvguard.workflows.sync.recording import record

    steps = record(command, folder)
    return translate(steps, ScriptFiles(project.snapshot, project.bounds), project, ())


def joined(readings: Iterable[Reading]) -> Reading:
    whole = Reading([], [])
    for compilations, left_out, optimized in readings:
        whole.compilations.extend(compilations)
        whole.left_out.extend(left_out)
        whole = whole._replace(optimized=whole.optimized + optimized)
    return whole


def _read_script(project: ProjectFiles, path: Path) -> Reading:
    """A script runs in its own folder, unless it finds its sources only from one above."""

    def read_from(folder: Path) -> Reading:
        launcher = Launcher(ScriptFiles(project.snapshot, project.bounds, path.parent))
        launcher.follow_script(path, State(folder))
        return translate(launcher.steps, launcher.files, project, ())

    own = read_from(path.parent)
    for folder in [] if own.compilations else path.parents[1:]:
        with suppress(SetupError):
            if folder.is_relative_to(project.bounds) and (other := read_from(folder)).compilations:
                return other
    return own


def _text(project: ProjectFiles, path: Path) -> str:
    return ScriptFiles(project.snapshot, project.bounds).text(path)


def _names_compiler(project: ProjectFiles, path: Path) -> bool:
    return bool(re.search(MENTIONS_COMPILER, _text(project, path)))


def _starts_a_shell(project: ProjectFiles, path: Path) -> bool:
    return bool(re.match(r"#!.*\b(ba|da|z)?sh\b", _text(project, path)))
