"""[[source]]: which files are shader source, and how the project compiles them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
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
from spvguard.model.sources import DEFAULT_TIMEOUT, SourceOptions
from spvguard.storage import paths

_Defines = dict[str, bool | int | float | str]

_IDENTIFIER: Final = r"[A-Za-z_][A-Za-z0-9_]*"
_PLACEHOLDERS: Final = ("{file}", "{stem}", "{folder}", "{name}", "{entry}")
_COMPILER_SYNONYMS: Final = {"glslangvalidator": "glslang", "slang": "slangc", "shaderc": "glslc"}


class SourceFields(TableFields):
    """Shader source, which is compiled and then checked."""

    files: Annotated[list[str], about("Globs of the sources, but not of their headers")]
    compiler: Annotated[str, about("glslc, glslang, dxc or slangc; default: by suffix")] = ""
    include_dirs: Annotated[list[str], about("Folders to search for includes")] = []
    defines: Annotated[_Defines, about("Macros, with their values")] = {}
    variants: Annotated[list[_Defines], about("Sets of further macros; each is checked")] = []
    entry_points: Annotated[dict[str, str], about("The stage of each function, for HLSL")] = {}
    args: Annotated[list[str], about("Further options of the compiler")] = []
    output: Annotated[str, about("The committed binary, such as {file}.spv")] = ""
    timeout: Annotated[float, Meta(gt=0, le=86400), about("In seconds")] = DEFAULT_TIMEOUT


def _parse(tables: list[SourceFields], top: Layer) -> list[GlobLayer]:
    found = []
    for table, layer, label in numbered("source", tables, top):
        with naming(label):
            if not table.files:
                raise SetupError("files is empty")
            layer.set(_ONE_TABLE, table)
            found.append(GlobLayer(Globs(top.config, table.files), layer))
    return found


def _options(table: SourceFields, layer: Layer) -> SourceOptions:
    # Every config loads this file, but only one with a [[source]] needs the compilers.
    from spvguard.inputs.compilers.arguments import split_include_dirs
    from spvguard.inputs.compilers.choice import COMPILERS, candidates

    compiler = _compiler(table.compiler, COMPILERS)
    folders, args = split_include_dirs(table.args)
    with naming("args"):
        candidates(compiler, None, args)
    with naming("include-dirs"):
        folders = [_path(each) for each in (*table.include_dirs, *folders)]
    with naming("defines"):
        defines = _defines(table.defines)
    with naming("variants"):
        variants = tuple(map(_defines, table.variants))
    with naming("entry-points"):
        stages = {_identifier(name): enumerants.stage(s) for name, s in table.entry_points.items()}
    with naming("output"):
        output = _output(table.output)
        if "{entry}" in output and not stages:
            raise SetupError("{entry} stands for a name in `entry-points`, which is empty")
    return SourceOptions(
        origin=layer.origin,
        compiler=compiler,
        include_dirs=tuple(paths.absolute(layer.folder / folder) for folder in folders),
        defines=defines,
        variants=tuple(each for n, each in enumerate(variants) if each not in variants[:n]),
        entry_points=stages,
        args=tuple(args),
        output=output,
        folder=layer.folder,
        timeout=table.timeout,
    )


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


def _defines(table: Mapping[str, bool | int | float | str]) -> dict[str, str]:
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


def _output(text: str) -> str:
    for each in re.findall(r"\{[^{}]*\}", text):
        if each not in _PLACEHOLDERS:
            raise SetupError(f"unknown placeholder '{each}'{nearest(each, _PLACEHOLDERS)}")
    return _path(text)


def _apply(draft: Draft, options: SourceOptions, layer: Layer) -> None:
    draft.source = options


#: Set in the layer of the files that one table matches.
_ONE_TABLE: Final = Key("source", None, "", _options, _apply, phase=OUTLINE)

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
