"""Canonical paths, and paths for display."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Final

from spvguard.storage import evidence

_BASE: Final[ContextVar[os.PathLike[str]]] = ContextVar("base")
_IN_FULL: Final = ContextVar("in_full", default=False)


@contextmanager
def based_at(folder: os.PathLike[str]) -> Iterator[None]:
    """Sets where relative paths start. Each entry point does; there is no default."""
    token = _BASE.set(folder)
    try:
        yield
    finally:
        _BASE.reset(token)


def base() -> Path:
    return Path(_BASE.get())


def absolute(path: str | os.PathLike[str]) -> Path:
    """The path as a walk of the disk would spell it, in whatever letter case it was typed.

    Links stay unresolved, so a file belongs to the folder in which the user sees it.
    """
    folder, name = os.path.split(_normalized(os.fspath(path)))
    if not name:
        return Path(folder)
    parent = _folder_on_disk(folder)
    return parent / _name_on_disk(str(parent), name)


def real(path: str | os.PathLike[str]) -> str:
    """With the links on disk resolved."""
    return evidence.ask(os.path.realpath, base() / path)


def forget_spellings() -> None:
    """Call this when files may have been renamed."""
    _folder_on_disk.cache_clear()
    _spellings_in.cache_clear()


def folded(name: str) -> str:
    """Equal for names that a case-insensitive file system treats as one."""
    return composed(name).casefold()


def composed(name: str) -> str:
    """macOS may hand out accents decomposed."""
    if name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFC", name)


def _normalized(path: str) -> str:
    """Absolute and without `..`. POSIX follows a link in front of `..` before it goes up."""
    if not os.path.isabs(path):
        path = os.path.join(_BASE.get(), path)
    if os.name == "nt":
        path = without_device_prefix(os.path.abspath(path))
        return path[0].upper() + path[1:]
    if ".." not in path:
        return os.path.abspath(path)
    whole = Path(path)
    found = Path(whole.anchor)
    for part in whole.parts[1:]:
        if part != "..":
            found /= part
        else:
            found = (Path(real(found)) if evidence.ask(os.path.islink, found) else found).parent
    return str(found)


def without_device_prefix(path: str) -> str:
    r"""Windows also writes C:\a as \\?\C:\a, and \\server\a as \\?\UNC\server\a."""
    return re.sub(r"^\\\\\?\\(?=[A-Za-z]:)|(?<=^\\)\\\?\\UNC(?=\\)", "", path)


def _name_on_disk(folder: str, name: str) -> str:
    # On a case-sensitive file system, this one stat avoids listing the folder.
    if not os.path.lexists(os.path.join(folder, _in_other_case(name))):
        return name
    path, spellings = os.path.join(folder, name), _spellings_in(folder)
    found = spellings.get(name) or spellings.get(folded(name))
    if found is None and "~" in name and not os.path.islink(path):
        # A short name of Windows, such as SHADER~1.
        found = spellings.get(os.path.basename(os.path.realpath(path)))
    if not (found and os.path.lexists(path)):
        return name
    evidence.note(evidence.is_listed.__name__, os.path.join(folder, found), True)
    return found


@cache
def _folder_on_disk(folder: str) -> Path:
    return absolute(folder)


@cache
def _spellings_in(folder: str) -> dict[str, str]:
    """Each name in a folder, by itself and by its folded form."""
    names = []
    with suppress(OSError):
        names = os.listdir(folder)
    return {folded(name): name for name in names} | {name: name for name in names}


def _in_other_case(name: str) -> str:
    """Only ASCII letters change, since file systems differ on the others."""
    return name.encode(errors="surrogatepass").swapcase().decode(errors="surrogatepass")


def spelled_like(model: Path, folder: Path) -> Path:
    """`folder` spelled through one of the parents of `model`, if links give it both names.

    On macOS the working directory /private/tmp/game is what CMake calls /tmp/game.
    """
    if folder.is_relative_to(model.parent):
        return folder
    spellings = {evidence.ask(os.path.realpath, parent): parent for parent in model.parents}
    for above in (folder, *folder.parents):
        if spelling := spellings.get(evidence.ask(os.path.realpath, above)):
            return spelling / folder.relative_to(above)
    return folder


def display(path: Path) -> str:
    """Relative to the base if it lies below it, else absolute."""
    if _IN_FULL.get():
        return path.as_posix()
    here = base()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()


def is_displayed_in_full() -> bool:
    return _IN_FULL.get()


@contextmanager
def displayed_in_full(is_wanted: bool) -> Iterator[None]:
    """Makes `display` give absolute paths, for readers that do not know the working directory."""
    token = _IN_FULL.set(is_wanted)
    try:
        yield
    finally:
        _IN_FULL.reset(token)
