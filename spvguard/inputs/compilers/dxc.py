"""DXC, Microsoft's compiler of HLSL."""

from __future__ import annotations

import re
from typing import Final

from spvguard.inputs.compilers.compiler import OUTPUT, Compiler, Message, Request, Role, number

_OPTIONS: Final = {
    Role.DEFINE: "-D~?{<MACRO>}",
    Role.TARGET: "-spirv  -fspv-target-env={<WORD>}",
    Role.STAGE: "-T~?{<WORD>}",
    Role.ENTRY: "-E~?{<WORD>}",
    Role.SETTING: r"""
        -HV~?<WORD>  -O[0-3d]  -Zi  -Zp[rc]  -G(fa|fp|ec|es|is)  -W[\w-]+(=[\w-]+)?  -no-warnings
        -enable-(16bit-types|templates)  -(enable|disable)-payload-qualifiers
        -all[-_]resources[-_]bound  -res[-_]may[-_]alias  -auto-binding-space~<N>
        -(default-linkage|denorm)~<WORD>  -exports~\w[\w,;=]*  -export-shaders-only
        -flegacy-(macro-expansion|resource-reservation)  -f(no-)?finite-math-only
        -Oconfig=[\w,=-]+  -fcgl  -ignore-line-directives
        -fspv-(extension|entrypoint-name)=<WORD>  -fspv-debug=[a-z-]+  -fspv-max-id~<WORD>
        -fspv-(reflect|flatten-resource-arrays|reduce-load-size|fix-func-call-arguments)
        -fspv-(enable-maximal-reconvergence|preserve-bindings|preserve-interface)
        -fspv-use-(legacy-buffer-matrix-order|vulkan-memory-model|unknown-image-format)
        -fspv-use-(emulated|descriptor)-heap  -fvk-stage-io-order=<WORD>
        -fvk-use-(gl-layout|dx-layout|scalar-layout|dx-position-w)
        -fvk-(invert-y|auto-shift-bindings)
        -fvk-support-nonzero-base-(instance|vertex)  -fvk-[btsu]-shift~<N>~<WORD>
        -fvk-bind-(globals|resource-heap|sampler-heap|counter-heap)~<N>~<N>
        (-fvk-bind-register|-vkbr)~<WORD>~<N>~<N>~<N>
    """,
    # -encoding is that of the messages, which are read as UTF-8.
    Role.NO_EFFECT: r"""
        -nologo  -Vd  -Zs[bs]?  -Q(embed_debug|strip_(debug|priv|reflect|rootsignature))
        -encoding~\w[\w-]*  -Vn~?<WORD>  -(Cc|Ni|No|Lx)  -f(no-)?diagnostics-show-option
    """,
    Role.INCLUDE: "-I~?{<PATH>}",
    Role.OUTPUT: "-Fo~?{<PATH>}",
    Role.BY_PRODUCT: "-F(c|d|e|h|re|rs|sh)~?<PATH>  -MD  -MF~?<PATH>",
    Role.NO_MODULE: r"-[MP?]  --?(help|version)  -(dumpbin|ast-dump)",
}
#: Any other stage is compiled as a library, whose source marks its entry points.
PROFILES: Final = {
    "vertex": "vs",
    "tessellation_control": "hs",
    "tessellation_evaluation": "ds",
    "geometry": "gs",
    "fragment": "ps",
    "compute": "cs",
    "task": "as",
    "mesh": "ms",
}
#: 6.6 has every stage. From 6.7 on, DXC rejects ray payloads without access qualifiers.
_SHADER_MODEL: Final = "6_6"
_ERROR: Final = r"(?m)^(?:(\S.*?):(\d{1,9}):(\d{1,9}): )?(?:(?:fatal )?error|dxc failed ): (.*)"


def command(request: Request) -> list[str]:
    # DXC's own validator would reject a module first, with raw ids and no line.
    options = ["-spirv", "-Vd", *request.args, *request.preprocessor_options()]
    if not request.has_option("-fspv-target-env"):
        client = "vulkan1.1spirv1.4" if request.spirv == (1, 4) else request.vulkan
        options.append(f"-fspv-target-env={client}")
    name, stage = request.entry_points[0] if request.entry_points else ("", "")
    if not request.has_option("-T"):
        options += ["-T", f"{PROFILES.get(stage, 'lib')}_{_SHADER_MODEL}"]
    if stage in PROFILES and not request.has_option("-E"):
        options += ["-E", name]
    if not request.has_option("-fspv-debug"):
        options.append("-fspv-debug=line")
    return [*options, "-Fo", OUTPUT, request.source]


def errors(printed: str) -> list[Message]:
    return [
        Message(text, path, number(line), number(column))
        for path, line, column, text in re.findall(_ERROR, printed)
    ]


COMPILER: Final = Compiler(
    name="dxc",
    programs=("dxc",),
    package="the DirectX Shader Compiler",
    options=_OPTIONS,
    stage_options=("-T",),
    command=command,
    errors=errors,
    reads_stage_attributes=True,
    takes_slashes=True,
)
