"""[[source]]: which files are shader source, and how the project compiles them."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Final

from msgspec import Meta

from spvguard.config import enumerants
from spvguard.config.globs import Globs
from spvguard.config.layer import (
    OUTLINE,
    Draft,
    GlobLayer,
    Key,
    Layer,
    adds_glob_layers,
)
from spvguard.config.tables import TableFields, about, numbered
from spvguard.model.errors import SetupError, naming, nearest
from spvguard.model.sources import DEFAULT_TIMEOUT, PLACEHOLDER, Build, SourceTable
from spvguard.spirv.environment import ENVIRONMENTS, OPENGL, VULKAN
from spvguard.storage import paths

_Value = bool | int | float | str
_Defines = dict[str, _Value]

_IDENTIFIER: Final = r"[A-Za-z_][A-Za-z0-9_]*"
_PLACEHOLDERS: Final = ("file", "stem", "folder", "name", "base", "entry")
_DIALECTS: Final = ("godot", "retroarch", "hazel")
_MOST_BUILDS: Final = 10_000
_COMPILER_SYNONYMS: Final = {"glslangvalidator": "glslang", "slang": "slangc", "shaderc": "glslc"}


class BuildFields(TableFields):
    """One way to compile each source of the table."""

    stage: Annotated[str, about("The shader stage, such as compute")] = ""
    entry: Annotated[str, about("The function that is the entry point")] = ""
    defines: Annotated[_Defines, about("Macros, on top of the table's")] = {}
    include_dirs: Annotated[list[str], about("Folders to search after the table's")] = []
    args: Annotated[list[str], about("Options of the compiler, after the table's")] = []
    link: Annotated[list[str], about("Slang modules to link, beside the table's")] = []
    compiler: Annotated[str, about("In place of the table's")] = ""
    target_env: Annotated[str, about("In place of the table's")] = ""
    output: Annotated[str, about("In place of the table's")] = ""
    configurations: Annotated[list[str], about("For sync: the build types that have it")] = []


class SourceFields(TableFields):
    """Shader source, which is compiled and then checked."""

    files: Annotated[list[str], about("Globs of the sources, but not of their headers")]
    compiler: Annotated[str, about("glslc, glslang, dxc or slangc; default: by suffix")] = ""
    include_dirs: Annotated[list[str], about("Folders to search for includes")] = []
    defines: Annotated[_Defines, about("Macros, with their values")] = {}
    variants: Annotated[list[_Defines], about("Sets of further macros; each is checked")] = []
    builds: Annotated[list[BuildFields], about("Variants that differ in more than macros")] = []
    matrix: Annotated[dict[str, list[_Value]], about("Macros; every combination is checked")] = {}
    entry_points: Annotated[dict[str, str], about("The stage of each function, for HLSL")] = {}
    args: Annotated[list[str], about("Further options of the compiler")] = []
    output: Annotated[str, about("The committed binary, such as {file}.spv")] = ""
    target_env: Annotated[str, about("What the sources are compiled for, such as vulkan1.2")] = ""
    link: Annotated[list[str], about("Slang modules to link, as for extern constants")] = []
    preamble: Annotated[str, about("A file that the engine puts in front of each source")] = ""
    sections: Annotated[str, about("Several stages in a file: godot, retroarch or hazel")] = ""
    timeout: Annotated[float, Meta(gt=0, le=86400), about("In seconds")] = DEFAULT_TIMEOUT
    fallback: Annotated[bool, about("Whether any other table that matches outranks it")] = False


def _parse(tables: list[SourceFields], top: Layer) -> list[GlobLayer]:
    found = []
    for table, layer, label in numbered("source", tables, top):
        with naming(label):
            if not table.files:
                raise SetupError("files is empty")
            layer.set(_ONE_TABLE, table).is_fallback = table.fallback
            found.append(GlobLayer(Globs(top.config, table.files), layer))
    return found


def _table(fields: SourceFields, layer: Layer) -> SourceTable:
    shared = _build(fields, layer.folder)
    with naming("variants"):
        variants = [_defines(macros) for macros in fields.variants]
    builds = []
    for number, build in enumerate(fields.builds, 1):
        with naming(f"build number {number}"):
            stage = enumerants.stage(build.stage) if build.stage else ""
            entry = _identifier(build.entry) if build.entry else ""
            own = _build(build, layer.folder)._replace(stage=stage, entry=entry)
            builds.append(own._replace(configurations=tuple(sorted(build.configurations))))
    with naming("matrix"):
        matrix = _matrix(fields.matrix, len(variants) + len(builds))
    with naming("entry-points"):
        stages = {
            _identifier(name): enumerants.stage(stage)
            for name, stage in fields.entry_points.items()
        }
    with naming("preamble"):
        preamble = _path(fields.preamble)
    table = SourceTable(
        origin=layer.origin,
        compiler=shared.compiler,
        include_dirs=shared.include_dirs,
        defines=shared.defines,
        variants=tuple(variants),
        builds=tuple(builds),
        matrix=matrix,
        entry_points=stages,
        args=shared.args,
        target_env=shared.target_env,
        output=shared.output,
        preamble=paths.absolute(layer.folder / preamble) if preamble else None,
        sections=_dialect(fields.sections),
        folder=layer.folder,
        timeout=fields.timeout,
        checks_unlisted=True,
        link=shared.link,
    )
    _check_combinations(table)
    return table


def _build(fields: SourceFields | BuildFields, folder: Path) -> Build:
    """The keys that a table and a build have in common."""
    # Every config loads this file, but only one with a [[source]] needs the compilers.
    from spvguard.inputs.compilers.arguments import split_include_dirs
    from spvguard.inputs.compilers.choice import COMPILERS

    in_args, args = split_include_dirs(fields.args)
    with naming("include-dirs"):
        folders = [_path(name) for name in (*fields.include_dirs, *in_args)]
    with naming("defines"):
        defines = _defines(fields.defines)
    with naming("output"):
        output = _path(fields.output)
    with naming("link"):
        link = [_path(name) for name in fields.link]
    return Build(
        compiler=_compiler(fields.compiler, COMPILERS),
        defines=defines,
        include_dirs=tuple(paths.absolute(folder / name) for name in folders),
        args=tuple(args),
        target_env=_target_env(fields.target_env),
        output=output,
        link=tuple(paths.absolute(folder / name) for name in link),
    )


def _check_combinations(table: SourceTable) -> None:
    """Checks what is right or wrong only for a build together with its table."""
    from spvguard.inputs.compilers.choice import candidates

    builds = table.declared_builds()
    with naming("args"):
        for compiler, args in dict.fromkeys((build.compiler, build.args) for build in builds):
            candidates(compiler or table.compiler, None, table.args + args)
    macros = {name for build in builds for name in build.defines}
    known = [f"{{{name}}}" for name in (*_PLACEHOLDERS, *table.defines, *table.matrix, *macros)]
    with naming("output"):
        for build in builds:
            for found in re.finditer(PLACEHOLDER, build.output or table.output):
                if found[0] not in known:
                    raise SetupError(f"unknown placeholder '{found[0]}'{nearest(found[0], known)}")
                if found[1] == "entry" and not table.entry_points_of(build)[0][0]:
                    raise SetupError("{entry} stands for a name in `entry-points`, which is empty")


def _matrix(fields: Mapping[str, Sequence[_Value]], builds: int) -> dict[str, tuple[str, ...]]:
    matrix = {}
    for name, values in fields.items():
        if not values:
            raise SetupError(f"{name} has no values, so nothing would be compiled")
        matrix[name] = tuple(dict.fromkeys(_defines({name: value})[name] for value in values))
    count = max(builds, 1) * math.prod(map(len, matrix.values()))
    if count > _MOST_BUILDS:
        raise SetupError(f"it gives more than the limit of {_MOST_BUILDS:,} variants of a source")
    return matrix


def _target_env(text: str) -> str:
    name = text.lower()
    known = [key for key in ENVIRONMENTS if key.startswith((VULKAN, OPENGL, "spv"))]
    if name and name not in known:
        raise SetupError(f"unknown target-env '{text}'{nearest(name, known)}")
    return name


def _dialect(text: str) -> str:
    if text and text.lower() not in _DIALECTS:
        raise SetupError(f"sections takes one of {', '.join(_DIALECTS)}, not '{text}'")
    return text.lower()


def _compiler(text: str, known: Collection[str]) -> str:
    name = _COMPILER_SYNONYMS.get(text.lower(), text.lower())
    if name and name not in known:
        if "/" in name or "\\" in name:
            raise SetupError(
                f"compiler takes one of {', '.join(known)}, not a path; "
                "put the program's folder on PATH"
            )
        raise SetupError(f"unknown compiler '{text}'{nearest(name, known)}")
    return name


def _defines(table: Mapping[str, _Value]) -> dict[str, str]:
    """The macros as text. A boolean becomes 1 or 0, since `#if` does not know `true`."""
    found = {}
    for name, value in table.items():
        text = str(int(value) if isinstance(value, bool) else value)
        if re.search(r"[\0\r\n]|\\$", text):
            raise SetupError(f"the value of {name} must be a single line")
        found[_identifier(name)] = text
    return found


def _identifier(name: str) -> str:
    if not re.fullmatch(_IDENTIFIER, name):
        raise SetupError(f"'{name}' is not a name of letters, digits and underscores")
    return name


def _path(text: str) -> str:
    if "\0" in text:
        raise SetupError("a path cannot hold a NUL character")
    path = text.replace("\\", "/")
    if path.startswith("//"):
        # Windows would log in to that server.
        raise SetupError(f"'{text}' is a network path, which a config may not name")
    return path


def _apply(draft: Draft, table: SourceTable, layer: Layer) -> None:
    draft.source = table


#: Set in the layer of the files that one table matches.
_ONE_TABLE: Final = Key("source", None, "", _table, _apply, phase=OUTLINE)

SOURCE: Final = Key(
    "source",
    list[SourceFields],
    "Shader source and how to compile it",
    _parse,
    adds_glob_layers,
    adds_up=True,
    phase=OUTLINE,
    holds_tables=True,
)
