"""Decides which programs may be run: never one that came with the project."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Final

from spvguard.storage import paths

#: Windows runs a .bat or .cmd file through its shell, which would interpret the arguments.
PROGRAM_SUFFIX: Final = ".exe" if os.name == "nt" else ""
#: A folder with one of these is the top of a checkout.
_CHECKOUT_MARKS: Final = (".git", ".hg", ".svn", ".jj", ".plastic")
#: A download has no version control, so the usual files of a project have to mark its top.
_DOWNLOAD_MARKS: Final = (
    *(".gitignore", ".gitattributes", ".gitmodules", ".github", ".pre-commit-config.yaml"),
    *("CMakeLists.txt", "meson.build", "Makefile", "SConstruct", "Cargo.toml", "package.json"),
    *("pyproject.toml", "README", "README.md", "LICENSE", "LICENSE.md", "LICENSE.txt"),
    *("README.txt", ".p4config", ".p4ignore", ".vs", ".venv", "venv", "node_modules"),
)


class Trust:
    def __init__(self, root: Path) -> None:
        """`root` is the top of the project, or a folder in it."""
        self._working_directory = os.path.realpath(paths.base())
        self._tops, is_marked = _tops_around(root, self._working_directory)
        # The home folder and those above it hold the user's own programs, whatever else they are.
        home = _as_prefix(os.path.realpath(os.path.expanduser("~")))
        self._prefixes = tuple(
            top for top in map(_as_prefix, self._tops) if not home.startswith(top)
        )
        #: If nothing marks the top of the project, any of these folders may be that top.
        self._possible_tops = [
            folder
            for folder in (() if is_marked else Path(os.path.realpath(root)).parents)
            if len(folder.parts) > 2 and not home.startswith(_as_prefix(str(folder)))
        ]
        self._real: Callable[[Path], str] = cache(os.path.realpath)
        #: PATH for a program that is run, which may load libraries or start others through it.
        self.search_path = os.pathsep.join(filter(self._is_trusted, on_path()))

    def may_run(self, path: str) -> bool:
        spellings = (path, os.path.realpath(path))
        return all(self._is_trusted(os.path.dirname(spelling)) for spelling in spellings)

    def shared_folder(self, path: str) -> Path | None:
        """A folder that holds both this path and the project, and may be the top of a download."""
        if not self._possible_tops:
            return None
        real = Path(os.path.realpath(path))
        shared = next((top for top in self._possible_tops if real.is_relative_to(top)), None)
        return None if shared is None or _is_users_own(real, shared) else shared

    def _is_trusted(self, folder: str) -> bool:
        """A path that only leads through the project is not, since the project may hold a link."""
        real = os.path.realpath(folder)
        if real == self._working_directory or real in self._tops or self.shared_folder(real):
            return False
        places = (real, *map(self._real, Path(folder).parents))
        return not any(_as_prefix(place).startswith(self._prefixes) for place in places)


def _as_prefix(folder: str) -> str:
    """Text is compared many times faster than paths are, and the hook's start waits for this."""
    return os.path.normcase(os.path.join(folder, ""))


def _is_users_own(program: Path, shared: Path) -> bool:
    """Whether the user has chosen its folder, or `shared` is a place into which one unpacks."""
    import tempfile

    chosen = (sys.prefix, os.environ.get("VULKAN_SDK", ""))
    if any(program.is_relative_to(os.path.realpath(top)) for top in filter(os.path.isabs, chosen)):
        return True
    temporary = Path(os.path.realpath(tempfile.gettempdir()))
    # As mktemp makes it.
    is_scratch = shared.is_relative_to(temporary) and not shared.stat().st_mode & 0o077
    return is_scratch or temporary.is_relative_to(shared) or os.path.ismount(shared)


def _tops_around(root: Path, working_directory: str) -> tuple[set[str], bool]:
    """The project and each checkout that it is part of, and whether any top is marked as such."""
    real_root = Path(os.path.realpath(root))
    around = {root, *root.parents, *real_root.parents}
    checkouts = _marked(around, _CHECKOUT_MARKS)
    # Anyone may leave a file in a folder such as /tmp or /opt.
    private = {folder for folder in around if len(folder.parts) > 2}
    marked = checkouts or _marked(private | {root}, _DOWNLOAD_MARKS)
    # A download may have no mark at its top, but that is where the user is likely to stand.
    above = [working_directory] if real_root.is_relative_to(working_directory) else []
    tops = (root, *marked, *_marked(around, ["spvguard.toml"]))
    return {*map(os.path.realpath, tops), *above}, bool(marked)


def _marked(folders: set[Path], marks: Sequence[str]) -> list[Path]:
    return [folder for folder in folders if any(os.path.lexists(folder / mark) for mark in marks)]


def on_path() -> list[str]:
    """An empty or relative entry would be looked up from the working directory."""
    return [folder for folder in os.get_exec_path() if os.path.isabs(folder)]


def is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
