"""Writes the files that a run leaves behind: reports, stamps and baselines."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Final

from spvguard.model.errors import SetupError
from spvguard.storage import paths

LOCKS_OPEN_FILES: Final = os.name == "nt"

_STREAMS: Final = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
#: The waits between tries. A virus scanner or an indexer holds a new file for a moment.
_PAUSES_SECONDS: Final = (0.02, 0.1, 0.3)


class FileInUse(SetupError):
    """Another program keeps a file from being written. A later try may succeed."""


def descriptor_named(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", path.as_posix())
    return int(numbered[1]) if numbered else _STREAMS.get(path.as_posix())


def write_text(path: Path, text: str) -> None:
    """Readers see the old content or all of the new, unless one has the file open on Windows.

    Raises SetupError.
    """
    data = text.encode("utf-8", "surrogateescape")
    try:
        if (descriptor := descriptor_named(path)) is not None:
            # Opening it by name would truncate a log that the shell appends to.
            with open(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            _write_file(path.resolve(), data)
    except OSError as problem:
        raise _failure(path, "written", problem) from None


def remove(path: Path) -> None:
    """Raises SetupError."""
    try:
        _patiently(lambda: path.unlink(missing_ok=True))
    except OSError as problem:
        raise _failure(path, "removed", problem) from None


def replace(path: Path, data: bytes) -> None:
    """A file that is there keeps its permissions."""
    draft = path.with_name(f".spvguard-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        # Windows has only a read-only flag, with which the draft could not be removed again.
        if os.name != "nt":
            with suppress(OSError):
                draft.chmod(path.stat().st_mode & 0o777)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _write_file(path: Path, data: bytes) -> None:
    try:
        _patiently(lambda: replace(path, data))
    except PermissionError:
        if not LOCKS_OPEN_FILES:
            raise
        # Windows replaces no file that is open, but most readers let it be written in place.
        path.write_bytes(data)


def _patiently(action: Callable[[], None]) -> None:
    for pause in _PAUSES_SECONDS if LOCKS_OPEN_FILES else ():
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def _failure(path: Path, verb: str, problem: OSError) -> SetupError:
    start = f"{paths.display(path)}: cannot be {verb}"
    is_denied = LOCKS_OPEN_FILES and isinstance(problem, PermissionError)
    if is_denied and os.path.isfile(path) and os.access(path, os.W_OK):
        return FileInUse(f"{start}: another program has it open, or access is denied")
    return SetupError(f"{start}: {problem.strerror}")
