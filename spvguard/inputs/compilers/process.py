"""Runs a compiler, which may hang or crash."""

from __future__ import annotations

import os
import subprocess
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.model.cancellation import on_cancel

_MOST_PRINTED: Final = 1 << 20
#: Windows ends a process that crashes with one of these codes.
_EXCEPTIONS: Final = range(0xC0000000, 0xD0000000)


class CompilerFailure(Exception):
    """The compiler gave no verdict. The message is a clause that follows the compiler's name."""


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
            )
        except OSError as problem:
            raise CompilerFailure(f"cannot be started: {problem.strerror}") from None
        code = _wait(process, timeout)
        log.seek(0)
        printed = log.read(_MOST_PRINTED).decode(errors="replace").replace("\r\n", "\n")
    if code < 0:
        raise CompilerFailure(f"crashed with signal {-code}")
    if code in _EXCEPTIONS:
        raise CompilerFailure(f"crashed with exception 0x{code:X}")
    return Outcome(code, printed)


def _wait(process: subprocess.Popen[bytes], timeout: float) -> int:
    """`Popen.wait` with a timeout polls, which would add up to 50 ms to each compilation."""
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        process.kill()

    timer = threading.Timer(timeout, expire)
    timer.daemon = True
    timer.start()
    try:
        with on_cancel(process.kill):
            code = process.wait()
    finally:
        timer.cancel()
        process.kill()
    if expired.is_set():
        raise CompilerFailure(f"was stopped after {timeout:g} seconds, its `timeout`")
    return code
