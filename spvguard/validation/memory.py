"""When a decoded module is freed. The garbage collector is off: it would cost a sixth of a run.

The objects of a module are full of cycles and all live until its check ends, so a collection in
between finds nothing. Cutting the cycles afterwards frees them faster than a collection would.
"""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final, Protocol

#: In bytes of SPIR-V. A run with more to check starts workers, which share nothing.
_MOST_KEPT: Final = 400_000
#: A freed module leaves next to no garbage, so most of these objects are rules and tables.
_MOST_UNCOLLECTED: Final = 100_000


class Decode(Protocol):
    size: int

    def release(self) -> None: ...


class _Kept:
    def __init__(self) -> None:
        self.by_content: dict[object, Decode] = {}
        self.room = _MOST_KEPT


_finished: list[Callable[[], None]] = []
_kept: Final[ContextVar[_Kept | None]] = ContextVar("kept", default=None)


def done_with(release: Callable[[], None]) -> None:
    """Defers `release` to the next pass or decode, so a process that exits first skips it."""
    _finished.append(release)


def free_finished(collect: bool = True) -> None:
    if _finished:
        while _finished:
            _finished.pop()()
        if collect and not gc.isenabled():
            gc.collect(0)


def before_decoding() -> None:
    """Frees the finished modules, and collects once enough objects have outlived theirs."""
    if _finished:
        free_finished(collect=False)
        if gc.get_count()[0] > _MOST_UNCOLLECTED and not gc.isenabled():
            gc.collect(0)


@contextmanager
def sharing_decodes() -> Iterator[None]:
    """Within the block, a task leaves its decodes for the later tasks of this process."""
    kept = _Kept()
    token = _kept.set(kept)
    try:
        yield
    finally:
        _kept.reset(token)
        _finished.extend(decode.release for decode in kept.by_content.values())
        if gc.isenabled():
            free_finished()


def shares_decodes() -> bool:
    return _kept.get() is not None


def keep_or_free(content: object, decode: Decode) -> None:
    kept = _kept.get()
    if kept and decode.size <= kept.room and content not in kept.by_content:
        kept.by_content[content] = decode
        kept.room -= decode.size
    else:
        done_with(decode.release)


def take(content: object) -> Decode | None:
    """A kept decode. It is the caller's alone, since freezing changes it."""
    kept = _kept.get()
    if kept is None or content not in kept.by_content:
        return None
    kept.room += kept.by_content[content].size
    return kept.by_content.pop(content)


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # The calling process keeps running, so free our garbage first.
            free_finished()
            # Collecting the youngest objects by hand keeps Python from starting a collection of
            # its own, which would have taken the next generation too.
            if gc.get_count()[1] > gc.get_threshold()[1]:
                gc.collect(1)
            gc.enable()


@contextmanager
def short_lived_process() -> Iterator[None]:
    """No collection until the process ends, and none as it ends."""
    gc.disable()
    yield
    gc.freeze()


def exempt_live_objects() -> None:
    """For a long-lived process after its imports, so that collections need not look at those."""
    gc.freeze()


def collect_everything() -> None:
    """Checks pause the collector, so it may never get to the oldest objects by itself."""
    gc.collect()


def before_forking() -> None:
    """A forked worker would otherwise copy every page to look for garbage in it."""
    if not gc.isenabled():
        gc.freeze()
