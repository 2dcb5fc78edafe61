"""Stops a run from another thread, with its compilers and workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Final


class Cancelled(BaseException):
    """Not an Exception, so that it never becomes an internal error or a cached result."""


class Cancellation:
    def __init__(self) -> None:
        self.is_cancelled = False
        self.stoppers: list[Callable[[], object]] = []

    @contextmanager
    def scope(self) -> Iterator[None]:
        """After `cancel`, a run in this block raises Cancelled."""
        token = _CURRENT.set(self)
        try:
            yield
        finally:
            _CURRENT.reset(token)

    def cancel(self) -> None:
        """May be called from any thread."""
        self.is_cancelled = True
        for stop in self.stoppers.copy():
            stop()


_CURRENT: Final[ContextVar[Cancellation | None]] = ContextVar("cancellation", default=None)


def raise_if_cancelled() -> None:
    current = _CURRENT.get()
    if current is not None and current.is_cancelled:
        raise Cancelled


@contextmanager
def on_cancel(stop: Callable[[], object]) -> Iterator[None]:
    """For a block that waits for a process: cancelling calls `stop`, and the block raises."""
    current = _CURRENT.get() or Cancellation()
    current.stoppers.append(stop)
    try:
        if current.is_cancelled:
            stop()
        yield
    finally:
        current.stoppers.remove(stop)
    raise_if_cancelled()
