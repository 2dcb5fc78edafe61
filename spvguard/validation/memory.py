"""All that spvguard does about the garbage collector, which would cost a sixth of a run.

The objects of a module are full of cycles and all live until its check ends, so a collection in
between finds nothing. Cutting the cycles afterwards frees them faster than a collection would.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class _Releasable(Protocol):
    def release(self) -> None: ...


_finished: list[_Releasable] = []


def done_with(module: _Releasable) -> None:
    """Frees the module when the next one is decoded. A process that ends first saves that time."""
    _finished.append(module)


def free_finished() -> None:
    """Call this before decoding a module."""
    if _finished:
        while _finished:
            _finished.pop().release()
        if not gc.isenabled():
            gc.collect(0)


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # The caller goes on living, and should not be left with our garbage.
            free_finished()
            gc.enable()


@contextmanager
def short_lived_process() -> Iterator[None]:
    """No collection until the process ends, and none as it ends."""
    gc.disable()
    yield
    gc.freeze()


def before_forking() -> None:
    """A forked worker would otherwise copy every page to look for garbage in it."""
    if not gc.isenabled():
        gc.freeze()
