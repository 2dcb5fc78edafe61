"""The one spelling of a path inside spvguard, and the one that messages show."""

import os
from pathlib import Path


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links stay unresolved, so a file belongs to the folder in which the user sees it.

    The exception is a link in front of `..`, which POSIX follows before it goes up.
    """
    if os.name == "nt" or ".." not in os.fspath(path):
        return Path(os.path.abspath(path))
    whole = Path.cwd() / path
    found = Path(whole.anchor)
    for part in whole.parts[1:]:
        if part != "..":
            found /= part
        else:
            found = (Path(os.path.realpath(found)) if os.path.islink(found) else found).parent
    return found


def spelled_like(model: Path, folder: Path) -> Path:
    """`folder` spelled through one of the parents of `model`, if links give it both names.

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
    """Relative to the working directory if it lies below it, else absolute."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
