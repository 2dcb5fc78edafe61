"""slangc, the compiler of Slang."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from typing import Final

from spvguard.inputs.compilers.compiler import (
    DEPFILE,
    LINKER,
    OUTPUT,
    Compiler,
    Message,
    Request,
    Role,
    number,
)

_OPTIONS: Final = {
    Role.DEFINE: "-D~?{<MACRO>}",
    Role.TARGET: "-target~{spirv}  -(profile|capability)~{<WORD>}",
    Role.STAGE: "-stage~{<WORD>}",
    Role.ENTRY: "-entry~{<WORD>}",
    Role.SETTING: r"""
        -O([0-3]|none|default|high|maximal)?  -g([0-3]|none|minimal|standard|maximal)?  -W[\w-]+
        -lang~(slang|hlsl|glsl)  -(std|module-name|fp-mode|floating-point-mode)~<WORD>
        -specialize~\w[\w.,:<>\[\]\x20-]*  -conformance~\w[\w.,:=<>\x20]*
        -warnings-(as-errors|disable)~\w[\w,-]*  -denorm-mode-fp(16|32|64)~<WORD>
        -matrix-layout-(column|row)-major  -line-directive-mode~\w[\w-]*  -whole-program
        -(restrictive-capability-check|ignore-capabilities|minimum-slang-optimization)
        -disable-(non-essential-validations|short-circuit|dynamic-dispatch|specialization)
        -(unscoped-enum|preserve-params|msvc-style-bitfield-packing|incomplete-library)
        -(default-image-format-unknown|force-glsl-scalar-layout|zero-initialize|allow-glsl)
        -(enable-effect-annotations|validate-uniformity|experimental-feature|no-mangle|obfuscate)
        -enable-experimental-(passes|dynamic-dispatch)
        -emit-spirv-(directly|via-glsl)  -fspv-reflect  -fvk-invert-y
        -fvk-use-((scalar|dx|c|gl)-layout|dx-position-w|entrypoint-name)
        -fvk-[btsu]-shift~<N>~<WORD>  -fvk-bind-globals~<N>~<N>
        -(bindless-space-index|spirv-resource-heap-stride|spirv-sampler-heap-stride)~<N>
    """,
    Role.FORMAT: r"-source-embed-(style|name|language)~\w[\w+-]*  -target~spirv-as(m|sembly)",
    Role.NO_EFFECT: r"""
        -(skip-spirv-validation|verbose-paths)  -diagnostic-color~<WORD>  -report-[a-z-]+
    """,
    Role.INCLUDE: "-I~?{<PATH>}",
    Role.OUTPUT: "-o~{<PATH>}",
    Role.BY_PRODUCT: "-(depfile|reflection-json)~<PATH>",
    Role.NO_MODULE: r"""
        -[Ehv]  -(help|version|output-preprocessor|no-codegen|skip-codegen)  -target~\w[\w-]*
    """,
}
STAGES: Final = {
    "tessellation_control": "hull",
    "tessellation_evaluation": "domain",
    "task": "amplification",
    "raygen": "raygeneration",
    "any_hit": "anyhit",
    "closest_hit": "closesthit",
}
#: Releases since 2026 put the place on the next line, and the details under a quote of the source.
_ERROR: Final = (
    r"(?m)^(?:fatal |internal )?error\[\w+\]: (.*)"
    r"(?:\n *--> (.*):(\d{1,9}):(\d{1,9})$(?:\n *\|\n *\d+ \|.*\n *\| *\^+ (.*))?)?"
)
_OLDER_ERROR: Final = r"(?m)^(\S.*?)?\((\d{1,9})\): (?:fatal |internal )?error \d+: (.*)"
_CONSEQUENCES: Final = ("compilation ceased", "import failed due to", "import of module")


def command(request: Request) -> list[str]:
    """The order counts: -lang precedes its file, and -entry follows it."""
    language, args = _take("-lang", request.args)
    if not (language or request.source.endswith(".slang")):
        language = ["-lang", request.language.lower()]
    linker = [posixpath.join(posixpath.dirname(request.source), LINKER)] * request.has_linker
    options = [*request.preprocessor_options(), *linker, *language, request.source]
    if not request.has_option("-target"):
        options += ["-target", "spirv"]
    # -specialize belongs to the -entry before it.
    types, args = ([], args) if request.has_option("-entry") else _take("-specialize", args)
    options += args
    if not (request.has_option("-profile") or any("spirv_1_" in word for word in args)):
        options += ["-profile", "spirv_{}_{}".format(*request.spirv)]
    if not request.has_option("-g"):
        # Plain -g makes the module need SPV_KHR_non_semantic_info.
        options.append("-g1")
    if request.wants_depfile:
        options += ["-depfile", DEPFILE]
    for name, stage in request.entry_points:
        options += ["-entry", name, "-stage", STAGES.get(stage, stage), *types]
    return [*options, *([] if request.entry_points else types), "-o", OUTPUT]


def _take(option: str, args: Sequence[str]) -> tuple[list[str], list[str]]:
    """Each use of an option that has a value, and the other arguments."""
    taken: list[str] = []
    others: list[str] = []
    for previous, word in zip(["", *args], args, strict=False):
        (taken if option in (previous, word) else others).append(word)
    return taken, others


def errors(printed: str) -> list[Message]:
    found = [
        Message(details or title, path, number(line), number(column))
        for title, path, line, column, details in re.findall(_ERROR, printed)
    ]
    found += [
        Message(text, path, number(line)) for path, line, text in re.findall(_OLDER_ERROR, printed)
    ]
    return [error for error in found if not error.text.startswith(_CONSEQUENCES)] or found


COMPILER: Final = Compiler(
    name="slangc",
    programs=("slangc",),
    package="Slang",
    options=_OPTIONS,
    stage_options=("-entry",),
    command=command,
    errors=errors,
    joins_entry_points=True,
    reads_stage_attributes=True,
)
