"""Recognises the folders that tools fill, as opposed to those that people write."""

from pathlib import Path
from typing import Final

from spvguard.storage.snapshot import Snapshot

_MARKERS: Final = ("CMakeCache.txt", "meson-private", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")


def is_tool_folder(snapshot: Snapshot, folder: Path) -> bool:
    """Whether it is hidden, or the top of a build tree, an environment or a cache."""
    if folder.name.startswith("."):
        return True
    is_marked = any(snapshot.has(folder, name) for name in _MARKERS)
    # An in-source build leaves its marker among the sources.
    return is_marked and not snapshot.has(folder, "CMakeLists.txt")
