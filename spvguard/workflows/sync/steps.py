"""The commands that a build would start, and what is known of their words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Final, NamedTuple

from spvguard.inputs.compilers.choice import COMPILERS
from spvguard.inputs.compilers.compiler import Compiler
from spvguard.inputs.sources import names

#: A value that only a run could tell is carried along as its name between two private characters.
_UNKNOWN: Final = "\ue000([^\ue000\ue001]*)\ue001"
PROGRAMS: Final[Mapping[str, Compiler]] = {
    program.lower(): compiler for compiler in COMPILERS.values() for program in compiler.programs
}
MENTIONS_COMPILER: Final = f"(?i){'|'.join(PROGRAMS)}"
#: A program that is named for handling shaders.
SHADER_TOOL: Final = r"(?:shader|spirv|glsl)[\w-]{0,40}\.(?:py|cmake|ps1|js|lua)|shadermake"
#: Finds the commands that are worth following, among the many that compile C++.
MENTIONS_SHADERS: Final = (
    rf"(?i)(?:{'|'.join(PROGRAMS)}|spirv-opt|{SHADER_TOOL}"
    rf"|\.(?:{'|'.join(names.LANGUAGES)}|spv|sh|bat|cmd))"
    r"(?:\.exe)?(?![\w/\\.-])"
)


class Step(NamedTuple):
    #: The program and its arguments.
    words: tuple[str, ...]
    #: Where it runs; None if that is not known.
    folder: Path | None
    #: Where it is written, for messages.
    origin: str
    #: Whether the build gives it a shader source, and starts no compiler for that itself.
    reads_sources: bool = False
    #: Why it could not be followed, if so.
    problem: str = ""


class LeftOutStep(NamedTuple):
    """A step that concerns shaders, and that no table can stand for."""

    origin: str
    command: str
    reason: str


def unknown(name: str) -> str:
    """Stands for the value of a variable, or for what a program prints."""
    return "\ue000" + re.sub(r"\W", "", name) + "\ue001"


def assigned(name: str, value: str) -> str:
    """The value to keep. After `DXC=$1`, only the variable's name tells what it holds."""
    is_compiler = re.fullmatch(f'"?{_UNKNOWN}"?', value) and compiler_named(unknown(name))
    return unknown(name) if is_compiler else value


def is_known(text: str) -> bool:
    return "\ue000" not in text and "\ue001" not in text


def known_part(text: str) -> str:
    return re.sub(_UNKNOWN, "", text)


def readable(text: str) -> str:
    return re.sub(_UNKNOWN, r"${\1}", text)


def program_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1].lower().removesuffix(".exe")


def compiler_named(word: str) -> Compiler | None:
    """The compiler at this path, or in a variable of the environment such as GLSLC_PATH."""
    name = program_name(word)
    if variable := re.fullmatch(_UNKNOWN, name):
        return next((PROGRAMS[part] for part in variable[1].split("_") if part in PROGRAMS), None)
    return PROGRAMS.get(re.split("\ue001", name)[-1])
