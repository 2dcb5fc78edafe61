"""Writes the [[source]] tables for the sources that a search has found."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Final

from spvguard.model.sources import SourceTable
from spvguard.workflows.init.glob_cover import GlobCover, ending_of, file_glob
from spvguard.workflows.sync.tables import table_keys, toml_line

#: A project that has one of these stages is likely to get the others.
_USUAL_STAGES: Final = (".vert", ".frag", ".comp")


def source_tables(
    top: Path, sources: Mapping[Path, SourceTable], files: Sequence[Path], declared: Sequence[Path]
) -> str:
    """The tables as TOML. Their globs match the sources, and none of the other `files`.

    No glob enters a folder that has `declared` sources, so that a new source there is reported
    until `sync` has its command.
    """

    def relative(path: Path) -> PurePosixPath:
        return PurePosixPath(path.relative_to(top).as_posix())

    groups: dict[str, list[PurePosixPath]] = {}
    for path, options in sources.items():
        groups.setdefault(table_keys(options, top), []).append(relative(path))
    cover = GlobCover(relative(path) for path in files if path not in sources)
    used = {ending_of(path.name) for path in files}
    built = {folder for path in declared for folder in relative(path).parents}
    tables: list[str] = []
    for text, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        globs = _globs(group, cover, built, bool(sources[top / group[0]].sections))
        if not tables:
            globs += _for_future_stages(globs, used)
        tables.append(f"[[source]]\n{toml_line('files', globs)}{text}fallback = true\n\n")
        cover.spare(group)
    return "".join(tables)


def _globs(
    group: Sequence[PurePosixPath],
    cover: GlobCover,
    built: Collection[PurePosixPath],
    has_sections: bool,
) -> list[str]:
    """`built` are the folders that no glob may cover."""
    globs = [file_glob(path) for path in group if path.parent in built]
    by_folder: dict[PurePosixPath, list[PurePosixPath]] = {}
    for path in group:
        if free := [folder for folder in path.parents if folder not in built]:
            by_folder.setdefault(free[-1], []).append(path)
    for files in by_folder.values():
        endings = {path.suffix if has_sections else ending_of(path.name) for path in files}
        globs += cover.globs(files, endings)
    return globs


def _for_future_stages(globs: Sequence[str], used: Collection[str]) -> list[str]:
    """Similar globs for the usual stages whose endings no file has yet."""
    found = []
    for language in ("", ".glsl"):
        endings = [stage + language for stage in _USUAL_STAGES]
        starts = [
            glob.removesuffix(ending)
            for glob in globs
            for ending in endings
            if glob.endswith(f"*{ending}")
        ]
        found += [start + ending for ending in endings if ending not in used for start in starts]
    return list(dict.fromkeys(found))
