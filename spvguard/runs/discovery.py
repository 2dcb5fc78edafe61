"""Finds the modules that paths stand for."""

from __future__ import annotations

import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Final

from spvguard.config.project import Job, Project
from spvguard.inputs.content import LARGEST_MODULE
from spvguard.model.errors import SetupError, naming
from spvguard.storage import files

STANDARD_INPUT: Final = "-"
SHELL_EXPANDS_WILDCARDS: Final = os.name != "nt"
_REPOSITORY_DATA: Final = frozenset([".git", ".hg", ".svn"])


def discover(project: Project, paths: Iterable[str], allow_empty: bool = False) -> list[Job]:
    """Each module once, sorted by name. A file that is named is checked even if it is excluded."""
    jobs: dict[Path, Job] = {}
    for given in paths:
        if not given:
            raise SetupError("a path is empty; the working directory is written '.'")
        path, name = files.absolute(given), Path(given).as_posix()
        if given == STANDARD_INPUT:
            data = sys.stdin.buffer.read(LARGEST_MODULE + 1)
            found = [project.job(name, path)._replace(data=data)]
        elif os.path.isdir(path):
            found = list(walk(project, name, path))
            if not found and not allow_empty:
                raise SetupError(
                    f"{name}: no modules found (*.spv, *.spvasm or `include`); "
                    "pass --allow-empty if that is as it should be"
                )
        else:
            found = [project.job(name, path)._replace(needs_partners=False)]
        for job in found:
            known = jobs.setdefault(job.path, job)
            if job.needs_partners and not known.needs_partners:
                jobs[job.path] = known._replace(needs_partners=True)
    return sorted(jobs.values(), key=lambda job: job.name)


def walk(project: Project, name: str, top: Path) -> Iterator[Job]:
    """The selected files below a folder. Links to folders are not followed, as in git."""
    pending = [(name, top)]
    while pending:
        name, folder = pending.pop()
        project.verify(folder)
        jobs, folders = list_folder(project, name, folder)
        yield from jobs
        pending += folders


def list_folder(
    project: Project, name: str, folder: Path
) -> tuple[list[Job], list[tuple[str, Path]]]:
    """One step of a walk: the selected files, and the folders to enter with their names."""
    try:
        with os.scandir(folder) as listing:
            entries = [(entry.name, entry.is_dir(follow_symlinks=False)) for entry in listing]
    except OSError as problem:
        job = project.job(name, folder)
        return [job._replace(problem=f"the folder cannot be listed: {problem.strerror}")], []
    prefix = "" if name == "." else name.rstrip("/") + "/"
    scope, place = project.scope(folder), project.folder_place(folder)
    jobs, folders = [], []
    for entry, is_folder in entries:
        path = folder / entry
        placed = path if place is folder else place / entry
        if not is_folder:
            if scope.selects(placed):
                jobs.append(project.job(prefix + entry, path))
        elif entry not in _REPOSITORY_DATA and not scope.excludes(placed, True):
            folders.append((prefix + entry, path))
    return jobs, folders


def is_reached(project: Project, top: Path, path: Path) -> bool:
    """Whether a walk from `top` would select the file, which need not exist."""
    if not path.is_relative_to(top):
        return project.scope(path.parent).selects(project.place(path))
    folder = top
    for part in path.relative_to(top).parts[:-1]:
        scope, folder = project.scope(folder), folder / part
        if part in _REPOSITORY_DATA or scope.excludes(project.place(folder), True):
            return False
    return project.scope(folder).selects(project.place(path))


def expand_lists(paths: Iterable[str]) -> list[str]:
    """Replace each @FILE with the paths that it lists, one a line."""
    expanded = []
    for path in paths:
        if not path.startswith("@"):
            expanded += [path] if SHELL_EXPANDS_WILDCARDS else _matches(path)
            continue
        with naming(path[1:]):
            lines = files.read_text(Path(path[1:]), LARGEST_MODULE).split("\n")
        expanded += [line.strip() for line in lines if line.strip()]
    if any("\0" in path for path in expanded):
        raise SetupError("a list of paths holds a null character; it must be text, one path a line")
    return expanded


def _matches(pattern: str) -> list[str]:
    """As a POSIX shell would expand * and ?, which no name on Windows can hold."""
    if "*" not in pattern and "?" not in pattern:
        return [pattern]
    import glob

    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]


def folders_among(paths: Iterable[str]) -> list[Path]:
    return [files.absolute(path) for path in paths if os.path.isdir(path)]


def shard(project: Project, jobs: list[Job], which: str) -> list[Job]:
    """A module's part depends on its path in the project alone, so other files never move it.

    Modules that pipelines connect go where the first of them does.
    """
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", which)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise SetupError(f"--shard takes K/N with K from 1 to N, not '{which}'")

    leaders = project.pipelines.leaders(jobs) if project.pipelines else {}

    def part(job: Job) -> int:
        job = leaders.get(job.place, job)
        root = project.root(job.path.parent)
        path = job.place.relative_to(root) if job.place.is_relative_to(root) else Path(job.name)
        return zlib.crc32(path.as_posix().encode("utf-8", "surrogateescape")) % int(match[2]) + 1

    return [job for job in jobs if part(job) == int(match[1])]
