"""Writes compilations as [[source]] tables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import Final

from spvguard.device.values import written
from spvguard.model.sources import DEFAULT_TIMEOUT, MAIN, Build, Compilation, SourceTable, relative
from spvguard.workflows.init.glob_cover import GlobCover, ending_of, file_glob
from spvguard.workflows.sync.factoring import distinct, table_for

_WIDTH: Final = 100


def source_tables(top: Path, compilations: Iterable[Compilation], files: Sequence[Path]) -> str:
    """The tables as TOML, for a file in `top`. Their globs match none of the other `files`."""
    groups: dict[str, list[Path]] = {}
    for source, own in groupby(distinct(compilations), key=lambda c: c.source):
        groups.setdefault(table_keys(table_for(top, list(own)), top), []).append(source)
    sources = {source for group in groups.values() for source in group}
    suffixes = {source.suffix for source in sources}
    cover = GlobCover(_from(top, [p for p in files if p.suffix in suffixes and p not in sources]))
    below = Counter((folder, source.suffix) for source in sources for folder in source.parents)
    tables = []
    for keys, group in sorted(groups.items(), key=lambda item: (-len(item[1]), item[1])):
        wanted = _from(top, group)
        if len(group) == 1 and below[group[0].parent, group[0].suffix] > 1:
            # What holds for one source among others says nothing about a future one.
            globs = [file_glob(wanted[0])]
        else:
            globs = cover.globs(wanted, {ending_of(path.name) for path in wanted})
        tables.append(f"[[source]]\n{toml_line('files', globs)}{keys}")
        cover.spare(wanted)
    return "\n".join(tables)


def _from(top: Path, files: Iterable[Path]) -> list[PurePosixPath]:
    return [PurePosixPath(path.relative_to(top).as_posix()) for path in files]


def table_keys(table: SourceTable, top: Path) -> str:
    """All but `files`, as TOML for a file in `top`."""
    keys = {
        "compiler": table.compiler,
        "target-env": table.target_env,
        "include-dirs": [relative(folder, top) for folder in table.include_dirs],
        "link": [relative(module, top) for module in table.link],
        "preamble": relative(table.preamble, top) if table.preamble else "",
        "sections": table.sections,
        "args": table.args,
        "entry-points": dict(sorted(table.entry_points.items())),
        "defines": _macros(table.defines),
        "matrix": {name: list(map(_number, values)) for name, values in table.matrix.items()},
        "variants": list(map(_macros, table.variants)),
        "builds": [_build_keys(build, top) for build in table.builds],
        "output": table.output,
        "timeout": table.timeout if table.timeout != DEFAULT_TIMEOUT else 0,
    }
    return "".join(toml_line(key, value) for key, value in keys.items() if value)


def _build_keys(build: Build, top: Path) -> dict[str, object]:
    keys = {
        "compiler": build.compiler,
        "stage": build.stage,
        "entry": "" if build.entry == MAIN and build.stage else build.entry,
        "target-env": build.target_env,
        "include-dirs": [relative(folder, top) for folder in build.include_dirs],
        "link": [relative(module, top) for module in build.link],
        "args": build.args,
        "defines": _macros(build.defines),
        "output": build.output,
        "configurations": build.configurations,
    }
    return {key: value for key, value in keys.items() if value}


def _macros(defines: Mapping[str, str]) -> dict[str, int | str]:
    return {name: _number(value) for name, value in defines.items()}


def _number(text: str) -> int | str:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else text


def _inline(value: object) -> str:
    return "{}" if value == {} else written(value)


def toml_line(key: str, value: object) -> str:
    if not isinstance(value, list | tuple):
        return f"{key} = {written(value)}\n"
    items = list(map(_inline, value))
    if len(line := f"{key} = [{', '.join(items)}]") <= _WIDTH:
        return line + "\n"
    return f"{key} = [\n" + "".join(f"    {item},\n" for item in items) + "]\n"
