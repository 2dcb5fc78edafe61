"""Splits a file that holds several stages, as its engine would.

A stage's text is the whole file with the lines of the other stages left empty, so that every line
keeps its number.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers.compiler import STAGE_SUFFIXES
from spvguard.inputs.sources import names
from spvguard.inputs.sources.directives import text_of
from spvguard.inputs.sources.includes import SourceTree
from spvguard.inputs.sources.rewriting import (
    Header,
    Rewritten,
    encoded,
    line_directive,
    relative_name,
)

#: The line that starts a section in each dialect, with the section's name as the group.
MARKERS: Final = {
    "godot": r"\s*#\[\s*(\w+)\s*\]\s*(?://.*)?",
    "retroarch": r"#pragma stage +(\w+).*",
    "hazel": r"\s*#type\s+(\w+)\s*(?://.*)?",
}
_EXAMPLES: Final = {
    "godot": "#[vertex]",
    "retroarch": "#pragma stage vertex",
    "hazel": "#type vertex",
}
#: By the name in lower case, without underscores. Godot writes "tesselation".
_STAGES: Final = {
    **{stage.replace("_", ""): stage for stage in STAGE_SUFFIXES},
    "tesselationcontrol": "tessellation_control",
    "tesselationevaluation": "tessellation_evaluation",
}
_GODOT_VERSION: Final = r'\s*(\w+)\s*=\s*"(.*)"\s*;.*'
#: Where Godot's own shaders get the code of a material.
_GODOT_SLOT: Final = r"\s*#(GLOBALS|MATERIAL_UNIFORMS|CODE\s*:\s*\w+)\s*"
_RETROARCH_INCLUDE: Final = r'\s*#\s*(include|pragma include_optional)\s*"([^"]+)".*'
_RETROARCH_METADATA: Final = r"#pragma (name|format|parameter) .*"
_RETROARCH_MACROS: Final = dict.fromkeys(
    ["_HAS_ORIGINALASPECT_UNIFORMS", "_HAS_FRAMETIME_UNIFORMS", "_HAS_SENSOR_UNIFORMS"], ""
)
_DEEPEST_INCLUDE: Final = 64


class Section(NamedTuple):
    stage: str
    text: Rewritten
    #: Its name in Godot's `#[versions]`.
    version: str = ""
    #: The macros that the engine sets.
    defines: Mapping[str, str] = {}


class SectionError(Exception):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def sections_of(tree: SourceTree, dialect: str) -> list[Section]:
    """Never empty. Raises SectionError."""
    if dialect == "retroarch":
        found = list(_retroarch_sections(tree))
    else:
        found = list(_separate_sections(text_of(tree.content).split("\n"), dialect))
    if not found:
        raise SectionError(f"no line such as `{_EXAMPLES[dialect]}` starts a stage")
    return found


def _separate_sections(lines: list[str], dialect: str) -> Iterator[Section]:
    """For the dialects in which the stages share nothing."""
    markers = [
        (index, marker[1])
        for index, line in enumerate(lines)
        if (marker := re.fullmatch(MARKERS[dialect], line))
    ]
    ends = [*(index for index, _ in markers[1:]), len(lines)]
    versions: dict[str, str] = {}
    stages: dict[str, list[str]] = {}
    for (index, name), end in zip(markers, ends, strict=False):
        own = [""] * (index + 1) + lines[index + 1 : end]
        if (dialect, name) == ("godot", "versions"):
            versions = _godot_versions(own)
            continue
        stage = _stage(name, index + 1)
        if stage in stages:
            raise SectionError(f"the file has a second {stage} section", index + 1)
        stages[stage] = _with_version_first(own)
    for version, macros in (versions or {"": ""}).items():
        for stage, own in stages.items():
            text = _godot_text(own, macros) if dialect == "godot" else "\n".join(own)
            yield Section(stage, Rewritten(encoded(text + "\n")), version)


def _stage(name: str, line: int) -> str:
    stage = _STAGES.get(name.lower().replace("_", "")) or names.stage_called(name)
    if stage is None:
        raise SectionError(f"'{name}' is not a shader stage", line)
    return stage


def _with_version_first(lines: list[str]) -> list[str]:
    """GLSL ES allows not even an empty line before `#version`."""
    first = next((index for index, line in enumerate(lines) if line.strip()), 0)
    if re.match(r"\s*#\s*version\b", lines[first]):
        lines[0], lines[first] = lines[first], lines[0]
    return lines


def _godot_versions(lines: list[str]) -> dict[str, str]:
    versions = {}
    for number, line in enumerate(lines, 1):
        if version := re.fullmatch(_GODOT_VERSION, line):
            escapes = {"n": "\n", "t": "\t"}
            first, *pieces = re.split(r"\\(.)", version[2])
            pieces[::2] = [escapes.get(escaped, escaped) for escaped in pieces[::2]]
            versions[version[1]] = first + "".join(pieces)
        elif line.strip() and not line.lstrip().startswith(("//", "/*")):
            raise SectionError('a version is written as `name = "#define MACRO";`', number)
    return versions


def _godot_text(lines: list[str], macros: str) -> str:
    whole = "\n".join(lines)

    def replaced(number: int, line: str) -> str:
        if re.fullmatch(r"\s*#?VERSION_DEFINES\s*", line):
            return f"{macros}\n{line_directive(whole, number + 1)}".rstrip() if macros else ""
        return "" if re.fullmatch(_GODOT_SLOT, line) else line

    return "\n".join(replaced(number, line) for number, line in enumerate(lines, 1))


def _retroarch_sections(tree: SourceTree) -> Iterator[Section]:
    for stage in ("vertex", "fragment"):
        splitter = _RetroArchStage(tree, stage)
        content = splitter.own_lines(tree.source, 0)
        if not splitter.is_marked:
            raise SectionError(f"no line `#pragma stage {stage}` starts the {stage} stage")
        text = Rewritten(content, tuple(splitter.headers))
        yield Section(stage, text, defines=_RETROARCH_MACROS)


class _RetroArchStage:
    """RetroArch expands includes first, so a section can start in one file and end in another."""

    def __init__(self, tree: SourceTree, stage: str) -> None:
        self.headers: dict[Header, None] = {}
        self.is_marked = False
        self._tree = tree
        self._stage = stage
        #: The text before the first marker belongs to both stages.
        self._is_inside = True
        #: What stands for a header, and the state after it, by the state before it.
        self._known: dict[tuple[Path, bool], tuple[Path, bool]] = {}

    def own_lines(self, file: Path, depth: int) -> bytes:
        content = self._tree.files[self._tree.links.get(file, file)]
        lines = text_of(content).split("\n")
        for index, line in enumerate(lines):
            if "#" not in line:
                lines[index] = line if self._is_inside else ""
            elif marker := re.fullmatch(MARKERS["retroarch"], line):
                self._is_inside = marker[1] == self._stage
                self.is_marked |= self._is_inside
                lines[index] = ""
            elif include := re.fullmatch(_RETROARCH_INCLUDE, line):
                header = self._tree.beside.get((file.parent, include[2].replace("\\", "/")))
                if header:
                    name = relative_name(self._header(header, depth + 1), file.parent)
                    lines[index] = f'#include "{name}"'
                elif include[1] != "include" or not self._is_inside:
                    lines[index] = ""
            elif not self._is_inside or re.fullmatch(_RETROARCH_METADATA, line):
                lines[index] = ""
        return encoded("\n".join(lines) + "\n")

    def _header(self, file: Path, depth: int) -> Path:
        if depth > _DEEPEST_INCLUDE:
            raise SectionError(f"{file.name} includes itself, which RetroArch cannot expand")
        key = file, self._is_inside
        if key not in self._known:
            header = Header(file, self.own_lines(file, depth))
            self.headers[header] = None
            self._known[key] = header.path, self._is_inside
        path, self._is_inside = self._known[key]
        return path
