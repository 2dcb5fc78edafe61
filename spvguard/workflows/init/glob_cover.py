"""Writes globs that match some files and no others, and as many future ones as is safe."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from spvguard.inputs.sources import names


class _Foreign:
    """The files with one ending that no glob may match, by folder."""

    def __init__(self, ending: str) -> None:
        self.ending = ending
        self.beside: dict[PurePosixPath, list[PurePosixPath]] = {}
        self.below: dict[PurePosixPath, list[PurePosixPath]] = {}

    def add(self, files: Iterable[PurePosixPath]) -> _Foreign:
        for path in files:
            if path.name.endswith(self.ending):
                self.beside.setdefault(path.parent, []).append(path)
                for folder in path.parents:
                    self.below.setdefault(folder, []).append(path)
        return self


class GlobCover:
    """Gives the `files` of each table in turn. Paths start at the config.

    The last table that matches counts, so a table spares the files of the earlier ones, and needs
    no exception for those of later ones.
    """

    def __init__(self, others: Iterable[PurePosixPath]) -> None:
        """`others` are the files that no table may match."""
        self._others = list(others)
        self._by_ending: dict[str, _Foreign] = {}

    def globs(self, wanted: Collection[PurePosixPath], endings: Collection[str]) -> list[str]:
        """Each of `wanted` has one of `endings`, such as `.frag.glsl`."""
        globs: list[str] = []
        shared = PurePosixPath(posixpath.commonpath([str(path.parent) for path in wanted] or [""]))
        # At the top, `**` would also reach the folders that a build creates later.
        least_depth = max(len(shared.parts), 1)
        # A `!` pattern also undoes the earlier ones, so `.glsl` must come before `.frag.glsl`.
        for ending in sorted(endings, key=lambda suffix: (suffix.count("."), suffix)):
            longer = tuple(other for other in endings if other != ending and other.endswith(ending))
            own = [p for p in wanted if p.name.endswith(ending) and not p.name.endswith(longer)]
            if ending not in self._by_ending:
                self._by_ending[ending] = _Foreign(ending).add(self._others)
            if own:
                globs += _cover(PurePosixPath(), sorted(own), self._by_ending[ending], least_depth)
        return list(dict.fromkeys(globs))

    def spare(self, files: Collection[PurePosixPath]) -> None:
        """Keeps all further globs off these files."""
        self._others += files
        for foreign in self._by_ending.values():
            foreign.add(files)


def ending_of(name: str) -> str:
    """The suffix with the stage, as in `.frag.glsl`, so that no future header matches it."""
    stem, dot, suffix = name.rpartition(".")
    if names.stage_called(suffix) or not names.stage_in(name):
        return dot + suffix
    start = max(map(stem.rfind, "._-"))
    return name[start:] if start >= 0 else dot + suffix


def _cover(
    folder: PurePosixPath, wanted: list[PurePosixPath], foreign: _Foreign, least_depth: int
) -> list[str]:
    """Either one glob with exceptions, or globs for each subfolder, whichever list is shorter."""
    depth = len(folder.parts)
    below: dict[str, list[PurePosixPath]] = {}
    for path in wanted:
        below.setdefault(path.parts[depth] if path.parent != folder else "", []).append(path)
    in_parts = []
    for name, files in below.items():
        if name:
            in_parts += _cover(folder / name, files, foreign, least_depth)
        elif len(beside := foreign.beside.get(folder, [])) < len(files):
            in_parts += _with_exceptions(f"{_glob(folder)}/*{foreign.ending}", beside)
        else:
            in_parts += map(file_glob, files)
    inside = foreign.below.get(folder, [])
    if depth < least_depth or len(inside) >= len(in_parts):
        return in_parts
    return _with_exceptions(f"{_glob(folder)}/**/*{foreign.ending}", inside)


def _with_exceptions(glob: str, others: list[PurePosixPath]) -> list[str]:
    return [glob, *(f"!{file_glob(path)}" for path in sorted(others))]


def _glob(path: PurePosixPath) -> str:
    escaped = re.sub(r"[*?\[\]]|^[!#]| $", r"\\\g<0>", "/".join(path.parts).replace("\\", "\0"))
    # A config cannot spell these.
    return re.sub(r"[\0-\x1f\x7f\ud800-\udfff]", "?", escaped)


def file_glob(path: PurePosixPath) -> str:
    """A file at the top gets a leading slash, or its name would match in every folder."""
    return _glob(path) if path.parent.parts else f"/{_glob(path)}"
