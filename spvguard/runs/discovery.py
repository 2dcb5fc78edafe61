"""Finds the files that paths stand for."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.inputs.broken_files import APPLE_DOUBLE
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.snapshot import ReadError, Remembered

STANDARD_INPUT: Final = "-"
_REPOSITORY_DATA: Final = frozenset([".git", ".hg", ".svn"])
#: Who holds the lock. It is the target of a link, where the system has links.
_EMACS_LOCK: Final = rb"[^@\n]{1,99}@[\w.-]{1,255}\.\d{1,20}(:\d{1,20})?"


class BrokenFolder(NamedTuple):
    """A folder that a walk could not enter, because a config or profile of it is at fault."""

    path: Path
    problem: str
    dependencies: Dependencies


def discover(project: Project, given: Iterable[str], allow_empty: bool = False) -> list[Job]:
    """Each file once, sorted by name. A file that is named is checked even if it is excluded.

    Raises SetupError.
    """
    jobs: dict[Path, Job] = {}
    for text in given:
        for job in _jobs_for(project, text, allow_empty):
            known = jobs.setdefault(job.path, job)
            if job.needs_partners and not known.needs_partners:
                jobs[job.path] = known._replace(needs_partners=True)
    return sorted(jobs.values(), key=lambda job: job.name)


def _jobs_for(project: Project, text: str, allow_empty: bool) -> list[Job]:
    if not text:
        raise SetupError("a path is empty; the working directory is written '.'")
    path = paths.absolute(text)
    name = (path if str(path) == text else Path(text)).as_posix()
    if text == STANDARD_INPUT:
        project.snapshot.lay_over(path, sys.stdin.buffer.read(LARGEST_FILE + 1))
        return [project.job(name, path)._replace(is_whole=True)]
    if not project.snapshot.is_folder(path):
        return [project.job(name, path)._replace(needs_partners=False)]
    jobs = []
    for found in walk(project, name, path):
        if isinstance(found, BrokenFolder):
            raise SetupError(found.problem)
        jobs.append(found)
    if not jobs and not allow_empty:
        raise SetupError(
            f"{name}: no modules found (*.spv, *.spvasm, `include` or [[source]]); "
            "`spvguard init` finds shader sources, and --allow-empty accepts an empty folder"
        )
    return jobs


def walk(project: Project, name: str, top: Path) -> Iterator[Job | BrokenFolder]:
    """The selected files below a folder. Links to folders are not followed, as in git."""
    pending = [(name, top, Dependencies())]
    while pending:
        name, path, above = pending.pop()
        try:
            # The configs above a folder decide whether it is entered, even if it is a root.
            with project.snapshot.recording() as way:
                way.parts.append(above)
                project.verify(project.folder(path).stack)
            jobs, folders = _list_folder(project, name, path, way)
        except SetupError as problem:
            yield BrokenFolder(path, str(problem), way)
            continue
        yield from jobs
        pending += [(*folder, way) for folder in folders]


def _list_folder(
    project: Project, name: str, path: Path, way: Dependencies
) -> tuple[list[Job], list[tuple[str, Path]]]:
    try:
        listing = project.snapshot.listing(path)
    except ReadError as problem:
        [job] = project.jobs_in(path.parent, [(name, path)], way)
        return [job._replace(problem=str(problem))], []
    prefix = "" if name == "." else name.rstrip("/") + "/"
    folder = project.folder(path)
    stack, inside = folder.stack, folder.place.as_posix().rstrip("/") + "/"
    files, folders = [], []
    for entry, is_folder in listing.items():
        if not is_folder:
            if stack.selects(inside + entry) and not _is_companion(project, path, entry):
                files.append((prefix + entry, path / entry))
        elif entry not in _REPOSITORY_DATA and not stack.excludes_folder(inside + entry):
            folders.append((prefix + entry, path / entry))
    return project.jobs_in(path, files, way), folders


def _is_companion(project: Project, folder: Path, name: str) -> bool:
    """Whether it is the metadata that macOS puts beside a file, or the lock that Emacs does.

    The name alone does not decide, so that no shader goes unchecked because of it.
    """
    if not name.startswith(("._", ".#")):
        return False

    def has_signature(path: Path) -> bool:
        if name.startswith(".#") and not project.snapshot.is_file(path):
            return True
        with suppress(ReadError):
            content = project.snapshot.read(path, LARGEST_FILE)
            return content.startswith(APPLE_DOUBLE) or bool(re.fullmatch(_EMACS_LOCK, content))
        return False

    # Through `Remembered`, so that a watcher walks the folder again when this file changes.
    return Remembered(project.snapshot, has_signature)(folder / name)


def is_reached(project: Project, top: Path, path: Path) -> bool:
    """Whether a walk from `top` would select the file, which need not exist."""
    current = top
    on_the_way = path.relative_to(top).parts[:-1] if path.is_relative_to(top) else ()
    for part in on_the_way:
        folder, current = project.folder(current), current / part
        place = (folder.place / part).as_posix()
        if part in _REPOSITORY_DATA or folder.stack.excludes_folder(place):
            return False
    folder = project.folder(path.parent)
    is_selected = folder.stack.selects((folder.place / path.name).as_posix())
    return is_selected and not _is_companion(project, path.parent, path.name)


def folders_among(project: Project, given: Iterable[str]) -> list[Path]:
    found = [paths.absolute(text) for text in given if text != STANDARD_INPUT]
    return list(filter(project.snapshot.is_folder, found))
