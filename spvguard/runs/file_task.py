"""What a worker does with a batch of files. It has a snapshot of its own, and returns its reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from spvguard.inputs.kind import IgnoreComment, InputFile, Unit
from spvguard.model.diagnostic import Diagnostic
from spvguard.model.settings import Settings
from spvguard.runs.loader import read_parts
from spvguard.runs.module_checks import ModuleResult, module_work
from spvguard.runs.work.scheduler import Scheduler
from spvguard.runs.work.tasks import TaskFailure, WorkItem, run_one
from spvguard.storage import evidence, paths
from spvguard.storage.dependencies import Read
from spvguard.storage.working_tree import WorkingTree

if TYPE_CHECKING:
    from spvguard.runs.work.cache import Cache

#: A folder, its `resolved_folder`, its project's root, and for each file: its name in reports, its
#: name in the folder, and its settings.
FilesOfFolder = tuple[str, tuple[str, str], Path, list[tuple[str, str, Settings]]]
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
        self, folders: list[FilesOfFolder], cache: Cache | None, base: Path, displays_in_full: bool
    ) -> None:
        self._folders = folders
        self._cache = cache
        self._base = base
        self._displays_in_full = displays_in_full

    def run(self) -> BatchOutcome:
        disk, files = WorkingTree(), []
        requests: list[WorkItem] = []
        with (
            paths.based_at(self._base),
            paths.displayed_in_full(self._displays_in_full),
            evidence.collecting() as noted,
        ):
            for file in self._files(disk):
                with disk.recording() as dependencies:
                    found = _load(file, disk, requests)
                files.append((list(dependencies), found))
            # Reading a file between two checks would cool the CPU's caches, and cost a tenth.
            Scheduler(1, self._cache).run(requests)
        return BatchOutcome(files, disk, noted)

    def _files(self, disk: WorkingTree) -> Iterator[InputFile]:
        for folder, resolved, root, files in self._folders:
            disk.assume_folder(folder, resolved)
            parent = Path(folder)
            for shown, name, settings in files:
                yield InputFile(shown, parent / name, settings, root)


def _load(file: InputFile, disk: WorkingTree, requests: list[WorkItem]) -> _Found:
    """Adds to `requests` the checks that will complete the result."""
    unit = run_one(partial(next, read_parts(file, disk)))
    if isinstance(unit, TaskFailure):
        evidence.doubt("a file that could not be loaded")
        return (), (), [unit]
    assert isinstance(unit, Unit)
    results: list[ModuleResult] = []
    for module in unit.modules:
        requests.append(module_work(file.name, module.content, file.settings).then(results.append))
    return unit.diagnostics, unit.comments, results
