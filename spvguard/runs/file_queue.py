"""Hands whole files to the workers, which then read, hash, look up and check them.

That takes a file which holds one module, on a plain disk, and of which the run wants nothing but
its diagnostics. The run loads any other itself, and sends only the checks of its modules.
"""

from __future__ import annotations

import os
import sys
from collections import deque
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Final

from spvguard.config.project import Job, Project
from spvguard.inputs.kinds import MODULE_SUFFIXES
from spvguard.runs.loader import Loader
from spvguard.runs.module_checks import ModuleChecks
from spvguard.runs.work.scheduler import Scheduler, divisible_size
from spvguard.runs.work.tasks import TaskFailure
from spvguard.storage import evidence, paths
from spvguard.storage.dependencies import Dependencies
from spvguard.storage.working_tree import WorkingTree

if TYPE_CHECKING:
    from spvguard.runs.file_task import BatchOutcome, FilesOfFolder

# Costs are in bytes of SPIR-V that could be checked in the same time.
_COST_OF_READING: Final = 500
_SMALLEST_BATCH: Final = 25_000
_LARGEST_BATCH: Final = 400_000
#: What a worker is started for.
_FIRST_BATCH: Final = 50_000
#: Hashing a module is this many times as quick as checking it.
_HASHING_SPEED: Final = 100
#: A spawned worker starts so slowly that only this many times as much reading makes up for it.
_SPAWN_PENALTY: Final = 1 if sys.platform == "linux" else 4


class QueuedFile:
    """`checks` and `dependencies` are complete once the scheduler has finished."""

    __slots__ = ("checks", "cost", "dependencies", "is_sent", "is_wanted", "job")

    def __init__(self, project: Project, job: Job) -> None:
        self.job = job
        self.checks = ModuleChecks(project, job)
        self.dependencies = Dependencies()
        self.cost = _COST_OF_READING + _size_of(str(job.path))
        self.is_sent = False
        #: Whether the run has asked for it. Discovery may replace a job that it has offered.
        self.is_wanted = False


class FileQueue:
    """Serves one run, within `Scheduler.keeping_workers`."""

    def __init__(self, project: Project, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self._project = project
        snapshot = project.snapshot
        self._disk = snapshot if isinstance(snapshot, WorkingTree) else None
        #: By the identity of a job, which the value keeps alive.
        self._files: dict[int, QueuedFile] = {}
        self._waiting: deque[QueuedFile] = deque()
        self._waiting_cost = 0
        #: What the files cost even if the cache has all their results.
        self._certain_cost = 0
        self._cost_since_poll = 0

    def offer(self, job: Job) -> None:
        """Announces a job that the run is likely to check, so that workers can start on it."""
        scheduler = self.scheduler
        if scheduler.workers == 1 or id(job) in self._files or not self._suits(job):
            return
        file = self._files[id(job)] = QueuedFile(self._project, job)
        self._waiting.append(file)
        self._waiting_cost += file.cost
        self._cost_since_poll += file.cost
        looking_up = (_COST_OF_READING + file.cost // _HASHING_SPEED) // _SPAWN_PENALTY
        self._certain_cost += divisible_size(looking_up if scheduler.cache else file.cost)
        if self._cost_since_poll >= _FIRST_BATCH:
            self._cost_since_poll = 0
            pool = scheduler.start_workers_for(self._certain_cost)
            while pool and self._waiting_cost >= _FIRST_BATCH and pool.has_room():
                self._send_batch()

    def take(self, job: Job) -> QueuedFile | None:
        """None if the run is to load the file itself."""
        file = self._files.get(id(job)) if self.scheduler.pool else None
        if file:
            file.is_wanted = True
            self.scheduler.started += file.is_sent
        return file

    def send_taken(self) -> None:
        """The largest files go first, so that no worker is left with one at the end."""
        wanted = [file for file in self._waiting if file.is_wanted]
        wanted.sort(key=lambda file: -(file.cost // _FIRST_BATCH))
        self._waiting, self._waiting_cost = deque(wanted), sum(file.cost for file in wanted)
        while self._waiting:
            self.scheduler.started += self._send_batch()

    def _suits(self, job: Job) -> bool:
        return (
            self._disk is not None
            and self._disk.is_plain_disk()
            and job.name.lower().endswith(MODULE_SUFFIXES)
            and not (job.problem or job.compilations or job.is_unguarded or job.is_whole)
            # These two are compared across files, which takes more of a module.
            and not (job.settings.specializations or job.folder.stack.outline.named.get("layouts"))
        )

    def _send_batch(self) -> int:
        """Gives the number of its files."""
        from spvguard.runs.file_task import FileBatch

        files, folders = self._next_files(), []
        # Jobs share a `Folder` only if they lie in the same one.
        for _, neighbours in groupby(files, lambda file: id(file.job.folder)):
            folders.append(self._folder_of(list(neighbours)))
        cache = self.scheduler.cache
        cache = cache and cache.knowing(file.job.settings for file in files)
        batch = FileBatch(folders, cache, paths.base(), paths.is_displayed_in_full())
        self.scheduler.send([batch.run], partial(self._receive, files))
        return len(files)

    def _folder_of(self, files: list[QueuedFile]) -> FilesOfFolder:
        snapshot, first = self._project.snapshot, files[0].job
        folder = os.path.dirname(str(first.path))
        with snapshot.recording() as way:
            resolved = snapshot.resolved_folder(folder)
        for file in files:
            file.dependencies.parts.append(way)
            snapshot.replay(file.dependencies)
        named = [(file.job.name, file.job.path.name, file.job.settings) for file in files]
        return folder, resolved, first.folder.root, named

    def _next_files(self) -> list[QueuedFile]:
        """Batches shrink with the queue, so that the workers finish together."""
        pool, share = self.scheduler.pool, self._waiting_cost // (2 * self.scheduler.workers)
        least = _SMALLEST_BATCH if pool and pool.is_complete else _FIRST_BATCH
        room, files = min(max(share, least), _LARGEST_BATCH), []
        while self._waiting and room > 0:
            files.append(file := self._waiting.popleft())
            file.is_sent = True
            room -= file.cost
            self._waiting_cost -= file.cost
        return files

    def _receive(self, files: list[QueuedFile], results: list[Any]) -> None:
        assert self._disk is not None
        outcome: BatchOutcome | TaskFailure = results[0]
        if isinstance(outcome, TaskFailure):
            evidence.doubt("a task that failed")
            # The worker's reads are lost too, and a watcher must know when to try again.
            traces = Loader(self._disk, self.scheduler).trace([file.job for file in files])
            for file in files:
                file.dependencies.parts.append(traces[file.job.path])
                file.checks.add_checked((), (), [outcome])
            return
        self._disk.adopt(outcome.answers, outcome.young)
        evidence.adopt(outcome.evidence)
        for file, (reads, found) in zip(files, outcome.files, strict=True):
            file.dependencies.reads += reads
            file.checks.add_checked(*found)


def _size_of(path: str) -> int:
    """No verdict depends on it, so it need not come from the snapshot."""
    try:
        return os.stat(path).st_size
    except (OSError, ValueError):
        return 0
