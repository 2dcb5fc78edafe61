"""Harnesses for what `sync` reads: scripts, Visual Studio projects, build folders and options."""

from collections.abc import Sequence
from contextlib import suppress
from random import Random
from typing import Final

from fuzz.memory_tree import TOP, MemoryTree
from spvguard.config.config_file import SOURCES_NAME
from spvguard.model.errors import SetupError
from spvguard.storage import paths
from spvguard.workflows.sync.configurations import merged
from spvguard.workflows.sync.project_files import ProjectFiles
from spvguard.workflows.sync.reading import read_input
from spvguard.workflows.sync.sources_file import plan_update, sources_text

_SOURCES: Final = dict.fromkeys(
    ["a.frag", "s/b.vert", "s/c.hlsl", "s/t/d.slang"], b'#include "n.h"'
)
_COMMANDS: Final = [
    "glslc -O -DA=1 -Is --target-env=vulkan1.2 -fshader-stage=comp a.frag -o a_1.spv",
    "glslangValidator -V --target-env spirv1.4 -D -S frag -e ps -UA s/c.hlsl --vn x -o x.h",
    "dxc -spirv /T ps_6_0 /E ps -D A -fspv-target-env=vulkan1.1spirv1.4 s/c.hlsl -Fo s/c.spv",
    "slangc s/t/d.slang -target spirv -entry a -stage vertex -o a.spv -entry b -specialize T -o b",
]
_SHELL: Final = [
    "for ((i = 0; i < 3; i++)); do let n=i*2; glslc -DN=$((1 << n % 3)) @s/c.hlsl >o; done",
    'cd "$(dirname "$0")" || exit\nfor f in *.{frag,vert}; do ${C:-glslc} $f -o "${f%.*}"; done',
    "find . -type f \\( -name '*.vert' -o -path x -prune \\) | while read -r f; do glslc $f; done",
    'c() { local f=$1; shift; [[ $f =~ \\.(a|b)$ ]] && return 1; glslc "$@" $f; }; c a.frag -O',
    'declare -A m=([a]=1); l=(a.frag); case $1 in a|b) ;; *) glslc "${l[@]}" -DN=${m[a]};; esac',
    "if [ -f a.frag -a ! -z `pwd` ]; then ls s | grep -v x | xargs -I{} glslc s/{}; fi <<E\nE\n",
]
_BATCH: Final = [
    'set i=0\n:a\nglslc -DN=%i% a.frag\nset /a "i+=1, j=(i<<2)/3"\nif %i% lss 3 goto a',
    "setlocal enabledelayedexpansion\r\nfor /r %%f in (*.vert) do (\r\nset n=%%~nf\r\n"
    '"%VULKAN_SDK%\\Bin\\glslc.exe" "%%f" -o !n:b=c!.spv >nul || exit /b 1\r\n)',
    'cd /d %~dp0\ncall :c a.frag\ngoto :eof\n:c\nif /i not "%~x1"==".h" (glslc %1) else echo no',
    "for /f \"tokens=1,* delims=.\" %%a in ('dir /b s') do for /l %%n in (0,1,2) do glslc s\\%%a",
]
_PROJECT: Final = """<Project><ItemGroup><ProjectConfiguration Include="Debug|x64"/>
<CustomBuild Include="**\\*.vert;a.frag" Exclude="x"><Command>%(Command) -DA</Command></CustomBuild>
<FxCompile Include="s\\c.hlsl" ShaderType="Pixel" ShaderModel="6.0" AdditionalOptions="-spirv"/>
</ItemGroup><PropertyGroup Condition="'$(Configuration)'=='Debug' and !Exists('x')"><C>glslc</C>
</PropertyGroup><ItemDefinitionGroup><CustomBuild><Command>$(C) "%(FullPath)"</Command>
</CustomBuild></ItemDefinitionGroup><Import Project="a.vcxproj"/><Target Name="T">
<Exec Command="$(C) @(CustomBuild->'%(Identity)', ' ')"/></Target></Project>"""
_NINJA: Final = """f = -O
rule c
  command = cd .. && glslc $f ${g} $
    a.frag -o $out
build a$ b.spv | x.h: c ../a.frag | y || z
  g = -DA=$$B
include build.ninja
"""


def _sync(name: str, data: bytes, named: str = "", others: dict[str, bytes] | None = None) -> None:
    """Whatever is understood gives a file that reads back as the same compilations."""
    files = {**_SOURCES, **(others or {}), name: data}
    with paths.based_at(TOP):
        project, found = ProjectFiles(MemoryTree(files), TOP), []
        with suppress(SetupError):
            found = read_input(project, TOP / (named or name)).compilations
        if found:
            files[SOURCES_NAME] = sources_text(project, merged(found)[0]).encode()
            assert not plan_update(ProjectFiles(MemoryTree(files), TOP), found, False).is_needed


def read_shell(data: bytes) -> None:
    _sync("a.sh", data)


def read_batch(data: bytes) -> None:
    _sync("a.bat", data)


def read_project(data: bytes) -> None:
    _sync("a.vcxproj", data)


def read_build(data: bytes) -> None:
    _sync("b/build.ninja", data, "b")
    cmake = {"b/Makefile": b"", "b/CMakeCache.txt": b"", "b/CMakeFiles/TargetDirectories.txt": b"t"}
    _sync("b/t/build.make", data, "b", cmake)


def shell_scripts() -> list[bytes]:
    return [text.encode() for text in (*_SHELL, *_COMMANDS)]


def batch_files() -> list[bytes]:
    return [text.encode() for text in (*_BATCH, *_COMMANDS)]


def projects() -> list[bytes]:
    return [_PROJECT.encode()]


def builds() -> list[bytes]:
    return [
        _NINJA.encode(),
        b"a.spv: ../a.frag\n\t@cd .. && $(CMAKE_COMMAND) -E env glslc a.frag\n",
    ]


def splice(data: bytes, others: Sequence[bytes], random: Random) -> bytes:
    """Puts some words of a seed in the place of some of the input's."""
    words, donor = data.split(b" "), random.choice(others).split(b" ")
    cut, start = random.randrange(len(words)), random.randrange(len(donor))
    words[cut : cut + random.randrange(3)] = donor[start : start + random.randrange(4)]
    return b" ".join(words)
