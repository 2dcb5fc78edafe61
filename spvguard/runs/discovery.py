"""Finds the files that paths stand for."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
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


def discover(
    project: Project,
    given: Sequence[str],
    allow_empty: bool = False,
    for_verdict: bool = False,
    announce: Callable[[Job], object] = lambda job: None,
) -> list[Job]:
    """Each file once, sorted by name. A file that is named is checked even if it is excluded.

    `for_verdict` adds the unguarded sources, and gives binaries the settings of their sources.
    `announce` hears of jobs as they are found. Nearly all of them are in the result.
    Raises SetupError.
    """
    jobs: dict[Path, Job] = {}
    for text in given:
        for job in _jobs_for(project, text, allow_empty, for_verdict):
            known = jobs.setdefault(job.path, job)
            if known is job:
                # Where there are sources, a binary may yet get the settings of one.
                if not job.folder.stack.source_folders:
                    announce(job)
            elif job.needs_partners and not known.needs_partners:
                jobs[job.path] = known._replace(needs_partners=True)
            elif known.is_unguarded and not job.is_unguarded:
                jobs[job.path] = job._replace(needs_partners=True)
    found = sorted(jobs.values(), key=lambda job: job.name)
    if not for_verdict:
        return found
    return with_sources(project, list(map(_with_replaced_tables(project), found)), given)


def with_sources(project: Project, jobs: list[Job], given: Iterable[str]) -> list[Job]:
    """Sets `built_from` for the binaries that stand in for their sources."""
    tops = {top for job in jobs if not job.compilations for top in job.folder.stack.source_folders}
    walked = folders_among(project, given) if tops else []
    # A walk of the whole project has found the sources themselves.
    if all(any(map(top.is_relative_to, walked)) for top in tops):
        return jobs
    from spvguard.runs.coverage.binaries import SourcesOfBinaries

    return SourcesOfBinaries(project, partial(sources_below, project)).applied_to(jobs)


def _jobs_for(
    project: Project, text: str, allow_empty: bool, with_unguarded: bool
) -> Iterator[Job]:
    if not text:
        raise SetupError("a path is empty; the working directory is written '.'")
    path = paths.absolute(text)
    name = (path if str(path) == text else Path(text)).as_posix()
    if text == STANDARD_INPUT:
        project.snapshot.lay_over(path, sys.stdin.buffer.read(LARGEST_FILE + 1))
        yield project.job(name, path)._replace(is_whole=True)
        return
    if not project.snapshot.is_folder(path):
        yield project.job(name, path)._replace(needs_partners=False)
        return
    is_empty = True
    for found in walk(project, name, path, with_unguarded):
        if isinstance(found, BrokenFolder):
            raise SetupError(found.problem)
        is_empty = False
        yield found
    if is_empty and not allow_empty:
        raise SetupError(
            f"{name}: no modules found (*.spv, *.spvasm, `include` or [[source]]); "
            "`spvguard init` finds shader sources, and --allow-empty accepts an empty folder"
        )


def walk(
    project: Project, name: str, top: Path, with_unguarded: bool = True
) -> Iterator[Job | BrokenFolder]:
    """The selected files below a folder. Links to folders are not followed, as in git."""
    suspects = []
    completed = _with_replaced_tables(project)
    for found in _walk(project, name, top):
        if isinstance(found, BrokenFolder):
            yield found
        elif not found.is_unguarded:
            yield completed(found) if with_unguarded else found
        elif with_unguarded:
            suspects.append(found)
    if suspects:
        from spvguard.runs.coverage.unguarded import UnguardedSources

        unguarded = UnguardedSources(project, partial(sources_below, project))
        yield from unguarded.among(suspects)


def _with_replaced_tables(project: Project) -> Callable[[Job], Job]:
    """Only a project with sources imports the code for this."""

    @cache
    def complete() -> Callable[[Job], Job]:
        from spvguard.runs.coverage.replaced_tables import ReplacedTables

        return ReplacedTables(project, partial(sources_below, project)).added_to

    return lambda job: complete()(job) if job.compilations else job


def files_in(project: Project, folder: Path) -> Iterator[Job]:
    """The selected files of one folder, without those below it."""
    for found in _walk(project, paths.display(folder), folder, lambda _: False):
        if isinstance(found, Job) and not found.is_unguarded:
            yield found


def sources_below(project: Project, top: Path) -> Iterator[Job]:
    """With every file that has a source's suffix, but without those of build trees."""
    from spvguard.storage.build_trees import is_tool_folder
    from spvguard.storage.ignored_files import ignored_below

    # A depfile lists every folder that is entered, and a build keeps writing into these.
    ignored = ignored_below(project.snapshot, top)

    def may_enter(folder: Path) -> bool:
        is_build_dir = project.places.source and folder == project.places.build
        return not (is_build_dir or folder in ignored or is_tool_folder(project.snapshot, folder))

    for found in _walk(project, paths.display(top), top, may_enter):
        if isinstance(found, Job) and (found.compilations or found.is_unguarded):
            yield found


def _walk(
    project: Project, name: str, top: Path, may_enter: Callable[[Path], bool] = lambda _: True
) -> Iterator[Job | BrokenFolder]:
    """Every file that has a source's suffix and no table counts as unguarded here."""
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
        pending += [(*folder, way) for folder in folders if may_enter(folder[1])]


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
    files, folders, uncovered = [], [], []
    for entry, is_folder in listing.items():
        if is_folder:
            if entry not in _REPOSITORY_DATA and not stack.excludes_folder(inside + entry):
                folders.append((prefix + entry, path / entry))
        elif stack.selects(inside + entry):
            if not _is_companion(project, path, entry):
                files.append((prefix + entry, path / entry))
        elif stack.source_folders:
            uncovered.append(entry)
    jobs = project.jobs_in(path, files, way)
    if uncovered:
        from spvguard.runs.coverage.unguarded import has_source_suffix

        suspects = [
            (prefix + entry, path / entry)
            for entry in filter(has_source_suffix, uncovered)
            if not stack.excludes(inside + entry)
        ]
        jobs += [job._replace(is_unguarded=True) for job in project.jobs_in(path, suspects, way)]
    return jobs, folders


def _is_companion(project: Project, folder: Path, name: str) -> bool:
    """Whether it is the metadata that macOS puts beside a file, or the lock that Emacs does.

    The name alone does not decide, so that no shader goes unchecked because of it.
    """
    if not name.startswith(("._", ".#")):
        return False
    from spvguard.inputs.broken_files import APPLE_DOUBLE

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
