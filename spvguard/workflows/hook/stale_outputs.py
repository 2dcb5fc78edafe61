"""Finds the sources whose code a commit changes while it leaves their committed binary alone.

Both sides are compiled here, since the binary may come from another version of the compiler.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.engine.input_rules import STALE_MODULE, failure
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.inputs.sources.debug_info import code_fingerprint
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.header import has_magic
from spvguard.storage import paths
from spvguard.storage.git_tree import GitTree
from spvguard.storage.snapshot import ReadError, Snapshot
from spvguard.workflows.hook.commit import Commit

_ENTRY: Final = "{entry}"
#: The options that do not change what a shader does.
_BUILD_MODE: Final = r"-O.*|-g.*|-Zi|--target-.*|-fspv-(target-env|debug)=.*|(vulkan|spirv)1\.\d"


def stale_outputs(
    project: Project, commit: Commit, jobs: Sequence[Job], scheduler: Scheduler
) -> dict[Path, list[Diagnostic]]:
    """The findings by the path of their source. Raises SetupError for a missing compiler."""
    found: dict[Path, list[Diagnostic]] = {}
    with GitTree(commit.repository, commit.before) as before:
        old_project = Project(project.overrides, before)
        # A loader takes each file once, so a source's second binary waits for the second round.
        for binaries in zip_longest(*map(_binaries_of, jobs)):
            declared = list(filter(None, binaries))
            kept = _kept_binaries(before, project.snapshot, [each.path for each in declared])
            in_question = [each for each in declared if each.path in kept]
            for each in _stale(in_question, kept, old_project, project.snapshot, scheduler):
                found.setdefault(each.job.path, []).append(_diagnostic(each.path))
    return found


class _Binary(NamedTuple):
    path: Path
    #: Compiles just the variant and the entry point that the binary holds.
    job: Job


def _binaries_of(job: Job) -> list[_Binary]:
    if not (job.source and job.source.output):
        return []
    options = job.source._replace(variants=job.source.variants[:1])
    file = job.place.relative_to(options.folder)
    values = {
        "{file}": file.as_posix(),
        "{stem}": file.with_suffix("").as_posix(),
        "{folder}": file.parent.as_posix(),
        "{name}": file.name,
    }

    def binary(entry: str, entry_points: Mapping[str, str]) -> _Binary:
        name = re.sub(r"\{\w+\}", lambda found: values.get(found[0], entry), options.output)
        source = options._replace(entry_points=entry_points)
        return _Binary(paths.absolute(options.folder / name), job._replace(source=source))

    if _ENTRY not in options.output:
        return [binary("", options.entry_points)]
    return [binary(entry, {entry: stage}) for entry, stage in options.entry_points.items()]


def _stale(
    binaries: Sequence[_Binary],
    contents: Mapping[Path, bytes],
    old_project: Project,
    snapshot: Snapshot,
    scheduler: Scheduler,
) -> list[_Binary]:
    old_jobs = [_as_it_was(each.job, old_project) for each in binaries]
    old = _modules(old_project.snapshot, old_jobs, scheduler)
    new = _modules(snapshot, [each.job for each in binaries], scheduler)
    changed = [each for each in binaries if _differ(old.get(each.job.path), new.get(each.job.path))]
    # A binary that already has the new code is not stale: it may have been committed ahead of its
    # source, or the table may only have caught up with the build.
    like_binary = [job._replace(settings=_settings_of(contents[path])) for path, job in changed]
    rebuilt = _modules(snapshot, like_binary, scheduler)
    return [
        each
        for each in changed
        if each.job.path not in rebuilt or _differ(rebuilt[each.job.path], contents[each.path])
    ]


def _kept_binaries(before: GitTree, after: Snapshot, outputs: list[Path]) -> dict[Path, bytes]:
    """The content of the outputs that git holds, and that the commit does not change."""
    committed = list(filter(before.holds, outputs))
    before.prefetch(committed)
    after.prefetch(committed)
    kept = {}
    for path in committed:
        with suppress(ReadError):
            if (content := after.read(path, LARGEST_FILE)) == before.read(path, LARGEST_FILE):
                kept[path] = content
    return kept


def _as_it_was(job: Job, old_project: Project) -> Job:
    """The job with its old macros and options. A new compiler or target needs no new binary."""
    old, new = None, job.source
    with suppress(SetupError):
        old = old_project.job(job.name, job.path).source
    if not (old and new and old.compiler == new.compiler):
        return job
    old_args, new_args = (
        [arg for arg in each.args if not re.fullmatch(_BUILD_MODE, arg)] for each in (old, new)
    )
    source = new._replace(
        include_dirs=old.include_dirs,
        defines=old.defines,
        variants=old.variants[:1],
        args=new.args if old_args == new_args else old.args,
    )
    return job._replace(source=source)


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
    """Whether two modules differ in their code. False if either is unknown."""
    if first is None or second is None or first == second:
        return False
    return code_fingerprint(first) != code_fingerprint(second)


def _settings_of(binary: bytes) -> Settings:
    """The settings that compile a source to the binary's version of SPIR-V."""
    minor = binary[5] if has_magic(binary) and len(binary) > 5 else 0
    return Settings(f"spv1.{min(minor, 6)}")


def _diagnostic(output: Path) -> Diagnostic:
    name = paths.display(output)
    message = f"this commit changes what the source compiles to, but not its binary {name}"
    help = (
        f"compile the shader again, and run `git add {name}`; if the binary comes out the same, "
        "give its [[source]] table the `args` of your build, such as -O"
    )
    return failure(STALE_MODULE, message)._replace(severity=ERROR, help=help, cause=output.name)
