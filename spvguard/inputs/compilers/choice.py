"""The compilers that a config can name, and which one a source gets."""

from __future__ import annotations

from collections.abc import Sequence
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


def candidates(name: str, language: str | None, args: Sequence[str]) -> list[Compiler]:
    """The compiler of that name, or without one those of the language, best first.

    Only those that take `args` count. Raises SetupError if none does.
    """
    names = [name] if name else _PREFERRED[language] if language else list(COMPILERS)
    refused = {each: first_unsafe(COMPILERS[each], args) for each in names}
    if fitting := [COMPILERS[each] for each in names if refused[each] is None]:
        return fitting
    # The compiler that takes the most of them is the one that the user has in mind.
    meant = max(names, key=lambda each: args.index(refused[each]))
    raise SetupError(
        f"spvguard does not pass '{refused[meant]}' to {meant}: `args` takes only options that "
        "it knows to neither write files, read them nor load code, each with a plain value "
        "and each argument a string of its own"
    )
