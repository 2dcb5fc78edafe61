"""Finds the shortest [[source]] table for the compilations of one source."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from spvguard.inputs.compilers.arguments import parse
from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.model.sources import MAIN, Build, Compilation, SourceTable, relative

_Item = TypeVar("_Item")


def distinct(compilations: Iterable[Compilation]) -> list[Compilation]:
    """In a fixed order. Each has at most one output, which no other has."""
    found: dict[str, Compilation] = {}
    for compilation in sorted(compilations, key=lambda c: (c.output is None, str(c.output))):
        plain = compilation._replace(
            entry=compilation.entry or (MAIN if compilation.stage else ""),
            defines=dict(sorted(compilation.defines.items())),
            # No `output` can spell a brace.
            output=None if re.search("[{}]", str(compilation.output)) else compilation.output,
            name=None,
            origin="",
            checks_unlisted=False,
        )
        first = found.setdefault(key := command_of(plain), plain)
        names = {*first.configurations, *plain.configurations}
        is_in_all = not (first.configurations and plain.configurations)
        found[key] = first._replace(configurations=() if is_in_all else tuple(sorted(names)))
    ordered = sorted(found.values(), key=_order)
    writers: dict[Path | None, list[Compilation]] = {}
    for compilation in ordered:
        writers.setdefault(compilation.output, []).append(compilation)
    # A file that several sources or variants write in turn is a scratch file.
    owners = {
        id(first)
        for first, *others in writers.values()
        if all((other.source, other.defines) == (first.source, first.defines) for other in others)
    }
    return [c if id(c) in owners else c._replace(output=None) for c in ordered]


def command_of(compilation: Compilation) -> str:
    """Equal for two distinct compilations that make the same module."""
    return repr(compilation._replace(output=None, configurations=()))


def table_for(top: Path, compilations: Sequence[Compilation]) -> SourceTable:
    """`compilations` are distinct, and of one source."""
    first = compilations[0]
    defines = {
        name: value
        for name, value in first.defines.items()
        if all(other.defines.get(name) == value for other in compilations)
    }
    compiler = _shared([c.compiler for c in compilations])
    options = _shared_start([_options(c) for c in compilations]) if compiler else ()
    table = SourceTable(
        compiler=compiler,
        include_dirs=_shared_start([c.include_dirs for c in compilations]),
        defines=defines,
        args=tuple(word for words in options for word in words),
        target_env=_shared([c.target_env for c in compilations]),
        link=_shared_start([c.link for c in compilations]),
        preamble=first.preamble,
        sections=first.sections,
        timeout=first.timeout,
        folder=top,
    )
    builds = [_build(table, compilation) for compilation in compilations]
    matrix = {}
    for name in sorted(builds[0].defines):
        if factored := _without_macro(builds, name):
            builds, matrix[name] = factored
    if output := _shared([build.output for build in builds]):
        builds = [build._replace(output="") for build in builds]
    return _with_builds(table._replace(matrix=matrix, output=output), builds)


def _order(compilation: Compilation) -> tuple[object, ...]:
    """The plainest variant comes first, since a pipeline falls back on the first."""
    macros = [(name, _natural(value)) for name, value in compilation.defines.items()]
    return compilation.source, len(macros), macros, command_of(compilation)


def _natural(text: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), text)


def _shared(values: Sequence[str]) -> str:
    return values[0] if len(set(values)) == 1 else ""


def _shared_start(lists: Sequence[tuple[_Item, ...]]) -> tuple[_Item, ...]:
    columns = enumerate(zip(*lists, strict=False))
    count = next((n for n, column in columns if len(set(column)) > 1), min(map(len, lists)))
    return lists[0][:count]


def _options(compilation: Compilation) -> tuple[tuple[str, ...], ...]:
    return tuple(o.words for o in parse(COMPILERS[compilation.compiler], compilation.args))


def _build(table: SourceTable, compilation: Compilation) -> Build:
    return Build(
        compiler="" if table.compiler else compilation.compiler,
        stage=compilation.stage,
        entry=compilation.entry,
        defines={n: v for n, v in compilation.defines.items() if n not in table.defines},
        include_dirs=compilation.include_dirs[len(table.include_dirs) :],
        args=compilation.args[len(table.args) :],
        target_env="" if table.target_env else compilation.target_env,
        output=_template(table.folder, compilation.source, compilation.output),
        link=compilation.link[len(table.link) :],
        configurations=compilation.configurations,
    )


def _template(top: Path, source: Path, output: Path | None) -> str:
    """The output in terms of the source, so that other sources can share it."""
    if output is None:
        return ""
    folder, _, name = relative(output, top).rpartition("/")
    if output.parent == source.parent:
        start, placeholders = "", {source.name: "{file}", source.stem: "{stem}"}
    else:
        is_below = output.is_relative_to(source.parent)
        start = f"{{folder}}/{relative(output.parent, source.parent)}" if is_below else folder
        start += "/" if start else ""
        placeholders = {source.name: "{name}", source.stem: "{base}"}
    for text, placeholder in placeholders.items():
        if name.startswith(text):
            return start + placeholder + name.removeprefix(text)
    return relative(output, top)


def _without_macro(
    builds: Sequence[Build], name: str
) -> tuple[list[Build], tuple[str, ...]] | None:
    """The builds that remain if each has the same values of this macro, and those values."""
    groups: dict[str, dict[str, Build]] = {}
    for build in builds:
        if name not in build.defines:
            return None
        rest = build._replace(defines={n: v for n, v in build.defines.items() if n != name})
        groups.setdefault(repr(rest._replace(output="")), {})[build.defines[name]] = rest
    values = tuple(sorted(next(iter(groups.values())), key=_natural))
    remaining = []
    for group in groups.values():
        outputs = {value: build.output for value, build in group.items()}
        output = _output_with_macro(outputs, name) if group.keys() == set(values) else None
        if output is None:
            return None
        remaining.append(group[values[0]]._replace(output=output))
    return remaining, values


def _output_with_macro(outputs: dict[str, str], name: str) -> str | None:
    """One template that gives the output for each value."""
    value, output = next(iter(outputs.items()))
    if not any(outputs.values()):
        return ""
    placeholder = f"{{{name}}}"
    for found in re.finditer(f"(?={re.escape(value)})(?![^{{]*}})", output):
        template = output[: found.start()] + placeholder + output[found.start() + len(value) :]
        if all(template.replace(placeholder, other) == outputs[other] for other in outputs):
            return (
                template
                if name not in ("file", "stem", "folder", "name", "base", "entry")
                else None
            )
    return None


def _with_builds(table: SourceTable, builds: Sequence[Build]) -> SourceTable:
    if all(build == Build(defines=build.defines) for build in builds):
        variants = tuple(build.defines for build in builds)
        return table._replace(variants=variants if any(variants) else ())
    entry_points = {build.entry: build.stage for build in builds}
    are_entry_points = len(entry_points) == len(builds) and all(
        build.stage and build == Build(stage=build.stage, entry=build.entry) for build in builds
    )
    # slangc would make one module of several entry points.
    if are_entry_points and (len(builds) == 1 or table.compiler != "slangc"):
        return table._replace(entry_points=entry_points)
    return table._replace(builds=tuple(builds))
