"""Runs a compiler, which may hang or crash."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.model.cancellation import on_cancel

_MOST_PRINTED: Final = 1 << 20
#: Windows ends a process that crashes with one of these codes.
_EXCEPTIONS: Final = range(0xC0000000, 0xD0000000)


class CompilerFailure(Exception):
    """The compiler gave no verdict. The message is a clause that follows the compiler's name."""

    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        self.printed = printed


class Outcome(NamedTuple):
    code: int
    printed: str


def run(command: Sequence[str], folder: Path, search_path: str, timeout: float) -> Outcome:
    """Raises CompilerFailure."""
    # A pipe would stay open after the timeout if a wrapper script has passed it to a child.
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env={**os.environ, "PATH": search_path},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as problem:
            raise CompilerFailure(f"cannot be started: {problem.strerror}") from None
        code = _wait(process, timeout)
        log.seek(0)
        printed = log.read(_MOST_PRINTED).decode(errors="replace").replace("\r\n", "\n")
    if code is None:
        raise CompilerFailure(f"was stopped after {timeout:g} seconds, its `timeout`", printed)
    if code < 0:
        raise CompilerFailure(f"crashed with signal {-code}", printed)
    if code in _EXCEPTIONS:
        raise CompilerFailure(f"crashed with exception 0x{code:X}", printed)
    return Outcome(code, printed)


def _wait(process: subprocess.Popen[bytes], timeout: float) -> int | None:
    """None after a timeout. `Popen.wait` with one polls, which would add up to 50 ms."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _kill(process)

    timer = threading.Timer(timeout, expire)
    timer.daemon = True
    try:
        timer.start()
        with on_cancel(partial(_kill, process)):
            code = process.wait()
    finally:
        timer.cancel()
        _kill(process)
        process.wait()
    return None if expired.is_set() else code


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Also kills what it has started, such as the compiler behind a wrapper script."""
    if process.returncode is not None:
        return
    with suppress(OSError):
        if sys.platform == "win32":
            taskkill = os.path.join(
                os.environ.get("SYSTEMROOT", "C:\\Windows"), "System32", "taskkill.exe"
            )
            subprocess.run([taskkill, "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
