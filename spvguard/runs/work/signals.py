"""Lets a run stop its compilers and delete their folders before a signal ends the process."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """In this block SIGTERM and SIGHUP raise, as Ctrl-C does. They take their course after it."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise KeyboardInterrupt

    # Only the main thread can set handlers, and those of a program that embeds us must stay.
    is_ours = os.name != "nt" and threading.current_thread() is threading.main_thread()
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if is_ours]
    taken = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, unwind)
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
