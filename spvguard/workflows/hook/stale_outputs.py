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
from spvguard.engine.input_rules import IDS, STALE_MODULE, failure
from spvguard.inputs.kind import LARGEST_FILE
from spvguard.inputs.sources.debug_info import code_fingerprint
from spvguard.model.diagnostic import ERROR, Diagnostic
from spvguard.model.errors import SetupError
from spvguard.model.settings import Settings
from spvguard.model.sources import Compilation
from spvguard.runs.discovery import with_sources
from spvguard.runs.loader import Loader
from spvguard.runs.work.scheduler import Scheduler
from spvguard.spirv.header import has_magic
from spvguard.storage import paths
from spvguard.storage.git_tree import GitTree
from spvguard.storage.ignored_files import ignore_rule
from spvguard.storage.snapshot import ReadError, Snapshot
from spvguard.workflows.hook.commit import Commit

#: The options that do not change what a shader does.
_BUILD_MODE: Final = r"-O.*|-g.*|-Zi|--target-.*|-fspv-(target-env|debug)=.*|(vulkan|spirv)1\.\d"


def stale_outputs(
    project: Project, commit: Commit, jobs: Sequence[Job], scheduler: Scheduler
) -> dict[Path, list[Diagnostic]]:
    """The findings by the path of their source. Raises SetupError for a missing compiler."""
    found: dict[Path, list[Diagnostic]] = {}
    with GitTree(commit.repository, commit.before) as before:
        old_project = Project(project.overrides, before)
        deleted = _deleted_sources(old_project, commit)
        jobs = _with_misnamed_binaries(project, commit, before, jobs)
        # A loader takes each file once, so a source's second binary waits for the second round.
        for binaries in zip_longest(*map(_binaries_of, jobs)):
            declared = list(filter(None, binaries))
            kept = _kept_binaries(before, project.snapshot, [binary.path for binary in declared])
            moved = _moved_binaries(before, project.snapshot, deleted, declared)
            kept |= {path: content for path, (_, content) in moved.items()}
            suspects = [
                binary._replace(moved_from=moved[binary.path][0])
                if binary.path in moved
                else binary
                for binary in declared
                if binary.path in kept
            ]
            for stale in _stale(suspects, kept, old_project, project.snapshot, scheduler):
                found.setdefault(stale.job.path, []).append(_diagnostic(stale))
    return found


class _Binary(NamedTuple):
    path: Path
    #: Compiles just the variant and the entry point that the binary holds.
    job: Job
    #: Where its source was before the commit, if that is another place.
    moved_from: Path | None = None
    #: Whether only its table has changed, which may just have caught up with the build.
    may_be_current: bool = False


def _binaries_of(job: Job) -> list[_Binary]:
    by_output: dict[Path, list[Compilation]] = {}
    for compilation in job.compilations:
        if compilation.output:
            alone = compilation._replace(checks_unlisted=False)
            by_output.setdefault(paths.absolute(compilation.output), []).append(alone)
    return [
        _Binary(path, job._replace(compilations=tuple(compilations)))
        for path, compilations in by_output.items()
    ]


def _with_misnamed_binaries(
    project: Project, commit: Commit, before: GitTree, jobs: Sequence[Job]
) -> list[Job]:
    """Where `output` names no file, the committed binary with the source's name stands in."""
    repository, lost = commit.repository, {}
    for job in jobs:
        output = job.compilations[0].output if len(job.compilations) == 1 else None
        if output and not (before.holds(output) or project.snapshot.exists(output)):
            lost[job.place] = output
    if not lost:
        return list(jobs)
    starts = tuple({place.stem for place in lost})
    namesakes = [
        project.job(paths.display(path), path)
        for path in sorted(repository.tracked_files())
        if path.name.startswith(starts) and path.suffix == ".spv"
    ]
    found = {}
    for binary in with_sources(project, namesakes, ()):
        source = binary.built_from
        if not (source and source.is_only_binary and (output := lost.get(source.place))):
            continue
        # What git ignores is a build product that has yet to be made.
        if output.is_relative_to(repository.top) and not ignore_rule(repository, str(output)):
            found[source.place] = binary.path
    return [
        job._replace(compilations=(job.compilations[0]._replace(output=found[job.place]),))
        if job.place in found
        else job
        for job in jobs
    ]


