"""glslc, the compiler of Google's shaderc."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Final

from spvguard.inputs.compilers.compiler import (
    OUTPUT,
    STAGE_SUFFIXES,
    Compiler,
    Message,
    Request,
    Role,
    number,
)
from spvguard.spirv.environment import dotted

_OPTIONS: Final = {
    Role.DEFINE: "-D{<MACRO>}",
    Role.TARGET: "--target-(env|spv)={<WORD>}",
    Role.STAGE: "-fshader-stage={<WORD>}",
    Role.ENTRY: "-fentry-point={<WORD>}",
    Role.SETTING: r"""
        -O[0s]?  -g  -w  -Werror  -std=<WORD>  -x~(glsl|hlsl)
        -fauto-(bind-uniforms|map-locations|combined-image-sampler)
        -fhlsl-(16bit-types|iomap|offsets)  -fhlsl[-_]functionality1
        -finvert-y  -fnan-clamp  -fpreserve-bindings  -flimit=[\w\x20]+
        -f(cbuffer|image|sampler|ssbo|texture|uav|ubo)-binding-base(~[a-z]+)?~<N>
        -fresource-set-binding(~[a-z]+)?(~[a-z]\d+~<N>~<N>)+
    """,
    Role.FORMAT: "-mfmt=(c|num|wgsl)  -S",
    Role.NO_EFFECT: "-c  -mfmt=bin",
    Role.INCLUDE: "-I~?{<PATH>}",
    Role.OUTPUT: "-o~?{<PATH>}",
    Role.BY_PRODUCT: "-MD  -M[FT]~?<PATH>",
    Role.NO_MODULE: "-E  -MM?  -h  --(help|version|show-limits)",
}
_ERROR: Final = r"(?:(.*?)(?::(\d{1,9}))?: )?(?:internal )?error: (.*)"


def command(request: Request) -> list[str]:
    return [*_options(request), *_stage(request), "-o", OUTPUT, request.source]


def batch_command(shared: Request, inputs: Sequence[Request], divider: str) -> list[str]:
    """Each input gives only its source and its stage, and all or none of them have a stage.

    An error in a header does not name its source. So each source is followed by `divider`, a file
    that does not exist, whose error then ends that source's part of the output.
    """
    files = [word for request in inputs for word in (*_stage(request), request.source, divider)]
    return [*_options(shared), "-c", *files]


def split_by_input(printed: str, divider: str) -> list[str]:
    """What a batch printed for each source that it finished."""
    return re.split(rf"(?m)^glslc: error: .*'{re.escape(divider)}'.*\n", printed)[:-1]


def _stage(request: Request) -> list[str]:
    return [f"-fshader-stage={STAGE_SUFFIXES[entry.stage]}" for entry in request.entry_points]


def _options(request: Request) -> list[str]:
    options = [*request.args, *request.preprocessor_options()]
    if not request.has_option("-x"):
        options += ["-x", request.language.lower()]
    if not request.has_option("--target-"):
        client = "opengl" if request.for_opengl else request.vulkan
        options += [f"--target-env={client}", f"--target-spv=spv{dotted(request.spirv)}"]
    if not request.has_option("-fentry-point"):
        options += [f"-fentry-point={entry.name}" for entry in request.entry_points]
    return [*options, "-g"]


def errors(printed: str) -> list[Message]:
    found: list[Message] = []
    continues = False
    for line in printed.splitlines():
        if error := re.fullmatch(_ERROR, line):
            source, line_number, text = error.groups("")
            path = "" if source in ("glslc", "shaderc") else source
            found.append(Message(text, path, number(line_number)))
            continues = True
        elif ": warning: " in line or line.endswith(" generated."):
            continues = False
        elif continues and len(found[-1].text) < 1000:
            # Such as the extensions that would do, each on a line of its own.
            more = line.rpartition(": ")[2]
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {more}")
    return found


COMPILER: Final = Compiler(
    name="glslc",
    programs=("glslc",),
    package="shaderc",
    options=_OPTIONS,
    stage_options=("-fshader-stage",),
    command=command,
    errors=errors,
    fatal_warning="Entry point not found",
    takes_absolute_includes=False,
)
