"""Waits for the file system to say that something changed below some folders."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Final

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch
from watchdog.observers.polling import PollingObserver

from spvguard.model.errors import SetupError
from spvguard.storage import files

#: No wait is longer, also because Windows holds Ctrl-C back until a wait ends.
_TICK_SECONDS: Final = 0.5
#: A save is taken to be over after this long without an event.
_QUIET_SECONDS: Final = 0.05
_LONGEST_SAVE_SECONDS: Final = 1.0
#: All but reading, and the echo of each event in its folder. Some are new in watchdog 7.
_WANTED: Final = [
    getattr(events, f"{name}Event")
    for name in (
        *("FileCreated", "FileModified", "FileClosed", "FileAttrib", "FileMoved", "FileDeleted"),
        *("DirCreated", "DirAttrib", "DirMoved", "DirDeleted", "EventsLost"),
    )
    if hasattr(events, f"{name}Event")
]


class _Forwarder(events.FileSystemEventHandler):
    """Names paths as the user does; macOS reports them with their links resolved."""

    def __init__(self, top: Path, queue: SimpleQueue[tuple[Path, str]]) -> None:
        self.real = top.resolve()
        self._top = top
        self._queue = queue

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            # By depth, since the file system may also differ from the user in letter case.
            below = Path(os.fsdecode(name)).parts[len(self.real.parts) :]
            self._queue.put((self._top.joinpath(*below), event.event_type))


class FileEvents:
    def __init__(self, tops: Iterable[Path], poll: bool) -> None:
        self._observer = PollingObserver(timeout=_TICK_SECONDS) if poll else Observer()
        self._tells_of_closing = sys.platform == "linux" and not poll
        self._queue: SimpleQueue[tuple[Path, str]] = SimpleQueue()
        self._watches: dict[Path, ObservedWatch] = {}
        #: Which folder each top was when its watch began.
        self._identities: dict[Path, object] = dict.fromkeys(tops)

    def __enter__(self) -> FileEvents:
        self._observer.start()
        try:
            self._renew_watches()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def wait(self, concerns: Callable[[Path], bool]) -> set[Path]:
        """The paths that one burst of saves touched; none if there was none for a moment."""
        touched: set[Path] = set()
        still_open: set[Path] = set()
        end = latest = time.monotonic() + _TICK_SECONDS
        while (left := end - time.monotonic()) > 0:
            try:
                path, kind = self._queue.get(timeout=left)
            except Empty:
                break
            if path not in touched and not concerns(path):
                continue
            self._doubt_watches(path, kind)
            if not touched:
                latest = time.monotonic() + _LONGEST_SAVE_SECONDS
            touched.add(path)
            if self._tells_of_closing and _is_being_written(path, kind):
                still_open.add(path)
            else:
                still_open.discard(path)
            end = latest if still_open else min(latest, time.monotonic() + _QUIET_SECONDS)
        return touched | self._renew_watches()

    def _doubt_watches(self, path: Path, kind: str) -> None:
        # watchdog 6 does not watch a folder that is moved in from outside.
        is_new_folder = kind == "created" and os.path.isdir(path)
        for top in self._identities:
            # A folder that is made again may get the identity of the old one.
            if (top == path and kind == "deleted") or (is_new_folder and top in path.parents):
                self._identities[top] = "doubtful"

    def _renew_watches(self) -> set[Path]:
        """A watch ends in silence when its folder is deleted, and follows it when it is moved."""
        renewed = set()
        for top, known in self._identities.items():
            if (identity := _identity(top)) == known:
                continue
            renewed.add(top)
            if top in self._watches:
                self._observer.unschedule(self._watches.pop(top))
            self._identities[top] = identity if identity and self._watch(top) else None
        return renewed

    def _watch(self, top: Path) -> bool:
        forwarder = _Forwarder(top, self._queue)
        try:
            self._watches[top] = self._observer.schedule(
                forwarder, str(forwarder.real), recursive=True, event_filter=_WANTED
            )
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as problem:
            cause = f"cannot be watched: {problem.strerror}; try --poll"
            raise SetupError(f"{files.display(top)}: {cause}") from None
        return True


def _identity(folder: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = folder.stat()
        return status.st_dev, status.st_ino
    return None


def _is_being_written(path: Path, kind: str) -> bool:
    # A file that is moved in also counts as created, but comes whole and is never closed.
    with suppress(OSError):
        return kind == "modified" or (kind == "created" and not path.stat().st_size)
    return False
