"""What spvguard needs to know of a compiler."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Final, NamedTuple

from spvguard.spirv.grammar import Version

GLSL: Final = "GLSL"
HLSL: Final = "HLSL"
SLANG: Final = "Slang"

#: The suffix that stands for each stage. glslc and glslang also name the stages by these.
STAGE_SUFFIXES: Final = {
    "vertex": "vert",
    "tessellation_control": "tesc",
    "tessellation_evaluation": "tese",
    "geometry": "geom",
    "fragment": "frag",
    "compute": "comp",
    "task": "task",
    "mesh": "mesh",
    "raygen": "rgen",
    "intersection": "rint",
    "any_hit": "rahit",
    "closest_hit": "rchit",
    "miss": "rmiss",
    "callable": "rcall",
}

MAIN: Final = "main"
#: The file that a compiler writes, in the folder that it runs in.
OUTPUT: Final = "module.spv"
#: Where a compiler lists the files that it has read, if the request asks for that.
DEPFILE: Final = "module.d"
#: A file beside the source's copy that imports the modules of `link`. slangc would join a further
#: .slang file to the source's own module, but makes a file of HLSL a module of its own.
LINKER: Final = "spvguard-link.hlsl"

_SPIRV_OF_VULKAN: Final = {
    "vulkan1.3": (1, 6),
    "vulkan1.2": (1, 5),
    "vulkan1.1": (1, 3),
    "vulkan1.0": (1, 0),
}
_LONGEST_LINE: Final = 2048
_MOST_LINES: Final = 20_000
_MOST_ERRORS: Final = 50


class Role(Enum):
    """What an argument of a compiler does."""

    DEFINE = auto()
    STAGE = auto()
    ENTRY = auto()
    #: Chooses the API or the version of SPIR-V.
    TARGET = auto()
    #: Any other option that bears on the module, or on whether the source compiles.
    SETTING = auto()
    #: Has the module written as text, such as a C array.
    FORMAT = auto()
    NO_EFFECT = auto()
    INCLUDE = auto()
    OUTPUT = auto()
    #: Writes a further file, such as a depfile.
    BY_PRODUCT = auto()
    #: Has the compiler do something else than make a module, such as print its version.
    NO_MODULE = auto()
    INPUT = auto()
    UNKNOWN = auto()


class SourceEntry(NamedTuple):
    name: str
    #: A key of STAGE_SUFFIXES.
    stage: str


class Request(NamedTuple):
    """One run of a compiler. Its paths start with `./`, so none reads as an option."""

    language: str
    #: Empty if the source or `args` names them.
    entry_points: tuple[SourceEntry, ...]
    defines: Mapping[str, str]
    args: Sequence[str]
    spirv: Version
    for_opengl: bool = False
    source: str = ""
    include_dirs: Sequence[str] = ()
    has_linker: bool = False
    wants_depfile: bool = False

    def has_option(self, *starts: str) -> bool:
        return any(word.startswith(starts) for word in self.args)

    def preprocessor_options(self) -> list[str]:
        """All four compilers spell these alike."""
        defines = [f"-D{name}={value}" for name, value in self.defines.items()]
        return [*defines, *(f"-I{folder}" for folder in self.include_dirs)]

    @property
    def vulkan(self) -> str:
        """The newest Vulkan whose own SPIR-V is no newer than the one requested.

        Vulkan 1.4 takes the same SPIR-V as 1.3, and older compilers do not know it.
        """
        return next(name for name, spirv in _SPIRV_OF_VULKAN.items() if spirv <= self.spirv)


class Message(NamedTuple):
    """One error, in the compiler's words."""

    text: str
    #: Empty if it names no file.
    path: str = ""
    line: int | None = None
    column: int | None = None


class Compiler(NamedTuple):
    #: As a config names it.
    name: str
    #: The names of its program, the usual one first.
    programs: tuple[str, ...]
    #: What to install, for the message that the compiler is missing.
    package: str
    #: Its options, in the notation of `arguments.py`. The first that matches counts.
    options: Mapping[Role, str]
    #: The prefixes of the options that choose the stage.
    stage_options: tuple[str, ...]
    command: Callable[[Request], list[str]]
    #: Parses the errors out of what the compiler printed.
    errors: Callable[[str], list[Message]]
    #: Whether one run can compile several entry points.
    joins_entry_points: bool = False
    #: Whether it takes a function with `[shader("stage")]` for an entry point.
    reads_stage_attributes: bool = False
    #: A warning after which the module is of no use.
    fatal_warning: str = ""
    #: Whether an option may start with `/`.
    takes_slashes: bool = False
    #: Whether `#include "/a/b.h"` starts at the root, rather than in the folders that it searches.
    takes_absolute_includes: bool = True

    def errors_in(self, printed: str) -> list[Message]:
        """The distinct errors in the compiler's output, which may be any text of any length."""
        # The patterns take time in the square of a line's length.
        lines = [line[:_LONGEST_LINE] for line in printed.split("\n", _MOST_LINES)[:_MOST_LINES]]
        return list(dict.fromkeys(self.errors("\n".join(lines))))[:_MOST_ERRORS]


def number(digits: str | None) -> int | None:
    """A line or column of a message. Compilers print 0 for one that they do not know."""
    return int(digits or 0) or None
