"""Forks a worker without multiprocessing, whose imports would delay the first one by 6 ms.

The two classes have the methods of its `Process` and `Connection` that a pool needs.
"""

from __future__ import annotations

import os
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Final

_LENGTH_BYTES: Final = 8


class ForkedPipe:
    def __init__(self, reading: int, writing: int) -> None:
        self._reading = reading
        self._writing = writing

    def fileno(self) -> int:
        return self._reading

    def send(self, value: object) -> None:
        body = pickle.dumps(value)
        rest = memoryview(len(body).to_bytes(_LENGTH_BYTES, "big") + body)
        while rest:
            rest = rest[os.write(self._writing, rest) :]

    def recv(self) -> Any:
        """Raises EOFError if the other end is closed."""
        length = int.from_bytes(self._read(_LENGTH_BYTES), "big")
        return pickle.loads(self._read(length))

    def close(self) -> None:
        os.close(self._reading)
        os.close(self._writing)

    def _read(self, length: int) -> bytearray:
        data = bytearray()
        while len(data) < length:
            if not (part := os.read(self._reading, length - len(data))):
                raise EOFError
            data += part
        return data


class ForkedProcess:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._is_joined = False

    def kill(self) -> None:
        assert sys.platform != "win32"
        if not self._is_joined:  # After that, the id may be another process's.
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def join(self) -> None:
        self._is_joined = True
        with suppress(ChildProcessError):  # Whoever started us may have had SIGCHLD ignored.
            os.waitpid(self._pid, 0)


def fork_worker(serve: Callable[[ForkedPipe], None]) -> tuple[ForkedProcess, ForkedPipe]:
    """If the parent dies, the worker finds its pipe closed once all younger workers have ended."""
    assert sys.platform != "win32"
    ends: list[int] = []
    try:
        ends += os.pipe()
        ends += os.pipe()
        pid = os.fork()
    except OSError:
        for end in ends:
            os.close(end)
        raise
    ours, theirs = ForkedPipe(ends[0], ends[3]), ForkedPipe(ends[2], ends[1])
    if pid == 0:
        try:
            ours.close()
            serve(theirs)
        finally:
            os._exit(0)
    theirs.close()
    return ForkedProcess(pid), ours