def _stale(
    binaries: Sequence[_Binary],
    contents: Mapping[Path, bytes],
    old_project: Project,
    snapshot: Snapshot,
    scheduler: Scheduler,
) -> list[_Binary]:
    old_jobs = [_as_it_was(_at(b.job, b.moved_from or b.job.path), old_project) for b in binaries]
    old = _modules(old_project.snapshot, old_jobs, scheduler)
    new = _modules(snapshot, [binary.job for binary in binaries], scheduler)
    changed = [
        (binary, old_job)
        for binary, old_job in zip(binaries, old_jobs, strict=True)
        if _differ(old.get(old_job.path), new.get(binary.job.path))
    ]

    def reproducing(jobs: Sequence[tuple[_Binary, Job]]) -> set[Path]:
        """The binaries whose code these jobs give."""
        alike = [job._replace(settings=_settings_of(contents[b.path])) for b, job in jobs]
        modules = _modules(snapshot, alike, scheduler)
        return {
            binary.path
            for binary, job in jobs
            if job.path in modules and not _differ(modules[job.path], contents[binary.path])
        }

    # A binary that already has the new code is not stale: it may have been committed ahead of its
    # source, or the table may only have caught up with the build.
    current = reproducing([(binary, binary.job) for binary, _ in changed])
    changed = [(binary, old_job) for binary, old_job in changed if binary.path not in current]
    # If another compiler has made the binary, nothing tells which of the two tables it follows.
    retabled = [(b, job) for b, job in changed if job.compilations != b.job.compilations]
    with_old_table = _modules(snapshot, [job for _, job in retabled], scheduler)
    doubtful = {
        binary.path
        for binary, job in retabled
        if job.path in with_old_table and not _differ(with_old_table[job.path], old[job.path])
    } - reproducing(retabled)
    return [binary._replace(may_be_current=binary.path in doubtful) for binary, _ in changed]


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


def _deleted_sources(old_project: Project, commit: Commit) -> list[_Binary]:
    """The binaries that the sources which the commit deletes or moves used to have."""
    found = []
    for path, status in commit.changed.items():
        with suppress(SetupError):
            found += (
                _binaries_of(old_project.job(paths.display(path), path)) if status == "D" else []
            )
    return found


def _moved_binaries(
    before: GitTree, after: Snapshot, deleted: Sequence[_Binary], declared: Sequence[_Binary]
) -> dict[Path, tuple[Path, bytes]]:
    """The old source and the content of each binary that a new source takes over unchanged."""
    new = [binary.path for binary in declared if not before.holds(binary.job.path)]
    old = [binary for binary in deleted if before.holds(binary.path)]
    if not (new and old):
        return {}
    before.prefetch(binary.path for binary in old)
    after.prefetch(new)
    old_sources, moved = {}, {}
    for binary in old:
        with suppress(ReadError):
            old_sources[before.read(binary.path, LARGEST_FILE)] = binary.job.path
    # A binary that git does not hold is never stale.
    for path in filter(after.holds, new) if isinstance(after, GitTree) else new:
        with suppress(ReadError):
            if (content := after.read(path, LARGEST_FILE)) in old_sources:
                moved[path] = old_sources[content], content
    return moved


def _at(job: Job, path: Path) -> Job:
    compilations = tuple(compilation._replace(source=path) for compilation in job.compilations)
    return job._replace(path=path, compilations=compilations)


def _as_it_was(job: Job, old_project: Project) -> Job:
    """The job with its old macros and options. A new compiler or target needs no new binary."""
    before: Sequence[Compilation] = ()
    with suppress(SetupError):
        before = old_project.job(job.name, job.path).compilations
    new = job.compilations[0]
    # The binary of a table that had no `output` yet stood for its first variant.
    same = [old for old in before if old.output == new.output]
    old = next(iter(same or [old for old in before if old.name == new.name] or before), None)
    if old is None or old.compiler != new.compiler:
        return job
    old_args, new_args = (
        [arg for arg in side.args if not re.fullmatch(_BUILD_MODE, arg)] for side in (old, new)
    )
    args = new.args if old_args == new_args else old.args
    compilations = (
        compilation._replace(
            include_dirs=old.include_dirs, defines=old.defines, args=args, preamble=old.preamble
        )
        for compilation in job.compilations
    )
    return job._replace(compilations=tuple(compilations))


def _modules(snapshot: Snapshot, jobs: Sequence[Job], scheduler: Scheduler) -> dict[Path, bytes]:
    """The first module of each job that compiles."""
    loader = Loader(snapshot, scheduler)
    loader.prepare(jobs)
    units = {job.path: loader.load(job) for job in jobs}
    return {
        path: unit.modules[0].content
        for path, unit in units.items()
        if IDS.isdisjoint(diagnostic.rule for diagnostic in unit.diagnostics)
        and unit.modules
        and isinstance(unit.modules[0].content, bytes)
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


def _diagnostic(binary: _Binary) -> Diagnostic:
    output, name = binary.path, paths.display(binary.path)
    if binary.may_be_current:
        message = f"this commit changes how the source is compiled, but not its binary {name}"
        help = "compile the shader again, unless the table has only caught up with your build"
        return failure(STALE_MODULE, message)._replace(help=help, cause=output.name)
    message = f"this commit changes what the source compiles to, but not its binary {name}"
    help = (
        f"compile the shader again, and run `git add {name}`; if the binary comes out the same, "
        "give its [[source]] table the `args` of your build, such as -O"
    )
    return failure(STALE_MODULE, message)._replace(severity=ERROR, help=help, cause=output.name)
