"""Keeps the verdicts on some folders current, checking again only what a change can affect."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.config.project import Job, Project
from spvguard.model.errors import SetupError
from spvguard.runs.discovery import list_folder, shard
from spvguard.runs.results import FileReport, Report
from spvguard.runs.runner import Runner
from spvguard.storage import files

#: The coarsest clock of a file system. A file younger than this can change and look the same.
_CLOCK_STEP_SECONDS: Final = 2


class Update(NamedTuple):
    """What a change led to."""

    checked: Report
    #: Names of modules that had errors and now have none.
    fixed: list[str]
    gone: list[str]
    #: Of configs, profiles and baselines. What they govern is not checked meanwhile.
    new_problems: list[str]


class Watch:
    def __init__(self, project: Project, folders: Sequence[str], part: str | None = None) -> None:
        """`part` is the K/N of a shard."""
        self.project = project
        self.jobs: dict[Path, Job] = {}
        self.problems: list[str] = []
        #: The watched folders, with their names in reports.
        self.tops = {files.absolute(given): Path(given).as_posix() for given in folders}
        for top, name in self.tops.items():
            if not os.path.isdir(top):
                cause = "this is not a folder" if os.path.lexists(top) else "no such folder"
                raise SetupError(f"{name}: {cause}")
        shard(project, [], part or "1/1")
        self._part = part
        #: The latest last. A verdict outlives a broken config, to tell later whether it is fixed.
        self._verdicts: dict[Path, FileReport] = {}
        self._unchecked: set[Path] = set()
        #: `Project.inputs` of every folder that the walk entered.
        self._inputs: dict[Path, set[Path]] = {}
        self._all_inputs: set[Path] = set()
        #: For each stage of a pipeline, the others, and the inputs of those outside the walk.
        self._partners: dict[Path, set[Path]] = {}
        #: How each of all these looked just before it was last read.
        self._looks: dict[Path, tuple[int, ...] | None] = {}
        self._out_of_sight: list[Path] = []

    @property
    def report(self) -> Report:
        """On every module as it is now, the one checked last first."""
        current = [v for path, v in self._verdicts.items() if path not in self._unchecked]
        return Report(current[::-1], [])

    def concerns(self, path: Path) -> bool:
        if path in self._looks or path in self._inputs or path in self.tops:
            return True
        if path.parent not in self._inputs:
            return False
        try:
            scope = self.project.scope(path.parent)
        except SetupError:
            return False
        return os.path.isdir(path) or scope.selects(self.project.place(path))

    def changed_out_of_sight(self) -> set[Path]:
        """No event tells of the few files outside the folders, or of those behind links."""
        return {path for path in self._out_of_sight if _look(path) != self._looks[path]}

    def refresh(self, runner: Runner, touched: set[Path]) -> Update | None:
        """Catch up with the files. `touched` are hints; None says that nothing came of them."""
        suspects = {path for path in touched if _is_young(path)}
        known_problems, known_looks = self.problems, self._looks
        only_modules = touched <= self.jobs.keys() - self._all_inputs
        if only_modules and not self.problems and all(map(_is_plain_file, touched)):
            self._looks = known_looks | {path: _look(path) for path in touched}
            gone = []
        else:
            gone = self._walk()
        changed = {path for path, look in self._looks.items() if look != known_looks.get(path)}
        changed |= known_looks.keys() - self._looks.keys()
        # A stage that comes or goes can change which pipelines its partners count as part of.
        changed |= self._linked_to({p for p in changed if not (known_looks.get(p) and _look(p))})
        certain = self._affected(changed)
        before = self._verdicts.copy()
        checked, notices = self._check(runner, self._affected(changed | suspects), not known_looks)
        news = [p for p in checked if p in certain or self._verdicts[p] != before.get(p)]
        if known_looks and not (news or gone or self.problems != known_problems):
            return None
        failed = [self._verdicts[path] for path in news if path in before and before[path].errors]
        return Update(
            Report([self._verdicts[path] for path in news], notices),
            [verdict.path for verdict in failed if not verdict.errors],
            gone,
            [problem for problem in self.problems if problem not in known_problems],
        )

    def _walk(self) -> list[str]:
        """Read the configs and list the folders afresh. Gives the modules that are gone."""
        started = time.time_ns()
        self.project = Project(self.project.overrides)
        jobs, broken = self._list_folders()
        jobs = shard(self.project, jobs, self._part) if self._part else jobs
        self.jobs = {job.path: job for job in jobs}
        self.problems = list(dict.fromkeys(broken.values()))
        self._note_partners()
        self._note_looks(started)
        missing = self._verdicts.keys() - self.jobs.keys()
        hidden = {path for path in missing if not broken.keys().isdisjoint(path.parents)}
        self._unchecked |= hidden
        self._unchecked &= hidden.union(self.jobs)
        return sorted(self._verdicts.pop(path).path for path in missing - hidden)

    def _list_folders(self) -> tuple[list[Job], dict[Path, str]]:
        """A broken config stops the walk in its own folder alone."""
        jobs: list[Job] = []
        broken = {}
        previous, self._inputs = self._inputs, {}
        # Working the inputs out is half of a walk, and they stay the same until one changes.
        are_current = all(_look(path) == self._looks[path] for path in self._all_inputs)
        pending = [(name, top) for top, name in self.tops.items()]
        while pending:
            name, folder = pending.pop()
            if folder in self._inputs:
                continue
            is_known = are_current and folder in previous
            self._inputs[folder] = previous[folder] if is_known else self.project.inputs(folder)
            try:
                if os.path.isdir(folder):
                    found, below = list_folder(self.project, name, folder)
                    jobs += found
                    pending += below
            except SetupError as problem:
                broken[folder] = str(problem)
        regoverned = {each for each, inputs in self._inputs.items() if inputs != previous.get(each)}
        self._unchecked.update(job.path for job in jobs if job.path.parent in regoverned)
        return jobs, broken

    def _note_partners(self) -> None:
        previous, self._partners = self._partners, {}
        self._all_inputs = set().union(*self._inputs.values())
        inputs_of = cache(self.project.inputs)
        for path in self.jobs if self.project.pipelines else ():
            partners = self._partners[path] = self.project.partners(path)
            for folder in {each.parent for each in partners} - self._inputs.keys():
                partners |= inputs_of(folder)
                self._all_inputs |= inputs_of(folder)
        self._unchecked.update(p for p in self.jobs if self._partners.get(p) != previous.get(p))

    def _note_looks(self, started: int) -> None:
        paths = self._all_inputs.union(self.jobs, *self._partners.values())
        self._looks = {path: _look(path) for path in paths}
        self._out_of_sight = []
        for path, look in self._looks.items():
            # Inputs are known only once they are read, and one may have been saved in between.
            was_overtaken = look and started <= look[0] <= time.time_ns()
            if was_overtaken and path in self._all_inputs:
                self._looks[path] = ()
            if was_overtaken or path.parent not in self._inputs or os.path.islink(path):
                self._out_of_sight.append(path)

    def _affected(self, changed: set[Path]) -> set[Path]:
        found = changed | self._unchecked
        if not changed.isdisjoint(self._all_inputs):
            folders = {each for each, inputs in self._inputs.items() if inputs & changed}
            found.update(path for path in self.jobs if path.parent in folders)
        return (found | self._linked_to(found)) & self.jobs.keys()

    def _linked_to(self, paths: set[Path]) -> set[Path]:
        return {path for path, partners in self._partners.items() if not partners.isdisjoint(paths)}

    def _check(
        self, runner: Runner, paths: set[Path], is_everything: bool
    ) -> tuple[list[Path], list[str]]:
        jobs = sorted((self.jobs[path] for path in paths), key=lambda job: job.name)
        whole = list(self.tops) if is_everything and not (self._part or self.problems) else []
        self._unchecked.update(paths)
        try:
            report = runner.run(self.project, jobs, whole, partners=False)
        except SetupError as problem:
            self.problems = list(dict.fromkeys([*self.problems, str(problem)]))
            return [], []
        self._unchecked.difference_update(paths)
        by_name = {file.path: file for file in report.files}
        for job in reversed(jobs):
            self._verdicts.pop(job.path, None)
            self._verdicts[job.path] = by_name[job.name]
        return [job.path for job in jobs], report.notices


def _look(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_young(path: Path) -> bool:
    """An event on an older file that looks the same came from reading it, as Windows reports."""
    look = _look(path)
    return look is not None and abs(time.time() - look[0] / 1e9) < _CLOCK_STEP_SECONDS


def _is_plain_file(path: Path) -> bool:
    return os.path.isfile(path) and not os.path.islink(path)
