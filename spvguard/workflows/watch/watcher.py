"""Keeps the verdicts on some folders current, checking again only what a change can affect."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spvguard.config.overrides import Overrides
from spvguard.config.project import Job, Project
from spvguard.inputs.compilers.choice import installed_compilers
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import BrokenFolder, walk, with_sources
from spvguard.runs.results import FileReport, Report
from spvguard.runs.runner import Run
from spvguard.runs.shards import Shard
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import paths
from spvguard.storage.dependencies import CONTENT, LISTING, Changes, Dependencies, Read
from spvguard.storage.working_tree import WorkingTree


class Update(NamedTuple):
    """The outcome of one refresh."""

    checked: Report
    #: The names of the files that had errors and now have none.
    fixed: list[str]
    gone: list[str]
    #: Faults of configs, profiles and baselines. What they govern is not checked meanwhile.
    new_problems: list[str]


class _LastCheck(NamedTuple):
    dependencies: Dependencies
    problem: str
    faulty_partners: set[Path]


class Watch:
    def __init__(
        self, overrides: Overrides, folders: Sequence[str], shard: Shard | None = None
    ) -> None:
        self.snapshot = WorkingTree()
        self.project = Project(overrides, self.snapshot)
        self.jobs: dict[Path, Job] = {}
        #: The watched folders, with their names in reports.
        self.tops = {paths.absolute(given): Path(given).as_posix() for given in folders}
        for top, name in self.tops.items():
            if not os.path.isdir(top):
                cause = "this is not a folder" if os.path.lexists(top) else "no such folder"
                raise SetupError(f"{name}: {cause}")
        self._shard = shard
        self._has_walked = False
        #: The jobs that a cancelled refresh has left unchecked.
        self._due: set[Path] = set()
        self._broken: list[BrokenFolder] = []
        self._last: dict[Path, _LastCheck] = {}
        #: Of jobs and their partners, the latest last. One outlives a broken config, so that the
        #: watcher can tell later whether it is fixed.
        self._verdicts: dict[Path, FileReport] = {}
        self._external: list[Read] = []
        #: Folded, since an include or a config may name a file in another letter case.
        self._read_paths: set[str] = set()
        self._listed: set[str] = set()
        self._compilers: list[object] = []

    @property
    def problems(self) -> list[str]:
        of_jobs = [last.problem for last in self._last.values() if last.problem]
        return list(dict.fromkeys([folder.problem for folder in self._broken] + of_jobs))

    @property
    def report(self) -> Report:
        """On every file as it is now, the one checked last first."""
        current = self._current()
        return Report([file for path, file in self._verdicts.items() if path in current][::-1], [])

    @property
    def dependencies(self) -> list[Read]:
        return list(self.snapshot.answers)

    def concerns(self, real: Path, is_new_or_lost: bool) -> bool:
        """Whether an event can matter. The path has no links among its folders."""
        is_listed = paths.folded(str(real.parent)) in self._listed
        return paths.folded(str(real)) in self._read_paths or (is_new_or_lost and is_listed)

    def has_external_change(self) -> bool:
        """Polls the dependencies that give no events, and the compilers."""
        has_changed = bool(self.snapshot.changes(self._external).reads)
        return has_changed or installed_compilers() != self._compilers

    def refresh(self, scheduler: Scheduler) -> Update | None:
        """Checks what has changed. None if there is nothing to report. Raises Cancelled."""
        is_first, problems, before = not self._has_walked, self.problems, self._verdicts.copy()
        changes = self.snapshot.changes()
        if (compilers := installed_compilers()) != self._compilers:
            self._compilers = compilers
            self._due.update(path for path, job in self.jobs.items() if job.compilations)
            self._due.update(path for path, last in self._last.items() if last.problem)
        if not (changes.reads or is_first or self._due):
            return None
        self.snapshot.forget(changes)
        only_contents = all(what == CONTENT for what, _ in changes.reads)
        if is_first or not only_contents or changes.affect(self.snapshot.remembered):
            self._walk()
        self._due.update(job.path for job in self._affected(changes))
        due = [job for path, job in self.jobs.items() if path in self._due]
        checked = self._check(scheduler, due, is_first)
        self._due.clear()
        gone, repaired = self._drop_verdicts()
        self._index_reads()
        if not (is_first or checked.files or gone or repaired or self.problems != problems):
            return None
        failed = {file.path for file in before.values() if file.errors}
        passing = repaired + [file.path for file in checked.files if not file.errors]
        new_problems = [problem for problem in self.problems if problem not in problems]
        return Update(checked, [name for name in passing if name in failed], gone, new_problems)

    def _walk(self) -> None:
        """Read the configs and list the folders afresh."""
        self.snapshot.start_over()
        self.project = Project(self.project.overrides, self.snapshot)
        found = [
            entry for top, name in self.tops.items() for entry in walk(self.project, name, top)
        ]
        self._broken = [folder for folder in found if isinstance(folder, BrokenFolder)]
        jobs = [job for job in found if isinstance(job, Job)]
        try:
            jobs = with_sources(self.project, jobs, map(str, self.tops))
            jobs = self._shard.of(self.project, jobs) if self._shard else jobs
        except SetupError as problem:
            self._broken += [BrokenFolder(top, str(problem), Dependencies()) for top in self.tops]
            jobs = []
        self.jobs = {job.path: job for job in reversed(jobs)}
        self._last = {path: last for path, last in self._last.items() if path in self.jobs}
        self._has_walked = True

    def _affected(self, changes: Changes) -> list[Job]:
        return [
            job
            for path, job in self.jobs.items()
            if path not in self._last or changes.affect(self._last[path].dependencies)
        ]

    def _check(self, scheduler: Scheduler, jobs: list[Job], is_everything: bool) -> Report:
        if scheduler.cache:
            scheduler.cache.forget_settings()
        run = Run(self.project, scheduler)
        run.check(sorted(jobs, key=lambda job: job.name))
        for path, dependencies in run.dependencies.items():
            partners = run.faulty_partners.get(path, set()) - self.jobs.keys()
            self._last[path] = _LastCheck(dependencies, run.problems.get(path, ""), partners)
        # A watched file that is only a partner in this round has a full verdict already.
        run.verdicts = [v for v in run.verdicts if not (v.is_partner and v.job.path in self.jobs)]
        is_whole = is_everything and not (self._shard or self.problems)
        try:
            report = run.report(list(self.tops) if is_whole else ())
        except SetupError:
            report = run.report()  # A folder without modules has a damaged baseline.
        for verdict, file in zip(run.verdicts[::-1], report.files[::-1], strict=True):
            self._verdicts.pop(verdict.job.path, None)
            self._verdicts[verdict.job.path] = file
        return report

    def _current(self) -> set[Path]:
        sound = {path: last for path, last in self._last.items() if not last.problem}
        return set(sound).union(*[last.faulty_partners for last in sound.values()])

    def _drop_verdicts(self) -> tuple[list[str], list[str]]:
        """The names of the jobs that are gone, and of the partners that have no fault left."""
        blamed = set[Path]().union(*[last.faulty_partners for last in self._last.values()])
        gone: list[str] = []
        repaired: list[str] = []
        for path in self._verdicts.keys() - self.jobs.keys() - blamed:
            if not any(path.is_relative_to(folder.path) for folder in self._broken):
                is_watched = any(map(path.is_relative_to, self.tops))
                (gone if is_watched or not path.exists() else repaired).append(
                    self._verdicts.pop(path).path
                )
        return sorted(gone), sorted(repaired)

    def _index_reads(self) -> None:
        watched = tuple(os.path.join(os.path.realpath(top), "") for top in self.tops)
        self._read_paths = {paths.folded(path) for _, path in self.snapshot.answers}
        self._listed = {paths.folded(p) for what, p in self.snapshot.answers if what == LISTING}
        self._external = [
            (what, path)
            for what, path in self.snapshot.answers
            if not (path + os.sep).startswith(watched) or (what == CONTENT and _is_linked(path))
        ]


def _is_linked(path: str) -> bool:
    """A write through another hard link gives no event for this one."""
    with suppress(OSError):
        return os.stat(path).st_nlink > 1
    return False
