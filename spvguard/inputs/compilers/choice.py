"""The compilers that a config can name, and which one a source gets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Final

from spvguard.inputs.compilers import dxc, glslang, glslc, slangc
from spvguard.inputs.compilers.arguments import first_unsafe, parse
from spvguard.inputs.compilers.compiler import GLSL, HLSL, SLANG, Compiler, Role
from spvguard.inputs.compilers.programs import Programs
from spvguard.model.errors import SetupError
from spvguard.storage import paths

COMPILERS: Final = {
    module.COMPILER.name: module.COMPILER for module in (glslc, glslang, dxc, slangc)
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
    if fitting := [COMPILERS[name] for name in names if _takes(name, args)]:
        return fitting
    raise SetupError(_refusal(names, args))


def _takes(name: str, args: Sequence[str]) -> bool:
    return first_unsafe(COMPILERS[name], args) is None


def _refusal(names: Sequence[str], args: Sequence[str]) -> str:
    # The user most likely meant the compiler that knows the most arguments.
    known = {name: _count_known(COMPILERS[name], args) for name in names}
    meant = [name for name in names if known[name] == max(known.values())]
    refused = first_unsafe(COMPILERS[meant[0]], args)
    meant = [name for name in meant if first_unsafe(COMPILERS[name], args) == refused]
    whom = "any compiler" if len(meant) == len(COMPILERS) else " or ".join(meant)
    text = f"spvguard does not pass '{refused}' to {whom}"
    if others := [name for name in COMPILERS if _takes(name, args)]:
        return f"{text}: these are options of {' or '.join(others)}, which `compiler` can name"
    return (
        f"{text}: `args` takes only options that it knows to neither write files, read them nor "
        "load code, each with a plain value and each argument a string of its own"
    )


def _count_known(compiler: Compiler, args: Sequence[str]) -> int:
    options = parse(compiler, args)
    return sum(len(o.words) for o in options if o.role not in (Role.UNKNOWN, Role.INPUT))


def _names_for(language: str | None, stages: Iterable[str | None]) -> Sequence[str]:
    if language == HLSL and not _OLDER_STAGES.issuperset(filter(None, stages)):
        return ["dxc"]
    return _PREFERRED[language] if language else list(COMPILERS)


def installed_compilers() -> list[object]:
    """Changes when a compiler is installed, replaced or removed."""
    programs = Programs(paths.base())
    return [programs.find([compiler]) for compiler in COMPILERS.values()]
