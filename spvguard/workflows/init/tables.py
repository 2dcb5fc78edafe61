"""Writes the [[source]] tables for the sources that a search has found."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Final

from spvguard.device.values import written
from spvguard.model.sources import SourceTable
from spvguard.workflows.init.glob_cover import covering_globs, ending_of, file_glob

_WIDTH: Final = 100
#: A project that has one of these stages is likely to get the others.
_USUAL_STAGES: Final = (".vert", ".frag", ".comp")


def source_tables(
    top: Path, sources: Mapping[Path, SourceTable], files: Sequence[Path], declared: Sequence[Path]
) -> str:
    """The tables as TOML. Their globs match the sources, and none of the other `files`.

    No glob enters a folder that has `declared` sources, since it would outrank the table that
    `sync` writes for a new source there.
    """

    def relative(path: Path) -> PurePosixPath:
        return PurePosixPath(path.relative_to(top).as_posix())

    groups: dict[str, list[PurePosixPath]] = {}
    for path, options in sources.items():
        groups.setdefault(_options_text(top, options), []).append(relative(path))
    others = [relative(path) for path in files if path not in sources]
    used = {ending_of(path.name) for path in files}
    built = {folder for path in declared for folder in relative(path).parents}
    tables: list[str] = []
    # The last table that matches counts, so an earlier one needs no exception for a later one.
    for text, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[0])):
        globs = _globs(group, others, built, bool(sources[top / group[0]].sections))
        if not tables:
            globs += _for_future_stages(globs, used)
        tables.append(f"[[source]]\n{list_key('files', globs)}{text}\n")
        others += group
    return "".join(tables)


def _globs(
    group: Sequence[PurePosixPath],
    others: Sequence[PurePosixPath],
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
        globs += covering_globs(files, others, endings)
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


def _options_text(top: Path, options: SourceTable) -> str:
    text = f"compiler = {written(options.compiler)}\n"
    text += f"target-env = {written(options.target_env)}\n"
    if options.sections:
        text += f"sections = {written(options.sections)}\n"
    if folders := [_relative_to(top, folder) for folder in options.include_dirs]:
        text += list_key("include-dirs", folders)
    if options.entry_points:
        pairs = (f'{name} = "{stage}"' for name, stage in sorted(options.entry_points.items()))
        text += f"entry-points = {{ {', '.join(pairs)} }}\n"
    if options.output:
        text += f"output = {written(options.output)}\n"
    return text


def _relative_to(top: Path, folder: Path) -> str:
    """On Windows, no relative path leads to another drive."""
    return Path(os.path.relpath(folder, top) if folder.anchor == top.anchor else folder).as_posix()


def list_key(key: str, items: Sequence[str]) -> str:
    strings = list(map(written, items))
    if len(line := f"{key} = [{', '.join(strings)}]") <= _WIDTH:
        return line + "\n"
    return f"{key} = [\n" + "".join(f"    {string},\n" for string in strings) + "]\n"
