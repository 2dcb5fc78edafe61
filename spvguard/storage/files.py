"""Reading and writing files, with errors that say what went wrong."""

import os
import stat
from pathlib import Path
from typing import Final

from spvguard.model.errors import SetupError

_UTF16_MARKS: Final = (b"\xff\xfe", b"\xfe\xff")


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not resolved, so a file belongs to the folder in which the user sees it."""
    return Path(os.path.abspath(path))


def spelled_like(model: Path, folder: Path) -> Path:
    """The folder by way of the model's parents, where links give these two names.

    On macOS the working directory /private/tmp/game is what CMake calls /tmp/game.
    """
    if folder.is_relative_to(model.parent):
        return folder
    spellings = {os.path.realpath(each): each for each in model.parents}
    for above in (folder, *folder.parents):
        if spelling := spellings.get(os.path.realpath(above)):
            return spelling / folder.relative_to(above)
    return folder


def display(path: Path) -> str:
    """Relative to the working directory where it lies below it."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def read_bytes(path: Path, largest: int) -> bytes:
    """Raises SetupError with the cause, but without the file's name."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a pipe or a device"
            raise SetupError(f"this is {kind}, not a file")
        check_size(status.st_size, largest)
        return path.read_bytes()
    except FileNotFoundError:
        cause = "this link points at nothing" if path.is_symlink() else "there is no such file"
        raise SetupError(cause) from None
    except OSError as problem:
        raise SetupError(f"cannot be read: {problem.strerror}") from None


def check_size(size: int, largest: int) -> None:
    if size > largest:
        raise SetupError(f"the file is larger than the limit of {largest >> 20} MiB")


def read_text(path: Path, largest: int) -> str:
    return decode(read_bytes(path, largest))


def decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as problem:
        line = data.count(b"\n", 0, problem.start) + 1
        cause = "this is UTF-16 text" if data[:2] in _UTF16_MARKS else f"line {line} is not UTF-8"
        raise SetupError(f"{cause}; save the file as UTF-8") from None
    if text.startswith("<<<<<<< ") or "\n<<<<<<< " in text:
        raise SetupError("the file has merge-conflict markers; resolve the conflict")
    return text


def write_text(path: Path, text: str) -> None:
    """Readers see the old content or all of the new. Raises SetupError."""
    data = text.encode("utf-8", "surrogateescape")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        replace(path, data)
    except OSError as problem:
        raise SetupError(f"{display(path)}: cannot be written: {problem.strerror}") from None


def replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".spvguard-{os.urandom(8).hex()}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
