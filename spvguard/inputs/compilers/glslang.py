"""glslang, Khronos' reference compiler."""

from __future__ import annotations

import re
from typing import Final

from spvguard.inputs.compilers.compiler import (
    HLSL,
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
    Role.DEFINE: "-D{<MACRO>}  --(define-macro|D)~{<MACRO>}",
    Role.TARGET: "-[VG](100)?  --(target-env|client)~{<WORD>}",
    Role.STAGE: "-S~{<WORD>}",
    Role.ENTRY: "(-e|--entry-point)~{<WORD>}",
    Role.SETTING: r"""
        -U<MACRO>  --(undef-macro|U)~<MACRO>  -D  -O[sd]?  -g(0|V|VS)?  -[RrwdC]  -u\w+:<N>
        (--source-entrypoint|--sep|--glsl-version)~<WORD>  -fhlsl_functionality1
        (-P|--P~|--preamble-text~)\#extension[\w\x20:]+
        --(auto-map-bindings?|amb|auto-map-locations|aml|auto-sampled-textures)
        --(discard-is-terminate|enhanced-msgs|error-column|flatten-uniform-arrays?|fua)
        --hlsl-(dx-position-w|dx9-compatible|enable-16bit-types|iomap(per|ping)?|offsets)
        --(invert-y|iy|keep-uncalled|ku|lto|nan-clamp|no-storage-format|nsf|relaxed-errors)
        --(relax-set-binding-limits|suppress-warnings|bindings-per-resource-type)
        --(no-link|validate-io)
        --(shift-[a-zA-Z-]+-bindings?|s(i|s|b|t|uav|u|c|cs|a)b)(~[a-z]+)?(~<N>)+
        --(resource-set-bindings?|rsb)(~\w+)+  --uniform-base~<N>
        --(set-default-uniform-block|sdub)~<WORD>~<N>~<N>
        --(set-atomic-counter-block|sacb)~<WORD>~<N>  --set-block-backing~<WORD>~<WORD>
    """,
    Role.FORMAT: "-x  --(vn|variable-name)~<WORD>",
    Role.NO_EFFECT: "-[Hilmqst]  --(quiet|absolute-path|spirv-(val|dis)|reflect-[a-z-]+)",
    Role.INCLUDE: "-I~?{<PATH>}",
    Role.OUTPUT: "-o~{<PATH>}",
    Role.BY_PRODUCT: "--depfile~<PATH>",
    Role.NO_MODULE: "-[Echv]  --(help|version)  -dump(full)?version",
}
#: An error can go on with indented lines, or with the extensions that would do.
_ERROR: Final = r"(?m)^(?:ERROR|INTERNAL ERROR|error): (.*(?:\n(?: |GL_).*)*)"
_PLACE: Final = r"(.+?):(\d{1,9}):(?:(\d{1,9}):)? (.*)"
_SUMMARY: Final = r"\d+ compilation errors|: compilation terminated"


def command(request: Request) -> list[str]:
    options = [*request.args, *request.preprocessor_options()]
    if request.language == HLSL:
        options.append("-D")
    if not request.has_option("--target-env", "--client", "-G"):
        client = "opengl" if request.for_opengl else request.vulkan
        options += ["--target-env", client, "--target-env", f"spirv{dotted(request.spirv)}"]
    elif not (request.has_option("-G") or any(a.startswith("opengl") for a in request.args)):
        # -V goes first, since it resets the version of Vulkan.
        options.insert(0, "-V")
    for name, stage in request.entry_points:
        options += ["-S", STAGE_SUFFIXES[stage]]
        if request.language == HLSL and not request.has_option("-e", "--entry-point"):
            options += ["-e", name]
    if not request.has_option("-g"):
        options.append("-g")
    return [*options, "-o", OUTPUT, request.source]


def errors(printed: str) -> list[Message]:
    found: list[Message] = []
    for text in re.findall(_ERROR, printed):
        text = " ".join(text.splitlines())
        if re.search(_SUMMARY, text):
            continue
        if place := re.fullmatch(_PLACE, text):
            path, line, column, message = place.groups()
            found.append(Message(message, path, number(line), number(column)))
        elif not (found and "Missing entry point" in text):
            # A source that does not parse is always said to lack its entry point, too.
            found.append(Message(text))
    return found


COMPILER: Final = Compiler(
    name="glslang",
    programs=("glslang", "glslangValidator"),
    package="glslang",
    options=_OPTIONS,
    stage_options=("-S",),
    command=command,
    errors=errors,
    fatal_warning="Entry point not found",
    takes_absolute_includes=False,
)
