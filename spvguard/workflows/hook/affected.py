"""Finds the files that a commit affects, from the dependencies of their checks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import BrokenFolder, is_reached, walk
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.dependencies import CONTENT, Changes, Dependencies
from spvguard.storage.git_tree import GitTree
from spvguard.workflows.hook.commit import Commit
from spvguard.workflows.hook.mentions import traces_of
from spvguard.workflows.hook.submodules import enter_submodules
from spvguard.workflows.hook.walk_notes import WalkNotes


def affected_jobs(
    project: Project, commit: Commit, scheduler: Scheduler, notes: WalkNotes
) -> list[Job]:
    """Raises SetupError for a faulty config that the commit changes, or changes a file under."""
    jobs = _only_modules(project, commit) or _traced_jobs(project, commit, scheduler, notes)
    if commit.sides:
        jobs |= _changed_by_both_sides(project, commit, scheduler)
    return sorted(jobs.values(), key=lambda job: job.name)


def ignored_headers(project: Project, commit: Commit, jobs: Sequence[Job]) -> list[str]:
    """Notices about the headers of these jobs that are on disk, but will be in no clone."""
    ignored = commit.snapshot.ignored_files() if isinstance(commit.snapshot, GitTree) else {}
    if not ignored:
        return []
    from spvguard.runs.coverage.source_reads import headers_of

    read = headers_of(project.snapshot, [job for job in jobs if job.compilations])
    return [
        f"{paths.display(path)} is included, but ignored by {rule.origin}; "
        "a clone has it only if the build makes it"
        for path in sorted(read)
        if (rule := ignored.get(str(path))) and not rule.names_build_product
    ]


def _only_modules(project: Project, commit: Commit) -> dict[Path, Job]:
    """Skips the walk for a commit that just adds or edits modules; empty for any other.

    Such a module is read only by its own check, which covers its pipelines, and through links.
    """
    snapshot, top = commit.snapshot, commit.snapshot.spelled(paths.base())
    for path, status in commit.changed.items():
        is_module = path.name.lower().endswith(MODULE_SUFFIXES) and path.is_relative_to(top)
        is_module = is_module and not snapshot.is_folder(path)
        if status == "D" or not (is_module and is_reached(project, top, path)):
            return {}
    with snapshot.recording() as through_links:
        for link in snapshot.links():
            snapshot.depend_on(link)
    if commit.changes().affect(through_links):
        return {}
    return {path: project.job(paths.display(path), path) for path in commit.changed}


def _traced_jobs(
    project: Project, commit: Commit, scheduler: Scheduler, notes: WalkNotes
) -> dict[Path, Job]:
    if not commit.changed:
        return {}
    changes, loader = commit.changes(), Loader(project.snapshot, scheduler)
    enter_submodules(project, commit)
    bumped = commit.changed.keys() & commit.snapshot.submodules()
    jobs = _all_jobs(project, commit, changes, notes)
    traces = traces_of(jobs, commit, loader, scheduler.cache, notes.mentioned)
    # A source that cannot be read in full may include any of the changed files.
    unread = commit.snapshot.unavailable if isinstance(commit.snapshot, GitTree) else set()
    gaps = Changes((CONTENT, path) for path in unread)
    affected = {
        job.path: job
        for job in jobs
        if changes.affect(job.dependencies)
        or changes.affect(traces[job.path])
        or any(map(job.path.is_relative_to, bumped))
        or (job.compilations and gaps.affect(traces[job.path]))
    }
    if project.pipelines:
        # The check of a stage covers all its pipelines, so only other stages need to stand in.
        traced = {job.place for job in jobs}
        for job in jobs:
            if job.path not in affected:
                reads = _partner_reads(project, job, traced, loader, commit.changed)
                affected |= {job.path: job} if changes.affect(reads) else {}
    return affected


def _changed_by_both_sides(
    project: Project, commit: Commit, scheduler: Scheduler
) -> dict[Path, Job]:
    """After a conflict, pre-commit names only the files that both sides have edited.

    But a module of one side may also meet a config or a partner of the other.
    """
    from_ours, from_theirs = (commit._replace(changed=side) for side in commit.sides)
    jobs, changes = _traced_jobs(project, from_ours, scheduler, WalkNotes()), from_theirs.changes()
    project.snapshot.prefetch(jobs)
    return {
        path: job
        for path, job in jobs.items()
        if changes.affect(job.dependencies) or changes.affect(foreseen_reads(project, path))
    }


def _all_jobs(project: Project, commit: Commit, changes: Changes, notes: WalkNotes) -> list[Job]:
    top = project.snapshot.spelled(paths.base())
    present = [path for path, status in commit.changed.items() if status != "D"]
    jobs = {}
    notes.is_complete = True
    for found in walk(project, ".", top):
        if not isinstance(found, BrokenFolder):
            jobs[found.path] = found
        elif changes.affect(found.dependencies) or any(
            p.is_relative_to(found.path) for p in present
        ):
            raise SetupError(found.problem)
        else:
            notes.is_complete = False
    for path in filter(commit.named.__contains__, present):
        # A name that is no file must not pass, and one outside the working directory counts too.
        with project.snapshot.unrecorded():
            is_missing = commit.changed[path] == "M" and not project.snapshot.exists(path)
        if (is_missing or not path.is_relative_to(top)) and is_reached(project, top, path):
            jobs.setdefault(path, project.job(paths.display(path), path))
    return list(jobs.values())


def foreseen_reads(project: Project, path: Path) -> Dependencies:
    """What the check of one file would read, without making it."""
    loader = Loader(project.snapshot, Scheduler())
    with project.snapshot.recording() as reads, suppress(SetupError):
        job = project.job(paths.display(path), path)
        loader.trace([job])
        _partner_reads(project, job, set(), loader, None)
    return reads


def _partner_reads(
    project: Project, job: Job, traced: set[Path], loader: Loader, changed: Collection[Path] | None
) -> Dependencies:
    """What finding a job's pipelines reads, and loading their stages that are not traced yet."""
    # The check runs into a faulty config again, and reports it.
    with project.snapshot.recording() as reads, suppress(SetupError):
        instances = project.pipelines.of(job.place) if project.pipelines else []
        places = (
            {place for instance in instances for place in instance.places} - traced - {job.place}
        )
        found = map(project.places.path_of, places)
        loader.trace([project.job(paths.display(path), path) for path in found], changed)
    return reads
