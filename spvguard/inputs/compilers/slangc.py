"""slangc, the compiler of Slang."""

from __future__ import annotations

import re
from typing import Final

from spvguard.inputs.compilers.compiler import OUTPUT, Compiler, Message, Request, number

_SAFE_OPTIONS: Final = r"""
    -D~?<MACRO>  -O[0-3]?  -g[0-3]?  -W[\w-]+  -target~spirv  -lang~(slang|hlsl|glsl)
    -(profile|capability|entry|stage|std|module-name|specialize|fp-mode|floating-point-mode)~<WORD>
    -warnings-(as-errors|disable)~\w[\w,-]*  -denorm-mode-fp(16|32|64)~<WORD>
    -conformance~\w[\w.:=]*  -matrix-layout-(column|row)-major
    -(restrictive-capability-check|ignore-capabilities|minimum-slang-optimization)
    -disable-(non-essential-validations|short-circuit|dynamic-dispatch|specialization)
    -(skip-spirv-validation|unscoped-enum|preserve-params|msvc-style-bitfield-packing)
    -(default-image-format-unknown|force-glsl-scalar-layout|zero-initialize|allow-glsl)
    -(enable-effect-annotations|validate-uniformity|experimental-feature|no-mangle|obfuscate)
    -emit-spirv-(directly|via-glsl)  -fspv-reflect  -fvk-invert-y
    -fvk-use-((scalar|dx|c|gl)-layout|dx-position-w|entrypoint-name)
    -fvk-[btsu]-shift~<N>~<WORD>  -fvk-bind-globals~<N>~<N>
    -(bindless-space-index|spirv-resource-heap-stride|spirv-sampler-heap-stride)~<N>
"""
_STAGES: Final = {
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
    options = [*request.preprocessor_options()]
    if not request.has_option("-target"):
        options += ["-target", "spirv"]
    options += request.args
    if not request.has_option("-profile"):
        options += ["-profile", "spirv_{}_{}".format(*request.spirv)]
    if not request.has_option("-g"):
        # Plain -g makes the module need SPV_KHR_non_semantic_info.
        options.append("-g1")
    if not (request.has_option("-lang") or request.source.endswith(".slang")):
        options += ["-lang", request.language.lower()]
    for name, stage in request.entry_points:
        options += ["-entry", name, "-stage", _STAGES.get(stage, stage)]
    return [*options, request.source, "-o", OUTPUT]


def errors(printed: str) -> list[Message]:
    found = [
        Message(details or title, path, number(line), number(column))
        for title, path, line, column, details in re.findall(_ERROR, printed)
    ]
    found += [
        Message(text, path, number(line)) for path, line, text in re.findall(_OLDER_ERROR, printed)
    ]
    return [each for each in found if not each.text.startswith(_CONSEQUENCES)] or found


COMPILER: Final = Compiler(
    name="slangc",
    programs=("slangc",),
    package="Slang",
    safe_options=_SAFE_OPTIONS,
    stage_options=("-entry",),
    command=command,
    errors=errors,
    joins_entry_points=True,
    reads_stage_attributes=True,
)
