"""What the name of a source file says about its language and stage."""

from __future__ import annotations

import re
from typing import Final

from spvguard.inputs.compilers.compiler import GLSL, HLSL, SLANG, STAGE_SUFFIXES

_STAGES: Final = {suffix: stage for stage, suffix in STAGE_SUFFIXES.items()}
#: The language of each suffix that marks a file as shader source.
LANGUAGES: Final = {**dict.fromkeys(_STAGES, GLSL), "glsl": GLSL, "hlsl": HLSL, "slang": SLANG}
#: The suffixes of files that sources commonly include, besides other sources.
_HEADER_SUFFIXES: Final = frozenset(
    ["h", "hpp", "inc", "inl", "hlsli", "fxh", "ush", "glsli", "glslh", "glslinc", "slangh"]
)

_STAGE_WORDS: Final = {
    **_STAGES,
    **{stage: stage for stage in STAGE_SUFFIXES},
    **dict.fromkeys(("vs", "vsh"), "vertex"),
    **dict.fromkeys(("fs", "fsh", "ps", "pixel"), "fragment"),
    **dict.fromkeys(("gs", "gsh"), "geometry"),
    **dict.fromkeys(("cs", "csh"), "compute"),
    **dict.fromkeys(("hs", "tcs", "hull", "tesscontrol"), "tessellation_control"),
    **dict.fromkeys(("ds", "tes", "domain", "tesseval"), "tessellation_evaluation"),
    **dict.fromkeys(("as", "amplification"), "task"),
    "ms": "mesh",
}
#: After `_` or `-`, these are more often part of the shader's name than its stage.
_AMBIGUOUS: Final = frozenset(["mesh", "task", "ms", "as", "miss", "intersection", "geometry"])


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return suffix.lower() if dot else ""


def is_source(name: str, has_table: bool) -> bool:
    """A [[source]] table makes a source of a file of any name."""
    return has_table or suffix_of(name) in LANGUAGES


def is_source_or_header(name: str) -> bool:
    suffix = suffix_of(name)
    return suffix in LANGUAGES or suffix in _HEADER_SUFFIXES


def stage_called(word: str) -> str | None:
    """The stage that a suffix or another usual short form stands for."""
    return _STAGE_WORDS.get(word.lower())


def stage_in(name: str) -> str | None:
    """The stage of `lit.frag`, `lit.frag.glsl`, `lit.ps.hlsl` or `lit_ps.hlsl`."""
    if stage := stage_called(suffix_of(name)):
        return stage
    stem = name.rpartition(".")[0].lower()
    word = re.split(r"[_-]", stem)[-1]
    return stage_called(suffix_of(stem)) or (None if word in _AMBIGUOUS else stage_called(word))
