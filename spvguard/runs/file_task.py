"""What a worker does with a batch of files. It has a snapshot of its own, and returns its reads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spvguard.inputs.kind import IgnoreComment, InputFile
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.loader import Loader
from spvguard.runs.module_checks import ModuleResult, module_work
from spvguard.runs.work import tasks
from spvguard.runs.work.scheduler import Scheduler
from spvguard.storage import evidence, paths
from spvguard.storage.dependencies import Read
from spvguard.storage.working_tree import WorkingTree

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache

#: The arguments of `ModuleChecks.add_checked`. Plain tuples are the quickest to pickle.
_Found = tuple[Sequence[Diagnostic], Sequence[IgnoreComment], list[ModuleResult]]


class BatchOutcome:
    def __init__(
        self, files: list[tuple[list[Read], _Found]], disk: WorkingTree, found: evidence.Evidence
    ) -> None:
        self.files = files
        self.answers, self.young = disk.answers, disk.young
        self.evidence = found


class FileBatch:
    """It holds all that it needs, since a spawned worker inherits nothing."""

    def __init__(
        self,
        files: list[tuple[str, str, Settings, Path]],
        folders: dict[str, tuple[str, str]],
        cache: Cache | None,
        base: Path,
        displays_in_full: bool,
    ) -> None:
        #: The name, path, settings and root of each.
        self._files = files
        #: Their folders, as the run's snapshot has resolved them.
        self._folders = folders
        self._cache = cache
        self._base = base
        self._displays_in_full = displays_in_full

    def run(self) -> BatchOutcome:
        disk, scheduler = WorkingTree(), Scheduler(1, self._cache)
        disk.assume_folders(self._folders)
        loader, files = Loader(disk, scheduler), []
        with (
            paths.based_at(self._base),
            paths.displayed_in_full(self._displays_in_full),
            evidence.collecting() as noted,
        ):
            for name, path, settings, root in self._files:
                file = InputFile(name, Path(path), settings, root)
                with disk.recording() as dependencies:
                    found = tasks.run_one(partial(_check, file, loader, scheduler))
                if isinstance(found, tasks.TaskFailure):
                    evidence.doubt("a task that failed")
                    found = (), (), [found]
                files.append((list(dependencies), found))
        return BatchOutcome(files, disk, noted)


def _check(file: InputFile, loader: Loader, scheduler: Scheduler) -> _Found:
    [unit] = loader.stream_file(file)
    works = [module_work(file.name, module.content, file.settings) for module in unit.modules]
    return unit.diagnostics, unit.comments, list(map(scheduler.result, works))
