"""Finds the sources whose code a commit changes while it leaves their committed binary alone.

Both sides are compiled here, since the binary may come from another version of the compiler.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from spvguard.config.project import Job, Project
from spvguard.engine.input_rules import STALE_MODULE, failure
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.inputs.sources.debug_info import code_of
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.model.sources import SourceOptions
from spvguard.runs.commit import Commit
from spvguard.runs.loader import Loader
from spvguard.runs.scheduler import Scheduler
from spvguard.spirv.header import has_magic
from spvguard.storage import paths
from spvguard.storage.git_tree import GitTree
from spvguard.storage.snapshot import ReadError, Snapshot


def stale_outputs(
    project: Project, commit: Commit, jobs: Sequence[Job], scheduler: Scheduler
) -> dict[Path, list[Diagnostic]]:
    """The findings by the path of their source. Raises SetupError for a missing compiler."""
    outputs = {job.path: _output_of(job.source, job.place) for job in jobs if job.source}
    if not any(outputs.values()):
        return {}
    with GitTree(commit.repository, commit.before) as before:
        kept = _kept_binaries(before, project.snapshot, list(filter(None, outputs.values())))
        binaries = {path: kept[output] for path, output in outputs.items() if output in kept}
        new_jobs = [_first_module(job) for job in jobs if job.path in binaries]
        old_project = Project(project.overrides, before)
        old_jobs = [_as_it_was(job, old_project) for job in new_jobs]
        old = _modules(before, old_jobs, scheduler)
    new = _modules(project.snapshot, new_jobs, scheduler)
    changed = [job for job in new_jobs if _differ(old.get(job.path), new.get(job.path))]
    # The binary may have been committed ahead of its source, or the table may have caught up.
    like_binary = [job._replace(settings=_settings_of(binaries[job.path])) for job in changed]
    rebuilt = _modules(project.snapshot, like_binary, scheduler)
    return {
        job.path: [_diagnostic(output)]
        for job in changed
        if (output := outputs[job.path])
        and (job.path not in rebuilt or _differ(rebuilt[job.path], binaries[job.path]))
    }


def _output_of(options: SourceOptions, source: Path) -> Path | None:
    if not options.output:
        return None
    file = source.relative_to(options.folder)
    values = {"file": file.as_posix(), "stem": file.with_suffix("").as_posix(), "name": file.name}
    values["folder"] = file.parent.as_posix()
    name = re.sub(r"\{(file|stem|folder|name)\}", lambda found: values[found[1]], options.output)
    return paths.absolute(options.folder / name)


def _kept_binaries(before: GitTree, after: Snapshot, outputs: list[Path]) -> dict[Path, bytes]:
    """The content of those that git holds, and that the commit does not change."""
    committed = list(filter(before.holds, outputs))
    before.prefetch(committed)
    after.prefetch(committed)
    kept = {}
    for path in committed:
        with suppress(ReadError):
            if (content := after.read(path, LARGEST_FILE)) == before.read(path, LARGEST_FILE):
                kept[path] = content
    return kept


def _first_module(job: Job) -> Job:
    """One binary stands for one variant."""
    assert job.source
    return job._replace(source=job.source._replace(variants=job.source.variants[:1]))


def _as_it_was(job: Job, old_project: Project) -> Job:
    """With its old table, unless that had another compiler. A new target rebuilds no binary."""
    with suppress(SetupError):
        old = old_project.job(job.name, job.path).source
        if old and job.source and old.compiler == job.source.compiler:
            return _first_module(job._replace(source=old))
    return job


def _modules(snapshot: Snapshot, jobs: Sequence[Job], scheduler: Scheduler) -> dict[Path, bytes]:
    """The first module of each job that compiles."""
    loader = Loader(snapshot, scheduler)
    loader.prepare(jobs)
    units = {job.path: loader.load(job) for job in jobs}
    return {
        path: unit.modules[0].content
        for path, unit in units.items()
        if unit.modules and not unit.diagnostics and isinstance(unit.modules[0].content, bytes)
    }


def _differ(first: bytes | None, second: bytes | None) -> bool:
    """False if either is unknown."""
    if first is None or second is None or first == second:
        return False
    return code_of(first) != code_of(second)


def _settings_of(binary: bytes) -> Settings:
    """Those that compile to its version of SPIR-V."""
    minor = binary[5] if has_magic(binary) and len(binary) > 5 else 0
    return Settings(f"spv1.{min(minor, 6)}")


def _diagnostic(output: Path) -> Diagnostic:
    name = paths.display(output)
    message = f"this commit changes what the source compiles to, but not its binary {name}"
    help = f"compile the shader again, and run `git add {name}`"
    return failure(STALE_MODULE, message)._replace(severity=ERROR, help=help, cause="output")
