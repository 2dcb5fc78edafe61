"""The compilers that a config can name, and which one a source gets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from spvguard.inputs.compilers import dxc, glslang, glslc, slangc
from spvguard.inputs.compilers.arguments import first_unsafe
from spvguard.inputs.compilers.compiler import GLSL, HLSL, SLANG, Compiler
from spvguard.model.errors import SetupError

COMPILERS: Final = {
    each.name: each for each in (glslc.COMPILER, glslang.COMPILER, dxc.COMPILER, slangc.COMPILER)
}

_PREFERRED: Final = {
    GLSL: ("glslc", "glslang"),
    HLSL: ("dxc", "glslc", "glslang"),
    SLANG: ("slangc",),
}
#: From HLSL of any other stage, glslang and glslc make invalid modules.
_OLDER_STAGES: Final = frozenset(
    ["vertex", "tessellation_control", "tessellation_evaluation", "geometry", "fragment", "compute"]
)


def candidates(
    name: str, language: str | None, args: Sequence[str], stages: Iterable[str | None] = ()
) -> list[Compiler]:
    """The named compiler, or if `name` is empty the compilers of the language, best first.

    Only those that take `args` count. Raises SetupError if none does.
    """
    names = [name] if name else _names_for(language, stages)
    refused = {name: first_unsafe(COMPILERS[name], args) for name in names}
    if fitting := [COMPILERS[name] for name in names if refused[name] is None]:
        return fitting
    # The user most likely meant the compiler that takes the most arguments.
    meant = max(names, key=lambda each: args.index(refused[each]))
    raise SetupError(
        f"spvguard does not pass '{refused[meant]}' to {meant}: `args` takes only options that "
        "it knows to neither write files, read them nor load code, each with a plain value "
        "and each argument a string of its own"
    )


def _names_for(language: str | None, stages: Iterable[str | None]) -> Sequence[str]:
    if language == HLSL and not _OLDER_STAGES.issuperset(filter(None, stages)):
        return ["dxc"]
    return _PREFERRED[language] if language else list(COMPILERS)
