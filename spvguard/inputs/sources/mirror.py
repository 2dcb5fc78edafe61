"""A temporary copy of a source and its includes, for the compiler to read.

The compiler then sees the snapshot's text, such as the staged one, and nothing that the cache
key lacks.
"""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from spvguard.inputs.sources.includes import SourceTree


class Mirror:
    def __init__(self, tree: SourceTree, folder: Path) -> None:
        """Fills the empty `folder`. Raises OSError."""
        self.folder = Path(os.path.realpath(folder))
        places = [*tree.folders, *(each.parent for each in (*tree.files, *tree.links))]
        #: The copy of the common ancestor on each drive. Windows limits the length of a path.
        self._copies: dict[Path, Path] = {}
        for number, anchor in enumerate(sorted({each.anchor for each in places})):
            top = os.path.commonpath([each for each in places if each.anchor == anchor])
            self._copies[Path(top)] = self.folder / f"spvguard{number}"
        for each in set(places):
            self._copy_of(each).mkdir(parents=True, exist_ok=True)
        for file, content in tree.files.items():
            self._copy_of(file).write_bytes(content)
        for link, target in tree.links.items():
            _link(self._copy_of(link), self._copy_of(target))

    def argument(self, original: Path) -> str:
        """The path of a file's copy, for a compiler that runs in `folder`."""
        return "./" + self._copy_of(original).relative_to(self.folder).as_posix()

    def original(self, printed: str) -> Path | None:
        """The file whose copy has this path. None for any other path, such as one from `#line`."""
        if "\0" in printed or printed.startswith(("//", "\\\\")):
            return None
        path = Path(os.path.realpath(self.folder / printed.replace("\\", "/")))
        for top, copy in self._copies.items():
            if path.is_relative_to(copy):
                return top / path.relative_to(copy)
        return None

    def with_original_paths(self, text: str) -> str:
        for top, copy in self._copies.items():
            for spelling in (str(copy), copy.as_posix(), f"./{copy.name}"):
                text = text.replace(spelling, top.as_posix())
        return text

    def _copy_of(self, original: Path) -> Path:
        top = next(each for each in self._copies if each.anchor == original.anchor)
        return self._copies[top] / original.relative_to(top)


def _link(link: Path, target: Path) -> None:
    """Links or copies the target, unless the name exists already in another letter case."""
    if os.path.lexists(link):
        return
    if os.name != "nt":
        link.symlink_to(target)
    elif target.is_dir():
        # On Windows, making a link takes a privilege.
        shutil.copytree(target, link)
    else:
        shutil.copyfile(target, link)
