"""Writes the files that a run leaves behind: reports, stamps, baselines and cache entries."""

import os
import re
from pathlib import Path
from typing import Final

from spvguard.model.errors import SetupError
from spvguard.storage import paths

_STREAMS: Final = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def descriptor_named(path: Path) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    numbered = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", path.as_posix())
    return int(numbered[1]) if numbered else _STREAMS.get(path.as_posix())


def write_text(path: Path, text: str) -> None:
    """Readers see the old content or all of the new. Raises SetupError."""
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
            replace(path.resolve(), data)
    except OSError as problem:
        raise SetupError(f"{paths.display(path)}: cannot be written: {problem.strerror}") from None


def replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".spvguard-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
