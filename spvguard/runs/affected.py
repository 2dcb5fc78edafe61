"""Works out which files a commit puts in question, from what their checks would read."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError
from spvguard.runs.commit import Commit
from spvguard.runs.discovery import BrokenFolder, is_reached, walk
from spvguard.runs.loader import Loader
from spvguard.runs.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.dependencies import Dependencies


def affected_jobs(project: Project, commit: Commit) -> list[Job]:
    """Raises SetupError for a faulty config that the commit changes, or changes a file under."""
    changes, loader = commit.changes(), Loader(project.snapshot, Scheduler())
    jobs = _all_jobs(project, commit)
    traces = loader.trace(jobs, commit.changed)
    affected = {
        job.path: job
        for job in jobs
        if changes.affect(job.dependencies) or changes.affect(traces[job.path])
    }
    if project.pipelines:
        # The check of a stage covers all its pipelines, so only other stages need to stand in.
        covered = {job.place for job in affected.values()}
        for job in jobs:
            if job.place not in covered:
                reads = _partner_reads(project, job, covered, loader, commit.changed)
                affected |= {job.path: job} if changes.affect(reads) else {}
    return sorted(affected.values(), key=lambda job: job.name)


def _all_jobs(project: Project, commit: Commit) -> list[Job]:
    top, changes = project.snapshot.spelled(Path.cwd()), commit.changes()
    present = [path for path, status in commit.changed.items() if status != "D"]
    jobs = {}
    for each in walk(project, ".", top):
        if not isinstance(each, BrokenFolder):
            jobs[each.path] = each
        elif changes.affect(each.dependencies) or any(p.is_relative_to(each.path) for p in present):
            raise SetupError(each.problem)
    for path in present:
        # A name that is no file must not pass, and one outside the working directory counts too.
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
    project: Project, job: Job, covered: set[Path], loader: Loader, changed: Collection[Path] | None
) -> Dependencies:
    """What finding a job's pipelines reads, and loading their stages that are not covered."""
    # The check runs into a faulty config again, and reports it.
    with project.snapshot.recording() as reads, suppress(SetupError):
        instances = project.pipelines.of(job.place) if project.pipelines else []
        places = {place for each in instances for place in each.places} - covered - {job.place}
        found = map(project.places.path_of, places)
        loader.trace([project.job(paths.display(path), path) for path in found], changed)
    return reads
