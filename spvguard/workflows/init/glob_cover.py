"""Writes globs that match some files and no others, and as many future ones as is safe."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from spvguard.inputs.sources import names


def covering_globs(
    wanted: Collection[PurePosixPath], others: Collection[PurePosixPath], endings: Collection[str]
) -> list[str]:
    """Each of `wanted` has one of `endings`, such as `.frag.glsl`. Paths start at the config."""
    globs: list[str] = []
    shared = PurePosixPath(posixpath.commonpath([str(path.parent) for path in wanted] or [""]))
    # At the top, `**` would also reach the folders that a build creates later.
    least_depth = max(len(shared.parts), 1)
    # A `!` pattern also undoes the earlier ones, so `.glsl` must come before `.frag.glsl`.
    for ending in sorted(endings, key=lambda suffix: (suffix.count("."), suffix)):
        longer = tuple(other for other in endings if other != ending and other.endswith(ending))
        own = [p for p in wanted if p.name.endswith(ending) and not p.name.endswith(longer)]
        if own:
            foreign = [path for path in others if path.name.endswith(ending)]
            globs += _cover(PurePosixPath(), sorted(own), sorted(foreign), ending, least_depth)
    return list(dict.fromkeys(globs))


def ending_of(name: str) -> str:
    """The suffix with the stage, as in `.frag.glsl`, so that no future header matches it."""
    stem, dot, suffix = name.rpartition(".")
    if names.stage_called(suffix) or not names.stage_in(name):
        return dot + suffix
    start = max(map(stem.rfind, "._-"))
    return name[start:] if start >= 0 else dot + suffix


def _cover(
    folder: PurePosixPath,
    wanted: list[PurePosixPath],
    others: list[PurePosixPath],
    ending: str,
    least_depth: int,
) -> list[str]:
    """Either one glob with exceptions, or globs for each subfolder, whichever list is shorter."""
    depth = len(folder.parts)
    below: dict[str, list[PurePosixPath]] = {}
    for path in wanted:
        below.setdefault(path.parts[depth] if path.parent != folder else "", []).append(path)
    in_parts = []
    for name, files in below.items():
        if name:
            inside = [path for path in others if path.parts[depth] == name]
            in_parts += _cover(folder / name, files, inside, ending, least_depth)
        else:
            beside = [path for path in others if path.parent == folder]
            with_glob = _with_exceptions(f"{_glob(folder)}/*{ending}", beside)
            in_parts += with_glob if len(with_glob) <= len(files) else map(file_glob, files)
    if depth < least_depth:
        return in_parts
    return min(_with_exceptions(f"{_glob(folder)}/**/*{ending}", others), in_parts, key=len)


def _with_exceptions(glob: str, others: list[PurePosixPath]) -> list[str]:
    return [glob, *(f"!{file_glob(path)}" for path in others)]


def _glob(path: PurePosixPath) -> str:
    escaped = re.sub(r"[*?\[\]]|^[!#]| $", r"\\\g<0>", "/".join(path.parts).replace("\\", "\0"))
    # A config cannot spell these.
    return re.sub(r"[\0-\x1f\x7f\ud800-\udfff]", "?", escaped)


def file_glob(path: PurePosixPath) -> str:
    """A file at the top gets a leading slash, or its name would match in every folder."""
    return _glob(path) if path.parent.parts else f"/{_glob(path)}"
