"""Waits for file system events below some folders."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Final, NamedTuple

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch
from watchdog.observers.polling import PollingObserver

from spvguard.model.errors import SetupError
from spvguard.storage import paths

#: No wait is longer, also because Windows holds Ctrl-C back until a wait ends.
_TICK_SECONDS: Final = 0.5
#: A save is taken to be over after this long without an event.
_QUIET_SECONDS: Final = 0.05
_LONGEST_SAVE_SECONDS: Final = 1.0
_RENAMING: Final = ("created", "deleted", "moved")
#: All but reading, and the echo of each event in its folder. Some are new in watchdog 7.
_WANTED: Final = [
    getattr(events, f"{name}Event")
    for name in (
        *("FileCreated", "FileModified", "FileClosed", "FileAttrib", "FileMoved", "FileDeleted"),
        *("DirCreated", "DirAttrib", "DirMoved", "DirDeleted", "EventsLost"),
    )
    if hasattr(events, f"{name}Event")
]


class _Event(NamedTuple):
    top: Path
    #: With the links among its folders resolved.
    path: Path
    kind: str
    is_folder: bool


class _Forwarder(events.FileSystemEventHandler):
    def __init__(self, top: Path, queue: SimpleQueue[_Event]) -> None:
        self.real = top.resolve()
        self._top = top
        self._queue = queue

    def dispatch(self, event: events.FileSystemEvent) -> None:
        for name in filter(None, (event.src_path, event.dest_path)):
            path = Path(os.fsdecode(name))
            self._queue.put(_Event(self._top, path, event.event_type, event.is_directory))


class FileEvents:
    def __init__(self, tops: Iterable[Path], poll: bool) -> None:
        self._observer = PollingObserver(timeout=_TICK_SECONDS) if poll else Observer()
        self._has_close_events = sys.platform == "linux" and not poll
        self._queue: SimpleQueue[_Event] = SimpleQueue()
        self._watches: dict[Path, ObservedWatch] = {}
        #: Which folder each top was when its watch began.
        self._identities: dict[Path, object] = dict.fromkeys(tops)
        self._has_new_watch = False

    def __enter__(self) -> FileEvents:
        self._observer.start()
        try:
            self._has_new_watch = self._renew_watches()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._observer.stop()
        self._observer.join()

    def wait(self, concerns: Callable[[Path, bool], bool]) -> bool:
        """Debounces one burst of saves. False if nothing can have changed.

        `concerns` is given a path, and whether the event added or removed that name.
        """
        touched: set[Path] = set()
        still_open: set[Path] = set()
        end = latest = time.monotonic() + _TICK_SECONDS
        while (left := end - time.monotonic()) > 0:
            try:
                event = self._queue.get(timeout=left)
            except Empty:
                break
            _, path, kind, _ = event
            self._invalidate_watch(event)
            is_lost = kind == "events_lost"
            if not (is_lost or path in touched or concerns(path, kind in _RENAMING)):
                continue
            if not touched:
                latest = time.monotonic() + _LONGEST_SAVE_SECONDS
            touched.add(path)
            if self._has_close_events and _is_being_written(path, kind):
                still_open.add(path)
            else:
                still_open.discard(path)
            end = latest if still_open else min(latest, time.monotonic() + _QUIET_SECONDS)
        # On Windows and macOS a watch takes effect later, in its own thread. What was saved
        # before that gave no event, so a new watch is worth a second look after a quiet tick.
        may_have_missed = self._has_new_watch
        self._has_new_watch = self._renew_watches() or (may_have_missed and bool(touched))
        return may_have_missed or self._has_new_watch or bool(touched)

    def _invalidate_watch(self, event: _Event) -> None:
        """On Linux, watchdog misses a folder that is moved in, or moved just after it was made.

        And a top that is deleted and made again may get the identity of the old one.
        """
        if event.is_folder and event.kind in _RENAMING:
            self._identities[event.top] = "invalid"

    def _renew_watches(self) -> bool:
        """A watch ends silently when its folder is deleted, and follows it when it is moved."""
        renewed = False
        for top, known in self._identities.items():
            if (identity := _identity(top)) == known:
                continue
            renewed = True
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
            raise SetupError(f"{paths.display(top)}: {cause}") from None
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
